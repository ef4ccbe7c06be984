// A type of TypeScript's as the JSON that `JSON.stringify` makes of its values.

import { Syntax, ts } from "../compiler.mjs";
import { mayBeOmitted } from "../databases/prisma_omissions.mjs";
import { digest, digestOf, digestOfCode } from "../digests.mjs";
import { MARK } from "../project/absent_types.mjs";
import { isBuiltIn, isOwn, libraryOf } from "../project/project.mjs";
import { ABSENT, NAMES, NULL, SPARSE, STAND_IN } from "./model.mjs";
import { array, mayBeAbsent, object, ofConstant, optional, present, union } from "./model.mjs";

const Is = ts.TypeFlags;
const DEEPEST = 12;
const MOST_PARTS = 3000;
const UNTYPED = "~untyped"; // See prisma.d.ts.
const PLAIN = Is.StringLike | Is.NumberLike | Is.BooleanLike | Is.Null | Is.Undefined;
const EMPTY = ["Map", "Set", "ReadonlyMap", "ReadonlySet", "WeakMap", "WeakSet", "RegExp", "Error", "Promise"];

/** What a worker may count on. `origin` is the code that states the type. */
export const declaredSchema = (project, type, origin) => new Conversion(project, false).of(type, origin);

/** What a value of this type is sent as. Its objects have no other keys. */
export const sentSchema = (project, type) => new Conversion(project, true).of(type);

/** Of a `Job<T>`, a list of those, or a union of them, for a job of this name. */
export function dataSchema(project, name, type, origin) {
  const { checker } = project;
  const job = checker.getNonNullableType(type.getNumberIndexType() ?? type);
  const partOf = (each, key) => each.getProperty(key) && checker.getTypeOfSymbol(each.getProperty(key));
  const isOther = (names) =>
    names && (names.types ?? [names]).every((each) => each.isStringLiteral() && each.value !== name);
  const jobs = job.isUnion() ? job.types.filter((each) => !isOther(partOf(each, "name"))) : [job];
  const types = jobs.flatMap((each) => partOf(each, "data") ?? []);
  return types.length ? union(types.map((each) => declaredSchema(project, each, origin))) : {};
}

class Conversion {
  #open = [];
  #parts = 0;

  constructor(project, isSent) {
    Object.assign(this, { project, checker: project.checker, isSent });
  }

  of(type, origin) {
    // A type that holds itself is described at its first level.
    if (this.#open.includes(type)) return {};
    if (this.#open.length > DEEPEST || ++this.#parts > MOST_PARTS) return this.#unread(type, origin);
    for (const symbol of [type.aliasSymbol, type.symbol])
      symbol?.declarations?.forEach((each) => this.project.noteUse(each));
    this.#open.push(type);
    const schema = this.#converted(type, origin);
    this.#open.pop();
    return schema;
  }

  #converted(type, origin) {
    const { checker } = this;
    if (type.flags & Is.Any) return type === checker.getAnyType() ? {} : this.#unresolved(origin);
    if (type.flags & Is.Unknown) return isPicked(origin) ? this.#unresolved(origin) : {};
    if (type.flags & Is.Never) return this.isSent ? {} : ABSENT;
    if (type.flags & (Is.Undefined | Is.Void | Is.ESSymbolLike)) return ABSENT;
    if (type.flags & Is.Null) return NULL;
    if (type.isUnion()) return union(type.types.map((each) => this.of(each, origin)));
    if (type.flags & Is.BigIntLike) return { [STAND_IN]: "bigint" };
    if (type.flags & Is.BooleanLiteral) return ofConstant(type.intrinsicName === "true");
    if (type.isLiteral()) {
      return {
        ...ofConstant(type.value),
        ...(type.flags & Is.EnumLiteral && { [NAMES]: { [type.symbol.name]: type.value } }),
      };
    }
    if (type.flags & (Is.TemplateLiteral | Is.StringMapping) && !this.isSent) {
      return { type: "string", [STAND_IN]: checker.typeToString(type) };
    }
    if (type.flags & Is.StringLike) return { type: "string" };
    if (type.flags & Is.NumberLike) return { type: "number" };
    if (type.flags & Is.Instantiable) {
      const bound = checker.getBaseConstraintOfType(type);
      return bound && bound !== type ? this.of(bound, origin) : {};
    }
    const branded = type.isIntersection() && type.types.find((each) => each.flags & (Is.StringLike | Is.NumberLike));
    return branded ? this.of(branded, origin) : this.#structure(type, origin);
  }

  #structure(type, origin) {
    const { checker } = this;
    if (checker.isTupleType(type)) return this.#tuple(type, origin);
    if (checker.isArrayType(type)) return array(this.of(checker.getTypeArguments(type)[0], origin));
    if (type.getProperty(UNTYPED)) return this.#untyped(type);
    if (type.getCallSignatures().length) return ABSENT;
    const builtIn = type.symbol?.declarations?.some(isBuiltIn) && type.symbol.name;
    if (builtIn === "Date") return { type: "string", format: "date-time" };
    if (EMPTY.includes(builtIn))
      return object([], this.isSent ? { additionalProperties: false } : { [STAND_IN]: builtIn });
    if (builtIn === "Object") return {};
    if (/^[A-Z]\w*(Array|Buffer)$/.test(builtIn)) return { [STAND_IN]: builtIn };
    const toJson = type.getProperty("toJSON");
    const [signature] = toJson ? checker.getTypeOfSymbol(toJson).getCallSignatures() : [];
    return signature ? this.of(signature.getReturnType(), signature.declaration) : this.#object(type, origin);
  }

