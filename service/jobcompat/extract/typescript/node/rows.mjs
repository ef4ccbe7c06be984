// The rows that a handler finds by a value, as `user.email`, and the fields from which callers take such values.
// Queries are known by how they are written. Names are brought to one form, so that a query may change its style.

import { ts } from "./compiler.mjs";
import { writtenValue } from "./forms.mjs";
import { FIELD, ROWS } from "./schemas/model.mjs";
import { changedWhereItIs, isSamePath } from "./schemas/paths.mjs";
import { distinct, lastName, unwrapped } from "./syntax.mjs";

const LONGEST_ALIAS = 3;
const OPERATOR = /^(\$\w+|in|is|some|equals|AND|OR)$/;
const OPTION = /^(take|skip|limit|offset|order|orderBy|select|include|relations|cursor|data|transaction)$/;
const FILTERING = /^(find|where$|andWhere$|exists|count|(update|delete)(One|Many)$)/;
const FINDING_BY = /^(?:find|get|fetch|load)(?:One|All|Many)?(\w*?)By([A-Z]\w*?)(?:And\w+|OrFail|OrThrow)?$/;
const NAMING_A_TABLE = /^(from|selectFrom|updateTable|deleteFrom|table|collection|getRepository|model)$/;
const NAMELESS = /^(|db|tx|trx|knex|manager|em|query|qb|builder|base)$/;

const lowered = (name) => name[0].toLowerCase() + name.slice(1);
const camel = (name) => name.replace(/^_/, "").replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

function modelNamed(name) {
  const plain = name.toLowerCase().replace(/ .*|.*\.|_/g, "");
  const bare = plain.replace(/(repository|repo|model|entity|table|collection)$/, "");
  return bare.replace(/ies$/, "y").replace(/(?<=ss|us|x|ch)es$|(?<![su])s$/, "");
}

/** For a stop of handlers/trails.mjs. Undefined unless it is in a query's condition. */
export function rowFoundBy(project, { node, keys }) {
  const { parent } = node;
  const found = ts.isTemplateSpan(parent)
    ? inSql(textBefore(parent))
    : ts.isCallExpression(parent) && parent.arguments.includes(node) && inCall(project, parent, node, keys);
  const model = found?.model && modelNamed(found.model);
  return model && found.field && !NAMELESS.test(model) ? `${model}.${camel(found.field)}` : undefined;
}

function inCall(project, call, node, keys) {
  const [method, index] = [lastName(call.expression) ?? "", call.arguments.indexOf(node)];
  const first = unwrapped(call.arguments[0]);
  const text = index > 0 ? writtenValue(project, first) : undefined;
  if (typeof text === "string") return afterAText(project, call, text, keys);
  if (index === 1 && /^(eq|inArray)$/.test(method) && ts.isPropertyAccessExpression(first))
    return { model: tableOf(project, first.expression), field: first.name.text };
  const [, kind, by] = (index === 0 && !keys.length && method.match(FINDING_BY)) || [];
  if (by) return { model: kind || modelOf(project, call), field: by === "Pk" ? "id" : lowered(by) };
  // As in `manager.findOne(User, …)`.
  const named = index === 1 && /^[A-Z]/.test(lastName(first) ?? "") ? lastName(first) : undefined;
  const field = fieldAsked(method, keys, index === 0 || Boolean(named));
  return field && { model: named ?? modelOf(project, call), field };
}

/** In `db.query.users.findFirst({ where: (row) => … })`, the `row` is of `users`. */
function tableOf(project, node) {
  const declaration = project.declarationOf(node);
  if (!declaration || !ts.isParameter(declaration)) return lastName(node);
  const query = ts.findAncestor(declaration, ts.isCallExpression);
  return query && modelOf(project, query);
}

function fieldAsked(method, keys, isFirst) {
  const steps = keys.filter((key) => typeof key === "string" && !OPERATOR.test(key));
  const isFilter = isFirst && FILTERING.test(method) && steps.length === 1 && !OPTION.test(steps[0]);
  const [field, inner] = steps[0] === "where" ? steps.slice(1) : isFilter ? steps : [];
  if (!inner) return field;
  // A part of a compound key, or a field of a related row.
  return field.split("_").includes(inner) ? inner : `${field}_${inner}`;
}

/** As in `where("id", value)`, `where("id = :id", { id })` and `query("… where id = $1", [value])`. */
function afterAText(project, call, text, [key]) {
  const isCondition = /^((and)?where(In)?|eq)$/i.test(lastName(call.expression));
  if (key === undefined)
    return isCondition && /^[\w.]+$/.test(text) && columnOf(text, modelOf(project, call), call.getText());
  const marks = [...text.matchAll(/\?|\$\d+|:(?:\.{3})?\w+/g)];
  const mark =
    marks.find(([each]) => each === `$${key + 1}` || each.replace("...", "") === `:${key}`) ??
    marks.filter(([each]) => each === "?")[key];
  const before = mark ? text.slice(0, mark.index) : "";
  return isCondition ? inSql(`from ${modelOf(project, call) ?? ""} where ${before}`) : inSql(before);
}

