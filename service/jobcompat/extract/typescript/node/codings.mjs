// The forms that a caller gives a value and a handler undoes, as by encrypting it. They are known by their names.
// Where both sides change theirs at once, one release cannot read the other's jobs.

import { ts } from "./compiler.mjs";
import { JOB_ID, formsGiven } from "./forms.mjs";
import { isOwn } from "./project/project.mjs";
import { CONVERSION, isUnknown } from "./schemas/model.mjs";
import { changedWhereItIs, isSamePath, partsWithin } from "./schemas/paths.mjs";
import { distinct, isFunction, lastName, resultsOf, unwrapped, withWrapping } from "./syntax.mjs";

const DEEPEST_CODE = 8;
export const [LIST, OBJECT] = ["a list", "an object"];
const ID = "an id";
const BY_NAME = {
  [LIST]: /^(isArray|castArray|concat)$/,
  encrypted: /(en|de)crypt|cipher|^(un)?seal/i,
  compressed: /^(de|un)?compress|^g(un)?zip|^(un)?zip(Sync)?$|^(de|in)flate|^brotli/i,
  base64: /base64|^(atob|btoa)$/i,
  "URL-encoded": /^(en|de)codeURI/,
};
const ALPHABETS = { base64: "base64", base64url: "base64", hex: "hex" };

function ownCodings({ expression, arguments: args }) {
  const name = lastName(expression) ?? "";
  const texts = args.filter(ts.isStringLiteralLike).map((each) => each.text);
  const named = Object.keys(BY_NAME).filter((each) => BY_NAME[each].test(name));
  if (/^(from|toString)$/.test(name)) return texts.flatMap((each) => ALPHABETS[each] ?? []);
  return /^(join|split)$/.test(name) && args.length === 1 ? texts.map((each) => `joined by '${each}'`) : named;
}

export const isCoding = (call) => ts.isCallExpression(call) && ownCodings(call).length > 0;

/** Those of the calls that make this value, also through constants and the results of the app's functions. */
function codingsOf(project, written, isSent, depth = 0) {
  const node = unwrapped(written);
  const inner = (each) => (each && depth < DEEPEST_CODE ? codingsOf(project, each, isSent, depth + 1) : []);
  const forms = isSent ? formsGiven(project, node) : [];
  if (ts.isIdentifier(node)) return [...forms, ...inner(variableOf(project, node)?.initializer)];
  if (!ts.isCallExpression(node)) return forms;
  const own = ownCodings(node);
  // How a function with such a name does its work is its own matter.
  const callee = !own.length && project.declarationOf(unwrapped(node.expression));
  const code = callee && isOwn(callee) && (callee.initializer ?? callee);
  const results = code && isFunction(code) ? resultsOf(code) : [];
  const isStep = own.length || results.length || isConverting(node);
  const parts = isStep ? [node.expression.expression, node.arguments[0], ...results] : [];
  return [...forms, ...own, ...parts.flatMap(inner)];
}

const isConverting = (call) =>
  /^(from|toString|parse|stringify|String|trim|floor|round|trunc)$/.test(lastName(call.expression));

export function variableOf(project, name) {
  const declaration = project.declarationOf(name);
  return declaration && ts.isVariableDeclaration(declaration) ? declaration : undefined;
}

/** What a handler undoes by this call, and by those around it that go on with its result. */
export function undoneBy(project, call) {
  const { parent } = withWrapping(call);
  const outer = ts.isPropertyAccessExpression(parent) ? parent.parent : parent;
  const goesOn = ts.isCallExpression(outer) && (ownCodings(outer).length || isConverting(outer));
  return goesOn ? undoneBy(project, outer) : codingsOf(project, call, false);
}

/** A `{path, name}` for each that a caller applies to these `entries`, and to the job's `id` if it gives one. */
export function appliedIn(project, entries, id) {
  const codingsAt = ({ path, node, value }) =>
    (isId(value) ? [ID] : codingsOf(project, node, true)).map((name) => ({ path, name }));
  const forms = id?.node ? codingsOf(project, id.node, true) : [];
  return [...entries.flatMap(codingsAt), ...(id ? [{ path: [], name: [JOB_ID, ...forms].join(" ") }] : [])];
}

const isId = (node) => /^[\w.?!]+\._?id(\.toString\(\))?$/.test(node.getText());

/** What a caller sends, with its `codings`. Where a value has a type, that tells an id from an object. */
export function sentWith(schema, codings = []) {
  const parts = partsWithin(schema).filter(({ path }) => path.length);
  const lists = parts.filter(({ part }) => part.type === "array").map(({ path }) => ({ path, name: LIST }));
  const isUntyped = ({ path }) => parts.some((each) => isSamePath(each.path, path) && isUnknown(each.part));
  return withCodings(schema, [...lists, ...codings.filter((each) => each.name !== ID || isUntyped(each))]);
}

/** With a note at the place of each. */
export function withCodings(schema, codings) {
  const isAt = (path) => (each) => isSamePath(each.path, path);
  const noted = (whole, { path }) => {
    const names = distinct(codings.filter(isAt(path)).map((each) => each.name));
    return changedWhereItIs(whole, path, (inner) => ({ ...inner, [CONVERSION]: names.sort().join(" and ") }));
  };
  return codings.reduce(noted, schema);
}
