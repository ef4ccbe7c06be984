// What an expression sends. Its type says that, but for literals, and where the type is vague, as in a wrapper.

import { Syntax, ts } from "../compiler.mjs";
import { digest, digestOfCode } from "../digests.mjs";
import { mayReturnNothing } from "../endings.mjs";
import {
  descendants,
  hasModifier,
  isAccess,
  isCast,
  isFunction,
  isWrapping,
  lastName,
  parametersOf,
  resultsOf,
  unwrapped,
  withWrapping,
} from "../syntax.mjs";
import { isUtility } from "../values/model.mjs";
import { literalOf } from "../values/texts.mjs";
import { filled } from "./merging.mjs";
import {
  ABSENT,
  PLACES,
  STAND_IN,
  array,
  branchesOf,
  entriesOf,
  isAbsent,
  isBlank,
  isObject,
  isUnknown,
  mayBeAbsent,
} from "./model.mjs";
import {
  object,
  ofConstant,
  optional,
  present,
  union,
  withEntries,
  withStandIn,
  without,
  withoutKeys,
} from "./model.mjs";
import { partsWithin } from "./paths.mjs";
import { withUnseenNull } from "./placeholders.mjs";
import { sentSchema } from "./types.mjs";

const DEEPEST = 16;
const NEAREST = 5;
const MOST_STEPS = 4000;
const MOST_OPTIONS = 32;
const LONGEST_NAME = 80;
const CLOSED = { additionalProperties: false };

export class Sent {
  #values;
  #isAwaited;
  #depth = 0;
  #steps = 0;
  /** The argument of a wrapper's caller, where the whole value comes from one. */
  origin;
  /** The code that makes the whole value, or a spread in it, and is not followed. */
  opaque = [];
  #isAtTheTop = true;

  /** What a handler returns `isAwaited`. */
  constructor(values, isAwaited = false) {
    [this.#values, this.#isAwaited] = [values, isAwaited];
  }

  of(reference, isWhole = true) {
    if (reference.unread) return this.#unread(reference.unread);
    if (reference.kind) return reference.kind === "constant" ? ofConstant(reference.value) : {};
    if (this.#depth > DEEPEST || ++this.#steps > MOST_STEPS) return this.#atTheBound(reference);
    this.#depth++;
    try {
      return reference.later ? this.of(reference.later(), isWhole) : this.#ofNode(reference, isWhole);
    } finally {
      this.#depth--;
    }
  }

  /** Where the type is vague, that of the last expression to which the value leads may say more. */
  #atTheBound(reference) {
    const own = reference.node ? this.#ofType(reference.node) : {};
    if (!isVague(own)) return own;
    const trail = [];
    this.#values.of(reference, trail);
    return trail.length ? this.#unread(trail.at(-1).node) : own;
  }

  /** Code that is not followed is compared, unless its type says what it gives. */
  #unread(node) {
    const type = this.#ofType(node);
    const hasGaps = partsWithin(type).some(({ part }) => isBlank(part));
    const standIn = () => `code that is too deep or too long to follow #${digestOfCode(this.#values.project, node)}`;
    return hasGaps ? withStandIn(type, standIn()) : type;
  }

  #ofType(node) {
    const { project } = this.#values;
    const type = project.typeOf(node);
    return sentSchema(project, (this.#isAwaited && project.checker.getAwaitedType(type)) || type);
  }

  /** Over all that a part may be, so that the parts of one object do not multiply its worlds. */
  #part(node, scope, isSpread = false) {
    const wasAtTheTop = this.#isAtTheTop;
    this.#isAtTheTop &&= isSpread;
    const found = this.#values.all(() => this.of({ node, scope }, false));
    this.#isAtTheTop = wasAtTheTop;
    if (found.isPartial) return this.#unread(node);
    return found.length ? union(found) : this.#ofType(node);
  }

