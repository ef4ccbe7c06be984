// Our declarations for the libraries whose types matter, and which of them an import means.

import { readFileSync } from "node:fs";
import { posix as paths } from "node:path";
import { PrismaClient } from "../databases/prisma_client.mjs";
import { schemasIn } from "../databases/prisma_schema.mjs";

const KYSELY = new URL("../databases/kysely.d.ts", import.meta.url);
const PRISMA = /^[@.]prisma\/client(\/(edge|index|default|wasm))?$/;
const IN_OUTPUT = /^(\/(index|client|browser|edge|default|wasm|enums|models(\/\w+)?|internal\/\w+)(\.[.\w]+)?)?$/;

export class Libraries {
  /** Those of the frameworks and of zod, by specifier. */
  whole;
  /** Those of the databases' clients, by name. A type that their `text` lacks is a stand-in, with its `versionOf`. */
  partial = new Map([["kysely", { text: readFileSync(KYSELY, "utf8"), versionOf: () => "" }]]);
  #modules;
  #schemas;

  constructor({ texts, modules }, declarations) {
    this.#modules = modules;
    this.whole = new Map(Object.entries(declarations).map(([name, url]) => [name, readFileSync(url, "utf8")]));
    this.#schemas = schemasIn(texts).map((schema, index) => ({ ...schema, name: `prisma ${index}` }));
    const hasJsonTypes =
      this.#schemas.length && [...texts.values()].some((text) => text.includes("namespace PrismaJson"));
    for (const schema of this.#schemas) this.partial.set(schema.name, new PrismaClient(schema, hasJsonTypes));
  }

  /** Undefined where we have none for it. */
  nameOf(specifier, from) {
    if (this.whole.has(specifier) || this.partial.has(specifier)) return specifier;
    if (PRISMA.test(specifier)) return this.#nearest(from)?.name;
    if (!this.#schemas.some((each) => each.output)) return undefined;
    return this.#modules.candidatesOf(specifier, from).map(this.generatorOf, this).find(Boolean);
  }

  /** Of a file of Prisma's output. Its schema is read instead, whether or not the file is there. */
  generatorOf(path) {
    const has = ({ output }) => output && path.startsWith(output) && IN_OUTPUT.test(path.slice(output.length));
    return this.#schemas.find(has)?.name;
  }

  isEnum(name) {
    return this.#schemas.some((each) => each.enums.has(name));
  }

  #nearest(from) {
    const steps = ({ home }) =>
      paths
        .relative(from, home)
        .split("/")
        .filter((each) => each === "..").length;
    return this.#schemas.filter((each) => !each.output).sort((one, other) => steps(one) - steps(other))[0];
  }
}
