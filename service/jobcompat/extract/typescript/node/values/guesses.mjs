// The code that decides a value and is not worked out. Most callers can do with all that a value may be, or with
// nothing. One that needs to know whether it has changed asks for this code too.

import { ts } from "../compiler.mjs";
import { isFunction, lastName, unwrapped } from "../syntax.mjs";
import { rootOf } from "./model.mjs";
import { Notebook } from "./notebook.mjs";

const ADDING = /^(push|unshift|add)$/;

export class Guesses extends Notebook {
  #values;

  constructor(values) {
    super();
    this.#values = values;
  }

  /** The `result` of `run`. The `choices` pick among values that it has, and the `sources` make others. */
  during(run) {
    const noted = { choices: new Set(), sources: new Set(), lists: new Set() };
    const result = this.into(noted, run);
    // Where there were too many worlds, some items have not been looked at.
    return {
      result,
      choices: [...noted.choices, ...(result.isPartial ? noted.lists : [])],
      sources: [...noted.sources],
    };
  }

  choice(node) {
    this.noted?.choices.add(node);
  }

  source(node) {
    this.noted?.sources.add(node);
  }

  /** An object or a list that is written out. */
  list(node) {
    this.noted?.lists.add(node);
  }

  /** Code that changes a list, and the tests on the way to it. */
  change(node) {
    // What is added one by one is among the list's items.
    const isAdding =
      node.arguments && ADDING.test(lastName(node.expression)) && !node.arguments.some(ts.isSpreadElement);
    if (isAdding) this.choice(node);
    else if (ts.isCallExpression(node)) this.source(node);
    for (let each = node.parent; each && !isFunction(each); each = each.parent) {
      if (ts.isIfStatement(each) || ts.isForOfStatement(each) || ts.isCaseClause(each)) this.choice(each.expression);
    }
  }

  /** A call that is not modelled. It counts if it works on what the source has written. */
  call(node, scope) {
    if (this.#listsIn(node, scope).length) this.source(node);
  }

  /** A parameter that nothing in sight gives a value. That of a callback may be an item of a list in the same call. */
  parameter(node, near) {
    const call = node.parent.parent;
    if (!this.areWanted || !ts.isCallExpression(call)) return;
    this.#listsIn(call, this.#values.scopes.at(call, near).scope).forEach((each) => this.source(each));
  }

  #listsIn(call, scope) {
    if (!this.areWanted) return [];
    const values = this.#values;
    const receiver = unwrapped(call.expression).expression;
    const isWritten = (node) => {
      const value = values.of({ node, scope });
      if (node === receiver && typeof rootOf(value).value === "string") return true;
      if (value.kind !== "collection" || ts.isObjectLiteralExpression(node)) return false;
      return values.collections.entriesOf(value).some(({ item }) => values.of(item).kind !== "outside");
    };
    const operands = [receiver ?? [], call.arguments ?? []].flat();
    return this.aside(() => operands.filter((node) => values.worlds.briefly(() => isWritten(node)).some(Boolean)));
  }
}
