// The functions of lodash and its like that read keys by name.

import { ts } from "../compiler.mjs";
import { isBlank, isObject } from "../schemas/model.mjs";
import { lastName } from "../syntax.mjs";
import { globalName, isUtility } from "../values/model.mjs";
import { excused, record } from "./held.mjs";

const OF_KEYS = /^(pick|pickAll|at|props|get|prop|path|has|hasIn)$/;
const OF_ITEMS = /^(map|pluck|(sort|order|group|key|index|uniq|count|sum|min|max)By)$/;

/** `{held}` with the result, where that is modelled. */
export function readByName(run, call) {
  const { target, args, written, frame } = call;
  const held = args.find((each) => each?.kind === "data" || each?.keysOf);
  const others = written.filter((_, index) => !args[index]);
  if (!held || !others.length) return undefined;
  const name = lastName(target) ?? "";
  if (held.keysOf || !(OF_KEYS.test(name) || OF_ITEMS.test(name)) || !isOfUtility(run.values, target, frame))
    return undefined;
  const lists = (name === "pick" ? others : others.slice(0, 1)).map((each) => run.keys.textsOf(each, frame));
  const keys = lists.every(Boolean) ? lists.flat() : [];
  const isPlain = keys.length > 0 && keys.every((key) => !key.includes("["));
  const at = (whole, path) => path.split(".").reduce((inner, key) => run.member(inner, key), whole);
  if (isPlain && name === "pick" && keys.every((key) => !key.includes(".")))
    return { held: record(keys.map((key) => [key, run.member(held, key)])) };
  if (isPlain && /^(get|has)$/.test(name)) {
    if (name === "has") return { held: run.tested(at(held, keys.join("."))) };
    if (written.length < 3) return { held: at(held, keys.join(".")) };
    const steps = keys.join(".").split(".");
    const found = steps.reduce((inner, key) => excused(run.member(inner, key)), held);
    run.fallBack(found, written[2], frame);
    run.consume(excused(args[2]));
    return { held: found };
  }
  if (isPlain && OF_ITEMS.test(name)) keys.forEach((key) => run.consume(at(run.itemOf(held), key)));
  else others.forEach((node) => run.unread.keys({ node, scope: frame.scope }));
  return undefined;
}

/** Any other outside code that gets an object, or its keys, together with a list may read the keys in that. */
export function noteListsBeside(run, call) {
  const [{ values }, { args, written, frame }] = [run, call];
  if (omitsForeignKeys(run, call)) return;
  const uses = args.flatMap((each) => (each?.kind === "data" ? each.use : []));
  const hasKeys = ({ path, declared, keys }) => !path.length || isObject(declared) || keys.size > 0;
  const isSure = args.some((each) => each?.keysOf) || uses.some(hasKeys);
  const untyped = uses.filter((use) => isBlank(use.declared));
  if (!isSure && !untyped.length) return;
  for (const node of written.filter((_, index) => !args[index])) {
    const reference = { node, scope: frame.scope };
    if (!values.worlds.briefly(() => values.of(reference)).some((each) => each.isList)) continue;
    if (isSure) run.unread.keys(reference);
    else run.unread.keysBeside(untyped, reference);
  }
}

/** From a map that may have any key. No caller writes such a key, so old and new jobs have it alike. */
function omitsForeignKeys(run, { target, args, written, frame }) {
  if (lastName(target) !== "omit" || !isOfUtility(run.values, target, frame)) return false;
  // A caller could use a constant too.
  const isForeign = (node) =>
    ts.isStringLiteral(node) && /^\w+$/.test(node.text) && run.project.timesWritten(node.text) === 1;
  return written.every((node, index) =>
    args[index] ? args[index].use?.declared.additionalProperties : (node.elements ?? [node]).every(isForeign),
  );
}

export function isOfUtility(values, node, { scope }) {
  const isIt = (callee) => globalName(callee)?.startsWith("Reflect.") || isUtility(callee);
  return values.all(() => values.of({ node, scope })).some(isIt);
}
