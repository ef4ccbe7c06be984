// The methods that a handler calls on its data. JSON delivers no Date, Map or object of a class, whatever the type says.

import { ts } from "../compiler.mjs";
import { STAND_IN, kindOf } from "../schemas/model.mjs";
import { ITEM, changedAt, partsWithin } from "../schemas/paths.mjs";

const PROTOTYPES = { array: [], boolean: true, number: 0, object: {}, string: "" };
// Node 18 lacks these, and the app may run on a later one.
const NEWER = { array: /^(toSorted|toReversed|toSpliced|with)$/, string: /^(is|to)WellFormed$/ };
const OF_A_PROMISE = ["then", "catch", "finally"];

const kindsWith = (method) =>
  Object.keys(PROTOTYPES).filter((kind) => method in Object(PROTOTYPES[kind]) || NEWER[kind]?.test(method));
const optionsOf = ({ declared }) => (declared.anyOf ?? [declared]).filter((each) => each.type !== "null");

export const isDate = (use) => optionsOf(use).some((each) => each.format === "date-time");
export const isCollection = (use) => optionsOf(use).some((each) => /^(Readonly)?(Map|Set)$/.test(each[STAND_IN]));

export class Methods {
  #run;
  #needs = [];
  #checked = []; // The handler asks what kind of value these are.
  #replaced = []; // It puts other values in their place, or within them.

  constructor(run) {
    this.#run = run;
  }

  called(held, method) {
    if (held?.kind !== "data" || OF_A_PROMISE.includes(method)) return;
    const [kinds, declared] = [kindsWith(method), optionsOf(held.use).map(kindOf)];
    const isTyped = !declared.includes(undefined);
    // Without a type, a test of the data may pick a way for each kind.
    const needsAList = String(kinds) === "array" && !this.#run.isConditional;
    const isAtOdds = isTyped ? !declared.some((each) => kinds.includes(each)) : needsAList;
    if (isAtOdds || !kinds.length) this.#need(held.use, kinds, method);
  }

  /** A Map or a Set arrives as `{}`, so that any reading of it goes wrong. */
  read(held) {
    if (held?.kind === "data" && isCollection(held.use)) this.#need(held.use, ["array"]);
  }

  /** In a difference, or compared with a Date, the text of a date is NaN. */
  computedWith(left, operator, right, nodes) {
    const dates = [left, right].filter((each) => each?.kind === "data" && isDate(each.use));
    const isText = (node) => this.#run.project.typeOf(node).flags & (ts.TypeFlags.StringLike | ts.TypeFlags.Any);
    const isMixed = dates.length === 1 && /^[<>]=?$/.test(operator) && !nodes.some(isText);
    if (operator === "-" || isMixed) dates.forEach((each) => this.#need(each.use, ["number"]));
  }

  checked(held) {
    if (held?.kind === "data") this.#checked.push(JSON.stringify(held.use.path));
  }

  replaced(held, key) {
    if (held?.use) this.#replaced.push(key === undefined ? held.use.path : [...held.use.path, key]);
  }

  #need(use, kinds, method) {
    if (!use.isParsed) this.#needs.push({ use, path: use.path, kinds, method });
  }

  #needsOf(root) {
    const leadsTo = (path) => (start) => start.every((step, index) => step === path[index] || step === ITEM);
    const isSafe = ({ path, method }) =>
      this.#replaced.some(leadsTo(path)) ||
      [path, [...path, method]].some((each) => this.#checked.includes(JSON.stringify(each)));
    return this.#needs.filter((each) => each.use.root === root && !isSafe(each));
  }

  /** The demand of `root`, with the kinds that each value must be of. The strictest need of a value comes last. */
  notedIn(schema, root) {
    const byDepth = (one, other) => other.path.length - one.path.length || other.kinds.length - one.kinds.length;
    return this.#needsOf(root).sort(byDepth).reduce(noted, schema);
  }

  /** For the values of maps and tuples, which have no place of their own in a demand. */
  standInsBeside(schema, root) {
    const hasPlace = ({ path }) => partsWithin(schema).some((each) => String(each.path) === String(path));
    const lacking = this.#needsOf(root).filter((each) => !hasPlace(each));
    return lacking.map(({ method }) => `the use of ${method ? `${method}()` : "an object"} that JSON does not deliver`);
  }
}

// That a value is null or missing is the matter of other rules.
const noted = (schema, { path, kinds }) => changedAt(schema, path, (inner) => ({ ...inner, type: [...kinds, "null"] }));
