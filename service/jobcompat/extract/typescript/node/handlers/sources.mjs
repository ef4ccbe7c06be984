// Code other than a handler that gets a job or its result from an expression, and the callers that it returns that to.

import { ts } from "../compiler.mjs";
import { isFunction, lastName, withWrapping } from "../syntax.mjs";
import { OUT_OF_SIGHT } from "../values/callers.mjs";
import { data, isWorthFollowing, leavesOf, listOf } from "./held.mjs";

/** Follows the code in which the expression `node` gives `held`. */
export function followFrom(run, node, held, seen = []) {
  const { scopes, callers } = run.values;
  const owner = ts.findAncestor(node, isFunction);
  if (seen.includes(node)) return;
  run.source = { node, held };
  if (!owner) run.statements.all(node.getSourceFile().statements, { results: [] });
  const left = owner
    ? run.enter({ kind: "closure", node: owner, scope: scopes.at(owner).scope }, [], { given: [] })
    : held;
  // A job that is returned is mostly there to be delayed or removed. A result is there to be read.
  for (const each of leavesOf(left)) if (each.use && each.use.root !== run.use) run.consume(each);
  if (!owner || !isWorthFollowing(left)) return;
  const { parent } = withWrapping(owner);
  const isCallback = ts.isCallExpression(parent);
  const call = isCallback ? parent : callers.anyCall(owner);
  const isForEach = isCallback && /^(map|flatMap)$/.test(lastName(parent.expression));
  for (const each of leavesOf(left)) if (each.kind === "data") needReturned(run, each, Boolean(call));
  if (call === OUT_OF_SIGHT) run.lose(left);
  else if (call) followFrom(run, call, isForEach ? listOf(left) : left, [...seen, node]);
}

/** A caller may allow for a missing value, but not for the object that it has been read from. */
function needReturned(run, { use, excused }, hasCaller) {
  const tested = use.root.all.filter((each) => each.isTested);
  const needed = hasCaller ? use.subject.parent : use;
  if (needed) run.need(data(needed, [...excused, ...tested]));
}