  #ofNode({ node, scope }, isWhole) {
    const inner = (each) => this.of({ node: each, scope }, isWhole);
    if (isCast(node)) return filled(inner(node.expression), this.#ofType(node));
    if (ts.isNonNullExpression(node)) return union(branchesOf(inner(node.expression)).filter(isSomething));
    if (ts.isAwaitExpression(node)) return this.#followed(node, { node: unwrapped(node), scope }, isWhole);
    if (isWrapping(node)) return inner(node.expression);
    if (literalOf(node)) return ofConstant(literalOf(node).value);
    if (ts.isObjectLiteralExpression(node)) return this.#object(node, scope);
    if (ts.isConditionalExpression(node)) return union([inner(node.whenTrue), inner(node.whenFalse)]);
    if (ts.isArrayLiteralExpression(node) && node.elements.length && !node.elements.some(ts.isSpreadElement)) {
      const type = this.#ofType(node);
      const items = node.elements.map((each) => this.#part(each, scope));
      const names = namesOf(node.elements, items);
      return {
        ...(type.prefixItems ? type : array(union(items))),
        ...(names.length > 1 && { [PLACES]: names, minItems: names.length }),
      };
    }
    if (isMapping(node) && isUnknown(this.#ofType(node)))
      return array(union(resultsOf(node.arguments[0]).map((each) => this.#ofType(each))));
    if (ts.isCallExpression(node) && lastName(node.expression) === "toISOString")
      return { type: "string", format: "date-time" };
    if (isJsonText(node)) {
      const content = this.#part(node.arguments[0], scope);
      return { type: "string", ...((isObject(content) || content.items) && { contentSchema: content }) };
    }
    return (ts.isCallExpression(node) && this.#copied(node, scope)) || this.#followed(node, { node, scope }, isWhole);
  }

  /** What a call gives that copies an object, or some of its keys. Undefined for any other. */
  #copied({ expression, arguments: [first, ...rest] }, scope) {
    const values = this.#values;
    const name = lastName(expression);
    if (
      first &&
      expression.getText() === "JSON.parse" &&
      isJsonText(first) &&
      first.arguments.length + rest.length === 1
    )
      return this.#part(first.arguments[0], scope, true);
    if (first && expression.getText() === "structuredClone") return this.#part(first, scope, true);
    if (expression.getText() === "Object.assign" && first?.properties && !rest.some(ts.isSpreadElement)) {
      const parts = [first, ...rest].map((each) => this.#spread(each, scope));
      if (parts.every((each) => each.length === 1)) return parts.flat().reduce(overlaid);
    }
    if (!first || !/^(pick|omit|clone|cloneDeep)$/.test(name) || !isUtility(values.of({ node: expression, scope })))
      return undefined;
    const keysIn = (value) =>
      value.isList ? values.collections.entriesOf(value).map(({ item }) => values.of(item)) : value;
    const keys = rest.flatMap((node) => keysIn(values.of({ node, scope }))).map((each) => each.value);
    const whole = this.#part(first, scope);
    if (!isObject(whole) || !keys.every((key) => typeof key === "string" && !key.includes("."))) return undefined;
    if (name !== "pick") return withoutKeys(whole, new Set(keys));
    const entries = new Map(entriesOf(whole));
    return object(
      keys.map((key) => [key, entries.get(key) ?? (whole.additionalProperties === false ? ABSENT : {})]),
      CLOSED,
    );
  }

  #followed(typed, reference, isWhole) {
    const { project, names } = this.#values;
    const { node, scope } = reference;
    const declaration = ts.isIdentifier(node) && project.declarationOf(node);
    const assigned = declaration && ts.isParameter(declaration) ? names.assignmentsTo(declaration) : [];
    // The type that a variable has from its first value says nothing of what an untyped call gives it later.
    if (this.#isAtTheTop && declaration && ts.isVariableDeclaration(declaration) && !declaration.type)
      for (const { right } of names.assignmentsTo(declaration))
        if (hasACall(right) && isUnknown(this.#ofType(right))) this.#noteOpaque(this.#values.scopes.at(right, scope));
    // A parameter has what its callers give only until it is assigned.
    const afterwards = (before, assignment) => {
      const now = this.of(this.#values.scopes.at(assignment.right, scope), isWhole);
      if (branchesOf(now).some(isUnknown)) return before;
      return isSure(assignment) && assignment.operatorToken.kind === Syntax.EqualsToken ? now : union([before, now]);
    };
    const earlier = assigned.filter((each) => each.end <= node.pos && each.getSourceFile() === node.getSourceFile());
    return earlier.reduce(afterwards, this.#asDeclared(typed, reference, isWhole));
  }

  #asDeclared(typed, reference, isWhole) {
    const { project } = this.#values;
    const { node } = reference;
    const own = withUnseenNull(this.#values, node, this.#ofType(typed));
    const noteIfCalling = () => isOpen(own) && hasACall(node) && this.#noteOpaque(reference);
    if (!ts.isIdentifier(node) && !isAccess(node) && !ts.isCallExpression(node)) {
      noteIfCalling();
      return own;
    }
    const declaration = ts.isIdentifier(node) && project.declarationOf(node);
    if (declaration) project.noteUse(declaration);
    const isGeneric = project.typeOf(typed).flags & ts.TypeFlags.Instantiable;
    const isList = own.enum?.length > 1 && !ts.isCallExpression(node);
    const changes = declaration ? this.#changesOf(declaration, node) : [];
    const changed = (schema, some) => some.reduce((all, each) => this.#changed(all, each, reference.scope), schema);
    const deletions = changes.filter(
      ({ change }) => ts.isDeleteExpression(change) && change.pos < node.pos && unwrapped(change.expression).name,
    );
    if (!isGeneric && !isVague(own) && !isList && !isLiteralConstant(declaration))
      return changed(declaration && ts.isParameter(declaration) ? this.#asAlwaysGiven(own, reference) : own, deletions);
    const rest = declaration && this.#rest(declaration, reference.scope, isWhole);
    if (rest) return filled(changed(rest, changes), own);
    if (!isWhole) noteIfCalling();
    // A part is followed through variables and members. A search for what any call or caller gives would not end.
    if (!isWhole && (ts.isCallExpression(node) || (!isList && !isGeneric && !this.#isNear(reference)))) return own;
    const next = this.#values.step(reference);
    if (next.kind) noteIfCalling();
    if (isWhole && next.parameter && next.node) this.origin = next.node;
    const given = this.of(next, isWhole);
    const found = this.#isAwaited && this.#mayGiveNothing(reference) ? optional(given) : given;
    if (isList) return found.enum?.every((each) => own.enum.includes(each)) ? { ...own, enum: found.enum } : own;
    if (changes.length && (declaration.type || !isObject(found)) && !isVague(own)) return own;
    // The compiler has seen the tests that rule out a missing value.
    const isThere = !isUnknown(own) && branchesOf(own).every(isSomething);
    const narrowed =
      isThere && !branchesOf(found).some(isSomething)
        ? own
        : isThere
          ? union(branchesOf(found).filter(isSomething))
          : found;
    return filled(changed(narrowed, changes), own);
  }

  #noteOpaque(reference) {
    if (this.#isAtTheTop) this.opaque.push(reference);
  }

  /** The `rest` of `{ key, ...rest }`, where the keys of the whole are known. */
  #rest(element, scope, isWhole) {
    if (!element.dotDotDotToken || !ts.isObjectBindingPattern(element.parent)) return undefined;
    const keys = element.parent.elements.slice(0, -1).map((each) => (each.propertyName ?? each.name).text);
    const source = this.#values.names.declared(element.parent.parent, scope);
    const whole = branchesOf(this.of(source, isWhole));
    if (keys.includes(undefined) || !whole.every(isObject)) return undefined;
    return union(whole.map((each) => withoutKeys(each, new Set(keys))));
  }

  /** Each `change` of a variable, also by a function of the app's whose `call` gets it before this `mention`. */
  #changesOf(declaration, mention) {
    const { project, collections } = this.#values;
    const isIt = (node) => ts.isIdentifier(unwrapped(node)) && project.declarationOf(unwrapped(node)) === declaration;
    const isEarlier = (call) => call.getSourceFile() === mention.getSourceFile() && call.end <= mention.pos;
    const within = (call) => {
      const callee = call.arguments.some(isIt) && project.declarationOf(unwrapped(call.expression));
      const code = callee && (callee.initializer ?? callee);
      const parameter = code && isFunction(code) && parametersOf(code)[call.arguments.findIndex(isIt)];
      return parameter ? collections.changesOf(parameter).map((change) => ({ change, call })) : [];
    };
    const calls = project.find("passed", mention.text).filter(isEarlier);
    return [...collections.changesOf(declaration).map((change) => ({ change })), ...calls.flatMap(within)];
  }

  /** Following a call leads only to the values that its function returns. */
  #mayGiveNothing({ node, scope }) {
    const callee = ts.isCallExpression(node) && this.#values.of({ node: node.expression, scope });
    return callee.kind === "function" && mayReturnNothing(this.#values.project, callee.node);
  }

  /** An optional key of a parameter's type is there if each caller writes it out. */
  #asAlwaysGiven(own, reference) {
    const values = this.#values;
    if (!entriesOf(own).some(([, inner]) => mayBeAbsent(inner))) return own;
    const literals = values.all(() => {
      const trail = [];
      values.of(reference, trail);
      const holders = trail.flatMap((each) => each.holder ?? each.parameter ?? []);
      const isKept = holders.every((each) => !values.collections.changesOf(each).length);
      const { node } = trail.at(-1) ?? reference;
      return isKept && ts.isObjectLiteralExpression(node) ? branchesOf(this.#ofType(node)) : [{}];
    });
    if (!literals.length || literals.isPartial) return own;
    const isGiven = (key) =>
      literals.flat().every((each) => each.required?.includes(key) && !isUnknown(each.properties[key]));
    return withEntries(
      own,
      entriesOf(own).map(([key, inner]) => [key, isGiven(key) ? present(inner) : inner]),
    );
  }

  /** Whether it starts at a constant, or at a parameter of a wrapper. */
  #isNear({ node }) {
    while (isAccess(node)) node = unwrapped(node.expression);
    const declaration = ts.isIdentifier(node) && this.#values.project.declarationOf(node);
    return isLiteralConstant(declaration) || (declaration && ts.isParameter(declaration) && this.#depth < NEAREST);
  }

  /** After `data.key = value`, `delete data.key` or `Object.assign(data, …)`, which may not run for every job. */
  #changed(schema, { change, call }, scope) {
    if (!isObject(schema)) return schema.type === "array" ? array({}) : schema;
    const key = ts.isCallExpression(change) ? undefined : unwrapped(change.left ?? change.expression).name?.text;
    if (key === undefined) {
      const loop = ts.findAncestor(change, (each) => ts.isIterationStatement(each) || isFunction(each));
      const isEach =
        loop && isFunction(loop) && ts.isCallExpression(loop.parent) && lastName(loop.parent.expression) === "forEach";
      if (isEach || (loop && !isFunction(loop)))
        this.#noteOpaque(this.#values.scopes.at(isEach ? loop.parent : loop, scope));
      return without(schema, "additionalProperties");
    }
    const entries = new Map(entriesOf(schema));
    const now = change.right ? this.#ofType(change.right) : ABSENT;
    const isAlways = isSure(change) && (!call || isSure(withWrapping(call)));
    return withEntries(schema, entries.set(key, isAlways ? now : union([entries.get(key) ?? ABSENT, now])));
  }

  #object(node, scope) {
    if (node.properties.some((each) => each.name?.text === "toJSON")) return this.#ofType(node);
    let options = [object([], CLOSED)];
    for (const each of node.properties) {
      const added = ts.isSpreadAssignment(each) ? this.#spread(each.expression, scope) : [this.#property(each, scope)];
      options = options.flatMap((before) => added.map((more) => overlaid(before, more)));
      if (options.length > MOST_OPTIONS) return this.#unread(node);
    }
    return union(options);
  }

  #spread(node, scope) {
    const isGuarded =
      ts.isBinaryExpression(unwrapped(node)) && unwrapped(node).operatorToken.kind === Syntax.AmpersandAmpersandToken;
    const whole = isGuarded ? optional(this.#part(unwrapped(node).right, scope, true)) : this.#part(node, scope, true);
    const branches = branchesOf(whole).map((each) => (isObject(each) || isUnknown(each) ? each : object([], CLOSED)));
    const some = branches.filter((each) => !isEmpty(each));
    if (some.length !== 1 || some.length === branches.length || !isObject(some[0])) return branches;
    return [
      withEntries(
        some[0],
        entriesOf(some[0]).map(([key, inner]) => [key, optional(inner)]),
      ),
    ];
  }

  #property(node, scope) {
    const values = this.#values;
    const keys = values.all(() => values.of(values.collections.keyOf(node.name, scope)));
    if (keys.length !== 1 || keys[0].kind !== "constant") return {};
    const schema = isFunction(node) ? this.#ofType(node) : this.#part(node.initializer ?? node.name, scope);
    return { ...object([[String(keys[0].value), schema]], CLOSED), removed: isAbsent(schema) && String(keys[0].value) };
  }
}

const isSure = (node) => ts.isExpressionStatement(node.parent) && isFunction(node.parent.parent.parent ?? node);
const isOpen = (schema) => isUnknown(schema) || (isObject(schema) && schema.additionalProperties !== false);
const hasACall = (node) => ts.isCallOrNewExpression(node) || descendants(node, ts.isCallOrNewExpression).length > 0;
const isSomething = (schema) => !isAbsent(schema) && schema.type !== "null";
const isEmpty = (schema) => schema.additionalProperties === false && !Object.keys(schema.properties).length;

const isRow = (node) => ts.isArrayLiteralExpression(node) && node.elements.length > 1;
const isMapping = (node) =>
  ts.isCallExpression(node) &&
  node.expression.name?.text === "map" &&
  node.arguments.length === 1 &&
  isFunction(node.arguments[0]) &&
  resultsOf(node.arguments[0]).length > 0 &&
  !hasModifier(node.arguments[0], Syntax.AsyncKeyword);
const isJsonText = (node) =>
  ts.isCallExpression(node) && node.expression.getText() === "JSON.stringify" && node.arguments.length > 0;

const shortened = (text) => (text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME)} #${digest(text)}` : text);

/** For each item of a list, the plainest thing that tells it from the others. */
function namesOf(nodes, schemas) {
  const called = (node) => (unwrapped(node).arguments ? lastName(unwrapped(node).expression) : undefined);
  const spelled = (node) => shortened(node.getText().replace(/\s/g, "").replaceAll('"', "'"));
  const ways = [nodes.map(lastName), schemas.map((each) => each.type), nodes.map(called), nodes.map(spelled)];
  const tells = (names, name) => name && names.indexOf(name) === names.lastIndexOf(name);
  return nodes.map((_, index) => ways.find((names) => tells(names, names[index]))?.[index]);
}

function isVague(schema) {
  const branches = branchesOf(schema).filter(isSomething);
  return branches.some(isOpen) || branches.filter(isObject).length > 1;
}

function isLiteralConstant(declaration) {
  const isConstant =
    declaration && ts.isVariableDeclaration(declaration) && declaration.parent.flags & ts.NodeFlags.Const;
  const value = isConstant && declaration.initializer && unwrapped(declaration.initializer);
  return value && (ts.isObjectLiteralExpression(value) || isRow(value) || isMapping(value) || isJsonText(value));
}

/** `{...before, ...more}` */
export function overlaid(before, more) {
  const entries = new Map(entriesOf(before));
  entries.delete(more.removed);
  for (const [key, inner] of entriesOf(more)) {
    entries.set(key, mayBeAbsent(inner) && entries.has(key) ? union([entries.get(key), present(inner)]) : inner);
  }
  const isClosed = [before, more].every((each) => each.additionalProperties === false);
  const standIn = [before[STAND_IN], more[STAND_IN]].filter(Boolean).join(" & ");
  return object(entries, { ...(isClosed && CLOSED), ...(standIn && { [STAND_IN]: standIn }) });
}
