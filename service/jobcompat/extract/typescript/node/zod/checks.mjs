// The checks of zod's texts, numbers and lists.

import { STAND_IN, kindOf, withStandIn, without } from "../schemas/model.mjs";

const LIMITS = {
  string: { min: ["minLength"], max: ["maxLength"], length: ["minLength", "maxLength"] },
  array: { min: ["minItems"], max: ["maxItems"], length: ["minItems", "maxItems"] },
  number: {
    min: ["minimum"],
    gte: ["minimum"],
    gt: ["exclusiveMinimum"],
    max: ["maximum"],
    lte: ["maximum"],
    lt: ["exclusiveMaximum"],
  },
};
const SHORT = {
  nonempty: ["min", 1],
  positive: ["gt", 0],
  negative: ["lt", 0],
  nonnegative: ["gte", 0],
  nonpositive: ["lte", 0],
};
const OWN_CODE = ["refine", "superRefine", "check", "transform", "overwrite", "prefault"];
// After one of these, a check is of another value than the one that was sent.
const CHANGING = /\b(trim|toLowerCase|toUpperCase|normalize|overwrite|transform|pipe|coerce)\b/;
const WITH_A_VALUE = /^(min|max|length|[gl]te?|regex|startsWith|endsWith|includes|multipleOf|step|normalize)$/;

/** `given` has the constants among the arguments. Undefined where only the code can stand for the check. */
export function checked(schema, name, given) {
  if (Object.hasOwn(SHORT, name)) return checked(schema, SHORT[name][0], [SHORT[name][1]]);
  const [value] = given;
  if (OWN_CODE.includes(name) || (given.length && value === undefined)) return undefined;
  const exact = !CHANGING.test(schema[STAND_IN] ?? "") && exactly(schema, name, value);
  return exact || withStandIn(schema, `${name}(${spelled(name, value)})`);
}

function exactly(schema, name, value) {
  const keywords = LIMITS[kindOf(schema)]?.[name];
  if (Array.isArray(keywords) && Number.isFinite(value)) {
    const tighter = (key) => Math[/min/i.test(key) ? "max" : "min"](schema[key] ?? value, value);
    return { ...schema, ...Object.fromEntries(keywords.map((key) => [key, tighter(key)])) };
  }
  if (kindOf(schema) === "number") return { int: { ...schema, type: "integer" }, finite: schema }[name];
  const pattern = schema.type === "string" && !schema.pattern && patternOf(name, value);
  return pattern ? { ...schema, pattern } : undefined;
}

/** Flags have no place in a pattern of JSON Schema, and some escapes mean other things there. */
function patternOf(name, value) {
  if (name === "regex")
    return value instanceof RegExp && !value.flags && !/\\[^dDwWsSbBnrt\W]/.test(value.source) && value.source;
  const text = typeof value === "string" && value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text && { startsWith: `^${text}`, endsWith: `${text}$` }[name];
}

/** Less any message. */
function spelled(name, value) {
  if (WITH_A_VALUE.test(name)) return value instanceof RegExp ? String(value) : JSON.stringify(value);
  const options = value?.constructor === Object ? Object.entries(without(value, "message", "error")) : [];
  return options
    .map(([key, each]) => `${key}: ${each}`)
    .sort()
    .join(", ");
}
