// Enough of zod's types for `z.infer`. The type of anything else is unresolved, and so a stand-in.

type Shape = Record<string, ZodType>;
type Flat<T> = { [K in keyof T]: T[K] };
type Side = "_output" | "_input";
type Fields<S extends Shape, D extends Side> = Flat<
  { [K in keyof S as undefined extends S[K][D] ? never : K]: S[K][D] } & {
    [K in keyof S as undefined extends S[K][D] ? K : never]?: S[K][D];
  }
>;
type Mask<S> = { [K in keyof S]?: true };
type Check =
  | "min" | "max" | "length" | "nonempty" | "gt" | "gte" | "lt" | "lte" | "int" | "finite" | "safe" | "multipleOf"
  | "positive" | "negative" | "nonnegative" | "nonpositive" | "regex" | "startsWith" | "endsWith" | "includes"
  | "trim" | "toLowerCase" | "toUpperCase" | "email" | "url" | "uuid" | "cuid" | "cuid2" | "ulid" | "datetime" | "date"
  | "refine" | "superRefine" | "check" | "describe" | "meta" | "brand" | "readonly" | "strict" | "strip" | "catch"
  | "passthrough" | "loose" | "openapi";
type Maker<T> = (...args: any[]) => ZodType<T, T>;

export type ZodType<O = any, I = any> = Schema<O, I> & { [K in Check]: <This>(this: This, ...args: any[]) => This };
interface Schema<O, I> {
  _output: O;
  _input: I;
  parse(data: unknown): O;
  parseAsync(data: unknown): Promise<O>;
  safeParse(data: unknown): { success: true; data: O } | { success: false; error: any; data?: undefined };
  optional(): ZodType<O | undefined, I | undefined>;
  nullable(): ZodType<O | null, I | null>;
  nullish(): ZodType<O | null | undefined, I | null | undefined>;
  default(value: any): ZodType<Exclude<O, undefined>, I | undefined>;
  array(): ZodType<O[], I[]>;
  or<T extends ZodType>(other: T): ZodType<O | T["_output"], I | T["_input"]>;
  and<T extends ZodType>(other: T): ZodType<O & T["_output"], I & T["_input"]>;
  pipe<T extends ZodType>(next: T): ZodType<T["_output"], I>;
  transform<R>(change: (value: O, context: any) => R): ZodType<Awaited<R>, I>;
}
export type ZodObject<S extends Shape = any> = ZodType<Fields<S, "_output">, Fields<S, "_input">> & {
  shape: S;
  extend<T extends Shape>(more: T): ZodObject<Omit<S, keyof T> & T>;
  merge<T extends Shape>(other: { shape: T }): ZodObject<Omit<S, keyof T> & T>;
  pick<M extends Mask<S>>(keys: M): ZodObject<Pick<S, keyof M & keyof S>>;
  omit<M extends Mask<S>>(keys: M): ZodObject<Omit<S, keyof M>>;
  partial(): ZodObject<{ [K in keyof S]: ReturnType<S[K]["optional"]> }>;
};
export type { ZodType as ZodSchema, ZodType as ZodTypeAny, output as infer, output as TypeOf };
export type output<T extends { _output: any }> = T["_output"];
export type input<T extends { _input: any }> = T["_input"];

export const string: Maker<string>, email: Maker<string>, url: Maker<string>, uuid: Maker<string>, cuid: Maker<string>;
export const number: Maker<number>, int: Maker<number>, boolean: Maker<boolean>, date: Maker<Date>, bigint: Maker<bigint>;
export const any: Maker<any>, unknown: Maker<unknown>;
export const iso: Record<string, Maker<string>>;
export const coerce: { string: Maker<string>; number: Maker<number>; boolean: Maker<boolean>; date: Maker<Date> };
export function object<S extends Shape>(shape: S, options?: any): ZodObject<S>;
export function literal<const T>(value: T, options?: any): ZodType<T, T>;
export function array<T extends ZodType>(item: T, options?: any): ZodType<T["_output"][], T["_input"][]>;
export function optional<T extends ZodType>(inner: T): ZodType<T["_output"] | undefined, T["_input"] | undefined>;
export function union<T extends ZodType[]>(options: [...T]): ZodType<T[number]["_output"], T[number]["_input"]>;
export function discriminatedUnion<T extends ZodType[]>(tag: string, options: [...T]): ZodType<T[number]["_output"], T[number]["_input"]>;
export function record<T extends ZodType>(value: T): ZodType<Record<string, T["_output"]>>;
export function record<T extends ZodType>(key: ZodType, value: T): ZodType<Record<string, T["_output"]>>;
export function preprocess<T extends ZodType>(change: any, inner: T): ZodType<T["_output"], unknown>;
declare function oneOf<const T extends readonly string[]>(values: T, options?: any): ZodType<T[number], T[number]>;
declare function oneOf<const T extends object>(values: T, options?: any): ZodType<T[keyof T], T[keyof T]>;
declare const nothing: Maker<null>;
export { oneOf as enum, oneOf as nativeEnum, nothing as null, object as strictObject, object as looseObject };

export * as z from "zod";
export * as default from "zod";
