// The demand of code that sends some of its data on as text. `relays` have each such `path` with its `destinations`,
// and `read` is the demand without them.

import { distinct } from "../syntax.mjs";
import { ALL_KEYS, HANDED_ON, RELAYED, STAND_IN, isObject, withParts, without } from "./model.mjs";
import { ITEM, changedAt, partOf, partsWithin, startsWith } from "./paths.mjs";

const optionsOf = (schema) => [schema, ...(schema.anyOf ?? []).flatMap(optionsOf)];
const partsAt = (schema, path) =>
  path.reduce((parts, step) => parts.flatMap((each) => partOf(each, step) ?? []).flatMap(optionsOf), optionsOf(schema));
const isHandedOn = (read, path) =>
  [...path.keys(), path.length].some((length) => partsAt(read, path.slice(0, length)).some((each) => each[HANDED_ON]));

/**
 * `strict` takes all that is sent on for read. Its keys become optional there, but for those that the code needs,
 * and those that tell apart the `members` of a union.
 */
export function loosened(strict, read, relays, path = [], members = []) {
  if (strict[STAND_IN] || isHandedOn(read, path)) return strict;
  if (strict.anyOf)
    return {
      ...strict,
      anyOf: strict.anyOf.map((each) => loosened(each, read, relays, path, strict.anyOf.filter(isObject))),
    };
  const schema = withParts(strict, (part, key) =>
    key !== undefined || part === strict.items ? loosened(part, read, relays, [...path, key ?? ITEM]) : part,
  );
  if (!relays.some((each) => startsWith(path, each.path))) return schema;
  const parts = partsAt(read, path);
  if (!isObject(schema)) return parts.length ? schema : without(schema, "format");
  const isTag = (key) => members.length > 1 && members.every((each) => partOf(each, key)?.enum);
  const required = schema.required?.filter((key) => isTag(key) || parts.some((each) => each.required?.includes(key)));
  return {
    ...without(schema, "required"),
    ...(required?.length && { required }),
    ...(!("additionalProperties" in schema) && keysBeside(schema, members)),
  };
}

/** All keys but those of other members, which would else seem to have gone from this one. */
function keysBeside(schema, members) {
  const others = members.flatMap((each) => Object.keys(each.properties ?? {})).filter((key) => !partOf(schema, key));
  const names = distinct(others).map((key) => key.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return names.length ? { patternProperties: { [`^(?!(${names.join("|")})$)`]: {} } } : ALL_KEYS;
}

/** `uses`, with where each part goes. A part within those that other code gets as an object has no destination. */
export function withRelays(uses, read, relays) {
  const open = relays.filter(({ path }) => !isHandedOn(read, path));
  const destinations = (path) =>
    [...new Set(open.flatMap((each) => (startsWith(path, each.path) ? [...each.destinations] : [])))].sort().join(" ");
  const isWithin = ({ path }) => open.some((each) => startsWith(path, each.path)) && isHandedOn(read, path);
  const notes = [
    ...open.map(({ path }) => ({ path, to: destinations(path) })),
    ...partsWithin(read).flatMap((each) => (isWithin(each) ? { path: each.path, to: "" } : [])),
  ];
  const handedOn = (part) => ({ ...part, ...(part.anyOf && { anyOf: part.anyOf.map(handedOn) }), [HANDED_ON]: true });
  const marked = open.reduce((schema, { path }) => changedAt(schema, path, handedOn), uses);
  return open.length ? { ...marked, [RELAYED]: distinct(notes) } : uses;
}
