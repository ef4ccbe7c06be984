// Numbers that serve as tags, such as a version or the code of a kind. Callers give those as constants.

import { ts } from "../compiler.mjs";
import { NAMES } from "../schemas/model.mjs";
import { changedAt, isSamePath, partsWithin } from "../schemas/paths.mjs";
import { unwrapped } from "../syntax.mjs";

// What a number has to be for the comparison to hold, and for it to fail.
const BOUNDS = {
  "<": ["exclusiveMaximum", "minimum"],
  "<=": ["maximum", "exclusiveMinimum"],
  ">": ["exclusiveMinimum", "maximum"],
  ">=": ["minimum", "exclusiveMaximum"],
};

export class Numbers {
  #run;
  #bounds = [];
  #names = [];

  constructor(run) {
    this.#run = run;
  }

  /** What a test such as `held < 2` tells. */
  bounded(held, operator, node, frame) {
    const { value } = (held?.kind === "data" && BOUNDS[operator] && this.#run.constantOf(node, frame)) || {};
    if (typeof value !== "number") return undefined;
    const [ifTrue, ifFalse] = BOUNDS[operator].map((word) => [{ use: held.use, bound: { [word]: value } }]);
    return { falseWithout: [held], ifTrue, ifFalse };
  }

  /** A job is refused unless these hold. */
  insist(facts) {
    this.#bounds.push(...facts.filter((each) => each.bound));
  }

  /** `node` has this `value`. A member of an object does for that of an enum. */
  compared({ use }, node, value) {
    const inner = unwrapped(node);
    if (typeof value === "number" && ts.isPropertyAccessExpression(inner))
      this.#names.push({ use, name: inner.name.text, value });
  }

  /** The paths of the values that it compares with such members. */
  get tags() {
    return this.#names.map(({ use }) => use.path);
  }

  /** The demand of `root`, with what it asks of the numbers that are constants in `sent`. */
  notedIn(schema, root, sent) {
    const parts = this.#bounds.length || this.#names.length ? sent.flatMap((each) => partsWithin(each)) : [];
    const at = (use) => parts.filter(({ path }) => use.root === root && isSamePath(path, use.path));
    const bounds = this.#bounds.filter(({ use }) => at(use).length && at(use).every(({ part }) => part.enum));
    const names = this.#names.filter(({ use, value }) => at(use).some(({ part }) => part.enum?.includes(value)));
    const noted = (whole, { use, bound, name, value }) =>
      changedAt(whole, use.path, (inner) => ({
        ...inner,
        ...(bound ?? { [NAMES]: { [name]: value, ...inner[NAMES] } }),
      }));
    return [...bounds, ...names].reduce(noted, schema);
  }
}
