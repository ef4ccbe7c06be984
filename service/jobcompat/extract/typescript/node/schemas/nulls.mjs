// The values that a caller may send as null. A handler with no type fails on one if it calls a method of it.
// Whether an object may be null is compared as its type.

import { Syntax, ts } from "../compiler.mjs";
import { unwrapped } from "../syntax.mjs";
import { OR_NULL, isObject, isUnknown } from "./model.mjs";
import { changedWhereItIs, isSamePath, partsWithin } from "./paths.mjs";

/** As in `value || null`, whose type does not show that where `value` has none. */
export function writesNull(written) {
  const node = unwrapped(written);
  if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].some(writesNull);
  return /^(\?\?|\|\|)$/.test(node.operatorToken?.getText())
    ? writesNull(node.right)
    : node.kind === Syntax.NullKeyword;
}

/** What a caller sends, with a note on each. `written` has the paths of such nulls, and `uses` are its handler's. */
export function withNulls(schema, written = [], uses) {
  const parts = partsWithin(schema);
  const objects = [...parts, ...partsWithin(uses)].filter(({ part }) => isObject(part));
  const mayBeNull = ({ path, part }) =>
    part.type === "null" || (isUnknown(part) && written.some((each) => isSamePath(each, path)));
  const isPlain = ({ path }) => path.length > 0 && !objects.some((each) => isSamePath(each.path, path));
  const noted = (whole, { path }) => changedWhereItIs(whole, path, (inner) => ({ ...inner, [OR_NULL]: "null" }));
  return parts.filter(mayBeNull).filter(isPlain).reduce(noted, schema);
}
