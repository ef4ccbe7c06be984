// Whether a function does nothing but log and wait. All that is not known to be harmless counts as an effect.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, isAccess, isFunction, lastName, resultsOf, unwrapped } from "../syntax.mjs";
import { globalName, rootOf } from "../values/model.mjs";
import { isMethodOfALogger } from "./logs.mjs";

const HARMLESS = /^(Date|Date\.now|JSON\.stringify|Promise\.resolve)$/;
const CALLING_BACK = /^(Promise|setTimeout)$/;
const ACTING = [
  Syntax.ThrowStatement,
  Syntax.DeleteExpression,
  Syntax.TaggedTemplateExpression,
  Syntax.YieldExpression,
];

export function hasNoEffect(values, code, open = []) {
  if (!code || open.includes(code)) return false;
  const valuesOf = (node) => values.afresh(() => values.of(values.scopes.at(node)));
  const isHarmlessCall = (call) => {
    const target = unwrapped(call.expression);
    const isHarmless = (callee) => {
      if (callee.kind === "function") return hasNoEffect(values, callee.node, [...open, code]);
      const name = globalName(callee) ?? "";
      if (CALLING_BACK.test(name)) return isInPlace(values.project, call.arguments?.[0]);
      return (
        HARMLESS.test(name) || isMethodOfALogger(target) || /^(node:)?timers\/promises$/.test(rootOf(callee).library)
      );
    };
    const callees = valuesOf(target);
    return isInPlace(values.project, target) || (callees.length > 0 && !callees.isPartial && callees.every(isHarmless));
  };
  const acts = (node) => {
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) return !isHarmlessCall(node);
    if (ts.isBinaryExpression(node)) return ts.isAssignmentOperator(node.operatorToken.kind);
    if (isAccess(node)) return values.project.declarationOf(node)?.kind === Syntax.GetAccessor;
    return ACTING.includes(node.kind) || [Syntax.PlusPlusToken, Syntax.MinusMinusToken].includes(node.operator);
  };
  // A library's query may run only when it is awaited.
  const awaited = [...descendants(code, ts.isAwaitExpression), ...resultsOf(code)].map(unwrapped);
  const isQuery = (node) => lastName(node) && valuesOf(node).some((each) => each.callee);
  const parts = [...code.parameters, code.body].flatMap((each) => [each, ...descendants(each, () => true)]);
  return !parts.some(acts) && !awaited.some(isQuery);
}

/** A function whose code is judged with that around it, or the `resolve` of a promise. */
function isInPlace(project, node) {
  const declaration = node && ts.isIdentifier(node) && project.declarationOf(node);
  const maker = declaration && ts.isParameter(declaration) && declaration.parent.parent;
  const resolves = maker && ts.isNewExpression(maker) && maker.expression.text === "Promise";
  return Boolean(node) && (isFunction(node) || (resolves && declaration.parent.parameters[0] === declaration));
}
