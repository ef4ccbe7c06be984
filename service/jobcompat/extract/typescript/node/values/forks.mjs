// What decides a name or a setting beyond its text: the tests that pick it, and the steps that are not worked out.

import { ts } from "../compiler.mjs";
import { distinct, isFunction, unwrapped } from "../syntax.mjs";
import { Notebook } from "./notebook.mjs";

const ANY = "…";
const DEEPEST = 8;

export class Forks extends Notebook {
  #values;

  constructor(values) {
    super();
    this.#values = values;
  }

  /** The `result` of `run`, with the spellings of those `tests` and `steps`. */
  during(run) {
    const noted = { tests: [], steps: [] };
    const result = this.into(noted, run);
    return { result, tests: distinct(noted.tests), steps: distinct(noted.steps) };
  }

  /** The value is that for this `outcome` of the test. One of constants alone is the same wherever the app runs. */
  test(node, scope, outcome) {
    const { words, isOpen } = (this.noted && this.aside(() => this.#spelledTest(node, scope))) || {};
    if (isOpen) this.noted.tests.push(`${words}: ${outcome}`);
  }

  /** `chosen` is one of several `nodes`, which the statements around them pick from. */
  among(nodes, chosen, near) {
    if (!this.noted || nodes.length < 2) return;
    for (const node of nodes) {
      const { scope } = this.#values.scopes.at(node, near);
      for (let each = node; each.parent && !isFunction(each); each = each.parent) {
        const { parent } = each;
        const isPicked = node === chosen;
        if (ts.isIfStatement(parent)) this.test(parent.expression, scope, isPicked === (each === parent.thenStatement));
        if (ts.isCaseBlock(parent) && isPicked) this.test(parent.parent.expression, scope, each.expression?.getText());
      }
    }
  }

  /** A value that goes into the text in a way that is not worked out. */
  step(reference) {
    const words = this.noted && this.aside(() => this.#spelled(reference));
    if (words && words !== ANY) this.noted.steps.push(words);
  }

  #spelledTest(written, scope) {
    const values = this.#values;
    const node = unwrapped(written);
    const operands = ts.isBinaryExpression(node) ? [node.left, node.right] : node.operand && [node.operand];
    if (operands) {
      const parts = operands.map((each) => this.#spelledTest(each, scope));
      const operator = ts.tokenToString(node.operatorToken?.kind ?? node.operator);
      return { words: `${operator}(${parts.map((each) => each.words)})`, isOpen: parts.some((each) => each.isOpen) };
    }
    const isOpen = values.worlds.briefly(() => values.of({ node, scope })).some((each) => each.kind !== "constant");
    const words = this.#spelled({ node, scope });
    return { words: words === ANY ? node.getText().replace(/\s/g, "") : words, isOpen };
  }

  #spelled(reference) {
    const values = this.#values;
    const spelling = (value, depth) => {
      const inner = (each) => (depth < DEEPEST ? spelling(values.of(each), depth + 1) : ANY);
      if (value.isList) return `[${values.collections.entriesOf(value).map(({ item }) => inner(item))}]`;
      const owner = value.of ?? value.callee;
      if (!owner) return values.texts.spelling(value);
      // What comes from a parameter or a row is the running app's matter.
      const start = inner(owner);
      return start === ANY ? ANY : value.of ? `${start}.${value.key}` : `${start}(${value.args.map(inner)})`;
    };
    const spellings = values.worlds.briefly(() => spelling(values.of(reference), 0));
    return distinct(spellings).sort().join(" | ") || ANY;
  }
}
