// Whether some code is in a definition that nothing names, so that it never runs.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, hasModifier } from "../syntax.mjs";

/** That is a function which its file keeps to itself, or a class that no NestJS module lists. */
export function isUnused(project, node) {
  const owner = ts.findAncestor(node, (each) => each.parent && ts.isSourceFile(each.parent));
  const name = owner?.name?.text;
  if (!name || hasModifier(owner, Syntax.DefaultKeyword)) return false;
  const isUse = (each) => each.text === name && ts.isIdentifier(each) && !ts.findAncestor(each, isBeside);
  const isBeside = (each) =>
    each === owner || (ts.isImportDeclaration(each) && !each.getText().includes(`${name} as `));
  const isNamedIn = (file) => file.text.includes(name) && descendants(file, isUse).length > 0;
  if (ts.isFunctionDeclaration(owner)) return !hasModifier(owner, Syntax.ExportKeyword) && !isNamedIn(owner.parent);
  return ts.isDecorator(node.parent) && project.callsNamed("Module").length > 0 && !project.files.some(isNamedIn);
}
