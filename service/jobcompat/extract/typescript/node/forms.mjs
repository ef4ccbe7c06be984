// The codings that callers and handlers write in different words: a time's layout, a unit, a prefix or a path.
// See codings.mjs.

import { Syntax, ts } from "./compiler.mjs";
import { lastName, unwrapped } from "./syntax.mjs";

export const JOB_ID = "a job's id";
const TIME = "time as "; // The shared checks know this start.
const SECONDS = "scaled by 1000";
const URL = "a URL";
const DATE_OF_ISO = /toISOString\(\)\.((slice|substring)\(0, ?10\)|split\(.T.\)\[0\])$/;
const STEPS = {
  "a path": /^(path\.)?(join|resolve|relative|basename)$/,
  hashed: /(^|\.)(sha\d+|md5|hash\w*)$/,
  rendered: /(^|\.)render\w*$/,
};
const SCALING = [Syntax.AsteriskToken, Syntax.SlashToken];
const DEEPEST_CONSTANT = 8;

/** The text or the number that it is, also through constants and their members. */
export function writtenValue(project, written, depth = 0) {
  const node = unwrapped(written);
  if (ts.isStringLiteralLike(node)) return node.text;
  if (ts.isNumericLiteral(node)) return Number(node.text);
  const declaration = lastName(node) && depth < DEEPEST_CONSTANT ? project.declarationOf(node) : undefined;
  const isFixed = declaration?.initializer && !ts.isParameter(declaration) && !ts.isBindingElement(declaration);
  return isFixed ? writtenValue(project, declaration.initializer, depth + 1) : undefined;
}

/** Those that a caller's expression gives its value. */
export function formsGiven(project, node) {
  if (/(^u|[a-z]U|_u)rl$|URL$/.test(lastName(node))) return [URL];
  if (/(^p|[a-z]P|_p)ath$/.test(lastName(node))) return ["a given path"];
  if (DATE_OF_ISO.test(node.getText())) return [`${TIME}yyyy-MM-dd`];
  const name = ts.isCallExpression(node) ? importedName(project, node.expression) : "";
  if (/^(unix|getUnixTime|toSeconds|toUnixInteger)$/.test(name)) return [SECONDS];
  if (/^toLocale(Date|Time)?String$/.test(name)) return ["a local text"];
  if (/^(format|toFormat|formatInTimeZone|lightFormat)$/.test(name)) return layoutsAmong(project, node.arguments);
  return stepsOf(project, node);
}

/** Those that the code around `node` takes its value to have. */
export function formsTaken(project, node) {
  const { parent } = node;
  if (ts.isPropertyAccessExpression(parent) && parent.parent.expression === parent) {
    const [first] = parent.parent.arguments ?? [];
    const at = first && (writtenValue(project, first) ?? (ts.isRegularExpressionLiteral(first) ? first.text : "…"));
    // From 0, it is only shortened.
    return at && /^(replace|slice|substring|substr|match)$/.test(parent.name.text) ? [`cut at '${at}'`] : [];
  }
  const name = parent.arguments?.[0] === node ? importedName(project, parent.expression) : "";
  if (name === "URL") return [URL];
  if (/^(unix|fromUnixTime|fromSeconds)$/.test(name)) return [SECONDS];
  if (/^(parse|dayjs|moment|utc|tz|fromFormat)$/.test(name)) return layoutsAmong(project, parent.arguments.slice(1));
  return stepsOf(project, ts.isTemplateSpan(parent) ? parent.parent : parent);
}

/** Work that either side may do, and that may move from one to the other. */
function stepsOf(project, node) {
  if (ts.isTemplateExpression(node) || node.operatorToken?.kind === Syntax.PlusToken) {
    const pattern = patternOf(project, node);
    // With a space it is prose, which nothing takes apart.
    return /^\S*[^\s…]\S*$/.test(pattern) && pattern.includes("…") ? [`written as '${pattern}'`] : [];
  }
  if (!ts.isCallExpression(node)) return scalesIn(project, node);
  return Object.keys(STEPS).filter((step) => STEPS[step].test(node.expression.getText()));
}

function importedName(project, callee) {
  const [declaration] = project.symbolOf(unwrapped(callee))?.declarations ?? [];
  return declaration?.propertyName?.text ?? lastName(callee);
}

/** With `…` for each part that is no constant. */
function patternOf(project, written) {
  const node = unwrapped(written);
  const inner = (each) => patternOf(project, each);
  if (node.operatorToken?.kind === Syntax.PlusToken) return inner(node.left) + inner(node.right);
  if (ts.isTemplateExpression(node))
    return node.head.text + node.templateSpans.map((span) => inner(span.expression) + span.literal.text).join("");
  const value = writtenValue(project, node);
  return typeof value === "string" ? value : "…";
}

function scalesIn(project, node) {
  if (!SCALING.includes(node.operatorToken?.kind)) return [];
  const factors = [node.left, node.right].map((each) => writtenValue(project, each)).filter(Number.isFinite);
  return factors.length === 1 ? [`scaled by ${factors[0]}`] : [];
}

/** Libraries differ in the case of years and days. */
function layoutsAmong(project, args) {
  const texts = args.flatMap((each) => unwrapped(each).elements ?? each).map((each) => writtenValue(project, each));
  const layouts = texts.filter((each) => /yy|MM|dd|HH/i.test(each ?? "") && !/[a-z]\/[A-Z][a-z]{2}/.test(each));
  return layouts.map((each) => TIME + each.replace(/[YD]/g, (letter) => letter.toLowerCase()));
}
