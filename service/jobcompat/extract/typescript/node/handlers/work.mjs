// Which code of a handler is its work. A job that gets past all of that is completed without being done.

import { ts } from "../compiler.mjs";
import { isBuiltIn } from "../project/project.mjs";
import { descendants, isFunction, isMention, lastName, ownerOf, unwrapped, withWrapping } from "../syntax.mjs";
import { isLogging } from "./logs.mjs";

const LOOKING_UP = /^(find|get|load|read)(?!.*(OrCreate|And[A-Z]))([A-Z]|$)/;

const isCall = (node) => ts.isCallExpression(node) || ts.isTaggedTemplateExpression(node);
const reports = (call) => call.expression && (isLogging(call) || lastName(call.expression) === "updateProgress");

export const onlyReports = (node) => descendants(node, isCall).every(reports);

/** Whether a call just gives a value for the work, as `Date.now()` and `db.findUser(id)` do. */
export function onlyPrepares(project, call) {
  if (ts.isExpressionStatement(withWrapping(call).parent)) return false;
  if (call.template) return /^`\s*select\b/i.test(call.template.getText());
  return LOOKING_UP.test(lastName(call.expression)) || isOfLanguage(project, call.expression);
}

export function isOfLanguage(project, callee) {
  const declaration = project.declarationOf(callee);
  return Boolean(declaration) && isBuiltIn(declaration) && lastName(callee) !== "fetch";
}

/** Whether its function does no work after this statement or call. */
export function isLastWork(project, start, written = start) {
  const node = withWrapping(written);
  const { parent } = node;
  if (isFunction(parent) || ts.isReturnStatement(parent)) return true;
  const isAlone = !ts.isExpression(node) || ts.isExpressionStatement(parent) || ts.isVariableDeclaration(parent);
  if (!isAlone || ts.isSourceFile(parent) || isStepOf(project, parent, start) || fallsThrough(node)) return false;
  const later = parent.statements?.filter((each) => each.pos > node.pos && !isFunction(each)) ?? [];
  const result = later.find(ts.isReturnStatement);
  if (!later.every(onlyReports)) return false;
  return result ? !givesEarlierResult(project, result, start) : isLastWork(project, start, parent);
}

/** As in `for (const step of steps) step(data)`. */
function isStepOf(project, loop, call) {
  const [variable] = (ts.isForOfStatement(loop) && ts.isCallExpression(call) && loop.initializer.declarations) || [];
  return variable && project.declarationOf(call.expression.expression ?? call.expression) === variable;
}

function fallsThrough(node) {
  if (!ts.isCaseClause(node) || node === node.parent.clauses.at(-1)) return false;
  const leaves = (each) =>
    ts.isBreakOrContinueStatement(each) || ts.isReturnStatement(each) || ts.isThrowStatement(each);
  return !descendants(node, leaves).length;
}

/** What the function has worked out before `node` and returns after it is work too. */
function givesEarlierResult(project, statement, node) {
  const isComputed = ({ initializer, end, parent }) =>
    initializer && end <= node.pos && ownerOf(parent) === ownerOf(node) && isComputing(unwrapped(initializer));
  const variables = descendants(statement, isMention).flatMap((each) => project.declarationOf(each) ?? []);
  return variables.filter(ts.isVariableDeclaration).some(isComputed);
}

const isComputing = (node) => ts.isCallExpression(node) || ts.isBinaryExpression(node);
