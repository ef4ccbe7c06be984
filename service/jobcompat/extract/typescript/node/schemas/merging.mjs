// Two schemas of one value, made one.

import { digest } from "../digests.mjs";
import {
  CASES,
  HANDED_ON,
  INSISTED,
  LOST,
  NEEDED_LATER,
  STAND_IN,
  UNSEEN,
  branchesOf,
  entriesOf,
  isAbsent,
  isBlank,
  isObject,
} from "./model.mjs";
import {
  isUnknown,
  kindOf,
  mayBeAbsent,
  optional,
  present,
  propertyOf,
  union,
  withEntries,
  without,
} from "./model.mjs";

const MOST_BRANCHES = 200;

/** Whether no key has constants in both that rule each other out, as the tags of a union do. */
function mayMeet(one, other) {
  if (isUnknown(one) || isUnknown(other)) return !isAbsent(one) && !isAbsent(other);
  const differs = ([key, { enum: values }]) => {
    const others = propertyOf(other, key)?.enum;
    return values && others && !values.some((each) => others.includes(each));
  };
  return kindOf(one) === kindOf(other) && !Object.entries(one.properties ?? {}).some(differs);
}

/** What is sent, where a value that is not known is taken to be as `declared`. */
export function filled(sent, declared) {
  if (!declared || isBlank(declared)) return sent;
  if (isUnknown(sent)) return declared;
  const mayBeSent = (each) => !each[UNSEEN] || branchesOf(declared).some((other) => other.type === "null");
  if (sent.anyOf) return union(sent.anyOf.filter(mayBeSent).map((each) => filled(each, present(declared))));
  const options = declared.anyOf ?? [declared];
  const alike = options.filter((each) => kindOf(each) === kindOf(sent));
  const fitting = alike.length > 1 ? alike.filter((each) => mayMeet(sent, each)) : alike;
  if (sent.contentSchema) return { ...sent, contentSchema: filled(sent.contentSchema, fitting[0]?.contentSchema) };
  if (!fitting.length || sent.enum || sent.format) return sent;
  if (sent.type === "array") return sent.items ? { ...sent, items: filled(sent.items, fitting[0].items) } : sent;
  if (!isObject(sent)) return sent[STAND_IN] ? sent : union(fitting);
  if (fitting.length === 1) return filledObject(sent, fitting[0]);
  const complete = fitting.filter((each) => (each.required ?? []).every((key) => propertyOf(sent, key)));
  const branches = (complete.length ? complete : fitting).map((each) => filledObject(sent, each));
  return union(branches);
}

function filledObject(sent, declared) {
  const own = entriesOf(sent).map(([key, inner]) => [
    key,
    filled(inner, propertyOf(declared, key) ?? valuesOf(declared)),
  ]);
  if (sent.additionalProperties === false) return withEntries(sent, own);
  const values = filled(valuesOf(sent) ?? {}, valuesOf(declared));
  const rest = isBlank(values) ? without(sent, "additionalProperties") : { ...sent, additionalProperties: values };
  return withEntries(rest, [...entriesOf(declared), ...own]);
}

const valuesOf = (schema) => schema.additionalProperties || undefined;

/** What two pieces of code ask of one value. Where they disagree, the second counts: it is a cast of the first. */
export function both(one, other) {
  if (mayBeAbsent(one) || mayBeAbsent(other)) {
    const merged = both(present(one), present(other));
    return mayBeAbsent(one) && mayBeAbsent(other) ? optional(merged) : merged;
  }
  const notes = notesOf(one, other);
  if (isUnknown(one) || isUnknown(other)) return { ...one, ...other, ...notes };
  if (one.anyOf || other.anyOf) {
    const pairs = (one.anyOf ?? [one]).flatMap((a) =>
      (other.anyOf ?? [other]).filter((b) => mayMeet(a, b)).map((b) => [a, b]),
    );
    if (pairs.length > MOST_BRANCHES)
      return { ...other, ...notesOf(notes, { [STAND_IN]: `a union that is too large to follow #${digest(one)}` }) };
    return { ...(pairs.length ? union(pairs.map(([a, b]) => both(a, b))) : other), ...notes };
  }
  if (kindOf(one) !== kindOf(other)) return { ...other, ...notes };
  if (one.items && other.items) return { ...one, ...other, items: both(one.items, other.items), ...notes };
  if (one.contentSchema && other.contentSchema)
    return { ...one, ...other, contentSchema: both(one.contentSchema, other.contentSchema), ...notes };
  if (!isObject(one)) return { ...one, ...other, ...notes };
  const entries = new Map(entriesOf(one));
  for (const [key, inner] of entriesOf(other))
    entries.set(key, entries.has(key) ? both(entries.get(key), inner) : inner);
  return withEntries({ ...one, ...other, ...notes }, entries);
}

/** What code asks that runs for some jobs only: each key may be missing, and may be as any of them has it. */
export function either(schemas) {
  const objects = schemas.flatMap(branchesOf).filter(isObject);
  const notes = schemas.reduce(notesOf, {});
  if (!objects.length) return { ...union(schemas.map((each) => without(each, CASES, HANDED_ON))), ...notes };
  const keys = new Set(objects.flatMap((each) => Object.keys(each.properties ?? {})));
  const entries = [...keys].map((key) => {
    const inner = objects.flatMap((each) => propertyOf(each, key) ?? []);
    const merged = inner.length === 1 ? inner[0] : either(inner);
    return [key, objects.every((each) => each.required?.includes(key)) ? merged : optional(merged)];
  });
  const later = [...keys].filter((key) => objects.some((each) => each.required?.includes(key)));
  return withEntries(objects.reduce(notesOf, notesOf(notes, { [NEEDED_LATER]: later })), entries);
}

function notesOf(one, other) {
  const joined = (key) => [...new Set([one[key], other[key]].flat().filter(Boolean))].sort();
  const notes = {
    [CASES]: joined(CASES),
    [INSISTED]: joined(INSISTED),
    [NEEDED_LATER]: joined(NEEDED_LATER),
    [STAND_IN]: joined(STAND_IN).join("; "),
  };
  const filledIn = Object.entries(notes).filter(([, value]) => value.length);
  const marks = [HANDED_ON, LOST].filter((key) => one[key] || other[key]).map((key) => [key, true]);
  return Object.fromEntries([...filledIn, ...marks]);
}
