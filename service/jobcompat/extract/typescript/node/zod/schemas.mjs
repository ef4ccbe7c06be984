// A zod schema, of version 3 or 4, as the JSON that its `parse` takes. What is not exact is a stand-in.

import { digest, versionedDigestOf } from "../digests.mjs";
import { both } from "../schemas/merging.mjs";
import {
  ABSENT,
  NULL,
  STAND_IN,
  array,
  entriesOf,
  isObject,
  mayBeAbsent,
  object,
  ofConstant,
} from "../schemas/model.mjs";
import { optional, present, propertyOf, union, withEntries, withStandIn, without } from "../schemas/model.mjs";
import { UNDEFINED, collection, constant, globalName, outside, rootOf } from "../values/model.mjs";
import { computed } from "../values/texts.mjs";
import { checked } from "./checks.mjs";
import { noteCall } from "./versions.mjs";

const SPECIFIERS = ["zod", "zod/v3", "zod/v4"];
const TYPES = new URL("zod.d.ts", import.meta.url);
const NOTES = ["describe", "meta", "brand", "readonly", "register", "openapi"];
const OPENING = ["passthrough", "loose", "strip"];
const DEEPEST = 8;
const NOTHING = { not: {} };
const PLAIN = {
  string: { type: "string" },
  number: { type: "number" },
  int: { type: "integer" },
  boolean: { type: "boolean" },
  null: NULL,
  undefined: ABSENT,
  void: ABSENT,
  any: optional({}),
  unknown: optional({}),
  // No JSON is one of these.
  ...Object.fromEntries(["never", "date", "bigint", "map", "set", "nan", "symbol"].map((name) => [name, NOTHING])),
};
const FORMATS = /^(email|url|uuid\w*|guid|cuid2?|ulid|nanoid|ipv[46]|base64\w*|jwt|emoji|e164|hostname)$/;

export const declarations = Object.fromEntries(SPECIFIERS.map((name) => [name, TYPES]));
export const isZod = (value) => SPECIFIERS.includes(rootOf(value).library);
export const zodSchema = (values, reference) => new Reading(values).of(reference);

/** For `...Base.shape`, `Base.shape.id`, and a variable of `Schema.parse(process.env)` that has a default. */
export function memberOf(values, whole, key) {
  if (!isZod(whole)) return undefined;
  if (whole.callee?.key === "parse" && globalName(values.of(whole.args[0] ?? UNDEFINED)) === "process.env") {
    const text = propertyOf(zodSchema(values, whole.callee.of), key)?.default;
    return typeof text === "string" ? computed(`process.env.${key} ?? '${text}'`, constant(text)) : undefined;
  }
  if (key !== "shape") return undefined;
  const schema = zodSchema(values, whole);
  const entry = ([name, inner]) => ({
    key: constant(name),
    item: outside({ library: rootOf(whole).library, schema: inner }),
  });
  return isObject(schema) ? collection(() => entriesOf(schema).map(entry)) : undefined;
}

class Reading {
  #values;
  #open = [];

  constructor(values) {
    this.#values = values;
  }

