// A digest of some code, and of the app's code that it names. Layout, comments and the names of variables do not count.

import { createHash } from "node:crypto";
import { ts } from "./compiler.mjs";
import { isOwn } from "./project/project.mjs";
import { kept } from "./syntax.mjs";

export const digest = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);

export function digestOf(project, root) {
  const [words, numbers, todo] = [[], new Map(), [root]];
  const visited = new Set();
  while (todo.length) {
    const node = todo.pop();
    if (visited.has(node) || ts.isModifier(node)) continue;
    visited.add(node);
    const declaration = ts.isIdentifier(node) && !isKey(node) && project.declarationOf(node);
    if (declaration && isOwn(declaration) && !ts.isSourceFile(declaration)) {
      project.noteUse(declaration);
      words.push(`#${kept(numbers, declaration, () => numbers.size)}`);
      if (isShorthand(node.parent) && node.parent.name === node) words.push(node.text);
      todo.push(declaration);
    } else if (!ts.isParenthesizedExpression(node)) {
      words.push(ts.isStringLiteralLike(node) ? "text" : node.kind, node.text ?? node.operator);
    }
    const children = [];
    ts.forEachChild(node, (child) => void children.push(child));
    todo.push(...children.reverse());
  }
  return digest(words);
}

const isShorthand = (node) =>
  ts.isShorthandPropertyAssignment(node) || (ts.isBindingElement(node) && !node.propertyName);

function isKey(name) {
  const { parent } = name;
  const hasKey = ts.isPropertyAccessExpression(parent) || ts.isPropertyAssignment(parent) || ts.isTypeElement(parent);
  const isMember = ts.isClassElement(parent) || ts.isEnumMember(parent);
  return ((hasKey || isMember) && parent.name === name) || parent.propertyName === name;
}
