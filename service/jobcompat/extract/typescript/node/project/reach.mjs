// Whether the source shows a way from the start of the app to some code.

import { Syntax, ts } from "../compiler.mjs";
import { contains, descendants, hasModifier, isAssignment, isFunction, isMention, kept } from "../syntax.mjs";
import { lastName, withWrapping } from "../syntax.mjs";
import { catalogueOf } from "./catalogue.mjs";
import { Entries } from "./entries.mjs";

// The methods and exports that frameworks call: NestJS's hooks, Next's `register`, and the like.
const HOOK = /^(on[A-Z]\w*|register|boot|ready|useFactory)$/;

export class Reach {
  #project;
  #callers;
  #entries;
  #mentions = new Map();

  constructor({ project, callers }) {
    [this.#project, this.#callers, this.#entries] = [project, callers, new Entries(project)];
  }

  /** Of the worker that `node` makes. Other files may give a factory its `handler`, and the `args` that name its queue. */
  of(node, handler, args, isNeverRun) {
    const home = node.getSourceFile();
    if (isNeverRun || this.#isDead(node)) return this.#entries.isLoaded(home, home) ? "not-shown" : "none";
    // A worker calls the method that handles its jobs, so there only the class needs a way to it.
    const given = handler && (ts.isClassLike(handler.parent) ? handler.parent : handler);
    const runs = (each) => this.#runs(each, each.getSourceFile(), new Set());
    return [node, given, ...args].filter(Boolean).every(runs) ? "loaded" : "not-shown";
  }

  /** In a function that its file keeps to itself, and never names. */
  #isDead(node) {
    const owner = ts.findAncestor(node, (each) => each.parent && ts.isSourceFile(each.parent));
    const isPrivate = ts.isFunctionDeclaration(owner) && !hasModifier(owner, Syntax.ExportKeyword);
    const isUse = (each) => each.text === owner.name.text && ts.isIdentifier(each) && !contains(owner, each);
    return isPrivate && !descendants(owner.parent, isUse).length;
  }

  #runs(node, home, seen) {
    const definition = ts.findAncestor(node, isDefinition);
    if (!definition) return this.#entries.isLoaded(node.getSourceFile(), home);
    if (seen.has(definition)) return false;
    seen.add(definition);
    const names = this.#namesOf(definition);
    if (isCalledFromOutside(definition, names) && this.#runs(definition.parent, home, seen)) return true;
    const mentions = names.flatMap((name) => this.#mentionsOf(name, definition));
    if (!mentions.length && this.#isRootModule(definition)) return true;
    const counting = isDecorated(definition, "Processor") ? mentions.filter(isProvided) : mentions;
    return counting.some((each) => this.#runs(each, home, seen));
  }

  /** With those that imports give it. */
  #namesOf(definition) {
    const names = this.#callers.namesOf(definition);
    const imports = this.#project.files.flatMap((file) => [...catalogueOf(file).imports]);
    return [...names, ...imports.flatMap(([local, { name }]) => (name !== local && names.includes(name) ? local : []))];
  }

  #mentionsOf(name, definition) {
    const { files } = this.#project;
    const inFile = (file) =>
      file.text.includes(name) ? descendants(file, (each) => each.text === name && isMention(each)) : [];
    const all = kept(this.#mentions, name, () => files.flatMap(inFile));
    return all.filter((each) => !contains(definition, each) && !isExport(each) && this.#mayMean(each, definition));
  }

  /** A method may be called by way of an interface, or of the one that it overrides. */
  #mayMean(mention, definition) {
    if (ts.isClassLike(definition.parent)) return mention.parent.name === mention;
    const declaration = this.#project.declarationOf(mention);
    const meant = declaration?.initializer ?? declaration;
    return !meant || meant === definition || !isDefinition(meant);
  }

  /** Where the code that starts NestJS is not in sight. */
  #isRootModule(definition) {
    const { files, classes } = this.#project;
    if (!isDecorated(definition, "Module") || files.some((file) => file.text.includes("NestFactory"))) return false;
    const usual = classes.filter((each) => each.name?.text === "AppModule");
    return !usual.length || usual.includes(definition);
  }
}

/** A class, a function or a list of them that runs only where something names it. A callback runs with the code around it. */
function isDefinition(node) {
  if (ts.isClassLike(node) || ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node)) return true;
  if (ts.isArrayLiteralExpression(node)) return ts.isVariableDeclaration(withWrapping(node).parent) && isPlain(node);
  if (!isFunction(node)) return false;
  const { parent } = withWrapping(node);
  return ts.isVariableDeclaration(parent) || ts.isPropertyDeclaration(parent) || isExporting(parent);
}

const isPlain = (list) =>
  list.elements.every((each) => ts.isIdentifier(ts.isSpreadElement(each) ? each.expression : each));

function isCalledFromOutside(definition, names) {
  if (ts.isClassLike(definition)) return false;
  const isMethod = ts.isMethodDeclaration(definition);
  const isGiven = isMethod && (ts.isObjectLiteralExpression(definition.parent) || ts.getDecorators(definition));
  const isHook = names.some((name) => HOOK.test(name));
  return isGiven || (isHook && (isMethod || /\/instrumentation\./.test(definition.getSourceFile().fileName)));
}

const isDecorated = (node, name) =>
  ts.isClassLike(node) &&
  (ts.getDecorators(node) ?? []).some(({ expression }) => lastName(expression.expression ?? expression) === name);

const isExporting = (node) =>
  ts.isExportAssignment(node) || (isAssignment(node) && /^(module\.)?exports\b/.test(node.left.getText()));

/** As in `module.exports = { start }`. */
function isExport(mention) {
  const isInObject = ts.isObjectLiteralExpression(mention.parent.parent);
  const isTarget = ts.isPropertyAccessExpression(mention.parent) && mention.parent.parent.left === mention.parent;
  return isExporting(isInObject ? mention.parent.parent.parent : isTarget ? mention.parent.parent : mention.parent);
}

/** In a list that may be a module's `providers`, or as a provider's class. */
function isProvided({ parent }) {
  const key = ts.findAncestor(parent, ts.isPropertyAssignment)?.name.text;
  return !ts.isPropertyAccessExpression(parent) && !["exports", "inject", "provide", "useExisting"].includes(key);
}
