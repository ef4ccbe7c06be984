// The data that a handler saves in its own job. The next attempt gets that, perhaps on another release.

import { placeOf } from "../project/project.mjs";
import { branchesOf, entriesOf, isObject, object, optional, propertyOf } from "../schemas/model.mjs";
import { Sent, overlaid } from "../schemas/sent.mjs";
import { unwrapped } from "../syntax.mjs";

const CLOSED = { additionalProperties: false };

export class Updates {
  #run;
  #saved = [];
  #assigned = new Map();

  constructor(run) {
    this.#run = run;
  }

  /** `job.data.key = value`, which counts if the data is saved afterwards. */
  assigned(key, node, frame) {
    this.#assigned.set(key, { node, scope: frame.scope });
  }

  saved(held, node, frame) {
    const base = held?.base ?? held;
    const isOnTop = base?.kind === "data" && base.use.subject === this.#run.use;
    const add = (data) => this.#saved.push({ data, isOnTop, place: placeOf(node) });
    if (!isOnTop) {
      if (this.#isTheSameJob(held, node, frame)) held.fields.forEach((each, key) => this.#readBeside(each, [key]));
      else this.#run.consume(held);
      return this.#schemasOf({ node, scope: frame.scope }).forEach(add);
    }
    this.#readBeside(held, []);
    const earlier = [...this.#assigned].map(([key, value]) => [key, optional(this.#schemasOf(value)[0] ?? {})]);
    const given = held.fields ? this.#schemasOf({ node, scope: frame.scope }).filter(isObject) : [];
    const own = (schema) => entriesOf(schema).filter(([key]) => held.fields.has(key));
    return (given.length ? given.map(own) : [[]]).forEach((entries) => add(object([...earlier, ...entries], CLOSED)));
  }

  /** Whether each key is written out as the job has it, so that no part of it comes under another tag. */
  #isTheSameJob(held, node, frame) {
    const run = this.#run;
    const isTag = ({ declared }, key) => branchesOf(declared).some((each) => propertyOf(each, key)?.enum);
    const isAsBefore = ({ name, initializer }) => {
      const part = held.fields.get(name?.text);
      const { use } = part?.base ?? part ?? {};
      if (use) return this.#isAt(use, [name.text]) && ![...(part.fields?.keys() ?? [])].some((key) => isTag(use, key));
      const { value } = (initializer && run.constantOf(initializer, frame)) || {};
      return value !== undefined && run.methods.isKnownToBe({ root: run.use, path: [name.text] }, value);
    };
    return Boolean(held?.fields) && !held.base && unwrapped(node).properties?.every(isAsBefore);
  }

  #isAt(use, path) {
    return use.root === this.#run.use && String(use.path) === String(path);
  }

  /** What is put back at the `path` that it came from is not read. */
  #readBeside(held, path) {
    const base = held?.base ?? held;
    const isKept = base?.kind === "data" && this.#isAt(base.use, path);
    if (isKept) held.fields?.forEach((each, key) => this.#readBeside(each, [...path, key]));
    else this.#run.consume(held);
  }

  #schemasOf(reference) {
    const { values } = this.#run;
    return values.all(() => new Sent(values).of(reference)).flatMap(branchesOf);
  }

  /** One for each of the `sends` whose data it builds on. */
  sendsAfter(sends) {
    const bases = sends.length ? sends : [{ data: {} }];
    return this.#saved.flatMap(({ data, isOnTop, place }) =>
      (isOnTop ? bases.map((each) => overlaid(each.data, data)) : [data]).map((each) => ({
        data: each,
        place,
        isRecurring: false,
        isInTheJob: true,
      })),
    );
  }
}
