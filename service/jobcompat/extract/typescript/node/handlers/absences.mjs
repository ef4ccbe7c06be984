// Code that does not throw for a missing value, and goes on with "undefined" or NaN.

import { ts } from "../compiler.mjs";
import { descendants, isMention, lastName, mayHave, unwrapped, withWrapping } from "../syntax.mjs";
import { isLogging } from "./logs.mjs";

const { Any, Undefined, Unknown } = ts.TypeFlags;
const CONVERTING = /^(String|Number|parseInt|parseFloat|Date|encodeURIComponent|Math\.\w+)$/;
const ARITHMETIC = ["+", "-", "*", "/", "%"];

/** What puts `node` into a text, converts it or computes with it. */
function stepAround(node) {
  const inner = withWrapping(node);
  const { parent } = inner;
  if (ts.isTemplateSpan(parent)) return ts.isTaggedTemplateExpression(parent.parent.parent) ? undefined : parent.parent;
  const isConverted = parent.arguments?.includes(inner) && CONVERTING.test(parent.expression.getText());
  return isConverted || ARITHMETIC.includes(parent.operatorToken?.getText()) ? parent : undefined;
}

const lastStep = (node) => (stepAround(node) ? lastStep(stepAround(node)) : node);

/** Whether a wrong result is used without it. Code may allow for NaN, as `Number(data.size) || 10` does. */
export function spoilsResult(node) {
  const result = lastStep(node);
  if (result === node) return false;
  const { parent } = withWrapping(result);
  const places = ts.isVariableDeclaration(parent) ? mentionsOf(parent) : [result];
  return !places.some(isTested) && !places.every(isReported);
}

const isReported = (node) =>
  ts.findAncestor(node, (each) => ts.isThrowStatement(each) || (ts.isCallExpression(each) && isLogging(each)));

function mentionsOf({ name, parent }) {
  return descendants(parent.parent.parent, (each) => isMention(each) && each.text === name.text);
}

function isTested(node) {
  const inner = withWrapping(node);
  const { parent } = inner;
  if (parent.name?.text === "getTime") return isTested(parent.parent);
  if (ts.isBinaryExpression(parent)) return /^(\|\||&&|[<>]=?|[!=]==?)$/.test(parent.operatorToken.getText());
  if (ts.isCallExpression(parent)) return /^is[A-Z]/.test(lastName(parent.expression));
  return ts.isIfStatement(parent) || parent.condition === inner || ts.isPrefixUnaryExpression(parent);
}

/** As `data.key as string` does, where the key is optional. */
export const assertsPresence = (project, cast) =>
  mayHave(project.typeOf(unwrapped(cast)), Undefined) && !mayHave(project.typeOf(cast.type), Any | Undefined | Unknown);
