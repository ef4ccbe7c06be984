// Which code of a handler is its work. A job that gets past all of that is completed without being done.

import { ts } from "../compiler.mjs";
import { isBuiltIn } from "../project/project.mjs";
import { descendants, isFunction, lastName, withWrapping } from "../syntax.mjs";
import { isLogging } from "./logs.mjs";

const LOOKING_UP = /^(find|get|load|read)([A-Z]|$)/;

const isCall = (node) => ts.isCallExpression(node) || ts.isTaggedTemplateExpression(node);
const reports = (call) => call.expression && (isLogging(call) || lastName(call.expression) === "updateProgress");

export const onlyReports = (node) => descendants(node, isCall).every(reports);

/** Whether a call just gives a value for the work, as `Date.now()` and `db.findUser(id)` do. */
export function onlyPrepares(project, call) {
  if (!call.expression || ts.isExpressionStatement(withWrapping(call).parent)) return false;
  const [name, callee] = [lastName(call.expression), project.declarationOf(call.expression)];
  return LOOKING_UP.test(name) || Boolean(callee && isBuiltIn(callee) && name !== "fetch");
}

/** Whether its function does no work after this statement or call. */
export function isLastWork(written) {
  const node = withWrapping(written);
  const { parent } = node;
  if (isFunction(parent) || ts.isReturnStatement(parent)) return true;
  const isAlone = !ts.isExpression(node) || ts.isExpressionStatement(parent) || ts.isVariableDeclaration(parent);
  if (!isAlone || ts.isSourceFile(parent)) return false;
  const later = parent.statements?.filter((each) => each.pos > node.pos && !isFunction(each)) ?? [];
  return later.every(onlyReports) && (later.some(ts.isReturnStatement) || isLastWork(parent));
}
