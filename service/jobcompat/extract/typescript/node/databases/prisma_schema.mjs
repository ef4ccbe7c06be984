// The models, enums and generators in Prisma's schema files.

import { posix as paths } from "node:path";
import { kept } from "../syntax.mjs";

const BLOCK = /^[ \t]*(model|view|type|enum|generator)\s+(\w+)\s*\{(.*(?=\}[ \t]*$)|[^]*?(?=^[ \t]*\}))/gm;
const FIELD = /^(\w+)\s+(\w+)(\[\]|\?)?(.*)/;

/** For each client: its `home`, the folder of its `output` if it has one, its `models` and its `enums`. */
export function schemasIn(texts) {
  const files = [...texts.keys()].filter((path) => path.endsWith(".prisma")).sort();
  const blocksOf = (path) =>
    [...texts.get(path).matchAll(BLOCK)].map(([, kind, name, body]) => ({ kind, name, body, path }));
  const blocks = files.flatMap(blocksOf);
  const generators = blocks.filter(
    (each) => each.kind === "generator" && /^prisma-client(-js)?$/.test(setting(each, "provider")),
  );
  if (blocks.length && !generators.length) generators.push({ path: files[0], body: "" });
  // A schema may be split over the files in and below the folder of its generator.
  const owned = new Map();
  for (const block of blocks) {
    const own = generators.filter((each) => each.path === block.path);
    const above = generators.filter((each) => block.path.startsWith(`${paths.dirname(each.path)}/`));
    for (const generator of own.length ? own : above) kept(owned, generator, () => []).push(block);
  }
  return [...owned].map(([generator, all]) => schemaOf(generator, all));
}

function schemaOf(generator, blocks) {
  const [home, output] = [paths.dirname(generator.path), setting(generator, "output")];
  const isInLibrary = !output || output.includes("node_modules");
  const named = (kinds, read) =>
    new Map(blocks.filter((each) => kinds.includes(each.kind)).map((each) => [each.name, read(each)]));
  return {
    home,
    output: isInLibrary ? undefined : paths.resolve(home, output),
    models: named(["model", "view"], fieldsOf),
    composites: named(["type"], fieldsOf),
    enums: named(["enum"], ({ body }) => body.replace(/\/\/.*|@.*/g, "").match(/\w+/g) ?? []),
  };
}

const setting = ({ body }, key) => body.match(new RegExp(`^[^/\\n]*\\b${key}\\s*=\\s*"([^"]*)"`, "m"))?.[1];

function fieldsOf({ body }) {
  const lines = body.split("\n").map((line) => line.trim());
  return lines.flatMap((line, index) => {
    const [, name, type, mark, rest] = line.replace(/"(\\.|[^"\\])*"|\/\/.*/g, "").match(FIELD) ?? [];
    if (!name || type === "Unsupported" || /@ignore\b/.test(rest)) return [];
    return {
      name,
      type,
      form: { "[]": "list", "?": "optional" }[mark] ?? "one",
      hasDefault: /@(default|updatedAt)\b/.test(rest),
      foreignKeys: rest.match(/fields:\s*\[([^\]]*)\]/)?.[1].match(/\w+/g) ?? [],
      // As prisma-json-types-generator has it.
      jsonType: lines[index - 1]?.match(/^\/\/\/\s*\[(\w+)\]/)?.[1],
    };
  });
}
