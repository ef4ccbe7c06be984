// What every Prisma client has. prisma_client.mjs adds `$Models`, with the `row` and the `relations` of each model.
// No model's name can start with a `$`.

type $Each<Key extends string, Value> = { [K in Key]: Value };
type $Name = keyof $Models;
type $Wanted<Choice> = { [K in keyof Choice]-?: [Choice[K]] extends [false | undefined] ? never : K }[keyof Choice];

// `Extra` has, for each model, the fields that extensions of the client compute. Their methods are in `~model` and `~client`.
type $Of<Extra, Key> = Key extends keyof Extra ? Extra[Key] : {};
type $Computed<N extends $Name, Extra> = $Of<Extra, "$allModels"> & $Of<Extra, Uncapitalize<N>>;
type $Row<N extends $Name, Extra> = Omit<$Models[N]["row"], keyof $Computed<N, Extra>> & {
  [K in keyof $Computed<N, Extra>]: $Computed<N, Extra>[K] extends { compute(row: any): infer Value } ? Value : any;
};
type $Related<Relation, Query, Extra> = Relation extends { model: infer N extends $Name; form: infer Form }
  ? Form extends "list"
    ? $Result<N, Query, Extra>[]
    : $Result<N, Query, Extra> | (Form extends "optional" ? null : never)
  : never;
type $Chosen<N extends $Name, Choice, Extra> = {
  -readonly [K in $Wanted<Choice>]: K extends keyof $Models[N]["relations"]
    ? $Related<$Models[N]["relations"][K], Choice[K], Extra>
    : K extends keyof $Row<N, Extra>
      ? $Row<N, Extra>[K]
      : any;
};
type $Result<N extends $Name, Query, Extra = {}> = 0 extends 1 & Query
  ? any
  : Query extends { select: infer Choice extends object }
    ? $Chosen<N, Choice, Extra>
    : Omit<$Row<N, Extra>, Query extends { omit: infer Choice } ? $Wanted<Choice> : never> &
        (Query extends { include: infer Choice extends object } ? $Chosen<N, Choice, Extra> : {});

type $Maybe = "findUnique" | "findFirst";
type $One = "findUniqueOrThrow" | "findFirstOrThrow" | "create" | "update" | "upsert" | "delete";
type $Many = "findMany" | "createManyAndReturn" | "updateManyAndReturn";
type $Table<N extends $Name, Extra> = $Each<$Maybe, <const Q = {}>(query?: Q) => Promise<$Result<N, Q, Extra> | null>> &
  $Each<$One, <const Q = {}>(query?: Q) => Promise<$Result<N, Q, Extra>>> &
  $Each<$Many, <const Q = {}>(query?: Q) => Promise<$Result<N, Q, Extra>[]>>;
type $Computing<Row> = $Each<string, { compute?(row: Row): unknown; needs?: unknown }>;
// This gives each `compute` the type of its row.
type $Extension = {
  result?: { [N in $Name as Uncapitalize<N>]?: $Computing<$Models[N]["row"]> } & { $allModels?: $Computing<$Models[$Name]["row"]> };
  [other: string]: unknown;
};
// In a method for all models, a query's result waits for the model on which that method is called.
type $Pending<Query> = { "~query": Query; [column: string]: any };
type $AnyTable = $Each<$Maybe, <const Q = {}>(query?: Q) => Promise<$Pending<Q> | null>> &
  $Each<$One, <const Q = {}>(query?: Q) => Promise<$Pending<Q>>> &
  $Each<$Many, <const Q = {}>(query?: Q) => Promise<$Pending<Q>[]>> & { count(query?: any): Promise<number> };
// What it gives with no type is a stand-in for the method, the row and the arguments. So is all that is made of that.
interface $Untyped<Call> {
  "~untyped": Call;
  [key: string]: $Untyped<Call>;
  (...args: any[]): $Untyped<Call>;
  [Symbol.iterator](): Iterator<$Untyped<Call>>;
}
type $Settled<T, N extends $Name, Extra, Call> = unknown extends T
  ? $Untyped<Call>
  : T extends { "~query": infer Q }
    ? unknown extends Q
      ? $Untyped<Call>
      : $Result<N, Q, Extra> & Omit<{ [K in keyof T as string extends K ? never : K]: T[K] }, "~query">
    : T extends Promise<infer Inner>
      ? Promise<$Settled<Inner, N, Extra, Call>>
      : T extends Date | Function | Map<any, any> | Set<any> | { toJSON(): any }
        ? T
        : { [K in keyof T]: $Settled<T[K], N, Extra, Call> };
type $Choices<Args> = { [I in keyof Args]: Args[I] extends readonly any[] ? Args[I] : Args[I] extends object ? Omit<Args[I], $OfRows> : 0 };
type $OfRows = "where" | "orderBy" | "take" | "skip" | "cursor" | "data";
type $Shared<All, N extends $Name, Extra> = {
  [K in keyof All]: All[K] extends (this: any, ...args: any[]) => infer T
    ? <const Args extends any[]>(...args: Args) => $Settled<T, N, Extra, [All[K], $Models[N]["row"], $Choices<Args>]>
    : All[K];
};
// This gives each method of a model the type of its `this`.
type $Contexts<Extra> = {
  model?: { [N in $Name as Uncapitalize<N>]?: ThisType<$Table<N, Extra>> } & { $allModels?: ThisType<$AnyTable> } & $Each<string, unknown>;
};
type $Added<E> = 0 extends 1 & E ? {} : $Of<E, "result"> & { "~model": $Of<E, "model">; "~client": $Of<E, "client"> };
type $Methods<N extends $Name, Extra> = $Of<$Of<Extra, "~model">, Uncapitalize<N>> & $Shared<$Of<$Of<Extra, "~model">, "$allModels">, N, Extra>;
// An extension's methods come first, since they may replace Prisma's own.
type $Client<Extra> = $Of<Extra, "~client"> & { [N in $Name as Uncapitalize<N>]: $Methods<N, Extra> & $Table<N, Extra> } & {
  "~extra": Extra;
  $extends<More>(extension: (client: $Client<{}>) => { "~extra": More }): $Client<Extra & More>;
  $extends<E extends $Extension>(extension: E & $Contexts<Extra>): $Client<Extra & $Added<E>>;
  $transaction<T>(work: (client: $Client<Extra>) => T, options?: any): T;
};

export interface PrismaClient<A = any, B = any, C = any> extends $Client<{}> {}
export declare const PrismaClient: new <A = any, B = any, C = any>(options?: any) => PrismaClient;

export declare namespace Prisma {
  export type TransactionClient = PrismaClient;
  export type JsonValue = any;
  export type InputJsonValue = any;
  export type JsonObject = $Each<string, any>;
  export type InputJsonObject = JsonObject;
  export type JsonArray = any[];
  export interface Decimal {
    toJSON(): string;
  }
  export function defineExtension<Made>(extension: (client: $Client<{}>) => Made): (client: any) => Made;
  export function defineExtension<E extends $Extension>(extension: E & $Contexts<{}>): E;
  export function getExtensionContext<T>(model: T): T;
  export function validator<Kind>(): <const T>(query: T) => T;
}
export {};
