// What only names tell: that two items of a list have swapped places, or two members of an enum their values.

import { ts } from "../compiler.mjs";
import { NAMES, PLACES } from "../schemas/model.mjs";
import { changedAt, partsWithin, startsWith } from "../schemas/paths.mjs";
import { distinct, kept } from "../syntax.mjs";

export class Places {
  #project;
  #names = []; // `{use, name, value}`
  #taken = []; // By position.
  #handedOn = [];

  constructor({ project }) {
    this.#project = project;
  }

  /** `name` is that of the variable that gets the item, if one does. */
  taken(held, index, name) {
    if (held?.kind !== "data") return;
    this.#taken.push(held.use);
    if (name) this.#names.push({ use: held.use, name, value: index });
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

  /** The demand of `root`, with the handler's name for each place, and that of the callers where they agree. */
  notedIn(schema, root, sent) {
    const found = new Map();
    for (const { path, name, value } of [...this.#own(root), ...this.#ofCallers(root, sent)]) {
      const names = kept(found, JSON.stringify(path), () => new Map());
      if (!names.has(name) && ![...names.values()].includes(value)) names.set(name, value);
    }
    const noted = (whole, [path, names]) =>
      changedAt(whole, JSON.parse(path), (inner) => ({ ...inner, [NAMES]: Object.fromEntries(names) }));
    return [...found].reduce(noted, schema);
  }

  #own(root) {
    return this.#names.flatMap(({ use, ...rest }) => (use.root === root ? { ...rest, path: use.path } : []));
  }

  #ofCallers(root, sent) {
    const isRead = (path) =>
      this.#taken.some((use) => use.root === root && use.path.length === path.length && startsWith(path, use.path)) ||
      this.#handedOn.some((use) => use.root === root && startsWith(path, use.path));
    const written = sent.flatMap((each) => partsWithin(each)).filter(({ path, part }) => part[PLACES] && isRead(path));
    const lists = distinct(written.map(({ path, part }) => ({ path, names: part[PLACES] })));
    const isAlone = (list) => lists.every((each) => each === list || String(each.path) !== String(list.path));
    return lists
      .filter(isAlone)
      .flatMap(({ path, names }) =>
        names.flatMap((name, index) =>
          name && names.indexOf(name) === names.lastIndexOf(name)
            ? { path, name: `a caller's ${name}`, value: `item ${index}` }
            : [],
        ),
      );
  }
}
