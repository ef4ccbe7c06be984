// The methods that a handler calls on its data. Whatever the type says, JSON has no Date, Map or class.

import { ts } from "../compiler.mjs";
import { NOT_NULL, WORKS_ON, kindOf } from "../schemas/model.mjs";
import { ITEM, changedAt, changedWhereItIs, partsWithin, startsWith } from "../schemas/paths.mjs";
import { choicesOf, isCollection, isDate, optionsOf } from "./held.mjs";

const PROTOTYPES = { array: [], boolean: true, number: 0, object: {}, string: "" };
// Node 18 lacks these, and the app may run on a later one.
const NEWER = { array: /^(toSorted|toReversed|toSpliced|with)$/, string: /^(is|to)WellFormed$/ };
const OF_A_PROMISE = ["then", "catch", "finally"];
const KINDS = Object.keys(PROTOTYPES);
const OF_TYPEOF = { object: ["array", "object"], boolean: ["boolean"], number: ["number"], string: ["string"] };
const SORTS = { array: "list", number: "number", string: "text" };
const OF_A_CLASS = { Array: ["array"], Object: OF_TYPEOF.object };
const ASKING = /^is(Array|Boolean|Number|String|Object|Date|Map|Set|RegExp|Buffer|Moment|Dayjs|DateTime|Decimal)$/;

const kindsWith = (method) => KINDS.filter((kind) => method in Object(PROTOTYPES[kind]) || NEWER[kind]?.test(method));
const allBut = (kinds) => KINDS.filter((kind) => !kinds.includes(kind));
const inAll = (lists) => KINDS.filter((kind) => lists.every((each) => each.includes(kind)));
const isAt = (one, other) => one.root === other.root && JSON.stringify(one.path) === JSON.stringify(other.path);

/** What a call of a method that these `kinds` have tells of a value with no type. */
function withCall(schema, { use, kinds, failsOnNull }) {
  const sort = kinds.length === 1 && SORTS[kinds[0]];
  const noted = (inner) => ({
    ...inner,
    ...(sort && { [WORKS_ON]: [sort] }),
    ...(failsOnNull && { [NOT_NULL]: true }),
  });
  return changedWhereItIs(schema, use.path, noted);
}

export class Methods {
  #run;
  #needs = [];
  #calls = []; // On untyped values, by every job that has the value.
  #known = []; // The facts that the tests on the way here have told.
  #checked = []; // The handler has asked what kind of value these are.
  #replaced = []; // It has put other values in their place, or within them, where they were of these `kinds`.

  constructor(run) {
    this.#run = run;
  }

