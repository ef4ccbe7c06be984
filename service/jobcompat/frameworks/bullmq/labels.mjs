// A queue that comes out of a container, such as `app.mailQueue`, known by the label under which it went in.

import { ts } from "../../extract/typescript/node/compiler.mjs";
import { isAssignment, lastName, withWrapping } from "../../extract/typescript/node/syntax.mjs";

/** The `new Queue` with that label, if there is only one. `value` is that of `receiver`. */
export function madeAs(values, receiver, value) {
  const tokens = (value.decorators ?? []).flatMap(({ node }) => node?.arguments?.[0] ?? []);
  const labels = [...tokens.map(labelIn), ...(ts.isPropertyAccessExpression(receiver) ? [lastName(receiver)] : [])];
  const made = values.project.callsNamed("Queue").filter((each) => labelOf(each) && labels.includes(labelOf(each)));
  return made.length === 1 ? made[0] : undefined;
}

const labelIn = (node) => (ts.isStringLiteralLike(node) ? node.text : lastName(node));

/** As in `{ label: … }`, `app.label = …`, `decorate("label", …)` and `{ provide: "label", useFactory: … }`. */
function labelOf(made) {
  const hasToken = (each) => each.name?.text === "provide" && each.initializer;
  const provider = ts.findAncestor(
    made,
    (each) => ts.isObjectLiteralExpression(each) && each.properties.some(hasToken),
  );
  if (provider) return labelIn(provider.properties.find(hasToken).initializer);
  const node = withWrapping(made);
  const { parent } = node;
  if (ts.isPropertyAssignment(parent)) return parent.name.text;
  if (isAssignment(parent))
    return parent.left.expression?.kind === ts.SyntaxKind.ThisKeyword ? undefined : lastName(parent.left);
  return ts.isCallExpression(parent) && parent.arguments[1] === node ? labelIn(parent.arguments[0]) : undefined;
}
