// What an expression can stand for. A value has one of these kinds:
//
//   constant    `value`
//   function    `node`, the `scope` that it was made in, and perhaps its `self`
//   class       `node` and `scope`
//   instance    `type`, a class, and the `args` of its `new` if that is in sight
//   collection  an object, a list, a map or an enum, with `entries()`, each a `key` and an `item`
//   module      one of the app's files
//   computed    text that rests on the environment: a `spelling`, and a `fallback` for where nothing is set
//   outside     a `library`, a `global`, the member `key` `of` a value, what a `callee` gave for `args`,
//               or what is known only when the app runs, perhaps with the `decorators` that inject it.
//               Where a bound has ended the search, `unread` is the code that would have been next
//
// A reference is a value that has not been worked out yet: a `node` in a `scope`, or a function `later`.
// Wherever one is taken, a value will do too.

export const constant = (value) => ({ kind: "constant", value });
export const outside = (parts) => ({ kind: "outside", ...parts });
export const UNDEFINED = constant(undefined);
export const isUndefined = (value) => value.kind === "constant" && value.value === undefined;
export const UNKNOWN = outside({});

export const collection = (entries, more = {}) => ({ kind: "collection", entries, ...more });
export const list = (items, more = {}) =>
  collection(() => items().map((item, index) => ({ key: constant(index), item })), { isList: true, ...more });

export const rootOf = (value) => ((value.of ?? value.callee) ? rootOf(value.of ?? value.callee) : value);

/** Whether it is that export of the library, however it was imported. */
export function isExport(value, library, name) {
  const isWhole = (each) => each?.library === library || (each?.key === "default" && isWhole(each.of));
  return name === "default" ? isWhole(value) : value?.key === name && isWhole(value.of);
}

/** Whether it is of lodash or its like. */
export const isUtility = (value) =>
  /^(lodash|es-toolkit|radashi?|ramda|remeda|underscore)\b/.test(rootOf(value).library ?? "");

/** Such as `Object.values`. */
export function globalName(value) {
  const owner = value.of && globalName(value.of);
  return value.global ?? (owner && `${owner}.${value.key}`);
}