  called(held, method) {
    if (held?.mayBe && !kindsWith(method).length) held.mayBe.forEach((each) => this.called(each, method));
    if (held?.kind !== "data" || OF_A_PROMISE.includes(method)) return;
    const [kinds, declared] = [kindsWith(method), optionsOf(held.use).map(kindOf)];
    const isTyped = !declared.includes(undefined);
    // Without a type, a test of the data may pick a way for each kind.
    const needsAList = String(kinds) === "array" && !this.#run.isConditional;
    const isAtOdds = isTyped ? !declared.some((each) => kinds.includes(each)) : needsAList;
    if (isAtOdds || !kinds.length) this.knowing(held.facts, () => this.#need(held.use, kinds, method));
    if (!isTyped) this.knowing(held.facts, () => this.#noteCall(held, kinds));
  }

  #noteCall({ use, excused, keepsNull }, kinds) {
    const { isConditional, isIdle } = this.#run;
    const asksIfThere = (fact) => fact.state && isAt(fact.use, use);
    // That a row is found tells no kind of job from another.
    const isOfARow = ({ restsOn }) => restsOn?.length && restsOn.every((each) => each.rows.length && !isAt(each, use));
    const isHarmless = (fact) => asksIfThere(fact) || isOfARow(fact);
    const isForAll = !isConditional || (this.#known.length > 0 && this.#known.every(isHarmless));
    if (!isForAll || isIdle || use.isParsed || use.subject.isFilledIn || this.isAltered(use)) return;
    const isSpared = this.#known.some(asksIfThere) || (excused.includes(use.subject) && !keepsNull);
    this.#calls.push({ use, kinds, failsOnNull: !isSpared });
  }

  /** A Map or a Set arrives as `{}`, so that any reading of it goes wrong, unless it may be something else. */
  read(held) {
    if (held?.kind !== "data" || !isCollection(held.use)) return;
    const isToldApart = optionsOf(held.use).length > 1 && this.#checked.some((each) => isAt(each, held.use));
    if (!isToldApart) this.#need(held.use, ["array"]);
  }

  /** In a difference, or compared with a Date, the text of a date is NaN. */
  computedWith(left, operator, right, nodes) {
    const dates = [left, right].filter((each) => each?.kind === "data" && isDate(each.use));
    const isText = (node) => this.#run.project.typeOf(node).flags & (ts.TypeFlags.StringLike | ts.TypeFlags.Any);
    const isMixed = dates.length === 1 && /^[<>]=?$/.test(operator) && !nodes.some(isText);
    if (operator === "-" || isMixed) dates.forEach((each) => this.#need(each.use, ["number"]));
  }

  checked(held) {
    if (held?.kind === "data") this.#checked.push(held.use);
  }

  /** What `typeof held === name` tells. That a key has a function tells of the value that has the key. */
  hasType(held, name) {
    const key = held?.use?.path.at(-1);
    if (name !== "function" || typeof key !== "string") return this.#told(held, OF_TYPEOF[name] ?? []);
    return this.#told({ ...held, use: held.use.subject.parent }, kindsWith(key));
  }

  /** What `held instanceof name` tells. */
  hasClass(held, name) {
    return this.#told(held, OF_A_CLASS[name] ?? []);
  }

  /** What `held === value` tells. */
  hasValue({ use }, value) {
    return { ifTrue: [{ use, kinds: KINDS, value }], ifFalse: [{ use, other: value }] };
  }

  get known() {
    return this.#known;
  }

  isKnownToBe(place, value) {
    return this.#known.some((each) => each.value === value && isAt(each.use, place));
  }

  /** What a library's function tells, if its name is such as `isDate`. */
  asked(held, name) {
    const [, kind] = name?.match(ASKING) ?? [];
    return kind && this.#told(held, OF_A_CLASS[kind] ?? OF_TYPEOF[kind.toLowerCase()] ?? []);
  }

  #told(held, kinds) {
    const facts = (kinds) => choicesOf(held).map(({ use }) => ({ use, kinds }));
    this.checked(held);
    return choicesOf(held).length ? { ifTrue: facts(kinds), ifFalse: facts(allBut(kinds)) } : undefined;
  }

  /** For a value that leaves the code in which these tests hold. */
  withFacts(held) {
    return held?.kind === "data" ? { ...held, facts: [...(held.facts ?? []), ...this.#known] } : held;
  }

  /** For the rest of the walk that `knowing` has begun. */
  learn(facts = []) {
    this.#known = [...this.#known, ...facts];
  }

  knowing(facts, walk) {
    const known = this.#known;
    this.learn(facts);
    const result = walk();
    this.#known = known;
    return result;
  }

  /** A job is refused unless these hold. */
  insist(facts = []) {
    facts.forEach(({ use, kinds }) => kinds && this.#need(use, kinds));
  }

  replaced(held, key) {
    if (!held?.use) return;
    const place = { root: held.use.root, path: key === undefined ? held.use.path : [...held.use.path, key] };
    this.#replaced.push({ ...place, kinds: this.#possible(place) });
  }

  /** Whether the handler has put another value there, within it or around it. */
  isAltered({ root, path }) {
    return this.#replaced.some(
      (each) => each.root === root && (startsWith(path, each.path) || startsWith(each.path, path)),
    );
  }

  #possible(place) {
    return inAll(this.#known.flatMap(({ use, kinds }) => (kinds && isAt(use, place) ? [kinds] : [])));
  }

  /** A value of another kind will do if it does not get here, or has been replaced. */
  #need(use, fitting, method) {
    const leadsHere = ({ root, path }) =>
      root === use.root && path.every((step, index) => step === use.path[index] || step === ITEM);
    const replaced = this.#replaced.filter(leadsHere).flatMap((each) => (isAt(each, use) ? each.kinds : KINDS));
    const kinds = inAll([[...fitting, ...allBut(this.#possible(use)), ...replaced]]);
    const isMet = !allBut(kinds).length || optionsOf(use).every((each) => kinds.includes(kindOf(each)));
    if (!isMet && !use.isParsed) this.#needs.push({ root: use.root, path: use.path, kinds, method });
  }

  /** The demand of `root`, with the kinds that each value must be of. */
  notedIn(schema, root) {
    const needs = this.#needs.filter((each) => each.root === root);
    const kindsAt = (place) => inAll(needs.filter((each) => isAt(each, place)).map((each) => each.kinds));
    // That a value is null or missing is the matter of other rules.
    const noted = (whole, need) =>
      changedAt(whole, need.path, (inner) => ({ ...inner, type: [...kindsAt(need), "null"] }));
    const typed = needs.sort((one, other) => other.path.length - one.path.length).reduce(noted, schema);
    return this.#calls.filter(({ use }) => use.root === root).reduce(withCall, typed);
  }

  /** For the values of maps and tuples, which have no place of their own in a demand. */
  standInsBeside(schema, root) {
    const hasPlace = ({ path }) => partsWithin(schema).some((each) => String(each.path) === String(path));
    const lacking = this.#needs.filter((each) => each.root === root && !hasPlace(each));
    return lacking.map(({ method }) => `the use of ${method ? `${method}()` : "an object"} that JSON does not deliver`);
  }
}
