// What a handler takes a plain value for, by the code on its trail: the key of a row, a coded text, or a choice.

import { isCoding, undoneBy } from "../codings.mjs";
import { Syntax, ts } from "../compiler.mjs";
import { JOB_ID, formsTaken, writtenValue } from "../forms.mjs";
import { rowFoundBy } from "../rows.mjs";
import { branchesOf, isObject } from "../schemas/model.mjs";
import { lastName, unwrapped, withWrapping } from "../syntax.mjs";
import { isLogging } from "./logs.mjs";
import { functionCalledBy, trailFrom } from "./trails.mjs";

const ANY_CASE = "*";
const COMPARING = [
  Syntax.EqualsEqualsEqualsToken,
  Syntax.EqualsEqualsToken,
  Syntax.ExclamationEqualsEqualsToken,
  Syntax.ExclamationEqualsToken,
];
const TEMPLATE_KEY = /^template(Name|Id|Alias)?$/;
const TEMPLATE_PATH = /\.(hbs|handlebars|ejs|pug|mjml|njk|liquid|mustache)\b|templates["'/]/;

/** `node` has the value of this `use`. */
export function noteMeanings(project, use, node) {
  if (!use.path.length || branchesOf(use.declared).some(isObject)) return;
  // The run itself comes to the mentions of a variable, and knows which of them a job of its name reaches.
  if (ts.isVariableDeclaration(withWrapping(node).parent)) return;
  const trail = trailFrom(project, node).filter(isWork);
  use.rows.push(...rowsOn(project, trail));
  use.undone.push(...codingsOn(project, trail));
  // A type that lists the texts is compared already.
  if (branchesOf(use.declared).some((each) => each.enum)) return;
  for (const stop of trail) {
    if (!stop.keys.length) casesAt(project, stop.node).forEach((text) => use.subject.cases.add(text));
    if (namesATemplate(project, stop)) use.subject.cases.add(ANY_CASE);
  }
}

/** `node` has the job's id. A handler that takes that apart, or finds a row by it, has it for a part of the data. */
export function noteJobId(project, root, node) {
  const trail = trailFrom(project, node).filter(isWork);
  // A row that has the id of its job takes any.
  const rows = rowsOn(project, trail).filter((row) => !/\..*job/i.test(row));
  const meanings = [...rows, ...codingsOn(project, trail)];
  root.undone.push(...meanings.map((each) => `${JOB_ID} ${each}`));
}

const isWork = ({ node }) => !ts.findAncestor(node, (each) => ts.isCallExpression(each) && isLogging(each));

/** A function of the app's is no query, whatever its name. The trail goes on within it. */
const goesOutside = (project, { parent }) => !parent.arguments || !functionCalledBy(project, parent);

const rowsOn = (project, trail) =>
  trail.flatMap((stop) => (goesOutside(project, stop.node) && rowFoundBy(project, stop)) || []);

function codingsOn(project, trail) {
  return trail.flatMap(({ node, keys }) => {
    if (keys.length) return [];
    const { parent } = node;
    const call = ts.isPropertyAccessExpression(parent) ? parent.parent : parent;
    const isInput = ts.isCallExpression(call) && (call.expression === parent || call.arguments[0] === node);
    const isLast = isInput && (isCoding(call) || !functionCalledBy(project, call));
    return [...(isLast ? undoneBy(project, call) : []), ...formsTaken(project, node)];
  });
}

/** The texts that a test, a `switch`, a list or a table has for this value. */
function casesAt(project, node) {
  const { parent } = node;
  if (COMPARING.includes(parent.operatorToken?.kind))
    return textsAmong(project, [parent.left === node ? parent.right : parent.left]);
  if (ts.isSwitchStatement(parent))
    return textsAmong(
      project,
      parent.caseBlock.clauses.flatMap((each) => each.expression ?? []),
    );
  if (parent.argumentExpression === node) return keysOf(project, parent.expression);
  const isAsking = parent.arguments?.[0] === node && /^(includes|has|get)$/.test(parent.expression.name?.text);
  return isAsking ? itemsOf(project, parent.expression.expression) : [];
}

const textsAmong = (project, nodes) =>
  nodes.map((each) => writtenValue(project, each)).filter((each) => typeof each === "string");

function startOf(project, written) {
  const node = unwrapped(written);
  return unwrapped((lastName(node) && project.declarationOf(node)?.initializer) || node);
}

/** Of an object, or the methods of `this`. */
function keysOf(project, table) {
  const node = startOf(project, table);
  const owner = node.kind === Syntax.ThisKeyword ? ts.findAncestor(node, ts.isClassLike) : undefined;
  const names = (owner?.members ?? node.properties ?? []).flatMap((each) => each.name ?? []);
  return names.flatMap((name) => (name.expression ? textsAmong(project, [name.expression]) : name.text));
}

/** Of a list or a set, or the keys of a map. */
function itemsOf(project, list) {
  const node = startOf(project, list);
  const { elements = [] } = ts.isNewExpression(node) && node.arguments?.length ? unwrapped(node.arguments[0]) : node;
  return textsAmong(
    project,
    elements.map((each) => each.elements?.[0] ?? each),
  );
}

/** Templates are a table that cannot be read. */
function namesATemplate(project, { node, keys }) {
  const { parent } = node;
  if (keys.length) return TEMPLATE_KEY.test(keys.at(-1)) && Boolean(parent.arguments) && goesOutside(project, node);
  if (parent.arguments?.[0] === node && /^render(File|Template)?$/.test(lastName(parent.expression)))
    return goesOutside(project, node);
  const text = ts.isTemplateSpan(parent) ? parent.parent : parent.operatorToken?.kind === Syntax.PlusToken && parent;
  const joining = (text || node).parent;
  const path = joining.arguments && /^(join|resolve)$/.test(lastName(joining.expression)) ? joining : text;
  return Boolean(path) && (TEMPLATE_PATH.test(path.getText()) || TEMPLATE_KEY.test(path.parent.name?.text));
}
