// What the app's manifests say: the versions of its libraries, and the files that its commands run.

import { posix as paths } from "node:path";
import { foldersAbove, textsIn } from "./modules.mjs";

const DEPLOYMENT = /(Dockerfile|Procfile|compose\.ya?ml)$/i;
const RUNNER = /\b(node|nodemon|tsx|ts-node(-dev)?|bun|deno|pm2(-runtime)?|CMD)\b/;

export class Packages {
  #texts;
  #modules;
  #started;

  constructor({ texts, modules }) {
    [this.#texts, this.#modules] = [texts, modules];
  }

  isHome(folder) {
    return this.#texts.has(`${folder}/package.json`);
  }

  /** The major version that this file gets. Undefined where no manifest says. */
  majorOf(library, file) {
    const series = this.seriesOf(library, file);
    return series && Math.floor(series);
  }

  /** The part of that version within which a library promises to stay the same, such as `17` or `0.14`. */
  seriesOf(library, file) {
    const manifests = foldersAbove(paths.dirname(file.fileName)).map((each) =>
      this.#modules.document(`${each}/package.json`),
    );
    const stated = manifests
      .flatMap((each) => [each.dependencies, each.devDependencies, each.peerDependencies])
      .map((each) => each?.[library])
      .find((each) => typeof each === "string");
    const range = stated?.startsWith("catalog:")
      ? this.#inCatalog(library, stated.slice("catalog:".length), manifests)
      : stated;
    // An alias, as in `npm:zod3@3`, has the version last.
    return String(range)
      .replace(/^npm:.+@/, "")
      .match(/0\.\d+|\d+/)?.[0];
  }

  /** That of pnpm's workspace, or of Bun's. */
  #inCatalog(library, name, manifests) {
    const holders = manifests.flatMap((each) => [each, each.workspaces]);
    const inBun = holders.map((each) => (name ? each?.catalogs?.[name] : each?.catalog)?.[library]).find(Boolean);
    const workspace = [...this.#texts].find(([path]) => path.endsWith("/pnpm-workspace.yaml"))?.[1] ?? "";
    const lines = workspace.split("\n").map((line) => line.replace(/["']/g, "").trim());
    const start = lines.indexOf(`${name && name !== "default" ? name : "catalog"}:`);
    return inBun ?? lines.find((line, index) => index > start && line.startsWith(`${library}:`))?.slice(library.length);
  }

  /** Whether a command names this file, or what is built from it. */
  starts(file) {
    this.#started ??= new Set([...this.#texts.keys()].flatMap((path) => this.#filesRunBy(path)));
    return this.#started.has(file.fileName);
  }

  #filesRunBy(path) {
    const words = this.#commandsIn(path).flatMap((command) => command.match(/[\w@.-]*[./][\w@./-]*\w/g) ?? []);
    return words.flatMap((word) => this.#modules.resolve(`./${word}`, path) ?? []);
  }

  #commandsIn(path) {
    if (DEPLOYMENT.test(path))
      return this.#texts
        .get(path)
        .split("\n")
        .filter((line) => RUNNER.test(line));
    if (!path.endsWith("/package.json")) return [];
    const { scripts, bin } = this.#modules.document(path);
    return [...textsIn(scripts).filter((each) => RUNNER.test(each)), ...textsIn(bin)];
  }
}
