// What a handler logs. A job is done all the same without a key that is only logged.

import { Syntax, ts } from "../compiler.mjs";
import { lastName, unwrapped } from "../syntax.mjs";

const LOGGING = /(^|\.)_?(console|log|logger|logging|debug)\b|Logger\b/;
const LEVEL = /^(log|trace|verbose|debug|info|warn|error|fatal|child)$/;

export const isLogging = (call) => LOGGING.test(unwrapped(call.expression).getText());

/** Such as `logger.info`, and not `db.log.create`. */
export function isMethodOfALogger(target) {
  const owner = target.expression && ts.isCallExpression(target.expression) ? target.expression : target;
  return LEVEL.test(target.name?.text) && /^_?(console|log)$|logger$/i.test(lastName(owner.expression));
}

/** BullMQ's `job.log`, unless the app fetches those lines again. */
export function isLogOfAJob(project, receiver, target) {
  if (target.name?.text !== "log" || project.find("calls", "getJobLogs").length) return false;
  return receiver?.kind === "job" || project.isOfClass(target.expression, "bullmq", ["Job"]);
}

/** Follows an argument of a logger only as far as it can fail. Tells whether it shows the job's data. */
export function showsData(run, written, frame) {
  const node = unwrapped(written);
  const inner = innerOf(node);
  if (inner) return inner.map((each) => showsData(run, each, frame)).includes(true);
  const isKey = ts.isPropertyAccessExpression(node);
  const held = run.expressions.of(isKey ? node.expression : node, frame);
  if (held?.kind === "closure") run.consume(held);
  if (held?.kind === "data" && !isKey) held.use.isLogged = true;
  if (held?.text) run.relays.sent(held);
  if (isKey && !node.questionDotToken) run.reach(held);
  return held?.kind === "job" ? !isKey || node.name.text === "data" : ["data", "record"].includes(held?.kind);
}

function innerOf(node) {
  if (ts.isTemplateExpression(node)) return node.templateSpans.map((span) => span.expression);
  if (ts.isObjectLiteralExpression(node))
    return node.properties.map((each) => each.initializer ?? each.expression ?? each.name);
  if (ts.isCallExpression(node) && node.expression.getText() === "JSON.stringify") return node.arguments;
  const joining = [Syntax.PlusToken, Syntax.QuestionQuestionToken, Syntax.BarBarToken];
  return ts.isBinaryExpression(node) && joining.includes(node.operatorToken.kind) ? [node.left, node.right] : undefined;
}
