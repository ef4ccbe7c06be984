// A digest of some code, and of the app's code that it names. Layout, comments and the names of variables do not count.

import { createHash } from "node:crypto";
import { ts } from "./compiler.mjs";
import { catalogueOf, importOf } from "./project/catalogue.mjs";
import { packageOf } from "./project/modules.mjs";
import { isOwn, libraryOf } from "./project/project.mjs";
import { contains, distinct, kept } from "./syntax.mjs";

export const digest = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);

export const digestOf = (project, root) => digest(wordsOf(project, root).words);

/** Of what some code does: with the methods that it calls, and without its types. */
export const digestOfCode = (project, ...roots) =>
  digest(roots.map((root) => wordsOf(project, root, { isCode: true }).words));

/** Likewise for code that picks among constants. What it awaits comes from the running app, whichever code gets it. */
export const digestOfChoice = (project, ...roots) =>
  digest(roots.map((root) => wordsOf(project, root, { isCode: true, isPassedOver: ts.isAwaitExpression }).words));

/** Likewise for an address or options. A row comes from the running app, however that makes its Prisma client. */
export function digestOfOptions(project, root) {
  const isQuery = (node) => {
    const signatures = ts.isPropertyAccessExpression(node) ? project.typeOf(node).getCallSignatures() : [];
    return signatures.some(({ declaration }) => declaration && libraryOf(declaration)?.startsWith("prisma "));
  };
  return digest(wordsOf(project, root, { isCode: true, isPassedOver: isQuery }).words);
}

/** For code that decides which values are taken: with the version of each library that it names. */
export function versionedDigestOf(project, ...roots) {
  const found = roots.map((root) => wordsOf(project, root));
  const versions = found.flatMap(({ names }) => names.flatMap((name) => versionOf(project, name) ?? []));
  return [digest(found.flatMap(({ words }) => words)), ...distinct(versions).sort()].join(" with ");
}

/** Of the library that this name is imported from. */
function versionOf(project, name) {
  const [file, [declaration] = []] = [name.getSourceFile(), project.symbolOf(name)?.declarations];
  const required = declaration && ts.findAncestor(declaration, ts.isVariableDeclaration);
  const load = required && catalogueOf(file).loads.find(({ node }) => contains(required, node));
  const { specifier } = (declaration && importOf(declaration)) ?? load ?? {};
  const series = specifier && !project.fileOf(specifier, file) && project.packages.seriesOf(packageOf(specifier), file);
  return series ? `${packageOf(specifier)} ${series}` : undefined;
}

function wordsOf(project, root, { isCode, isPassedOver } = {}) {
  const names = [];
  const [words, numbers, todo] = [[], new Map(), [root]];
  const visited = new Set();
  while (todo.length) {
    const node = todo.pop();
    if (visited.has(node) || ts.isModifier(node) || isPassedOver?.(node) || (isCode && ts.isPartOfTypeNode(node)))
      continue;
    visited.add(node);
    const isName = ts.isIdentifier(node) && !isKey(node);
    const declaration = isName && project.declarationOf(node);
    if (isName) names.push(node);
    if (declaration && isOwn(declaration) && !ts.isSourceFile(declaration)) {
      project.noteUse(declaration);
      words.push(`#${kept(numbers, declaration, () => numbers.size)}`);
      if (isShorthand(node.parent) && node.parent.name === node) words.push(node.text);
      todo.push(declaration);
    } else if (!ts.isParenthesizedExpression(node)) {
      words.push(ts.isStringLiteralLike(node) ? "text" : node.kind, node.text ?? node.operator);
    }
    if (isCode && ts.isPropertyAccessExpression(node)) todo.push(...memberOf(project, node));
    const children = [];
    ts.forEachChild(node, (child) => void children.push(child));
    todo.push(...children.reverse());
  }
  return { words, names };
}

function memberOf(project, access) {
  const declaration = project.declarationOf(access);
  if (!declaration || !isOwn(declaration) || !ts.isClassElement(declaration)) return [];
  project.noteUse(declaration);
  return [declaration];
}

const isShorthand = (node) =>
  ts.isShorthandPropertyAssignment(node) || (ts.isBindingElement(node) && !node.propertyName);

function isKey(name) {
  const { parent } = name;
  const hasKey = ts.isPropertyAccessExpression(parent) || ts.isPropertyAssignment(parent) || ts.isTypeElement(parent);
  const isMember = ts.isClassElement(parent) || ts.isEnumMember(parent);
  return ((hasKey || isMember) && parent.name === name) || parent.propertyName === name;
}
