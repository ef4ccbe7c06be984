// Small questions about syntax trees.

import { Syntax, ts } from "./compiler.mjs";

export const isCast = (node) => ts.isAsExpression(node) || ts.isTypeAssertionExpression(node);

/** Whether it has the value of the expression within it. */
export const isWrapping = (node) =>
  isCast(node) ||
  ts.isParenthesizedExpression(node) ||
  ts.isSatisfiesExpression(node) ||
  ts.isNonNullExpression(node) ||
  ts.isAwaitExpression(node) ||
  ts.isExpressionWithTypeArguments(node);

export function unwrapped(node) {
  return isWrapping(node) ? unwrapped(node.expression) : node;
}

export function withWrapping(node) {
  return isWrapping(node.parent) ? withWrapping(node.parent) : node;
}

export const isAccess = (node) => ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
export const isSuperCall = (node) => ts.isCallExpression(node) && node.expression.kind === Syntax.SuperKeyword;
export const isFunction = (node) => ts.isFunctionLike(node) && node.body !== undefined;

const ASSIGNING = [Syntax.EqualsToken, Syntax.QuestionQuestionEqualsToken, Syntax.BarBarEqualsToken];
export const isAssignment = (node) => ts.isBinaryExpression(node) && ASSIGNING.includes(node.operatorToken.kind);

export function isNothing(node) {
  const inner = unwrapped(node);
  return inner.kind === Syntax.NullKeyword || (ts.isIdentifier(inner) && inner.text === "undefined");
}

/** The `c` of `a.b.c`. */
export function lastName(node) {
  const inner = unwrapped(node);
  if (ts.isPropertyAccessExpression(inner)) return inner.name.text;
  return ts.isIdentifier(inner) ? inner.text : undefined;
}

/** Whether it is a name that code uses when it runs: not one in a type, an import or an export, nor a new one. */
export function isMention(node) {
  if (!ts.isIdentifier(node)) return false;
  const { parent } = node;
  const isUsing = ts.isPropertyAccessExpression(parent) || ts.isShorthandPropertyAssignment(parent);
  const isAside = (each) => ts.isImportDeclaration(each) || ts.isExportDeclaration(each) || ts.isPartOfTypeNode(each);
  return (parent.name !== node || isUsing) && !ts.findAncestor(parent, isAside);
}

/** The function that runs this code, or the class whose field it sets. */
export function ownerOf(node) {
  return ts.findAncestor(node.parent, (each) => isFunction(each) || ts.isClassLike(each));
}

/** Whether the type, or a member of its union, has one of these flags. */
export const mayHave = (type, flags) => (type.isUnion() ? type.types : [type]).some((each) => each.flags & flags);

export const contains = (outer, inner) => ts.findAncestor(inner, (each) => each === outer) !== undefined;
export const parametersOf = (node) => node.parameters.filter((each) => each.name.getText() !== "this");
export const hasModifier = (node, kind) => node.modifiers?.some((each) => each.kind === kind) ?? false;

export function descendants(node, isWanted, mayEnter = () => true) {
  const found = [];
  const todo = [node];
  while (todo.length) {
    const children = [];
    ts.forEachChild(todo.pop(), (child) => void children.push(child));
    for (const child of children) {
      if (isWanted(child)) found.push(child);
      if (mayEnter(child)) todo.push(child);
    }
  }
  return found.sort((one, other) => one.pos - other.pos);
}

export function resultsOf(node) {
  if (!ts.isBlock(node.body)) return [node.body];
  const returns = descendants(node.body, ts.isReturnStatement, (each) => !isFunction(each));
  return returns.flatMap((each) => each.expression ?? []);
}

const ids = new WeakMap();
let lastId = 0;

export function idOf(node) {
  if (!ids.has(node)) ids.set(node, ++lastId);
  return ids.get(node);
}

/** What `make` gave for this key the first time. */
export function kept(cache, key, make) {
  if (!cache.has(key)) cache.set(key, make(key));
  return cache.get(key);
}

export const distinct = (items) => [...new Map(items.map((each) => [JSON.stringify(each), each])).values()];
