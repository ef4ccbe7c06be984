// What an expression stands for, as far as the source shows. See model.mjs and worlds.mjs.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, idOf, isAccess, isAssignment, isFunction, isNothing, isWrapping } from "../syntax.mjs";
import { hasModifier, ownerOf, resultsOf, unwrapped } from "../syntax.mjs";
import { Callers } from "./callers.mjs";
import { Classes } from "./classes.mjs";
import { Collections } from "./collections.mjs";
import { Forks } from "./forks.mjs";
import { Guesses } from "./guesses.mjs";
import { UNDEFINED, UNKNOWN, constant, outside } from "./model.mjs";
import { Names } from "./names.mjs";
import { Scopes } from "./scopes.mjs";
import { Texts, literalOf } from "./texts.mjs";
import { IMPOSSIBLE, Worlds } from "./worlds.mjs";

const DEEPEST_CALL = 10;
const LONGEST_TRAIL = 250;
const OPERATORS = {
  "===": (a, b) => a === b,
  "==": (a, b) => a === b || (a ?? b ?? null) === null,
  "!==": (a, b) => a !== b,
  "!=": (a, b) => a !== b && (a ?? b ?? null) !== null,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "**": (a, b) => a ** b,
};

/** What JavaScript calls a class or a function, unless a static member hides that. */
function ownNameOf({ kind, node, bound }) {
  if ((kind !== "class" && kind !== "function") || bound) return undefined;
  const isHiding = (each) => each.name?.text === "name" && hasModifier(each, Syntax.StaticKeyword);
  return node.members?.some(isHiding) ? undefined : (node.name ?? node.parent.name)?.text;
}

export class Values {
  #open = new Set();

  /** `libraries` may know what a member of an outside value is. */
  constructor(project, libraries) {
    Object.assign(this, { project, libraries, worlds: new Worlds() });
    this.callers = new Callers(this);
    this.scopes = new Scopes(this.callers);
    this.names = new Names(this);
    this.classes = new Classes(this);
    this.collections = new Collections(this);
    this.texts = new Texts(this);
    this.guesses = new Guesses(this);
    this.forks = new Forks(this);
  }

  all(run) {
    return this.worlds.all(run);
  }

  afresh(run) {
    const open = this.#open;
    this.#open = new Set();
    try {
      return this.forks.aside(() => this.guesses.aside(() => this.worlds.afresh(run)));
    } finally {
      this.#open = open;
    }
  }

  /** A value that rests on itself adds nothing to the others that it may be. */
  guarded(key, run) {
    if (key === undefined) return run();
    if (this.#open.has(key)) throw IMPOSSIBLE;
    this.#open.add(key);
    try {
      return run();
    } finally {
      this.#open.delete(key);
    }
  }

  /** `trail` gets the expressions on the way. */
  of(reference, trail = []) {
    if (reference.kind) return reference;
    if (this.#open.size > LONGEST_TRAIL || !this.worlds.mayStep()) return this.#unread(reference.node);
    if (reference.node) trail.push(reference);
    const key = reference.node && `${idOf(reference.node)}@${reference.scope?.id}`;
    const value = this.guarded(key, () => this.of(this.step(reference), trail));
    return value.kind === "collection" && reference.holder ? this.collections.withChanges(value, reference) : value;
  }

  #unread(node) {
    if (node) this.guesses.source(node);
    return node ? outside({ unread: node }) : UNKNOWN;
  }

  /** The reference or the value that this one leads to next. */
  step({ node, scope, later }) {
    if (later) return later();
    if (isWrapping(node)) return { node: node.expression, scope };
    if (isFunction(node)) return { kind: "function", node, scope };
    if (ts.isClassLike(node)) return { kind: "class", node, scope };
    const generated = this.project.generatedEnumOf(node);
    if (generated) return this.collections.ofEnum(generated);
    if (isAccess(node)) return this.#accessed(node, scope);
    switch (node.kind) {
      case Syntax.Identifier:
        return this.names.named(node, scope);
      case Syntax.ThisKeyword:
      case Syntax.SuperKeyword:
        return this.#self(node, scope);
      case Syntax.ObjectLiteralExpression:
        return this.collections.ofObject(node, scope);
      case Syntax.ArrayLiteralExpression:
        return this.collections.ofList(node.elements, scope);
      case Syntax.TemplateExpression:
        return this.texts.template(node, scope);
      case Syntax.ConditionalExpression:
        return this.texts.conditional(node, scope);
      case Syntax.BinaryExpression:
        return this.#binary(node, scope);
      case Syntax.PrefixUnaryExpression:
        return this.#unary(node, scope);
      case Syntax.CallExpression:
      case Syntax.NewExpression:
        return this.#call(node, scope);
      case Syntax.MetaProperty:
        return outside({ global: node.getText() });
      default:
        return literalOf(node) ?? UNKNOWN;
    }
  }

  /** Only a test of constants and of the environment is worked out. Others would ask for callers in vain. */
  condition(node, scope) {
    const isLocal = (name) =>
      ts.isIdentifier(name) && ownerOf(this.project.declarationOf(name) ?? name.getSourceFile());
    const isOpen = (each) => ts.isCallExpression(each) || each.kind === Syntax.ThisKeyword || isLocal(each);
    return isOpen(node) || descendants(node, isOpen).length ? UNKNOWN : this.of({ node, scope });
  }

  #self(node, near) {
    let owner = ownerOf(node);
    while (owner && ts.isArrowFunction(owner)) owner = ownerOf(owner);
    if (!owner) return UNKNOWN;
    const scope = this.scopes.of(owner, near);
    if (ts.isClassLike(owner) || ts.isClassLike(owner.parent)) return this.classes.selfIn(owner, scope);
    return (
      scope.known.self ?? (ts.isObjectLiteralExpression(owner.parent) ? this.scopes.at(owner.parent, scope) : UNKNOWN)
    );
  }

