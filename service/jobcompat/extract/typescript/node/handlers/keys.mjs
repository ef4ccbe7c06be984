// Tests for keys, and loops over a constant list of keys. Such a loop is followed once for each key.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, isAccess, isAssignment, isFunction, ownerOf, unwrapped } from "../syntax.mjs";
import { FOR_EACH_ITEM } from "../values/callers.mjs";
import { UNKNOWN, constant } from "../values/model.mjs";
import { DERIVED, joined, ofPresence } from "./held.mjs";
import { isLogging } from "./logs.mjs";

const MOST_KEYS = 60;
const JOINING = { every: "&&", some: "||", find: "||", filter: "||" };
const HAS_OWN = /^Object\.(hasOwn|prototype\.hasOwnProperty\.call)$/;

export class Keys {
  #run;
  #isLooping = false;

  constructor(run) {
    this.#run = run;
  }

  /** The constant that `node` is, as a key of the data. What decides any other key is a stand-in, if it `isNeeded`. */
  named(node, frame, isNeeded = true) {
    const run = this.#run;
    const { result, choices, sources } = run.values.guesses.during(() => [run.constantOf(node, frame)]);
    const isSure = result[0] && (this.#isLooping || (!choices.length && !sources.length));
    if (!isSure && isNeeded) run.unread.key({ node, scope: frame.scope });
    return isSure ? result[0].value : undefined;
  }

  /** The test of `key in whole`, where that is a constant key of the data. */
  has(whole, key, frame) {
    const run = this.#run;
    const value = whole?.kind === "data" && key && this.named(key, frame);
    return typeof value === "string" ? ofPresence(run.tested(run.member(whole, value))) : undefined;
  }

  /** Whether this `for … of` is such a loop. It has then been followed. */
  looped({ initializer, expression, statement }, frame) {
    const { values, statements } = this.#run;
    const [variable] = initializer.declarations ?? [];
    const keys = this.#keysFor(variable, statement, expression, frame);
    if (!keys) return false;
    const turn = this.#turns();
    // Each world has one value of the variable, also in the functions that get it.
    values.all(() => {
      const { value } = values.of({ node: variable.name, scope: frame.scope });
      if (keys.includes(value)) turn(() => statements.one(statement, frame));
    });
    return true;
  }

  /** `{held}` for `hasOwn`, and for the likes of `KEYS.every((key) => key in data)`. */
  called(receiver, call) {
    const { method, args, written, frame, target } = call;
    const held =
      (method === "hasOwnProperty" && this.has(receiver, written[0], frame)) ||
      (/^(includes|has)$/.test(method) && this.has(receiver?.keysOf, written[0], frame)) ||
      (HAS_OWN.test(target.getText()) && this.has(args[0], written[1], frame));
    return held ? { held } : receiver ? undefined : this.#forEach(call);
  }

  /** Takes note of an `if` in such a loop that finds a key missing, and leaves the refusal to other code. */
  deferred(node, test, frame) {
    if (!this.#isLooping || !test?.trueWithout || this.#run.isIdle) return;
    const isAround = (each) => !ts.isBlock(each) && !ts.isForOfStatement(each);
    const isForEachKey = isFunction(ts.findAncestor(node.parent, isAround));
    for (const each of node.thenStatement.statements ?? [node.thenStatement]) {
      if (isForEachKey && returnsFalse(each) && returnsBefore(node).every(returnsFalse))
        frame.falseWithout = [...(frame.falseWithout ?? []), ...test.trueWithout];
      else if (mayRefuse(each) && !(isForEachKey && this.#collects(each, test)))
        test.trueWithout.forEach((held) => (held.use.subject.isInsistedLater = true));
    }
  }

  /** Whether it adds to a list of faults, whose length is then a test. */
  #collects(statement, test) {
    const { project, bound } = this.#run;
    const { name, expression } = statement.expression?.expression ?? {};
    const list = name?.text === "push" && ts.isIdentifier(expression) && project.declarationOf(expression);
    const earlier = bound.get(list);
    if (!list || !ts.isVariableDeclaration(list) || (earlier && !earlier.length)) return false;
    bound.set(list, counted(joined(earlier?.length, "||", test)));
    return true;
  }

  #forEach(call) {
    const run = this.#run;
    const { method, target, frame } = call;
    const [callback] = call.args;
    if (callback?.kind !== "closure" || !FOR_EACH_ITEM.includes(method)) return undefined;
    const keys = this.#keysFor(callback.node.parameters[0], callback.node, target.expression, frame);
    if (!keys) return undefined;
    const turn = this.#turns();
    const results = keys.map((key) => turn(() => run.enter(callback, [], { ...call, given: [constant(key)] })));
    if (!JOINING[method]) return { held: results.map((each) => run.consume(each)).find(Boolean) };
    const test = results.reduce((all, each) => joined(all, JOINING[method], run.tested(each)), undefined);
    return { held: method === "filter" && test ? counted(test) : test };
  }

  /** That one turn may refuse the job does not make the keys of the next ones any less needed. */
  #turns() {
    const run = this.#run;
    const atFirst = run.isConditional;
    return (walk) => {
      const [soFar, wasLooping] = [run.isConditional, this.#isLooping];
      [run.isConditional, this.#isLooping] = [atFirst, true];
      const result = walk();
      this.#isLooping = wasLooping;
      run.isConditional ||= soFar;
      return result;
    };
  }

  /** The texts in `list`, if all are known and `body` may use `variable` as a key. */
  #keysFor(variable, body, list, frame) {
    const isKey = (node) => ts.isIdentifier(node) && node.text === variable.name.text && mayBeKey(node);
    return variable && descendants(body, isKey).length ? this.textsOf(list, frame, true) : undefined;
  }

  /** The texts in a list, or the one that `node` is, if they are few and the source leaves no doubt of them. */
  textsOf(node, { scope }, mustBeAList = false) {
    const { values } = this.#run;
    const items = () => {
      const value = values.of({ node, scope });
      if (!value.isList) return mustBeAList ? [] : [value];
      return values.collections.entriesOf(value).map((each) => (each.isAdded ? UNKNOWN : values.of(each.item)));
    };
    const { result, choices, sources } = values.guesses.during(() => values.worlds.briefly(items));
    if (result.length !== 1 || result.isPartial || choices.length || sources.length) return undefined;
    const keys = result[0].map((each) => each.value);
    return keys.length && keys.length <= MOST_KEYS && keys.every((each) => typeof each === "string") ? keys : undefined;
  }
}

const counted = (test) => ({ ...DERIVED, length: { ...test, isCount: true } });

const mayBeKey = ({ parent }) =>
  ts.isElementAccessExpression(parent) ||
  ts.isCallExpression(parent) ||
  ts.isAsExpression(parent) ||
  parent.operatorToken?.kind === Syntax.InKeyword;

/** All but skipping the key, logging it and filling it in. */
function mayRefuse(statement) {
  if (!ts.isExpressionStatement(statement)) return !ts.isContinueStatement(statement);
  const node = unwrapped(statement.expression);
  return ts.isCallExpression(node) ? !isLogging(node) : !(isAssignment(node) && isAccess(node.left));
}

const returnsFalse = (node) => ts.isReturnStatement(node) && node.expression?.kind === Syntax.FalseKeyword;
const returnsBefore = (node) =>
  descendants(ownerOf(node), ts.isReturnStatement, (each) => !isFunction(each)).filter((each) => each.pos < node.pos);
