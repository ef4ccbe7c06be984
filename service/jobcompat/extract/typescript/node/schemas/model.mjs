// JSON Schemas as they are built here. Until an object or a list takes it in, a branch may be `ABSENT`.

import { distinct } from "../syntax.mjs";

export const STAND_IN = "x-stand-in";
export const HANDED_ON = "x-handed-on";
export const CASES = "x-cases";
export const NEEDED_LATER = "x-needed-later";
export const INSISTED = "x-insisted"; // Keys without which the code refuses a job, whatever the type says.
export const LOST = "x-lost";
export const SPARSE = "x-sparse"; // A map whose values may be undefined. No contract has this note.
export const UNSEEN = "x-unseen"; // A null that only a value of unknown type could be. Nor has any this one.
export const BY_NAME = "x-by-name";
export const RELAYED = "x-relayed";
export const CONVERSION = "x-conversion";
export const ROWS = "x-rows";
export const FIELD = "x-field";
export const WORKS_ON = "x-works-on";
export const NOT_NULL = "x-not-none";
export const OR_NULL = "x-or-none";
export const NAMES = "x-names";
export const PLACES = "x-places"; // What a caller calls each item of a list that it writes out.

export const ABSENT = { type: "undefined" };
export const NULL = { type: "null" };
export const ALL_KEYS = { patternProperties: { "^": {} } }; // A reader with this drops no key.

export const branchesOf = (schema) => (schema.anyOf && !schema[STAND_IN] ? schema.anyOf : [schema]);
export const mayBeAbsent = (schema) => branchesOf(schema).some(isAbsent);
export const isAbsent = (schema) => schema.type === ABSENT.type;
export const isObject = (schema) => schema.type === "object";
export const isUnknown = (schema) => !["type", "anyOf", "not"].some((key) => key in schema);
export const isBlank = (schema) => isUnknown(schema) && !schema[STAND_IN];
export const kindOf = (schema) => (schema.type === "integer" ? "number" : schema.type);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object ?? {}).map(([key, value]) => [key, change(value, key)]));
export const propertyOf = (schema, key) =>
  Object.hasOwn(schema.properties ?? {}, key) ? schema.properties[key] : undefined;

/** The schema of a key that the type names, or that it says may be missing. */
export const statedOf = (schema, key) => propertyOf(schema, key) ?? (schema[SPARSE] && schema.additionalProperties);

export function without(schema, ...keys) {
  return Object.fromEntries(Object.entries(schema).filter(([key]) => !keys.includes(key)));
}

export function ofConstant(value) {
  if (value === undefined) return ABSENT;
  if (value === null || (typeof value === "number" && !Number.isFinite(value))) return NULL;
  return typeof value === "object" ? {} : { type: typeof value, enum: [value] };
}

export function union(schemas) {
  const branches = distinct(schemas.flatMap(branchesOf));
  const listed = (type) => branches.filter((each) => each.type === type && each.enum);
  const joined = branches.map((branch) => {
    if (!branch.enum) return branch;
    const plain = { type: branch.type };
    const values = [...new Set(listed(branch.type).flatMap((each) => each.enum))].sort();
    const isAll = branches.some((each) => JSON.stringify(each) === JSON.stringify(plain));
    if (isAll || (branch.type === "boolean" && values.length === 2)) return plain;
    const names = Object.assign({}, ...listed(branch.type).map((each) => each[NAMES]));
    return { ...plain, enum: values, ...(Object.keys(names).length && { [NAMES]: names }) };
  });
  const rest = distinct(
    joined.some(isBlank) ? [Object.assign({}, ...joined.filter(isBlank)), ...joined.filter(isAbsent)] : joined,
  );
  rest.sort((one, other) => (JSON.stringify(one) < JSON.stringify(other) ? -1 : 1));
  return rest.length === 1 ? rest[0] : rest.length ? { anyOf: rest } : { not: {} };
}

/** Less `ABSENT`, or with `instead` in its place. */
export function present(schema, instead) {
  if (!mayBeAbsent(schema)) return schema;
  const notes = schema.anyOf ? without(schema, "anyOf") : {};
  return { ...union(branchesOf(schema).flatMap((each) => (isAbsent(each) ? (instead ?? []) : each))), ...notes };
}

/** From pairs of a key and a schema. JSON leaves out a key whose value is undefined. */
export function object(entries, more = {}) {
  const there = [...new Map(entries)].filter(([, schema]) => !isAbsent(schema)).sort(([a], [b]) => (a < b ? -1 : 1));
  const properties = Object.fromEntries(there.map(([key, schema]) => [key, present(schema)]));
  const required = there.filter(([, schema]) => !mayBeAbsent(schema)).map(([key]) => key);
  return { type: "object", properties, ...(required.length && { required }), ...more };
}

export function optional(schema) {
  const notes = "default" in schema ? { default: schema.default } : {};
  const inner = without(schema, "default");
  return mayBeAbsent(schema) ? schema : { anyOf: [...branchesOf(inner), ABSENT], ...notes };
}

/** The reverse of `object`. */
export function entriesOf(schema) {
  const entry = ([key, inner]) => [key, schema.required?.includes(key) ? inner : optional(inner)];
  return Object.entries(schema.properties ?? {}).map(entry);
}

export const withEntries = (schema, entries) => object(entries, without(schema, "properties", "required"));
export const withoutKeys = (schema, keys) =>
  withEntries(
    schema,
    entriesOf(schema).filter(([key]) => !keys.has(key)),
  );
export const array = (items) => ({ type: "array", items: present(items, NULL) });

export function withStandIn(schema, text) {
  if (mayBeAbsent(schema)) return optional(withStandIn(present(schema), text));
  return { ...schema, [STAND_IN]: [schema[STAND_IN], text].filter(Boolean).join("; ") };
}

/** `change` gets each schema directly within this one. */
export function withParts(schema, change) {
  const result = { ...schema };
  if (schema.properties) result.properties = mapValues(schema.properties, change);
  for (const key of ["items", "additionalProperties", "contentSchema"])
    if (schema[key]?.constructor === Object) result[key] = change(schema[key]);
  for (const key of ["anyOf", "prefixItems"]) if (schema[key]) result[key] = schema[key].map((each) => change(each));
  return result;
}

export const withoutNotes = (schema, ...notes) =>
  withParts(without(schema, ...notes), (each) => withoutNotes(each, ...notes));
