// Whether a function may end without a result, which leaves `null` as that of a job.

import { ts } from "./compiler.mjs";
import { descendants, isFunction, mayHave } from "./syntax.mjs";

const { Any, Never, Undefined, Unknown, Void } = ts.TypeFlags;

export function mayFallOffItsEnd(project, node) {
  if (!(node.flags & ts.NodeFlags.HasImplicitReturn)) return false;
  const { checker } = project;
  const last = node.body.statements.at(-1);
  if (last && ts.isExpressionStatement(last) && project.typeOf(last.expression).flags & Never) return false;
  // Only types tell that a `switch` has every case. Elsewhere a stated type may rest on `strict` being off.
  if (node.type && !(last && ts.isSwitchStatement(last))) return true;
  const stated = checker.getSignatureFromDeclaration(node).getReturnType();
  const type = checker.getAwaitedType(stated) ?? stated;
  return mayHave(type, Any | Undefined | Unknown | Void);
}

export function mayReturnNothing(project, node) {
  const isBare = (each) => ts.isReturnStatement(each) && !each.expression;
  return descendants(node.body, isBare, (each) => !isFunction(each)).length > 0 || mayFallOffItsEnd(project, node);
}