  #accessed(node, scope) {
    const whole = this.of({ node: node.expression, scope });
    if (node.expression.kind === Syntax.SuperKeyword && whole.kind === "instance") {
      return this.classes.member(whole, node.name?.text, ts.findAncestor(node, ts.isClassLike));
    }
    const key = node.name ? constant(node.name.text) : this.of({ node: node.argumentExpression, scope });
    const found = this.lookUp(whole, key, `${idOf(node)} ${scope?.id}`, node);
    if (whole.kind === "collection" && key.kind !== "constant" && this.forks.areWanted && this.texts.isSetting(key))
      this.forks.test(node.argumentExpression, scope, found.node?.parent.name?.text);
    return found;
  }

  lookUp(whole, key, question, node) {
    if (whole.kind === "collection") return this.collections.item(whole, key, question);
    if (key.kind !== "constant")
      return whole.kind === "module" ? this.collections.anyEntry(whole, question).item : UNKNOWN;
    const found = this.#methodByType(whole, key.value) ?? this.member(whole, key.value);
    // Of an object that is out of sight, the type may say what it holds.
    const isUnseen = node && found.kind === "outside" && found.of && !this.texts.isSetting(found.of);
    return (isUnseen && this.classes.byTypeOf(node)) || found;
  }

  /** Of what a decorator injects, where its type is the app's. */
  #methodByType({ decorators, declaration }, key) {
    const instance = decorators?.length > 0 && this.classes.byTypeOf(declaration);
    const method = instance && this.member(instance, key);
    return method?.kind === "function" ? method : undefined;
  }

  member(whole, key, isDefaultImport = false) {
    if (whole.kind === "module") return this.names.exported(whole.file, key);
    if (isDefaultImport && !whole.library) return whole;
    if (whole.kind === "collection") return this.collections.item(whole, constant(key), key);
    if (whole.kind === "instance" && key === "constructor") return whole.type;
    if (key === "name" && ownNameOf(whole)) return constant(ownNameOf(whole));
    if (whole.kind === "instance" || whole.kind === "class") return this.classes.member(whole, key);
    if (whole.kind === "constant" && (whole.value ?? null) === null) return UNDEFINED;
    const known = this.libraries.map((each) => each.memberOf?.(this, whole, key)).find(Boolean);
    return known ?? outside({ of: whole, key });
  }

  #binary(node, scope) {
    const [left, right] = [node.left, node.right].map((each) => ({ node: each, scope }));
    const [operator, question] = [node.operatorToken.getText(), `${idOf(node)} ${scope?.id}`];
    if (isAssignment(node) || operator === ",") return right;
    if (operator === "??" || operator === "||") return this.texts.either(left, operator, right, question);
    if (operator === "&&") this.guesses.choice(node.left);
    if (operator === "&&") return this.worlds.choose(`and ${question}`, [right, UNDEFINED]);
    if (operator !== "+" && !(operator in OPERATORS)) return UNKNOWN;
    const operands = [this.of(left), this.of(right)];
    if (operator !== "+") return this.texts.derived(operands, OPERATORS[operator], (a, b) => `${a} ${operator} ${b}`);
    const areNumbers = operands.every((each) => typeof each.value === "number");
    return areNumbers ? constant(operands[0].value + operands[1].value) : this.texts.joined([left, right]);
  }

  #unary(node, scope) {
    const sign = ts.tokenToString(node.operator);
    const apply = { "!": (value) => !value, "-": (value) => -value }[sign];
    return apply ? this.texts.derived([this.of({ node: node.operand, scope })], apply, (text) => sign + text) : UNKNOWN;
  }

  argumentsOf(call, scope) {
    const written = call.arguments ?? [];
    if (!written.some(ts.isSpreadElement)) return written.map((node) => ({ node, scope }));
    const items = this.collections.entriesOf(this.collections.ofList(written, scope)).map((each) => each.item);
    return items.includes(UNKNOWN) ? [...items, ...Array(8).fill(UNKNOWN)] : items;
  }

  #call(node, scope) {
    const [target, args, call] = [unwrapped(node.expression), this.argumentsOf(node, scope), { node, scope }];
    if (target.kind === Syntax.ImportKeyword || (ts.isIdentifier(target) && target.text === "require")) {
      const { value } = this.of(args[0] ?? UNKNOWN);
      return typeof value === "string" ? this.names.moduleOf(value, node) : UNKNOWN;
    }
    if (ts.isPropertyAccessExpression(target)) {
      const [receiver, name] = [this.of({ node: target.expression, scope }), target.name.text];
      if (name === "bind" && receiver.kind === "function") return { ...receiver, bound: args.slice(1) };
      if (name === "catch" && receiver.kind !== "outside") return receiver;
      if (name === "then" && args[0]) return this.called(this.of(args[0]), [receiver], call);
      const result = this.texts.method(receiver, name, args) ?? this.collections.method(receiver, name, args, call);
      if (result) return result;
    }
    const result = this.called(this.of({ node: target, scope }), args, call);
    if (result.kind === "outside") this.guesses.call(node, scope);
    return result;
  }

  called(callee, args, call) {
    if (callee.kind === "function") return this.resultOf(callee, args, call);
    if (callee.kind === "class")
      return { kind: "instance", type: callee, args, id: `${idOf(call.node)}@${call.scope?.id}` };
    const builtIn = this.collections.builtIn(callee, args);
    if (builtIn) return builtIn;
    // A container gives an object of the class that it is asked for.
    const asked = /^(get|resolve)$/.test(callee.key) && args[0] && this.of(args[0]);
    return asked?.kind === "class" ? this.classes.anyInstance(asked.node) : outside({ callee, args, call });
  }

  resultOf(callee, args, call) {
    const scope = this.scopes.entered(callee, [...(callee.bound ?? []), ...args], call);
    if (scope.depth > DEEPEST_CALL) return this.#unread(call?.node ?? callee.node);
    const results = resultsOf(callee.node).filter((each) => !isNothing(each) && this.#mayReach(each, scope));
    if (!results.length) return UNDEFINED;
    const node = this.worlds.choose(`result ${scope.id}`, results);
    this.forks.among(results, node, scope);
    return { node, scope };
  }

  /** Not in the case of a `switch` for another constant. */
  #mayReach(node, scope) {
    const clause = ts.findAncestor(node, (each) => ts.isCaseClause(each) || each === scope.node);
    if (!ts.isCaseClause(clause)) return true;
    const { clauses, parent } = clause.parent;
    const given = this.of({ node: parent.expression, scope });
    const index = clauses.findIndex(
      (each) => each.expression && this.of({ node: each.expression, scope }).value === given.value,
    );
    return (
      given.kind !== "constant" ||
      (index >= 0 && clauses.slice(index).find((each) => each.statements.length) === clause)
    );
  }

  /** A member, as a reference. */
  later(reference, key) {
    return { later: () => this.member(this.of(reference), key) };
  }

  /** A member of an object of options, as a reference. Undefined where none is seen. */
  option(reference, key) {
    const whole = reference && this.of(reference);
    const found = whole?.kind === "collection" ? this.member(whole, key) : UNDEFINED;
    return found === UNDEFINED || found.of === UNKNOWN ? undefined : found;
  }
}
