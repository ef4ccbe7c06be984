// A place within a schema. Each step of its path is a key, `ITEM` or `CONTENT`.

import { propertyOf } from "./model.mjs";

export const ITEM = 0;
export const CONTENT = null; // The JSON within a text.

export const partOf = (schema, step) =>
  step === ITEM ? schema.items : step === CONTENT ? schema.contentSchema : propertyOf(schema, step);

export const startsWith = (path, start) => start.every((step, index) => step === path[index]);

export const isSamePath = (one, other) => one.length === other.length && startsWith(one, other);

/** Each `part` with its `path`, and the schema itself. */
export function partsWithin(schema, path = []) {
  if (schema.anyOf) return schema.anyOf.flatMap((each) => partsWithin(each, path));
  const steps = [...Object.keys(schema.properties ?? {}), ITEM, CONTENT].filter((step) => partOf(schema, step));
  return [{ path, part: schema }, ...steps.flatMap((step) => partsWithin(partOf(schema, step), [...path, step]))];
}

/** With what `change` makes of that place, in the branches that have it. */
export function changedWhereItIs(schema, path, change) {
  if (!path.length) return change(schema);
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map((each) => changedWhereItIs(each, path, change)) };
  const [step, ...rest] = path;
  return partOf(schema, step) ? changedAt(schema, [step], (part) => changedWhereItIs(part, rest, change)) : schema;
}

/** With what `change` makes of that place. A key on the way is added where an object lacks it. */
export function changedAt(schema, path, change) {
  if (!path.length) return change(schema);
  if (schema.anyOf) return { ...schema, anyOf: schema.anyOf.map((each) => changedAt(each, path, change)) };
  const [step, ...rest] = path;
  const isKey = typeof step === "string" && (schema.type ?? "object") === "object";
  if (!isKey && !partOf(schema, step)) return schema;
  const part = changedAt(partOf(schema, step) ?? {}, rest, change);
  if (isKey) return { ...schema, properties: { ...schema.properties, [step]: part } };
  return { ...schema, [step === ITEM ? "items" : "contentSchema"]: part };
}
