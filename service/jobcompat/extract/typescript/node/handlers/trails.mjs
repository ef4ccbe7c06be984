// Where a plain value of the data goes, also in the functions that a run has no need to enter.
// Each stop on its trail is a `node` that has the value, within it at these `keys` if it is an object or a list.

import { isCoding } from "../codings.mjs";
import { Syntax, ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { descendants, idOf, isFunction, kept, lastName, ownerOf, parametersOf } from "../syntax.mjs";
import { unwrapped, withWrapping } from "../syntax.mjs";
import { isLogging } from "./logs.mjs";

const MOST_STOPS = 400;
const CASTS = /^(String|Number|BigInt|parseInt|ObjectId)$/;
const TIDYING = /^(toString|trim|toLowerCase)$/;
const FALLING_BACK = [Syntax.QuestionQuestionToken, Syntax.BarBarToken];

const trails = new WeakMap();

export function trailFrom(project, start) {
  const known = kept(trails, project, () => new Map());
  return kept(known, start, () => {
    const stops = new Map([[idOf(start), { node: withWrapping(start), keys: [] }]]);
    for (const stop of stops.values()) {
      for (const { node, keys } of stops.size < MOST_STOPS ? stepsFrom(project, stop) : [])
        kept(stops, `${idOf(node)} ${keys}`, () => ({ node: withWrapping(node), keys }));
    }
    return [...stops.values()];
  });
}

function stepsFrom(project, { node, keys }) {
  const { parent } = node;
  const outer = (each, within = keys) => [{ node: each, keys: within }];
  if (ts.isPropertyAssignment(parent) || ts.isShorthandPropertyAssignment(parent))
    return parent.name.text ? outer(parent.parent, [parent.name.text, ...keys]) : [];
  if (ts.isArrayLiteralExpression(parent)) return outer(parent, [parent.elements.indexOf(node), ...keys]);
  if (ts.isSpreadAssignment(parent)) return outer(parent.parent);
  if (ts.isVariableDeclaration(parent)) return boundBy(project, parent, keys);
  if (FALLING_BACK.includes(parent.operatorToken?.kind)) return outer(parent);
  if (ts.isPropertyAccessExpression(parent)) {
    if (parent.name.text === keys[0]) return outer(parent, keys.slice(1));
    return TIDYING.test(parent.name.text) && ts.isCallExpression(parent.parent) ? outer(parent.parent) : [];
  }
  const index = parent.arguments?.indexOf(node) ?? -1;
  if (index < 0 || isLogging(parent) || isCoding(parent)) return [];
  if (CASTS.test(lastName(parent.expression))) return index === 0 ? outer(parent) : [];
  const callee = functionCalledBy(project, parent);
  const parameter = callee && parametersOf(callee)[index];
  return parameter && !parameter.dotDotDotToken ? boundBy(project, parameter, keys) : [];
}

/** The mentions of the variable, the parameter or the part of a pattern that gets the value. */
function boundBy(project, declaration, keys) {
  const { name } = declaration;
  if (ts.isIdentifier(name)) {
    const isIt = (each) => each !== name && ts.isIdentifier(each) && each.text === name.text;
    const mentions = descendants(ownerOf(declaration) ?? declaration.getSourceFile(), isIt);
    return mentions.filter((each) => project.declarationOf(each) === declaration).map((node) => ({ node, keys }));
  }
  const keyOf = (element, index) =>
    ts.isArrayBindingPattern(name) ? index : (element.propertyName ?? element.name).text;
  const element = name.elements.find((each, index) => each.name && keys.length && keyOf(each, index) === keys[0]);
  return element ? boundBy(project, element, keys.slice(1)) : [];
}

/** The app's function. For a method of an interface, that is the only one of its name. */
export function functionCalledBy(project, call) {
  const declaration = project.declarationOf(unwrapped(call.expression));
  if (!declaration || !isOwn(declaration)) return undefined;
  const code = project.checker.getResolvedSignature(call)?.declaration;
  if (code && isFunction(code) && isOwn(code)) return code;
  const methods = code ? project.find("methods", lastName(call.expression)).filter(isFunction) : [];
  return methods.length === 1 ? methods[0] : undefined;
}