  #tuple(type, origin) {
    const { minLength, fixedLength, combinedFlags } = type.target;
    const items = this.checker.getTypeArguments(type).map((each) => present(this.of(each, origin), NULL));
    const rest =
      combinedFlags & ts.ElementFlags.Variable ? { items: union(items.slice(fixedLength)) } : { maxItems: fixedLength };
    return {
      type: "array",
      ...(fixedLength && { prefixItems: items.slice(0, fixedLength) }),
      minItems: minLength,
      ...rest,
    };
  }

  #object(type, origin) {
    const { checker } = this;
    const members = checker.getPropertiesOfType(type).filter(isData);
    const marks = members.filter((each) => each.name.startsWith(MARK));
    const entries = members
      .filter((each) => !marks.includes(each))
      .map((member) => {
        const [declaration] = member.declarations ?? [];
        if (declaration?.parent?.name) this.project.noteUse(declaration.parent);
        const stated = declaration && isOwn(declaration) ? (declaration.type ?? declaration) : origin;
        const schema = this.of(checker.getTypeOfSymbol(member), stated);
        const isOmitted = declaration && libraryOf(declaration) && mayBeOmitted(this.project, declaration);
        const isOptional = member.flags & ts.SymbolFlags.Optional || isOmitted;
        return [member.name, isOptional && schema !== ABSENT ? optional(schema) : schema];
      });
    if (marks.length) {
      const standIn = {
        [STAND_IN]: marks
          .map((each) => this.#absent(each, origin))
          .sort()
          .join(" & "),
      };
      return entries.length ? object(entries, standIn) : standIn;
    }
    const [index] = checker.getIndexInfosOfType(type);
    if (index) {
      const values = this.of(index.type, origin);
      const notes = !this.isSent && mayBeAbsent(values) && { [SPARSE]: true };
      return object(entries, { additionalProperties: present(values), ...notes });
    }
    return entries.length ? object(entries, this.isSent ? { additionalProperties: false } : {}) : {};
  }

  /** What a method for all of Prisma's models gives, where no type says that. */
  #untyped(type) {
    const { checker } = this;
    const [method, ...given] = checker.getTypeArguments(checker.getTypeOfSymbol(type.getProperty(UNTYPED)));
    const code = method.getCallSignatures().flatMap((each) => each.declaration ?? []);
    const schemas = given.map((each) => sentSchema(this.project, each));
    return { [STAND_IN]: `a method for all models #${digest([digestOfCode(this.project, ...code), schemas])}` };
  }

  /** The name of a type that is not there, and a digest of what it is given. */
  #absent(mark, origin) {
    const { checker } = this;
    const name = mark.name.slice(MARK.length);
    const tuple = checker.getNonNullableType(checker.getTypeOfSymbol(mark));
    const given = checker.isTupleType(tuple)
      ? checker.getTypeArguments(tuple).filter((each) => !(each.flags & Is.Never))
      : [];
    if (this.isSent || !given.length) return name;
    const described = (each) => (each.flags & Is.Any ? this.#unresolved(origin) : this.of(each, origin));
    return `${name} #${digest(given.map(described))}`;
  }

  /** Beyond the bounds. What has no parts costs nothing more. */
  #unread(type, origin) {
    const parts = type.isUnion() ? type.types : [type];
    if (parts.every((each) => each.flags & PLAIN)) return union(parts.map((each) => this.#converted(each, origin)));
    const code = [origin ?? [], ...parts.map((each) => (each.aliasSymbol ?? each.symbol)?.declarations ?? [])].flat();
    const digests = code.filter(isOwn).map((each) => digestOf(this.project, each));
    return digests.length ? { [STAND_IN]: `a type that is too large to follow #${digest(digests)}` } : {};
  }

  #unresolved(origin) {
    return this.isSent || !origin ? {} : { [STAND_IN]: `an unresolved type #${digestOf(this.project, origin)}` };
  }
}

/** `Pick` gives `unknown` for each key of a type that is not there. */
const isPicked = (origin) => origin && /\bPick</.test(origin.getText());

/** Not what a class has on its prototype, nor what has a symbol or a private name for a key. */
function isData(member) {
  const isOfClass = member.declarations?.some(
    (each) => ts.isClassLike(each.parent) && each.kind === Syntax.GetAccessor,
  );
  return !isOfClass && !(member.flags & ts.SymbolFlags.Method) && !/^__[@#]/.test(member.escapedName);
}
