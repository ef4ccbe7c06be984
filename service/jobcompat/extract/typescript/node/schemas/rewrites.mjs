// Code that is not followed, and makes a job's data of what a wrapper's callers give. See sent.mjs.

import { ts } from "../compiler.mjs";
import { digestOfOptions } from "../digests.mjs";
import { descendants, isAccess, isMention, lastName, withWrapping } from "../syntax.mjs";
import { branchesOf } from "./model.mjs";
import { Sent } from "./sent.mjs";

/** For each of the `opaque` places of a `Sent`, a `standIn` and the `keys` of an object that goes into it. */
export function rewritesAt(values, opaque, seen = new Set()) {
  return opaque.flatMap(({ node, scope }) => {
    if (seen.has(node)) return [];
    seen.add(node);
    const inputs = descendants(node, isWholeValue).flatMap((each) => keysAt(values, { node: each, scope }, seen));
    return inputs.map((keys) => ({
      standIn: `the code that rewrites the data #${digestOfOptions(values.project, node)}`,
      keys,
    }));
  });
}

/** Those of which the handler could have taken the input itself. Of other objects, code only makes the data. */
export function rewritesFor(uses, rewrites = []) {
  const needed = uses.required ?? [];
  return rewrites.flatMap(({ standIn, keys }) => (needed.every((key) => keys.includes(key)) ? standIn : []));
}

function isWholeValue(node) {
  if (!isMention(node)) return false;
  const { parent } = withWrapping(node);
  return !isAccess(parent) && !(ts.isCallExpression(parent) && lastName(parent.expression) === node.text);
}

function keysAt(values, reference, seen) {
  const declaration = values.project.declarationOf(reference.node);
  if (!declaration || !ts.findAncestor(declaration, ts.isFunctionLike)) return [];
  // In `job = rewrite(job)`, what goes in is another value of the variable.
  const isAssigned = ts.isVariableDeclaration(declaration) && values.names.assignmentsTo(declaration).length > 0;
  const found = values[isAssigned ? "afresh" : "all"](() => {
    const sent = new Sent(values);
    const schema = sent.of(reference);
    const earlier = rewritesAt(values, sent.opaque, seen).map((each) => each.keys);
    const trail = [];
    values.of(reference, trail);
    const isGiven = trail.some((each) => each.parameter) || ts.isParameter(declaration) || schema.contentSchema;
    const objects = isGiven ? branchesOf(schema.contentSchema ?? schema) : [];
    return [...earlier, ...objects.map((each) => Object.keys(each.properties ?? {}))];
  });
  return found.flat().filter((keys) => keys.length);
}
