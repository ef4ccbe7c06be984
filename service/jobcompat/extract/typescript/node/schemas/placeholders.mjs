// A variable that starts as `null` and is sure to be assigned. After a value of unknown type, the compiler keeps the null.

import { Syntax, ts } from "../compiler.mjs";
import { ownerOf, unwrapped } from "../syntax.mjs";
import { NULL, UNSEEN, branchesOf, union } from "./model.mjs";

/** `schema` is that of the type of `mention`. */
export function withUnseenNull({ project, names }, mention, schema) {
  const isNull = (each) => each.type === "null";
  const variable = ts.isIdentifier(mention) && branchesOf(schema).some(isNull) && project.declarationOf(mention);
  const startsAsNull = variable?.initializer?.kind === Syntax.NullKeyword && ts.isVariableDeclaration(variable);
  if (!startsAsNull) return schema;
  const assignments = names.assignmentsTo(variable);
  const mayBeNull = ({ right }) => {
    const type = project.typeOf(right);
    return (type.isUnion() ? type.types : [type]).some((each) => each.flags & ts.TypeFlags.Null);
  };
  if (assignments.some(mayBeNull) || !isAssignedBefore(mention, assignments)) return schema;
  return union(branchesOf(schema).map((each) => (isNull(each) ? { ...NULL, [UNSEEN]: true } : each)));
}

function isAssignedBefore(mention, assignments) {
  const assigns = (node) => {
    if (ts.isExpressionStatement(node)) return assignments.includes(unwrapped(node.expression));
    if (ts.isIfStatement(node)) return assigns(node.thenStatement) && node.elseStatement && assigns(node.elseStatement);
    return ts.isBlock(node) && node.statements.some(assigns);
  };
  for (let node = mention; node.parent && node !== ownerOf(mention); node = node.parent)
    if (node.parent.statements?.some((each) => each.end <= node.pos && assigns(each))) return true;
  return false;
}