function textBefore(span) {
  const { head, templateSpans } = span.parent;
  return [head, ...templateSpans.slice(0, templateSpans.indexOf(span)).map((each) => each.literal)]
    .map((each) => each.text)
    .join("?");
}

/** `before` is a statement, up to the value. */
function inSql(before) {
  const plain = before.replace(/["'`]/g, "");
  const [, table] = plain.match(/\b(?:from|update)\s+([\w.]+).*\swhere\s/is) ?? [];
  const [, column] = plain.match(/([\w.]+)\s*(?:=|=\s*any\s*\(|\sin\s*\()\s*$/i) ?? [];
  return table && column ? columnOf(column, table, plain) : undefined;
}

/** A name before the column is a table, or an alias. The `query` may say of which, and else it is of the first. */
function columnOf(column, table, query) {
  const [field, owner] = column.split(".").reverse();
  if (!owner) return { model: table, field };
  const [, aliased] = query.match(new RegExp(`(?:from|join)\\W+([\\w.]+)\\s+(?:as\\s+)?${owner}\\b`, "i")) ?? [];
  return { model: aliased ?? (owner.length > LONGEST_ALIAS ? owner : table), field };
}

/** By the call of this chain that names a table, or else by what the chain starts from. */
function modelOf(project, call) {
  const callee = unwrapped(call.expression);
  const [first] = call.arguments;
  const written = first && writtenValue(project, first);
  const isStart = ts.isIdentifier(callee) || /^(knex|db)$/.test(lastName(callee));
  if (isStart) return typeof written === "string" ? written : undefined;
  if (first && NAMING_A_TABLE.test(lastName(callee))) return typeof written === "string" ? written : lastName(first);
  const receiver = callee.expression && unwrapped(callee.expression);
  if (!receiver) return undefined;
  if (ts.isCallExpression(receiver)) return modelOf(project, receiver);
  const declaration = lastName(receiver) && project.declarationOf(receiver);
  // As in `orders: Repository<Order>`, and in a variable that holds the start of a query.
  const entity = declaration?.type?.typeArguments?.[0]?.typeName?.text?.replace(/Document$/, "");
  const start = declaration?.initializer && declaration.end <= call.pos && unwrapped(declaration.initializer);
  return entity ?? ((start && ts.isCallExpression(start) && modelOf(project, start)) || lastName(receiver));
}

/** The `field` that a caller's value is, and the name of its `owner`. */
export function fieldIn(node, key) {
  if (ts.isCallExpression(node) && /^(String|toString|toHexString)$/.test(lastName(node.expression))) {
    const inner = node.arguments[0] ?? node.expression.expression;
    return inner ? fieldIn(unwrapped(inner), key) : {};
  }
  if (!ts.isPropertyAccessExpression(node)) return {};
  const field = camel(node.name.text);
  // `userId: post.userId` is the id of a user too.
  if (field === camel(key) && /Id$/.test(field)) return { field: "id" };
  return { field, owner: lastName(node.expression) };
}

/** What a caller sends, with the `fields` that its values are. */
export function withFields(schema, fields = []) {
  const isAlone = (one) => fields.every((other) => !isSamePath(one.path, other.path) || one.field === other.field);
  const noted = (whole, { path, field }) =>
    changedWhereItIs(whole, path, (inner) => (inner.enum || inner.properties ? inner : { ...inner, [FIELD]: field }));
  return fields.filter((each) => each.field && isAlone(each)).reduce(noted, schema);
}

/** What a handler asks, with the rows that these `uses` find. `fields` are those of all callers. */
export function withRows(schema, uses, fields) {
  const finding = uses.filter((use) => use.rows.length);
  const noted = (whole, { path }) => {
    const found = finding.flatMap((use) => (isSamePath(use.path, path) ? use.rows : []));
    const rows = distinct([...found, ...rowOfCallers(path, fields)]).sort();
    return changedWhereItIs(whole, path, (inner) => ({ ...inner, [ROWS]: rows }));
  };
  return finding.reduce(noted, schema);
}

/** While all callers write `userId: user.id`, it is a user's id, also if the model gets another name. */
function rowOfCallers(path, fields) {
  const [, model] = camel(String(path.at(-1))).match(/^(\w+)Id$/) ?? [];
  const given = fields.filter((each) => isSamePath(each.path, path));
  const isItsId = (each) => each.field === "id" && each.owner === model;
  return model && given.length && given.every(isItsId) ? [`${modelNamed(model)}.id`] : [];
}
