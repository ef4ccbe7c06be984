// Whether a schema takes the same JSON, and gives the same values, under zod 3 and zod 4.

import { STAND_IN, isObject } from "../schemas/model.mjs";
import { rootOf } from "../values/model.mjs";

// Version 4 limits whole numbers, may want the key of an `any`, and has other formats and another `coerce`.
const DIFFERING =
  /^(int|any|unknown|undefined|void|coerce|url|uuid|cuid2?|ulid|nanoid|ip|cidr|base64(url)?|jwt|emoji|datetime|time|duration|multipleOf|step)$/;
const hasDefault = (schema) => "default" in schema;

/** `before` is the schema whose method this calls, and `after` what the call gives. */
function differs({ callee }, before = {}, after) {
  const name = callee.of?.key === "coerce" ? "coerce" : callee.key;
  // It also fills in a default where the key is optional, does not parse a default, and wants all keys of a record.
  if (name === "optional" || name === "nullish") return hasDefault(after);
  if (name === "partial") return Object.values(after.properties ?? {}).some(hasDefault);
  if (name === "default") return isObject(before) || Boolean(before[STAND_IN]);
  return name === "record" ? Boolean(after[STAND_IN]) : DIFFERING.test(name);
}

const watching = [];

export function noteCall(project, call, before, after) {
  const named = rootOf(call).library.match(/\/v(\d+)$/)?.[1];
  const major = named ?? project.packages.majorOf("zod", call.call.node.getSourceFile()) ?? "unknown";
  watching.at(-1)?.push({ major: String(major), differs: differs(call, before, after) });
}

/** What `read` gives. `found` gets the version of each call of zod's on the way, and whether that matters. */
export function withVersions(found, read) {
  watching.push(found);
  try {
    return read();
  } finally {
    watching.pop();
  }
}

/** A stand-in in the form of a type's hook: it counts only where a schema rests on the version. */
export function versionStandIns(found) {
  const differing = found.filter((each) => each.differs);
  const majors = [...new Set(found.map((each) => each.major))].sort().join("_");
  return found.length ? [`the version of zod #${majors}, ${differing.length ? "perhaps" : "never"} sent`] : [];
}