  of(reference = UNDEFINED) {
    const value = this.#values.of(reference);
    if (value.schema) return value.schema;
    if (!isZod(value) || !value.callee) return { [STAND_IN]: `an unresolved schema #${this.#code(reference)}` };
    const again = this.#open.length > DEEPEST ? this.#open.filter(({ node }) => node === value.call.node) : [];
    if (again.some(({ scope }) => scope?.id === value.call.scope?.id)) return optional({});
    // A function that makes schemas has been called again, perhaps with other arguments.
    if (again.length) {
      const digests = [value.call, ...(value.call.scope?.args ?? [])].map((each) => this.#code(each));
      return { [STAND_IN]: `a schema that is too deep to follow #${digest(digests)}` };
    }
    this.#open.push(value.call);
    const { of: owner, key } = value.callee;
    const isMethod = owner && (owner.callee || owner.schema);
    const before = isMethod ? this.of(owner) : undefined;
    const schema = before ? this.#method(before, key, value) : this.#made(owner?.key, key, value);
    noteCall(this.#values.project, value, before, schema);
    this.#open.pop();
    return schema;
  }

  #made(group, name, call) {
    const { args } = call;
    const [first, second] = args;
    const all = (list) => this.#items(list)?.map((each) => this.of(each));
    if (group === "coerce") return { [STAND_IN]: `coerce.${name}()` };
    if (group === "iso" || FORMATS.test(name)) return this.#method(PLAIN.string, name, call);
    if (Object.hasOwn(PLAIN, name)) return PLAIN[name];
    const makers = {
      object: () => this.#object(first),
      looseObject: () => this.#object(first),
      strictObject: () => this.#object(first, { additionalProperties: false }),
      array: () => array(this.#item(first)),
      tuple: () => this.#tuple(all(first), second),
      union: () => all(first) && this.#union(all(first)),
      discriminatedUnion: () => all(second) && this.#union(all(second)),
      intersection: () => this.#method(this.of(first), "and", { args: [second] }),
      literal: () => this.#constants(this.#items(first) ?? [first]),
      enum: () => this.#constants(this.#items(first)),
      nativeEnum: () => this.#constants(this.#items(first)),
      record: () => this.#record(args),
      lazy: () => this.of(this.#values.called(this.#values.of(first), [], call.call)),
      preprocess: () => ({ [STAND_IN]: `preprocess #${digest([this.#code(first), this.of(second)])}` }),
      ...Object.fromEntries(
        ["optional", "nullable", "nullish"].map((key) => [key, () => this.#method(this.of(first), key, call)]),
      ),
    };
    return (Object.hasOwn(makers, name) && makers[name]()) || { [STAND_IN]: `${name} #${this.#code(call.call)}` };
  }

  #method(schema, name, { args }) {
    const [first] = args;
    if (NOTES.includes(name)) return schema;
    if (OPENING.includes(name)) return without(schema, "additionalProperties");
    const methods = {
      optional: () => optional(schema),
      nullable: () => this.#union([schema, NULL]),
      nullish: () => optional(this.#union([schema, NULL])),
      nonoptional: () => present(schema),
      array: () => array(present(schema)),
      or: () => this.#union([schema, this.of(first)]),
      and: () => isObject(schema) && isObject(this.of(first)) && this.#intersection(schema, this.of(first)),
      default: () => this.#withDefault(schema, first),
      catch: () => optional({ [STAND_IN]: `catch #${digest([this.#code(first), schema])}` }),
      pipe: () => withStandIn(schema, `pipe #${digest(this.of(first))}`),
      ...(isObject(schema) && this.#objectMethods(schema, first)),
    };
    const exact = Object.hasOwn(methods, name) && methods[name]();
    const given = args.map((each) => this.#json(each));
    // All but the first argument of a check are its message.
    const code = () =>
      first === undefined ? "" : isZod(this.#values.of(first)) ? digest(this.of(first)) : this.#code(first);
    return exact || checked(schema, name, given) || withStandIn(schema, `${name} #${code() || digest(name)}`);
  }

  #objectMethods(schema, first) {
    const entries = entriesOf(schema);
    const isPicked = (key) => !first || this.#json(first)?.[key] === true;
    const changed = (change) => (!first || this.#json(first)) && withEntries(schema, entries.flatMap(change));
    const extended = (other) =>
      other && isObject(other) && withEntries({ ...schema, ...other }, [...entries, ...entriesOf(other)]);
    return {
      strict: () => ({ ...schema, additionalProperties: false }),
      catchall: () => ({ ...schema, additionalProperties: present(this.of(first)) }),
      extend: () => extended(this.#object(first)),
      safeExtend: () => extended(this.#object(first)),
      merge: () => {
        const merged = extended(this.of(first));
        return merged && ("additionalProperties" in this.of(first) ? merged : without(merged, "additionalProperties"));
      },
      pick: () => changed((entry) => (isPicked(entry[0]) ? [entry] : [])),
      omit: () => changed((entry) => (isPicked(entry[0]) ? [] : [entry])),
      partial: () => changed(([key, inner]) => [[key, isPicked(key) ? optional(inner) : inner]]),
      required: () =>
        changed(([key, inner]) => [[key, isPicked(key) && !("default" in inner) ? present(inner) : inner]]),
      keyof: () => union(entries.map(([key]) => ofConstant(key))),
    };
  }

  #object(shape, more) {
    const entries = this.#entries(shape);
    return (
      entries &&
      object(
        entries.map(([key, item]) => [key, this.of(item)]),
        more,
      )
    );
  }

  /** Exact only where no key is asked for twice. */
  #intersection(one, other) {
    const overlaps = Object.keys(one.properties).some((key) => Object.hasOwn(other.properties, key));
    return !overlaps && ![one, other].some((each) => "additionalProperties" in each) && both(one, other);
  }

  #union(schemas) {
    const [withDefault] = schemas.filter((each) => "default" in each);
    return {
      ...union(schemas.map((each) => without(each, "default"))),
      ...(withDefault && { default: withDefault.default }),
    };
  }

  #item(reference) {
    return present(this.of(reference));
  }

  #tuple(items, rest) {
    if (!items?.length || items.some(mayBeAbsent)) return undefined;
    const more = rest && isZod(this.#values.of(rest)) ? { items: this.#item(rest) } : { maxItems: items.length };
    return { type: "array", prefixItems: items, minItems: items.length, ...more };
  }

  #record([first, second]) {
    const hasKeys = second && isZod(this.#values.of(second));
    const schema = object([], { additionalProperties: this.#item(hasKeys ? second : first) });
    const keys = hasKeys ? this.of(first) : PLAIN.string;
    return digest(keys) === digest(PLAIN.string) ? schema : withStandIn(schema, `keys #${digest(keys)}`);
  }

  #constants(items) {
    const found = items?.map((each) => this.#values.of(each));
    return found?.every((each) => each.kind === "constant") && union(found.map((each) => ofConstant(each.value)));
  }

  #withDefault(schema, reference) {
    const value = this.#json(reference);
    const inner = without(present(schema), "default");
    return optional(
      value === undefined ? withStandIn(inner, `default #${this.#code(reference)}`) : { ...inner, default: value },
    );
  }

  /** Pairs of a key and a reference. Undefined where one is not known. */
  #entries(reference = UNDEFINED) {
    const values = this.#values;
    const entries = values.collections.entriesOf(reference).map(({ key, item }) => [values.of(key).value, item]);
    return values.of(reference).kind === "collection" && entries.every(([key]) => key !== undefined)
      ? entries
      : undefined;
  }

  #items(reference) {
    return this.#entries(reference)?.map(([, item]) => item);
  }

  /** Undefined where it is not known. */
  #json(reference) {
    const value = this.#values.of(reference);
    const entries = value.kind === "collection" && this.#entries(value)?.map(([key, item]) => [key, this.#json(item)]);
    if (!entries || entries.some(([, each]) => each === undefined))
      return value.kind === "constant" ? value.value : undefined;
    return value.isList ? entries.map(([, each]) => each) : Object.fromEntries(entries);
  }

  #code(reference) {
    const trail = [];
    const value = this.#values.of(reference, trail);
    const node = value.kind === "function" ? value.node : (reference.node ?? trail[0]?.node);
    return value.kind === "constant" || !node
      ? digest(String(value.value))
      : versionedDigestOf(this.#values.project, node);
  }
}
