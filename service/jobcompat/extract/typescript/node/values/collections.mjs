// Objects, lists, maps and enums: what they are written with, and what is put into them later.

import { ts } from "../compiler.mjs";
import { descendants, idOf, isAccess, isAssignment, isFunction, lastName, unwrapped } from "../syntax.mjs";
import { UNDEFINED, UNKNOWN, collection, constant, globalName, isUtility, list, outside } from "./model.mjs";
import { IMPOSSIBLE } from "./worlds.mjs";

const ADDING = ["set", "push", "unshift", "add"];
const REMOVING = ["splice", "pop", "shift", "delete"];
const KEEPING = ["slice", "sort", "toSorted", "reverse", "flat"];
const ANYTHING = { key: UNKNOWN, item: UNKNOWN };

export class Collections {
  #values;

  constructor(values) {
    this.#values = values;
  }

  ofObject(node, scope) {
    this.#values.guesses.list(node);
    const self = collection(() =>
      node.properties.flatMap((each) => {
        if (ts.isSpreadAssignment(each)) return this.#spread({ node: each.expression, scope });
        const key = this.keyOf(each.name, scope);
        if (!isFunction(each)) return { key, item: { node: each.initializer ?? each.name, scope } };
        const method = { kind: "function", node: each, scope, self };
        const later = () => this.#values.resultOf(method, [], { node: each, scope });
        return { key, item: ts.isGetAccessor(each) ? { later } : method };
      }),
    );
    return self;
  }

  keyOf(name, scope) {
    return ts.isComputedPropertyName(name) ? { node: name.expression, scope } : constant(name.text);
  }

  ofList(elements, scope) {
    if (elements.length) this.#values.guesses.list(elements[0].parent);
    const spread = (each) => this.#spread({ node: each.expression, scope }).map((entry) => entry.item);
    return list(() => elements.flatMap((each) => (ts.isSpreadElement(each) ? spread(each) : { node: each, scope })));
  }

