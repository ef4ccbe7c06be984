// What an expression in a handler holds of the job. Anything else is undefined. The kinds are:
//
//   job       the job, or a batch of them, with the `use` of its data. `isBatch` says which, where that is known
//   data      the data or a value in it, with its `use`. Those in `excused` may be missing on this way to it,
//             and `facts` are what tests have told of kinds there. If just a type allows for that, it `isOnlyStated`.
//             An item has its `place`, and what `?.` gives the value that it is reached `through`.
//             One that only a default excuses `keepsNull`. One that a cast says is there has what it was `castFrom`
//   name      the job's name, or a `value` that follows from it
//   derived   what was computed from the data. A test may be `falseWithout` or `trueWithout` each of some data,
//             or without its having a certain `value`. `ifTrue` and `ifFalse` have what it then tells of the kinds
//             of some values. What `typeof` gives has the value that it is the `typeOf`, and a choice the
//             data that it `mayBe`. The keys that a filter leaves have a `length`, a test that `isCount`,
//             and `Object.keys` gives the `keysOf` some data. A list keeps the serialised `texts` that are in it.
//             Each `restsOn` the uses that the code which computed it has asked for
//   record    an object that the handler makes, with `fields`, and perhaps the data that it starts from as its `base`.
//             A list or a map that it makes has an `item`, and a pair its `places`, as has what `isRest` of some arguments.
//             What it has serialised is
//             the `text` of one. See relays.mjs.
//             What JSON makes of superjson's text `isEnvelope`. A message or a request has what its methods give as `results`
//   lookUp    what a table has for the job's name, and whether it `isFound`
//   closure   a function of the handler's, with its `node` and `scope`
//
// A fact has the `use` that it is about, with the `kinds` that it may be of, its `value`, a `bound`, an `other` value
// that it does not have, or its `state`: truthy, falsy or there, which `isDirect` if no fallback can have stood in.
// Or it has two lists of facts, `either` of which holds. That of a test that is not understood has what it `restsOn`.

import { STAND_IN, branchesOf, statedOf } from "../schemas/model.mjs";

export const DERIVED = { kind: "derived" };
export const data = (use, excused = []) => ({ kind: "data", use, excused });
export const named = (value) => ({ kind: "name", value });
export const isOfData = (held) => held?.kind === "data" || held?.kind === "derived";

export const choicesOf = (held) => held?.mayBe ?? (held?.kind === "data" ? [held] : []);

/** The same value, in code that allows for its being missing. */
export const excused = (held) => (held?.kind === "data" ? data(held.use, [...held.excused, held.use.subject]) : held);

/** A default stands in for a missing value, and not for null. */
export const withDefault = (held) =>
  held?.kind === "data" ? { ...excused(held), keepsNull: !held.excused.includes(held.use.subject) } : held;

export const record = (fields, more) => ({ kind: "record", fields: new Map(fields), ...more });

export const listOf = (item) => record([], { item });

/** What a consumer or a route gets: the text, within an object of a library's. */
export const carrier = (fields, results = {}) => record(Object.entries(fields), { results });

/** A client that gets an object sends it as JSON. */
export const asText = (held) => (held.text ? held : record([], { text: held, format: "JSON", words: () => [] }));

export const textsIn = (held) =>
  held?.text ? [held] : held?.kind === "record" ? partsOf(held).flatMap(textsIn) : (held?.texts ?? []);

/** For a list that is otherwise not followed. */
export function withTexts(held, items) {
  const texts = items.flatMap(textsIn);
  return held && texts.length ? { ...held, texts } : held;
}

/** `way` is `ifTrue` or `ifFalse`. */
export const factsOf = (test, way) => test?.[way] ?? untold(test);

export const untold = (test) => (isOfData(test) ? [{ restsOn: test.restsOn ?? [] }] : []);

/** A test for whether a value is there, of one for whether it is truthy. */
export function ofPresence(test) {
  const weakened = (fact) => (fact.state === "truthy" ? { ...fact, state: "there" } : fact);
  return test?.ifTrue ? { ...test, ifTrue: test.ifTrue.map(weakened) } : test;
}

/** A job, or a list of them at any depth. */
export const isJobs = (held) => held?.kind === "job" || (held?.item !== undefined && isJobs(held.item));

export function negated(held) {
  if (held?.kind === "name") return named(!held.value);
  if (held?.kind !== "derived") return held;
  const { falseWithout, trueWithout, ifTrue, ifFalse } = held;
  return { ...DERIVED, falseWithout: trueWithout, trueWithout: falseWithout, ifTrue: ifFalse, ifFalse: ifTrue };
}

/** Two tests, joined by `&&` or `||`. */
export function joined(left, operator, right) {
  const sides = [left, right];
  if (!sides.some(isOfData)) return undefined;
  const [without, both, one] =
    operator === "&&" ? ["falseWithout", "ifTrue", "ifFalse"] : ["trueWithout", "ifFalse", "ifTrue"];
  return {
    ...DERIVED,
    [without]: sides.flatMap((each) => each?.[without] ?? []),
    [both]: sides.flatMap((each) => factsOf(each, both)),
    [one]: [{ either: sides.map((each) => factsOf(each, one)) }],
  };
}

/** Of a record. A spread allows for a missing value. */
export const partsOf = (record) => [
  excused(record.base),
  record.item,
  record.text,
  ...(record.places ?? []),
  ...record.fields.values(),
];

export const leavesOf = (held) => (held?.kind === "record" ? partsOf(held).flatMap(leavesOf) : held ? [held] : []);

/** What its type allows for, but for null. */
export const optionsOf = ({ declared }) => (declared.anyOf ?? [declared]).filter((each) => each.type !== "null");
export const isDate = (use) => optionsOf(use).some((each) => each.format === "date-time");
export const isCollection = (use) => optionsOf(use).some((each) => /^(Readonly)?(Map|Set)$/.test(each[STAND_IN]));

/** Whether there is more to learn from the function that gets it. Of a plain text or number, there is not. */
export function isWorthFollowing(held) {
  if (held?.kind === "record") return partsOf(held).some(isWorthFollowing);
  if (held?.texts) return true;
  if (held?.kind === "derived" && held.mayBe) return held.mayBe.some(({ use }) => isDate(use));
  if (held?.kind !== "data") return held?.kind === "job" || held?.kind === "name";
  if (isDate(held.use) || isCollection(held.use)) return true;
  const { declared } = held.use;
  return !declared[STAND_IN] && (declared.enum?.length > 1 || !["string", "number", "boolean"].includes(declared.type));
}

/** Whether its type lets it be missing. A function that gets it may refuse that. */
export function isOptional(held) {
  const owner = held?.kind === "data" && held.use.subject.parent?.declared;
  const key = owner && held.use.path.at(-1);
  return (
    Boolean(owner) &&
    typeof key === "string" &&
    branchesOf(owner).some((each) => statedOf(each, key) && !each.required?.includes(key))
  );
}

/** Of two that one expression may hold. */
export const stronger = (one, other) => (one && one.kind !== "derived" ? one : (other ?? one));
