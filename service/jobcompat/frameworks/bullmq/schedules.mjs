// Whether an app deletes the schedules that its source no longer has. Redis would keep them for good.

import { Syntax, ts } from "../../extract/typescript/node/compiler.mjs";
import { contains, descendants, isFunction, lastName, unwrapped } from "../../extract/typescript/node/syntax.mjs";

const LISTING = ["getJobSchedulers", "getRepeatableJobs"];
const REMOVING = ["removeJobScheduler", "removeRepeatableByKey"];

/** Whether the function that makes this call also lists the queue's schedules, and removes all, or all unwanted ones. */
export function isPruned(call) {
  const owner = ts.findAncestor(call, isFunction) ?? call.getSourceFile();
  const queue = call.expression.expression.getText();
  const callsOf = (methods) =>
    descendants(owner, ts.isCallExpression).filter(
      ({ expression }) => methods.includes(lastName(expression)) && expression.expression?.getText() === queue,
    );
  return callsOf(LISTING).length > 0 && callsOf(REMOVING).some((each) => removesEach(each, call));
}

function removesEach(removal, saving) {
  const loop = ts.findAncestor(removal, ts.isForOfStatement);
  const key = removal.arguments[0] && unwrapped(removal.arguments[0]);
  if (!loop || contains(loop, saving) || !key || !ts.isPropertyAccessExpression(key)) return false;
  const isListed = key.name.text === "key" && key.expression.text === loop.initializer.declarations?.[0].name.text;
  const isSelective = /\b(filter|continue|break)\b/.test(loop.getText());
  return isListed && !isSelective && descendants(loop, ts.isIfStatement).every(isForUnwanted);
}

/** `if (!wanted.has(each.key))` */
function isForUnwanted({ expression }) {
  const test = expression.operator === Syntax.ExclamationToken && unwrapped(expression.operand);
  return test && ts.isCallExpression(test) && ["has", "includes", "some"].includes(lastName(test.expression));
}
