// Declarations for the types of libraries and of generated files, which are not there.
//
// Left alone, the compiler takes such a type for `any`, and with it each union and intersection that it is
// in. Here each is an interface with one marked key, which lasts through those and through `extends` and `Omit`.

import { kept } from "../syntax.mjs";
import { catalogueOf } from "./catalogue.mjs";

export const MARK = "~absent ";
const DECLARED_NAME = /(?<=export (?:type|interface|enum) )\w+/g;
const PARAMETERS = [..."ABCDEF"];

/** The text of a declaration file for each library, by its name. Those that are `partial` get what they lack. */
export function absentTypes(files, fileOf, nameOf, partial) {
  const [wanted, exported] = [new Map([...partial.keys()].map((name) => [name, new Set()])), new Map()];
  const declared = new Map([...partial].map(([name, { text }]) => [name, new Set(text.match(DECLARED_NAME))]));

  function want({ specifier, name }, inner, from, seen) {
    const path = name === "*" ? inner : [name, ...inner];
    const file = fileOf(specifier, from);
    if (!path.length) return false;
    if (isDeclared(specifier, from, path)) return true;
    if (!file) return Boolean(kept(wanted, nameOf(specifier, from), () => new Set()).add(path.join(".")));
    if (seen.includes(file)) return false;
    const { exports, stars } = catalogueOf(file);
    const passOn = (origin, rest) => want(origin, rest, file, [...seen, file]);
    if (exports.has(path[0])) return !exports.get(path[0]) || passOn(exports.get(path[0]), path.slice(1));
    // Only a name that none of the app's files has may be an absent one's.
    const having = stars.filter((star) => namesOf(fileOf(star, file)).has(path[0]) || isDeclared(star, file, path));
    return (having.length ? having : stars).some((star) => passOn({ specifier: star, name: "*" }, path));
  }

  function isDeclared(specifier, from, path) {
    return declared.get(nameOf(specifier, from))?.has(path.at(-1));
  }

  function namesOf(file) {
    return kept(exported, file, () => {
      exported.set(file, new Set());
      const { exports, stars } = file ? catalogueOf(file) : { exports: new Map(), stars: [] };
      return new Set([...exports.keys(), ...stars.flatMap((star) => [...namesOf(fileOf(star, file))])]);
    });
  }

  for (const file of files) {
    const { imports, typeNames } = catalogueOf(file);
    for (const name of typeNames) {
      const [first, ...inner] = name.split(".");
      if (imports.has(first)) want(imports.get(first), inner, file, []);
    }
  }
  const text = (specifier, names) =>
    [...names]
      .sort()
      .map((name) => declaration(specifier, name, partial.get(specifier)?.versionOf(name.split(".").at(-1))))
      .join("\n");
  return new Map(
    [...wanted].map(([specifier, names]) => [specifier, (partial.get(specifier)?.text ?? "") + text(specifier, names)]),
  );
}

function declaration(specifier, name, version = "") {
  // Where it comes from is no part of its name: a library's type may become a generated file's.
  const key = JSON.stringify(MARK + (name.startsWith("default") ? `${specifier}.${name}` : name) + version);
  const path = name.replace(/^default\b/, "Default").split(".");
  const parameters = PARAMETERS.map((each) => `${each} = never`).join(", ");
  const own = `export interface ${path.at(-1)}<${parameters}> { ${key}: [${PARAMETERS}] }`;
  const nested = path.length > 1 ? `export declare namespace ${path.slice(0, -1).join(".")} { ${own} }` : own;
  return /^default\b/.test(name) ? `${nested}\nexport default Default;` : nested;
}