  ofEnum(node) {
    this.#values.guesses.list(node);
    return collection(() =>
      node.members.map((each) => ({ key: constant(each.name.text), item: this.#values.names.declared(each) })),
    );
  }

  #spread(reference) {
    const value = this.#values.of(reference);
    return value.kind === "constant" ? [] : this.entriesOf(value);
  }

  entriesOf(reference) {
    const values = this.#values;
    const value = values.of(reference);
    if (value.kind === "collection") return values.guarded(value.id, value.entries);
    const keys = value.kind === "module" ? values.names.exportsOf(value.file) : undefined;
    return keys?.map((key) => ({ key: constant(key), item: { later: () => values.member(value, key) } })) ?? [ANYTHING];
  }

  anyEntry(reference, question) {
    const entries = this.entriesOf(reference);
    return entries.length ? this.#values.worlds.choose(`entry ${question}`, entries) : ANYTHING;
  }

  /** The code that changes what a variable, a parameter or a field holds. */
  changesOf(holder, methods = ADDING) {
    const { project } = this.#values;
    const name = holder.name?.text;
    const declaration = ts.isPropertyAccessExpression(holder) ? project.declarationOf(holder) : holder;
    const isIt = (node) => node && lastName(node) === name && project.declarationOf(unwrapped(node)) === declaration;
    if (!name) return [];
    const calls = methods.flatMap((method) => project.find("calls", method));
    const merges = project.find("calls", "assign").filter((call) => isIt(call.arguments?.[0]));
    return [
      ...project.find("changes", name).filter((each) => isIt(unwrapped(each.left ?? each.expression).expression)),
      ...calls.filter((call) => isAccess(call.expression) && isIt(call.expression.expression)),
      ...merges,
    ];
  }

  /** With what is put into it through the name of `holder`. */
  withChanges(value, { holder, near, self }) {
    const added = (change) => {
      const at = (node) => this.#values.scopes.at(node, near, self);
      if (isAssignment(change)) {
        const target = unwrapped(change.left);
        const key = target.name ? constant(target.name.text) : at(target.argumentExpression);
        return { key, item: at(change.right), isAdded: true };
      }
      if (!ts.isCallExpression(change)) return [];
      const [method, args] = [lastName(change.expression), change.arguments.map(at)];
      if (method === "assign") return args.slice(1).flatMap((each) => this.entriesOf(each));
      if (method === "set") return { key: args[0] ?? UNKNOWN, item: args[1] ?? UNKNOWN, isAdded: true };
      return args.map((item) => ({ key: UNKNOWN, item, isAdded: true }));
    };
    const { guesses } = this.#values;
    if (guesses.areWanted && value.isList)
      this.changesOf(holder, [...ADDING, ...REMOVING]).forEach((each) => guesses.change(each));
    const entries = () => [...value.entries(), ...this.changesOf(holder).flatMap(added)];
    return { ...value, id: `${idOf(holder)} ${near?.id}`, entries };
  }

  /** `key` is a value. One that is not known may be any. */
  item(container, key, question) {
    const values = this.#values;
    const entries = this.entriesOf(container);
    if (key.kind !== "constant") return this.anyEntry(container, question).item;
    const isIt = (value) => value.kind === "constant" && String(value.value) === String(key.value);
    const keysOf = (entry) => (entry.key.kind ? [entry.key] : values.all(() => values.of(entry.key)));
    const matching = entries.filter((entry) => keysOf(entry).some(isIt));
    const written = matching.filter((entry) => !entry.isAdded).slice(-1);
    const candidates = [...written, ...matching.filter((entry) => entry.isAdded)];
    if (candidates.length) {
      const entry = values.worlds.choose(`item ${question} ${key.value}`, candidates);
      if (!isIt(values.of(entry.key))) throw IMPOSSIBLE;
      return entry.item;
    }
    const isOpen = entries.some((entry) => keysOf(entry).some((each) => each.kind !== "constant"));
    return isOpen ? outside({ of: UNKNOWN, key: key.value }) : UNDEFINED;
  }

  /** What a built-in method gives. Undefined for any other. */
  method(container, name, args, call) {
    const values = this.#values;
    const question = `${idOf(call.node)} ${call.scope?.id}`;
    const entries = () => this.entriesOf(container);
    if (container.isMap && name === "get") return this.item(container, values.of(args[0] ?? UNKNOWN), question);
    // What `map` makes of a list that is not known is still in sight.
    const isMapped =
      container.kind === "outside" &&
      ["map", "flatMap"].includes(name) &&
      args[0] &&
      values.of(args[0]).kind === "function";
    if (!container.isList && !container.isMap && !isMapped) return undefined;
    if (name === "filter") return values.guesses.areWanted ? this.#filtered(container, args, call) : container;
    if (["slice", "find", "at"].includes(name)) values.guesses.choice(call.node);
    if (KEEPING.includes(name)) return container;
    if (["find", "at", "pop", "shift"].includes(name)) return this.anyEntry(container, question).item;
    if (["keys", "values", "entries"].includes(name)) return this.#view(container, name);
    if (name === "concat") return list(() => [container, ...args].flatMap((each) => this.#itemsOrItself(each)));
    if (name !== "map" && name !== "flatMap") return undefined;
    const result = ({ key, item }, index) => ({
      later: () => values.called(values.of(args[0]), [item, key], { ...call, turn: index }),
    });
    const spread = (item) =>
      name === "flatMap" && values.of(item).isList ? this.entriesOf(item).map((each) => each.item) : item;
    return list(() => entries().map(result).flatMap(spread));
  }

  #itemsOrItself(reference) {
    const value = this.#values.of(reference);
    return value.kind === "constant" ? [reference] : this.entriesOf(value).map((each) => each.item);
  }

  /** Less the items that a plain test of constants rules out. */
  #filtered(container, [test = UNKNOWN], call) {
    const values = this.#values;
    const callee = values.of(test);
    const isUnsure = (node) => ts.isCallExpression(node) || ts.isBlock(node);
    const isPlain = callee.kind === "function" && !descendants(callee.node, isUnsure).length;
    const mayPass = ({ item }, turn) => {
      const result = () => values.of(values.called(callee, [item, UNKNOWN, UNKNOWN], { ...call, turn }));
      const found = isPlain ? values.worlds.briefly(result) : [];
      if (found.length === 1 && found[0].kind === "constant") return Boolean(found[0].value);
      values.guesses.choice(call.node);
      return true;
    };
    return { ...container, entries: () => container.entries().filter(mayPass) };
  }

  #view(container, name) {
    const part = ({ key, item }) => ({ keys: key, values: item, entries: list(() => [key, item]) })[name];
    return list(() => this.entriesOf(container).map(part));
  }

  /** What a built-in function or class gives. Undefined for any other. */
  builtIn(callee, [first, ...rest]) {
    const name = globalName(callee);
    const entries = () => (first ? this.entriesOf(first) : []);
    const at = (pair, index) => ({ later: () => this.#values.member(this.#values.of(pair), index) });
    const pairs = () => entries().map(({ item }) => ({ key: at(item, 0), item: at(item, 1) }));
    if (name === "Map" || name === "Object.fromEntries") return collection(pairs, { isMap: name === "Map" });
    if (name === "Set" || name === "Array.from") return list(() => entries().map((each) => each.item));
    if (!first) return undefined;
    if (["Object.freeze", "Promise.resolve", "Promise.all", "String"].includes(name)) return first;
    if (callee.key === "chunk" && isUtility(callee)) return list(() => [first]);
    if (name === "Object.assign") return collection(() => [first, ...rest].flatMap((each) => this.entriesOf(each)));
    return /^Object\.(keys|values|entries)$/.test(name) ? this.#view(first, callee.key) : undefined;
  }
}
