// The app's own loggers, which may gather what they get in a variable before they log it.

import { Syntax, ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { descendants, isAccess, isAssignment, isFunction, isWrapping, ownerOf, unwrapped } from "../syntax.mjs";
import { withWrapping } from "../syntax.mjs";
import { isMethodOfALogger } from "./logs.mjs";

const CARRYING = [
  Syntax.ObjectLiteralExpression,
  Syntax.PropertyAssignment,
  Syntax.ShorthandPropertyAssignment,
  Syntax.SpreadAssignment,
  Syntax.TemplateSpan,
  Syntax.TemplateExpression,
];

/** Whether all that this call gives to these functions of the app's ends in a library's logger, and nowhere else. */
export function onlyLogs(project, call, functions) {
  const mayGiveItBack = !ts.isExpressionStatement(withWrapping(call).parent);
  const isPlain = (node) => !descendants(node, (each) => each.text === "arguments").length;
  const logs = ({ node }) => isPlain(node) && node.parameters.every((each) => isOnlyLogged(project, each, []));
  return !mayGiveItBack && functions.every(logs);
}

/** `open` are the variables on the way to this one. */
function isOnlyLogged(project, variable, open) {
  if (open.includes(variable)) return true;
  const owner = ownerOf(variable);
  if (!ts.isIdentifier(variable.name) || !owner || !isFunction(owner)) return false;
  const isIt = (node) =>
    ts.isIdentifier(node) &&
    node !== variable.name &&
    node.text === variable.name.text &&
    project.declarationOf(node) === variable;
  return descendants(owner, isIt).every(
    (each) => isFilled(each, variable) || endsInALog(project, each, [...open, variable]),
  );
}

/** Only an object that is written out has no other name under which code could read it. */
function isFilled(mention, variable) {
  const isFresh = (node) => node && ts.isObjectLiteralExpression(unwrapped(node));
  const target = isAccess(mention.parent) && mention.parent.expression === mention ? mention.parent : mention;
  const { parent } = target;
  if (!isAssignment(parent) || parent.left !== target || !ts.isVariableDeclaration(variable)) return false;
  return isFresh(variable.initializer) && (target !== mention || isFresh(parent.right));
}

function endsInALog(project, node, open) {
  const { parent } = node;
  if (isWrapping(parent) || CARRYING.includes(parent.kind)) return endsInALog(project, parent, open);
  if (ts.isCallExpression(parent) && parent.expression !== node) {
    if (parent.expression.getText() === "JSON.stringify") return endsInALog(project, parent, open);
    const callee = project.declarationOf(unwrapped(parent.expression));
    return isMethodOfALogger(parent.expression) && (!callee || !isOwn(callee));
  }
  const isKey = ts.isElementAccessExpression(parent) && parent.argumentExpression === node;
  const assignment = isKey ? parent.parent : parent;
  if (!isAssignment(assignment) || (isKey ? assignment.left !== parent : assignment.right !== node)) return false;
  const name = isAccess(assignment.left) ? assignment.left.expression : assignment.left;
  const variable = ts.isIdentifier(name) && project.declarationOf(name);
  const after = withWrapping(assignment).parent;
  const isLast = ts.isExpressionStatement(after) || after === open[0].parent;
  return Boolean(variable) && isLast && isFilled(name, variable) && isOnlyLogged(project, variable, open);
}
