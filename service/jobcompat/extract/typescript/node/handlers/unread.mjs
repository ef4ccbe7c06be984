// The stand-ins for what decides how a handler reads its data, and is not followed.

import { digest, digestOfChoice, digestOfCode } from "../digests.mjs";
import { isObject, isUnknown } from "../schemas/model.mjs";
import { ITEM, partOf } from "../schemas/paths.mjs";
import { kept } from "../syntax.mjs";
import { rootOf } from "../values/model.mjs";

export class Unread {
  standIns = [];
  #pending = [];
  #run;

  constructor(run) {
    this.#run = run;
  }

  /** Code that gets the data, beyond one of the bounds. */
  code(node) {
    this.standIns.push(`code that is too deep or too long to follow #${digestOfCode(this.#run.project, node)}`);
  }

  /** A key that is no one constant. Nothing is noted of one that only the running app has. */
  key(reference) {
    this.standIns.push(...this.#choiceOf(() => [reference]));
  }

  /** A key, or a list of them. */
  keys(reference) {
    this.standIns.push(...this.#choiceAmong(reference));
  }

  /** A list that goes along with untyped values. Only the callers show whether those have keys. */
  keysBeside(uses, reference) {
    this.#pending.push({ uses, standIns: this.#choiceAmong(reference) });
  }

  /** All of them, where `sent` is what callers give for `root`. */
  standInsFor(root, sent) {
    const mayBeObject = (use) =>
      use.root === root && (!sent.length || sent.some((each) => mayHaveKeys(each, use.path)));
    return [...this.standIns, ...this.#pending.flatMap((each) => (each.uses.some(mayBeObject) ? each.standIns : []))];
  }

  #choiceAmong(reference) {
    const { values } = this.#run;
    return this.#choiceOf(() => {
      const value = values.of(reference);
      return value.isList ? values.collections.entriesOf(value).map((each) => each.item) : [reference];
    });
  }

  #choiceOf(references) {
    const { values, project } = this.#run;
    // The order within a list does not count, but which list has a key does.
    const lists = new Map();
    const note = (reference) => {
      const trail = [];
      const value = values.of(reference, trail);
      const text = value.kind === "computed" ? value.spelling : rootOf(value).value;
      if (typeof text === "string") kept(lists, trail.at(-1)?.node.parent, () => new Set()).add(text);
    };
    const { choices, sources } = values.guesses.during(() => values.all(() => references().forEach(note)));
    if (!lists.size && !sources.length) return [];
    const texts = [...lists.values()].map((each) => [...each].sort());
    const code = [digestOfChoice(project, ...choices), digestOfCode(project, ...sources)];
    return [`the choice of keys that the handler reads #${digest([texts, code])}`];
  }
}

/** Whether the value at `path` may be an object, or a list of those. */
function mayHaveKeys(schema, path) {
  if (schema.anyOf) return schema.anyOf.some((each) => mayHaveKeys(each, path));
  if (isUnknown(schema)) return true;
  if (!path.length) return schema.type === "array" ? mayHaveKeys(schema.items ?? {}, path) : isObject(schema);
  const part = partOf(schema, path[0]);
  const isClosed = schema.additionalProperties === false && path[0] !== ITEM;
  return part ? mayHaveKeys(part, path.slice(1)) : !isClosed;
}
