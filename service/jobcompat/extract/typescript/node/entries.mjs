// What the way in which a caller writes each value tells, beyond its type.

import { appliedIn, variableOf } from "./codings.mjs";
import { ts } from "./compiler.mjs";
import { fieldIn } from "./rows.mjs";
import { writesNull } from "./schemas/nulls.mjs";
import { distinct, unwrapped } from "./syntax.mjs";

const DEEPEST_KEY = 3;

/** `data` and `jobId` are references. */
export function writtenIn(values, data, jobId) {
  const entries = entriesIn(values, data);
  return {
    codings: distinct(appliedIn(values.project, entries, jobId)),
    fields: distinct(entries.map(({ path, value }) => ({ path, ...fieldIn(value, path.at(-1)) }))),
    // A test may have kept the null of a variable away.
    nulls: distinct(entries.filter(({ node }) => writesNull(node)).map(({ path }) => path)),
  };
}

/** For each key of this object its `path`, its `node`, and the `value` that a variable there starts with. */
function entriesIn(values, reference, path = []) {
  const { worlds, collections, project } = values;
  const ofEntry = ({ key, item }) => {
    if (typeof key.value !== "string" || !item.node) return [];
    const [at, node] = [[...path, key.value], unwrapped(item.node)];
    const value = (ts.isIdentifier(node) && variableOf(project, node)?.initializer) || node;
    const within = ts.isObjectLiteralExpression(value) && at.length < DEEPEST_KEY ? entriesIn(values, item, at) : [];
    return [{ path: at, node, value: unwrapped(value) }, ...within];
  };
  return worlds.briefly(() => collections.entriesOf(reference).flatMap(ofEntry)).flat();
}
