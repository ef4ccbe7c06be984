// The types of Kysely that make rows of a table's columns.

export interface ColumnType<Read, Inserted = Read, Updated = Read> {
  readonly "~column": { read: Read; inserted: Inserted; updated: Updated };
}
export type Generated<T> = ColumnType<T, T | undefined, T>;
export type GeneratedAlways<T> = ColumnType<T, never, never>;
export type JSONColumnType<Read, Inserted = string, Updated = string> = ColumnType<Read, Inserted, Updated>;

type Way = "read" | "inserted" | "updated";
type As<T, W extends Way> = T extends ColumnType<any, any, any> ? T["~column"][W] : T;
type Row<Table, W extends Way> = { [K in keyof Table as [As<Table[K], W>] extends [never] ? never : K]: As<Table[K], W> };
type Omissible<R> = { [K in keyof R]-?: null extends R[K] ? K : undefined extends R[K] ? K : never }[keyof R];
type Insertion<R> = Omit<R, Omissible<R>> & Partial<Pick<R, Omissible<R>>>;

export type SelectType<T> = As<T, "read">;
export type InsertType<T> = As<T, "inserted">;
export type UpdateType<T> = As<T, "updated">;
export type Selectable<Table> = Row<Table, "read">;
export type Insertable<Table> = Insertion<Row<Table, "inserted">>;
export type Updateable<Table> = Partial<Row<Table, "updated">>;
export {};
