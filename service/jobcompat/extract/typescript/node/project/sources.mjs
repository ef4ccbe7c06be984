// The app's files, which Python sends. Each is parsed once, and again only when its text changes.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { LIBRARY, ts } from "../compiler.mjs";
import { kept } from "../syntax.mjs";
import { Modules } from "./modules.mjs";

export const APP = "/app/";
export const BUILT_IN = "/built-in/";
export const isScript = (name) => /\.[cm]?[jt]sx?$/.test(name);

export class Sources {
  texts = new Map();
  modules = new Modules(this.texts);
  #parsed = new Map();
  #builtIn = new Map();

  update(changed, names) {
    const current = names.map((name) => [APP + name, changed[name] ?? this.texts.get(APP + name)]);
    const isSameLayout = current.length === this.texts.size && current.every(([path]) => this.texts.has(path));
    this.texts = new Map(current);
    if (!isSameLayout || Object.keys(changed).some((name) => name.endsWith(".json")))
      this.modules = new Modules(this.texts);
    for (const path of this.#parsed.keys()) {
      if (path.startsWith(APP) && !this.texts.has(path)) this.#parsed.delete(path);
    }
  }

  parsed(path, text = this.texts.get(path)) {
    if (text === undefined) return undefined;
    if (this.#parsed.get(path)?.text !== text) {
      const jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeInfo;
      const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode };
      try {
        this.#parsed.set(path, ts.createSourceFile(path, text, options, true));
      } catch (error) {
        throw new Error(`${path.slice(APP.length)} is nested too deeply. Leave it out with \`exclude\``, {
          cause: error,
        });
      }
    }
    return this.#parsed.get(path);
  }

  builtIn(path) {
    const read = () => readFileSync(join(LIBRARY, path.slice(BUILT_IN.length)), "utf8");
    return this.parsed(path, kept(this.#builtIn, path, read));
  }
}
