// The declarations that Prisma would generate from a schema, as far as a job's data can hold them.

import { readFileSync } from "node:fs";
import { digest } from "../digests.mjs";
import { MARK } from "../project/absent_types.mjs";

const COMMON = new URL("prisma.d.ts", import.meta.url);
const SCALARS = {
  String: "string",
  Int: "number",
  Float: "number",
  Boolean: "boolean",
  DateTime: "Date",
  BigInt: "bigint",
  Decimal: "Prisma.Decimal",
  Bytes: "Uint8Array",
};
const ALSO_TAKEN = { DateTime: "string", BigInt: "number", Decimal: "number" };
// The values in these may be filters or operations. Each is a stand-in, which changes with its column's type.
const BY_COLUMN = ["WhereInput", "WhereUniqueInput", "UpdateInput", "UncheckedUpdateInput", "OrderByWithRelationInput"];

const all = (items, write) => [...items].map(write).join("\n");
const standIn = (name) => `{ ${JSON.stringify(MARK + name)}: [] }`;

export class PrismaClient {
  /** With `hasJsonTypes`, the app declares the types that comments give to Json fields. */
  constructor({ models, composites, enums }, hasJsonTypes) {
    Object.assign(this, { models, composites, enums, hasJsonTypes });
  }

  get text() {
    const { models, composites, enums } = this;
    const inputs = all(models, (model) => this.#inputs(...model));
    return `${readFileSync(COMMON, "utf8")}
      ${all(enums, enumOf)}
      ${all([...models, ...composites], (model) => this.#row(...model))}
      interface $Models { ${all(models, (model) => this.#entry(...model))} }
      export declare namespace $Enums { ${all(enums, enumOf)} }
      export declare namespace Prisma { ${inputs} }
      ${inputs}`;
  }

  /** For the stand-in of a type such as `UserFindManyArgs`: a digest of the columns of its model. */
  versionOf(type) {
    const model = [...this.models.keys()]
      .filter((name) => type.startsWith(name))
      .sort()
      .at(-1);
    const columns = this.#columns(this.models.get(model) ?? []);
    const described = columns.map(({ name, type, form, hasDefault }) =>
      String([name, type, form, hasDefault, this.enums.get(type)]),
    );
    return model ? ` #${digest(described.sort())}` : "";
  }

  #columns(fields) {
    return fields.filter((each) => !this.models.has(each.type));
  }

  #relations(fields) {
    return fields.filter((each) => this.models.has(each.type));
  }

  #type({ type, form, jsonType }, also) {
    const json = jsonType && this.hasJsonTypes ? `PrismaJson.${jsonType}` : "any";
    const one = [type === "Json" ? json : (SCALARS[type] ?? type), also].filter(Boolean).join(" | ");
    return { one, list: `(${one})[]`, optional: `${one} | null` }[form];
  }

  #row(name, fields) {
    return `export type ${name} = { ${all(this.#columns(fields), (each) => `${each.name}: ${this.#type(each)};`)} };`;
  }

  #entry(name, fields) {
    const relation = (each) => `${each.name}: { model: "${each.type}"; form: "${each.form}" };`;
    return `${name}: { row: ${name}; relations: { ${all(this.#relations(fields), relation)} } };`;
  }

  #inputs(name, fields) {
    const [columns, relations] = [this.#columns(fields), this.#relations(fields)];
    const isForeign = (column) => relations.some((each) => each.foreignKeys.includes(column.name));
    const key = (each) => `${each.name}${each.form === "one" && !each.hasDefault ? "" : "?"}`;
    const column = (each) => `${key(each)}: ${this.#type(each, ALSO_TAKEN[each.type])};`;
    const relation = (each) =>
      `${key(each)}: ${standIn(`a nested write of ${each.type}${this.versionOf(each.type)}`)};`;
    const loose = (each) => `${each.name}?: ${standIn(`Prisma's input for ${each.type}`)};`;
    const inverse = relations.filter((each) => !each.foreignKeys.length);
    const types = {
      CreateManyInput: all(columns, column),
      UncheckedCreateInput: all(columns, column) + all(inverse, relation),
      CreateInput:
        all(
          columns.filter((each) => !isForeign(each)),
          column,
        ) + all(relations, relation),
      ...Object.fromEntries(BY_COLUMN.map((kind) => [kind, all(fields, loose)])),
    };
    return `export type ${name}Model = ${name};
      export type ${name}GetPayload<Query> = $Result<"${name}", Query>;
      ${all(Object.entries(types), ([kind, members]) => `export type ${name}${kind} = { ${members} };`)}`;
  }
}

function enumOf([name, members]) {
  return `export enum ${name} { ${all(members, (each) => `${each} = "${each}",`)} }`;
}
