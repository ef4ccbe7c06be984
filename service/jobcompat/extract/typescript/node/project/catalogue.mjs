// What a file holds, by name, so that nothing has to search its tree twice.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, hasModifier, isAccess, isAssignment, kept, lastName, unwrapped } from "../syntax.mjs";

const STEPPING = [Syntax.PlusPlusToken, Syntax.MinusMinusToken, Syntax.PlusEqualsToken, Syntax.MinusEqualsToken];

const catalogues = new WeakMap();
export const catalogueOf = (file) => kept(catalogues, file, () => new Catalogue(file));

class Catalogue {
  calls = new Map(); // With `new` too, by the last name of what is called.
  assignments = new Map(); // By the last name of the target.
  changes = new Map(); // Assignments to a member and deletions of one, by the last name of the object.
  steps = new Map(); // Variables that are counted up or down, by name.
  passed = new Map(); // Names that are arguments.
  methods = new Map(); // Of classes and of objects, by name.
  classes = [];
  imports = new Map(); // `{specifier, name}` by local name. The name of a whole module is `*`.
  exports = new Map(); // Likewise by exported name, and null for what is the file's own.
  stars = [];
  loads = []; // `{specifier, node}` for each import, `require` and export from another file.
  typeNames = new Set();

  constructor(file) {
    descendants(file, (node) => this.#note(node));
    file.statements.forEach((statement) => this.#noteExports(statement));
  }

  #note(node) {
    const add = (table, named) => kept(table, lastName(named), () => []).push(node);
    const specifier = loadedBy(node)?.text;
    if (specifier) this.loads.push({ specifier, node });
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
      add(this.calls, node.expression);
      node.arguments?.filter(lastName).forEach((argument) => add(this.passed, argument));
    } else if (isAssignment(node) || ts.isDeleteExpression(node)) {
      const target = unwrapped(node.left ?? node.expression);
      if (node.left) add(this.assignments, target);
      if (isAccess(target)) add(this.changes, target.expression);
    } else if (STEPPING.includes(node.operator ?? node.operatorToken?.kind)) {
      kept(this.steps, (node.operand ?? node.left).text, () => []).push(node.operand ?? node.left);
    } else if (ts.isMethodDeclaration(node)) {
      add(this.methods, node.name);
    } else if (ts.isClassLike(node)) {
      this.classes.push(node);
    } else if (ts.isTypeReferenceNode(node) || ts.isExpressionWithTypeArguments(node)) {
      const name = (node.typeName ?? node.expression).getText();
      if (/^[\w$.]+$/.test(name)) this.typeNames.add(name);
    } else if (importOf(node)) {
      this.imports.set(node.name.text, importOf(node));
    }
  }

  #noteExports(statement) {
    if (ts.isExportDeclaration(statement)) {
      const [specifier, clause] = [statement.moduleSpecifier?.text, statement.exportClause];
      if (!clause) this.stars.push(specifier);
      else if (ts.isNamespaceExport(clause)) this.exports.set(clause.name.text, { specifier, name: "*" });
      for (const each of clause?.elements ?? []) {
        const name = (each.propertyName ?? each.name).text;
        this.exports.set(each.name.text, specifier ? { specifier, name } : (this.imports.get(name) ?? null));
      }
    } else if (hasModifier(statement, Syntax.ExportKeyword)) {
      for (const each of statement.declarationList?.declarations ?? [statement]) {
        this.exports.set(each.name?.text, null);
      }
    }
  }
}

function loadedBy(node) {
  if (!ts.isCallExpression(node)) return node.moduleSpecifier ?? node.moduleReference?.expression;
  const isLoading = node.expression.kind === Syntax.ImportKeyword || node.expression.text === "require";
  return isLoading && node.arguments[0] && ts.isStringLiteralLike(node.arguments[0]) ? node.arguments[0] : undefined;
}

/** What the declaration of an imported name imports. */
export function importOf(node) {
  let name;
  if (ts.isImportSpecifier(node)) name = (node.propertyName ?? node.name).text;
  else if (ts.isNamespaceImport(node)) name = "*";
  else if (ts.isImportClause(node) && node.name) name = "default";
  else if (ts.isImportEqualsDeclaration(node) && node.moduleReference.expression) {
    return { specifier: node.moduleReference.expression.text, name: "*" };
  }
  const specifier = name && ts.findAncestor(node, (each) => each.moduleSpecifier !== undefined).moduleSpecifier.text;
  return specifier ? { specifier, name } : undefined;
}
