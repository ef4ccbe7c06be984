// Which of the app's files an import means: by its path, by tsconfig.json, or as a package of the workspace.

import { posix as paths } from "node:path";
import { ts } from "../compiler.mjs";
import { kept } from "../syntax.mjs";

const ENDINGS = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts"];
const ENDING = /(\.d)?\.[cm]?[jt]sx?$/;
const BUILD = /\/(?:dist|build|lib|out)(?:\/(?:esm|cjs|es|types|src))?(?=\/|$)(?!.*\/(?:dist|build|out)\/)/;

export class Modules {
  #texts;
  #documents = new Map();
  #aliases = new Map();
  #resolved = new Map();
  #packages = new Map();
  #configs = new Map();

  constructor(texts) {
    this.#texts = texts;
    for (const path of texts.keys()) {
      const [folder, name] = [paths.dirname(path), paths.basename(path)];
      if (name === "package.json") kept(this.#packages, this.document(path).name, () => []).push(folder);
      if (/^[tj]sconfig.*\.json$/.test(name)) kept(this.#configs, folder, () => []).push(path);
    }
  }

  /** Undefined for a library, and for a file that is not there. */
  resolve(specifier, from) {
    return this.#found(specifier, from).file;
  }

  /** The paths that it may mean, whether or not a file is there. */
  candidatesOf(specifier, from) {
    return this.#found(specifier, from).candidates;
  }

  #found(specifier, from) {
    const folder = paths.dirname(from);
    return kept(this.#resolved, `${folder}\0${specifier}`, () => {
      const ways = specifier.startsWith(".")
        ? [[paths.join(folder, specifier)]]
        : [this.#aliased(specifier, folder), this.#inPackage(specifier, folder)];
      return { candidates: ways.flat(), file: ways.map((each) => this.#first(each)).find(Boolean) };
    });
  }

  /** A path into a build stands for the source that it is built from. */
  #first(candidates) {
    const built = candidates.flatMap((path) => [path.replace(BUILD, "/src"), path.replace(BUILD, "")]);
    for (const path of [...candidates, ...built]) {
      const stems = [path.replace(ENDING, ""), paths.join(path, "index")];
      const files = [path, ...stems.flatMap((stem) => ENDINGS.map((ending) => stem + ending))];
      const found = files.find((file) => this.#texts.has(file));
      if (found) return found;
    }
    return undefined;
  }

  document(path) {
    const parse = () => ts.parseConfigFileTextToJson(path, this.#texts.get(path) ?? "{}").config ?? {};
    return kept(this.#documents, path, parse);
  }

  #aliased(specifier, folder) {
    const above = foldersAbove(folder);
    if (specifier.startsWith("#")) {
      const home = above.find((each) => this.#texts.has(`${each}/package.json`)) ?? folder;
      return mapped(this.document(`${home}/package.json`).imports, specifier).map((to) => paths.join(home, to));
    }
    // The shortest name is that of the main file.
    const configs = above.flatMap((each) => [...(this.#configs.get(each) ?? [])].sort((a, b) => a.length - b.length));
    return configs.flatMap((config) => {
      const { base, table, home } = this.#aliasesOf(config);
      const listed = mapped(table, specifier).map((to) => paths.resolve(base ?? home, to));
      return base ? [...listed, paths.join(base, specifier)] : listed;
    });
  }

  #aliasesOf(config) {
    if (this.#aliases.has(config)) return this.#aliases.get(config);
    const found = {};
    this.#aliases.set(config, found);
    const [document, home] = [this.document(config), paths.dirname(config)];
    for (const parent of textsIn(document.extends)) {
      const places = parent.startsWith(".") ? [paths.join(home, parent)] : this.#inPackage(parent, home);
      const files = places.flatMap((place) => [place, `${place}.json`, `${place}/tsconfig.json`]);
      const file = files.find((each) => each.endsWith(".json") && this.#texts.has(each));
      if (file) Object.assign(found, this.#aliasesOf(file));
    }
    const { baseUrl, paths: table } = document.compilerOptions ?? {};
    if (typeof baseUrl === "string") found.base = paths.join(home, baseUrl);
    return Object.assign(found, table && { table, home });
  }

  #inPackage(specifier, folder) {
    const name = packageOf(specifier);
    const homes = this.#packages.get(name) ?? [];
    const nearest = foldersAbove(folder).flatMap((above) => homes.filter((each) => `${each}/`.startsWith(`${above}/`)));
    if (!nearest.length) return [];
    const [home, inner] = [nearest[0], `.${specifier.slice(name.length)}`];
    const { exports, source, types, module, main } = this.document(`${home}/package.json`);
    const hasPaths = Object.keys(exports ?? {}).some((key) => key.startsWith("."));
    const exported = mapped(hasPaths ? exports : { ".": exports }, inner);
    const entries = inner === "." ? textsIn([source, main, module, types]) : [];
    return [...exported, ...entries, inner, `src/${inner}`].map((path) => paths.join(home, path));
  }
}

export const packageOf = (specifier) => specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");

export function foldersAbove(folder) {
  return folder === "/" ? [] : [folder, ...foldersAbove(paths.dirname(folder))];
}

export function textsIn(value) {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);
}

/** In a table whose keys may have a `*`. The longest start wins. */
function mapped(table, specifier) {
  if (table && Object.hasOwn(table, specifier)) return textsIn(table[specifier]);
  const keys = Object.keys(table ?? {}).filter((key) => key.includes("*"));
  return keys
    .sort((one, other) => other.indexOf("*") - one.indexOf("*"))
    .flatMap((key) => {
      const [start, end] = key.split("*");
      if (!specifier.startsWith(start) || !specifier.endsWith(end)) return [];
      const middle = specifier.slice(start.length, specifier.length - end.length);
      return textsIn(table[key]).map((target) => target.replaceAll("*", middle));
    });
}
