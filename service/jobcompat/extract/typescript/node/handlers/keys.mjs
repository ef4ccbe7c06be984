// Tests for keys, and loops over a constant list of keys. Such a loop is followed once for each key.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, unwrapped } from "../syntax.mjs";
import { DERIVED, joined } from "./held.mjs";

const MOST_KEYS = 60;
const JOINING = { every: "&&", some: "||", find: "||", filter: "||" };
const HAS_OWN = /^Object\.(hasOwn|prototype\.hasOwnProperty\.call)$/;

export class Keys {
  #run;

  constructor(run) {
    this.#run = run;
  }

  /** The test of `key in whole`, where that is a constant key of the data. */
  has(whole, key, frame) {
    const run = this.#run;
    const { value } = (whole?.kind === "data" && key && run.constantOf(key, frame)) || {};
    return typeof value === "string" ? run.tested(run.member(whole, value)) : undefined;
  }

  /** Whether this `for … of` is such a loop. It has then been followed. */
  looped({ initializer, expression, statement }, frame) {
    const { values, statements } = this.#run;
    const [variable] = initializer.declarations ?? [];
    if (!this.#keysFor(variable, statement, expression, frame)) return false;
    const turn = this.#turns();
    // Each world has one value of the variable, also in the functions that get it.
    values.all(() => {
      values.of({ node: variable.name, scope: frame.scope });
      turn(() => statements.one(statement, frame));
    });
    return true;
  }

  /** `{held}` for `hasOwn`, and for the likes of `KEYS.every((key) => key in data)`. */
  called(receiver, call) {
    const { method, args, written, frame, target } = call;
    const held =
      (method === "hasOwnProperty" && this.has(receiver, written[0], frame)) ||
      (HAS_OWN.test(target.getText()) && this.has(args[0], written[1], frame));
    return held ? { held } : receiver ? undefined : this.#forEach(call);
  }

  #forEach(call) {
    const run = this.#run;
    const { method, target, frame } = call;
    const [callback] = call.args;
    if (callback?.kind !== "closure" || (method !== "forEach" && !Object.hasOwn(JOINING, method))) return undefined;
    const keys = this.#keysFor(callback.node.parameters[0], callback.node, target.expression, frame);
    if (!keys) return undefined;
    const turn = this.#turns();
    const results = keys.map((key) => turn(() => run.enter(callback, [], { ...call, given: [key] })));
    if (method === "forEach") return { held: void results.forEach((each) => run.consume(each)) };
    const test = results.reduce((all, each) => joined(all, JOINING[method], run.tested(each)), undefined);
    return { held: method === "filter" && test ? { ...DERIVED, length: { ...test, isCount: true } } : test };
  }

  /** That one turn may refuse the job does not make the keys of the next ones any less needed. */
  #turns() {
    const run = this.#run;
    const atFirst = run.isConditional;
    return (walk) => {
      const soFar = run.isConditional;
      run.isConditional = atFirst;
      const result = walk();
      run.isConditional ||= soFar;
      return result;
    };
  }

  /** The texts in `list`, if all are known and `body` may use `variable` as a key. */
  #keysFor(variable, body, list, { scope }) {
    const { values } = this.#run;
    const isKey = (node) => ts.isIdentifier(node) && node.text === variable.name.text && mayBeKey(node);
    if (!variable || !descendants(body, isKey).length || isPartOfAList(unwrapped(list))) return undefined;
    const lists = values.worlds.briefly(() => {
      const value = values.of({ node: list, scope });
      const entries = value.isList ? values.collections.entriesOf(value) : [];
      return entries.some((each) => each.isAdded) ? [] : entries.map((each) => values.of(each.item));
    });
    const keys = lists.length === 1 && !lists.isPartial ? lists[0] : [];
    const areTexts = keys.every((each) => each.kind === "constant" && typeof each.value === "string");
    return areTexts && keys.length && keys.length <= MOST_KEYS ? keys : undefined;
  }
}

const mayBeKey = ({ parent }) =>
  ts.isElementAccessExpression(parent) ||
  ts.isCallExpression(parent) ||
  ts.isAsExpression(parent) ||
  parent.operatorToken?.kind === Syntax.InKeyword;

const isPartOfAList = (node) => ts.isCallExpression(node) && /\.(filter|slice)$/.test(node.expression.getText());
