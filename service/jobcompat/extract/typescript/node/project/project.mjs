// One release as a program of the compiler's, made of the app's files alone.

import { ts } from "../compiler.mjs";
import { kept, lastName } from "../syntax.mjs";
import { absentTypes } from "./absent_types.mjs";
import { catalogueOf } from "./catalogue.mjs";
import { Libraries } from "./libraries.mjs";
import { Packages } from "./packages.mjs";
import { APP, BUILT_IN } from "./sources.mjs";

const DECLARED = "/declared/";
const OPTIONS = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  lib: ["lib.es2023.d.ts"],
  types: [],
  jsx: ts.JsxEmit.Preserve,
  // Whatever the app says: without it, nothing tells a key that may be missing from one that is there.
  strict: true,
  allowJs: true,
  resolveJsonModule: true,
  experimentalDecorators: true,
  noEmit: true,
};

export class Project {
  /** Names of the definitions on which the jobs rest. */
  footprint = new Set();
  /** Those of the functions whose callers count too. */
  called = new Set();
  /** For each call that enqueues, its `sends` and the `workers` of its framework. */
  enqueuing = new Map();
  #libraries;
  #texts;
  #used = new Set();
  #tables = new Map();

  /** `declarations` has a file of ours for each library whose types matter. */
  constructor(sources, roots, declarations) {
    const { modules } = sources;
    const libraries = (this.#libraries = new Libraries(sources, declarations));
    const pathOf = (name) => `${DECLARED}${encodeURIComponent(name)}.d.ts`;
    const nameOf = (specifier, from) => libraries.nameOf(specifier, from.fileName) ?? specifier;
    const resolve = (specifier, from) =>
      libraries.nameOf(specifier, from.fileName) ? undefined : modules.resolve(specifier, from.fileName);
    this.fileOf = (specifier, from) => sources.parsed(resolve(specifier, from));
    this.#texts = sources.texts;
    this.packages = new Packages(sources);

    const own = roots.map((name) => APP + name).filter((path) => !libraries.generatorOf(path));
    const absent = absentTypes(
      own.map((path) => sources.parsed(path)),
      this.fileOf,
      nameOf,
      libraries.partial,
    );
    const texts = new Map([...absent, ...libraries.whole].map(([name, text]) => [pathOf(name), text]));

    const host = {
      getSourceFile: (path) =>
        path.startsWith(BUILT_IN) ? sources.builtIn(path) : sources.parsed(path, texts.get(path)),
      resolveModuleNameLiterals: (literals, _from, _redirect, _options, file) =>
        literals.map(({ text }) => {
          const declared = pathOf(nameOf(text, file));
          const path = resolve(text, file) ?? (texts.has(declared) && declared);
          return {
            resolvedModule: path ? { resolvedFileName: path, extension: ts.extensionFromPath(path) } : undefined,
          };
        }),
      getDefaultLibLocation: () => BUILT_IN,
      getDefaultLibFileName: () => `${BUILT_IN}lib.d.ts`,
      getCurrentDirectory: () => "/",
      getCanonicalFileName: (path) => path,
      useCaseSensitiveFileNames: () => true,
      getNewLine: () => "\n",
      fileExists: () => false,
      readFile: () => undefined,
    };
    const program = ts.createProgram(own, OPTIONS, host);
    this.checker = program.getTypeChecker();
    this.files = program
      .getSourceFiles()
      .filter(isOwn)
      .sort((a, b) => (a.fileName < b.fileName ? -1 : 1));
  }

  /** From one table of the catalogues of all files. */
  find(table, name) {
    const search = () => this.files.flatMap((file) => catalogueOf(file)[table].get(name) ?? []);
    return kept(this.#tables, `${table} ${name}`, search);
  }

  get classes() {
    return kept(this.#tables, "classes", () => this.files.flatMap((file) => catalogueOf(file).classes));
  }

  /** How often the app's files have this word. */
  timesWritten(word) {
    const pattern = new RegExp(`\\b${word}\\b`, "g");
    const count = () => [...this.#texts.values()].flatMap((text) => text.match(pattern) ?? []).length;
    return kept(this.#tables, `word ${word}`, count);
  }

  /** Calls of what has this name, also where an import gives it another. */
  callsNamed(name) {
    return kept(this.#tables, `named ${name}`, () => {
      const renamed = this.files.flatMap((file) => {
        const { imports, calls } = catalogueOf(file);
        const locals = [...imports].filter(([local, origin]) => origin.name === name && local !== name);
        return locals.flatMap(([local]) => calls.get(local) ?? []);
      });
      return [...this.find("calls", name), ...renamed];
    });
  }

  /** Whether it tries to load code of its own that is not there, as a private edition. A worker may be in that. */
  get loadsAbsentCode() {
    const isAbsent = (call) => {
      const path = call.arguments?.[0]?.text ?? "";
      return /^\.\.?\//.test(path) && !/\.(json|node|css)$/.test(path) && !this.fileOf(path, call.getSourceFile());
    };
    return this.find("calls", "require").some((call) => ts.findAncestor(call, ts.isTryStatement) && isAbsent(call));
  }

  /** Those with arguments, of a method that is not built in. */
  methodCalls(calls) {
    const isOfLanguage = (call) => {
      const declaration = this.declarationOf(call.expression);
      return declaration && isBuiltIn(declaration);
    };
    return calls.filter(
      (call) => call.arguments?.length && ts.isPropertyAccessExpression(call.expression) && !isOfLanguage(call),
    );
  }

  symbolOf(name) {
    const isShorthand = ts.isShorthandPropertyAssignment(name.parent) && name.parent.name === name;
    const { checker } = this;
    const symbol = isShorthand
      ? checker.getShorthandAssignmentValueSymbol(name.parent)
      : checker.getSymbolAtLocation(name);
    return symbol && checker.getExportSymbolOfSymbol(symbol);
  }

  /** The declaration of what a name or a member means, past all imports. */
  declarationOf(name) {
    const symbol = this.symbolOf(name);
    const target = symbol && symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
    return target?.valueDeclaration ?? target?.declarations?.[0];
  }

  /** The declaration of one of Prisma's enums, if this names it. Their values are known, unlike a library's others. */
  generatedEnumOf(node) {
    const declaration = this.#libraries.isEnum(lastName(node)) && this.declarationOf(node);
    return declaration && ts.isEnumDeclaration(declaration) && libraryOf(declaration) ? declaration : undefined;
  }

  typeOf(node) {
    return this.checker.getTypeAtLocation(node);
  }

  /** Whether its type is, or extends, one of these classes of a library. */
  isOfClass(node, library, names) {
    const isOne = (type) => {
      if (type.isUnionOrIntersection()) return type.types.some(isOne);
      const [symbol, target] = [type.getSymbol(), type.target ?? type];
      const isThere = symbol?.declarations?.some((each) => libraryOf(each) === library);
      return (isThere && names.includes(symbol.name)) || (target.getBaseTypes() ?? []).some(isOne);
    };
    return isOne(this.checker.getApparentType(this.checker.getNonNullableType(this.typeOf(node))));
  }

  noteUse(declaration) {
    const isLocal = ts.findAncestor(declaration.parent, ts.isFunctionLike);
    if (!isOwn(declaration) || ts.isSourceFile(declaration)) return;
    this.#used.add(declaration.getSourceFile());
    if (declaration.name?.text && !isLocal) this.footprint.add(declaration.name.text);
  }

  /** Notes the definitions that this code is in. */
  noteOwner(node) {
    for (let each = node.parent; each; each = each.parent) if (!ts.isClassLike(each)) this.noteUse(each);
  }

  /** What `find` gives. A search that comes to nothing leaves no footprint. */
  searched(find) {
    const before = [this.footprint, this.called, this.#used];
    [this.footprint, this.called, this.#used] = before.map((each) => new Set(each));
    const found = find();
    if (!found.length) [this.footprint, this.called, this.#used] = before;
    return found;
  }

  /** The first syntax error of each file that has a definition in the footprint. */
  faults() {
    return [...this.#used].flatMap((file) =>
      file.parseDiagnostics.slice(0, 1).map(({ start, messageText }) => ({
        file: file.fileName.slice(APP.length),
        line: lineOf(file, start),
        message: ts.flattenDiagnosticMessageText(messageText, " "),
      })),
    );
  }
}

const lineOf = (file, position) => file.getLineAndCharacterOfPosition(position).line + 1;

export const isOwn = (node) => node.getSourceFile().fileName.startsWith(APP);
export const isBuiltIn = (node) => node.getSourceFile().fileName.startsWith(BUILT_IN);

export function libraryOf(node) {
  const path = node.getSourceFile().fileName;
  return path.startsWith(DECLARED) ? decodeURIComponent(path.slice(DECLARED.length, -".d.ts".length)) : undefined;
}

/** Where some code is, for Python. */
export function placeOf(node) {
  const file = node.getSourceFile();
  const names = [];
  for (let each = node; each; each = each.parent) {
    const isDefinition = ts.isFunctionLike(each) || ts.isClassLike(each);
    const name = isDefinition && (each.name ?? each.parent.name)?.text;
    if (name && !ts.isConstructorDeclaration(each)) names.unshift(name);
  }
  return {
    file: file.fileName.slice(APP.length),
    line: lineOf(file, node.getStart()),
    code: file.text
      .slice(file.text.lastIndexOf("\n", node.getStart()) + 1)
      .split("\n", 1)[0]
      .trim()
      .slice(0, 200),
    within: names,
  };
}
