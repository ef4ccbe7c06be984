// A part of a text that is there only with a key, as `data.key ? "and " + data.key : ""`. It is like `??`.

import { Syntax, ts } from "../compiler.mjs";
import { isBuiltIn } from "../project/project.mjs";
import { descendants, isAssignment, withWrapping } from "../syntax.mjs";
import { optionsOf } from "./held.mjs";

/** `walk` follows the true branch of the conditional `node`, whose condition holds `tested`. */
export function withFallback(run, node, tested, frame, walk) {
  const use = tested?.kind === "data" && tested.use.subject;
  // A flag is read by its test, and so means something in each job.
  const isFlag = use && optionsOf(tested.use).some((each) => each.type === "boolean");
  if (!use || isFlag || !isPartOfAText(node) || !onlyComputes(run.project, node.whenTrue)) return walk();
  if (typeof run.constantOf(node.whenFalse, frame)?.value !== "string") return walk();
  const before = use.isNeededLater;
  use.isNeededLater = false;
  const result = walk();
  if (use.isNeededLater) use.bareTests--;
  use.isNeededLater = before;
  return result;
}

/** So no code can go on to refuse the job for the constant. */
function isPartOfAText(node) {
  const { parent } = withWrapping(node);
  return ts.isTemplateSpan(parent) || parent.operatorToken?.kind === Syntax.PlusToken;
}

/** Otherwise a job without the key would skip some work. */
function onlyComputes(project, branch) {
  const works = (each) => {
    if (!ts.isCallExpression(each)) return ts.isAwaitExpression(each) || isAssignment(each);
    const callee = project.declarationOf(each.expression);
    return !callee || !isBuiltIn(callee);
  };
  return !works(branch) && !descendants(branch, works).length;
}
