// What only names tell: that two items of a list have swapped places, or two members of an enum their values.

import { ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { NAMES, PLACES } from "../schemas/model.mjs";
import { changedAt, isSamePath, partsWithin, startsWith } from "../schemas/paths.mjs";
import { contains, descendants, isFunction, kept, lastName, parametersOf, unwrapped } from "../syntax.mjs";
import { isLogging } from "./logs.mjs";

export class Places {
  #run;
  #project;
  #needed = []; // `{list, index}`
  #names = []; // `{use, name, value}`
  #taken = []; // By position.
  #handedOn = [];

  constructor(run) {
    [this.#run, this.#project] = [run, run.project];
  }

  /** `name` is that of what gets the item, if anything does. */
  taken(held, index, name) {
    if (held?.kind !== "data") return;
    this.#taken.push(held.use);
    if (name) this.#names.push({ use: held.use, name, value: index });
  }

  /** An item that the code cannot do without. Whether a list has a first one is a matter of which values occur. */
  needed({ place }) {
    if (place?.index > 0 && !this.#run.isConditional && !this.#run.isIdle) this.#needed.push(place);
  }

  handedOn(held) {
    if (held?.use) this.#handedOn.push(held.use);
  }

  /** Where the data has a type, that has the members already. */
  compared(held, node) {
    const type = held?.kind === "data" && !held.use.isTyped && this.#project.typeOf(node);
    if (type && type.flags & ts.TypeFlags.EnumLiteral && type.isLiteral())
      this.#names.push({ use: held.use, name: type.symbol.name, value: type.value });
  }

  /** The demand of `root`, with the handler's names for each place, and those of the callers. */
  notedIn(schema, root, sent) {
    const found = new Map();
    for (const { path, name, value } of [...this.#own(root), ...this.#ofCallers(root, sent)]) {
      const names = kept(found, JSON.stringify(path), () => new Map());
      if (!names.has(name)) names.set(name, value);
    }
    const noted = (whole, [path, names]) =>
      changedAt(whole, JSON.parse(path), (inner) => ({ ...inner, [NAMES]: Object.fromEntries(names) }));
    const long = (whole, { list, index }) =>
      changedAt(whole, list.path, (inner) => ({ ...inner, minItems: Math.max(inner.minItems ?? 0, index + 1) }));
    const needed = this.#needed.filter(({ list }) => list.root === root && !list.declared.prefixItems);
    return needed.reduce(long, [...found].reduce(noted, schema));
  }

  #own(root) {
    return this.#names.flatMap(({ use, ...rest }) => (use.root === root ? { ...rest, path: use.path } : []));
  }

  #ofCallers(root, sent) {
    const isRead = (path) =>
      this.#taken.some((use) => use.root === root && isSamePath(path, use.path)) ||
      this.#handedOn.some((use) => use.root === root && startsWith(path, use.path));
    const written = sent.flatMap((each) => partsWithin(each)).filter(({ path, part }) => part[PLACES] && isRead(path));
    const items = written.flatMap(({ path, part }) =>
      part[PLACES].flatMap((name, index) => (name ? { path, name: `a caller's ${name}`, value: `item ${index}` } : [])),
    );
    const agrees = (one, other) =>
      one.name !== other.name || one.value === other.value || String(one.path) !== String(other.path);
    return items.filter((one) => items.every((other) => agrees(one, other)));
  }
}

const isItem = (node) => ts.isElementAccessExpression(node) && ts.isNumericLiteral(node.argumentExpression);
const isTaker = (node) =>
  ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node) || node.arguments || ts.isStatement(node);

/** For `list[0]`: the variable, the key, the parameter or the call that it goes to, and which of its items it is. */
export function nameOfItem(project, node) {
  const taker = ts.findAncestor(node, (each) => isTaker(each) && !(each.arguments && contains(each.expression, node)));
  if (taker.arguments && isLogging(taker)) return undefined;
  const callee = taker.arguments && project.declarationOf(unwrapped(taker.expression));
  const own = callee && isOwn(callee) && (callee.initializer ?? callee);
  const index = taker.arguments?.findIndex((each) => contains(each, node));
  const parameter = own && isFunction(own) && parametersOf(own)[index];
  const name = (parameter || taker).name?.text ?? (taker.arguments && lastName(taker.expression)) ?? "a statement";
  const items = descendants(taker, isItem).filter((each) => !parameter || contains(taker.arguments[index], each));
  return items.length > 1 ? `${name} (${items.indexOf(node) + 1})` : name;
}
