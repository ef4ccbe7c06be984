// Which of the app's files get loaded: those at which it starts, and all that they import.

import { posix as paths } from "node:path";
import { Syntax, ts } from "../compiler.mjs";
import { descendants, isMention, kept } from "../syntax.mjs";
import { catalogueOf, importOf } from "./catalogue.mjs";
import { APP } from "./sources.mjs";

const stemOf = (file) => paths.basename(file.fileName).split(".").slice(0, -1).join(".");

export class Entries {
  #project;
  #importers = new Map();
  #hasMain;

  constructor(project) {
    this.#project = project;
    for (const file of project.files) {
      for (const { specifier, node } of catalogueOf(file).loads)
        kept(this.#importers, project.fileOf(specifier, file), () => []).push(node);
    }
    this.#hasMain = project.files.some((file) => this.#isMain(file));
  }

  /** `home` is the file of the worker in question. */
  isLoaded(file, home) {
    const found = new Set([file]);
    for (const each of found) {
      if (this.isEntry(each, home)) return true;
      for (const node of this.#importers.get(each) ?? []) if (isKept(node)) found.add(node.getSourceFile());
    }
    return false;
  }

  isEntry(file, home) {
    if (this.#isMain(file) || this.#project.packages.starts(file)) return true;
    // Nothing imports a file that is started, but neither a worker's that has been forgotten.
    if (file === home || this.#importers.has(file) || exportsSomething(file)) return false;
    return !this.#hasMain || (stemOf(file) === "worker" && this.#isAtTheTop(file));
  }

  #isMain(file) {
    const stem = stemOf(file);
    const isUsual = /^(app|server|instrumentation)$/.test(stem) || (stem === "index" && !exportsSomething(file));
    return stem === "main" || (isUsual && this.#isAtTheTop(file));
  }

  #isAtTheTop(file) {
    const folder = paths.dirname(file.fileName);
    return `${folder}/` === APP || folder.endsWith("/src") || this.#project.packages.isHome(folder);
  }
}

function exportsSomething(file) {
  const { exports, stars } = catalogueOf(file);
  return exports.size > 0 || stars.length > 0;
}

/** TypeScript drops an import whose names are used only as types, or not at all. */
function isKept(node) {
  if (ts.isExportDeclaration(node)) return !node.isTypeOnly;
  const clause = ts.isImportDeclaration(node) && node.importClause;
  if (!clause || node.flags & ts.NodeFlags.JavaScriptFile) return true;
  if (clause.phaseModifier === Syntax.TypeKeyword) return false;
  const names = descendants(node, importOf).map((each) => each.name.text);
  const isUse = (each) => names.includes(each.text) && (isMention(each) || ts.isExportSpecifier(each.parent));
  return descendants(node.getSourceFile(), isUse).length > 0;
}
