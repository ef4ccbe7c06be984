// What code that is not followed makes of untyped data, as `cloneDeep` or `chunk` do. It may have the data's keys at
// any depth, so a key that is needed of it may be needed wherever callers send one of that name.

import { HANDED_ON, NEEDED_LATER, STAND_IN, isBlank, isObject, propertyOf } from "../schemas/model.mjs";
import { ITEM, partsWithin, startsWith } from "../schemas/paths.mjs";
import { data, leavesOf } from "./held.mjs";
import { Use } from "./use.mjs";

export class Copies {
  #values;
  #all = new Map(); // For the use of each, the uses that it is made `from` and the keys that it has `beside` those.

  constructor({ values }) {
    this.#values = values;
  }

  /** Undefined unless some of `parts` are untyped. `beside` are references to other objects that go into it. */
  of(parts, beside = [], isSure = true) {
    const uses = parts.flatMap(leavesOf).flatMap((each) => each.mayBe ?? each);
    const open = uses.flatMap(({ use }) => (use && isOpen(use.declared) ? use : []));
    if (!open.length) return undefined;
    const from = open.flatMap((use) => this.#all.get(use.root)?.from ?? use);
    const use = new Use();
    this.#all.set(use, {
      from: [...new Set(from)],
      isSure: isSure && open.every((each) => this.#all.get(each.root)?.isSure ?? true),
      beside: beside.flatMap((each) => this.#keysOf(each)),
    });
    return data(use);
  }

  /** Nothing unless it is sure to be a whole copy. */
  sourcesOf(use) {
    const { from, isSure } = this.#all.get(use.subject) ?? {};
    return isSure ? from : [];
  }

  #keysOf(reference) {
    const { worlds, collections } = this.#values;
    const keys = worlds.briefly(() => collections.entriesOf(reference).map(({ key }) => key.value));
    return (keys[0] ?? []).filter((key) => keys.every((each) => each.includes(key)));
  }

  /** The demand of `root`, with those keys. */
  notedIn(schema, root, sent) {
    const objects = sent.flatMap((each) => partsWithin(each));
    const needs = [...this.#all].flatMap(([use, { from, beside }]) => {
      const asked = partsWithin(use.demand()).flatMap(({ part }) =>
        [part.required ?? [], part[NEEDED_LATER] ?? []].flat(),
      );
      const within = objects.filter(({ path }) =>
        from.some((each) => each.root === root && startsWith(path, each.path)),
      );
      // Code that has asked for a key is taken to fill it in.
      const keys = asked.filter((key) => !beside.includes(key) && !from.some((each) => each.keys.get(key)?.isTested));
      return within.flatMap(({ path, part }) =>
        keys.filter((key) => propertyOf(part, key)).map((key) => ({ path, key })),
      );
    });
    return needs.reduce((whole, { path, key }) => needing(whole, path, key), schema);
  }
}

export const isOpen = (schema) =>
  isBlank(schema) ||
  (schema.items
    ? isOpen(schema.items)
    : isObject(schema) && !Object.keys(schema.properties ?? {}).length && !schema[STAND_IN]);

function needing(schema = { [HANDED_ON]: true }, [step, ...rest], key) {
  if (schema.anyOf) return schema;
  if (step === ITEM) return { ...schema, items: needing(schema.items, rest, key) };
  if (typeof step === "string")
    return { ...schema, properties: { ...schema.properties, [step]: needing(propertyOf(schema, step), rest, key) } };
  if (step !== undefined || schema.required?.includes(key)) return schema;
  return { ...schema, [NEEDED_LATER]: [...new Set([...(schema[NEEDED_LATER] ?? []), key])].sort() };
}
