// The calls in a handler: of the app's functions, which are followed, and of validators and other code.

import { undoneBy } from "../codings.mjs";
import { ts } from "../compiler.mjs";
import { present } from "../schemas/model.mjs";
import { declaredSchema } from "../schemas/types.mjs";
import { lastName, parametersOf, unwrapped } from "../syntax.mjs";
import { FOR_EACH_ITEM } from "../values/callers.mjs";
import { rootOf } from "../values/model.mjs";
import {
  DERIVED,
  data,
  excused,
  isJobs,
  isOfData,
  isOptional,
  isWorthFollowing,
  listOf,
  named,
  record,
  withTexts,
} from "./held.mjs";
import { onlyLogs } from "./loggers.mjs";
import { isLogOfAJob, isLogging, isMethodOfALogger, showsData } from "./logs.mjs";
import { calledOutside } from "./outside.mjs";
import { scripted } from "./scripts.mjs";
import { readByName } from "./utilities.mjs";
import { validated } from "./validators.mjs";
import { isOfLanguage } from "./work.mjs";

const SEARCHING = ["findLast", "findIndex", "findLastIndex"];
const WRAPPERS = /memo|debounce|throttle|once|promisify|cache|retry/i;
const OF_A_LIST = /^(slice|splice|concat|flat|sort|toSorted|reverse|toReversed|at|pop|shift|entries|values)$/;
const OF_TEXT = [
  "startsWith",
  "endsWith",
  "includes",
  "toLowerCase",
  "toUpperCase",
  "trim",
  "split",
  "slice",
  "replace",
  "match",
];

export class Calls {
  #run;

  constructor(run) {
    this.#run = run;
  }

  of(node, frame) {
    const run = this.#run;
    const target = unwrapped(node.expression);
    const method = ts.isPropertyAccessExpression(target) ? target.name.text : undefined;
    const receiver = method && run.expressions.of(target.expression, frame);
    if (method) run.guards.reached(receiver, target);
    const callee = method ? receiver?.fields?.get(method) : run.expressions.of(target, frame);
    // A method of the app's, such as that of an audit log, may keep what it gets.
    const isLogger = isMethodOfALogger(target) || isLogOfAJob(run.project, receiver, target);
    const isLog = isLogging(node);
    const own = !run.countsLogs && (isLogger || isLog) ? this.#functionsOf({ node, frame, target }) : [];
    if (!run.countsLogs && (own.length ? onlyLogs(run.project, node, own) : isLogger)) {
      const shown = run.idly(() => (node.arguments ?? []).map((each) => showsData(run, each, frame)));
      return void (run.logsData ||= shown.includes(true));
    }
    const evaluate = () => (node.arguments ?? []).flatMap((each) => this.#argumentsAt(each, frame));
    const pairs = isLog ? run.idly(evaluate) : evaluate();
    const [written, args] = [pairs.map(([each]) => each), pairs.map(([, held]) => held)];
    const input = [receiver, args[0]].find((each) => each?.kind === "data" && each.use.path.length);
    if (input && ts.isCallExpression(node)) input.use.undone.push(...undoneBy(run.project, node));
    const told = run.methods.asked(args[0], lastName(target)) ?? run.conditions.listed(args[0], target, frame);
    const call = { node, frame, target, method, callee, args, written };
    // A table that lacks the name gives nothing to call.
    if ([callee, receiver].some((each) => each?.isFound === false)) return undefined;
    if (callee?.kind === "closure") return run.enter(callee, args, call);
    const known =
      this.#applied(receiver, call) ??
      run.keys.called(receiver, call) ??
      this.#ofHeld(receiver, call) ??
      this.#ofName(call) ??
      run.cases.loaded(call) ??
      this.#builtIn(call, told) ??
      run.relays.serialised(call) ??
      run.relays.parsed(receiver, call, () => this.#functionsOf(call)) ??
      scripted(run, call) ??
      readByName(run, call) ??
      validated(run, call, () => this.#functionsOf(call));
    if (known) return known.held;
    const isWorthIt = args.some((each) => isWorthFollowing(each) || isOptional(each)) || callee?.kind === "lookUp";
    const callees = !isLog && (isWorthIt || run.fields.areSeenBy(target)) ? this.#functionsOf(call) : [];
    if (callees.length) return this.#entered(callees, call);
    const asked = run.guards.called(args[0], lastName(target));
    if (asked) return asked.held;
    if (!isLog) run.work(node, callee?.kind === "lookUp" || args.some((each) => each && each.kind !== "name"));
    const result = calledOutside(run, receiver, call, (each) => this.#functionsOf({ ...call, target: each }));
    if (target.getText() === "Object.keys" && args[0]?.kind === "data") return { ...DERIVED, keysOf: args[0] };
    if (target.getText() === "Set" && args[0]?.keysOf) return args[0];
    return told ? { ...DERIVED, ...told } : result;
  }

  /** Pairs of a node and what it holds. A rest parameter that is spread again gives each of its arguments. */
  #argumentsAt(node, frame) {
    const run = this.#run;
    if (!ts.isSpreadElement(node)) return [[node, run.expressions.of(node, frame)]];
    const held = run.expressions.of(node.expression, frame);
    if (held?.isRest) return held.places.map((each) => [node, each]);
    const parameters = held?.kind === "data" && this.#parametersFrom(node, frame);
    if (!parameters) return [[node, run.lists.spread(held)]];
    return parameters.map(({ name }, index) => [node, run.itemAt(held, index, name.text)]);
  }

  /** Those of the app's function that a last, spread argument fills. */
  #parametersFrom(spread, frame) {
    const { parent: node } = spread;
    if (node.arguments.find(ts.isSpreadElement) !== node.arguments.at(-1)) return undefined;
    const [callee, other] = this.#functionsOf({ node, frame, target: unwrapped(node.expression) });
    const parameters = callee && !other && !callee.bound?.length ? parametersOf(callee.node) : [];
    const rest = parameters.slice(node.arguments.length - 1);
    return rest.length && !rest.some((each) => each.dotDotDotToken) ? rest : undefined;
  }

  #entered(callees, call) {
    const run = this.#run;
    const { node, frame, args, given = run.values.argumentsOf(node, frame.scope) } = call;
    const enter = (callee, bound = []) =>
      run.enter(callee, [...bound.map(() => undefined), ...args], { ...call, given: [...bound, ...given] });
    return run.oneOf(callees.map((each) => run.under(callees.length > 1 && DERIVED, () => enter(each, each.bound))));
  }

  /** `{held}` for `call` and `apply` on a function of the app's. */
  #applied(receiver, call) {
    const { method, target, args, written, frame } = call;
    if ((method !== "call" && method !== "apply") || !args.some(isWorthFollowing)) return undefined;
    const inner = method === "call" ? args.slice(1) : args[1]?.places;
    const callees =
      receiver?.kind === "closure" ? [receiver] : this.#functionsOf({ ...call, target: target.expression });
    if (!inner || !callees.length) return undefined;
    this.#run.lose(args[0]);
    const given = method === "call" ? written.slice(1).map((node) => ({ node, scope: frame.scope })) : [];
    return { held: this.#entered(callees, { ...call, args: inner, given }) };
  }

  /** The app's functions that it may call, also within a library's wrapper. None where one of them is not known. */
  #functionsOf({ node, frame, target }) {
    const { values, unread } = this.#run;
    if (ts.isNewExpression(node)) return [];
    const within = (value) => {
      const wrapped = value.callee && value.args[0] && WRAPPERS.test(value.callee.key ?? value.callee.library);
      return wrapped ? within(values.of(value.args[0])) : value;
    };
    const all = values.all(() => within(values.of({ node: target, scope: frame.scope })));
    const found = all.filter((each) => each.kind !== "constant");
    for (const each of found.map(rootOf)) if (each.unread) unread.code(each.unread);
    const isKnown = !all.isPartial && found.every((each) => each.kind === "function");
    return isKnown ? [...new Map(found.map((each) => [each.node, each])).values()] : [];
  }

  #builtIn({ target, written, args: [held] }, told) {
    const [run, name] = [this.#run, target.getText()];
    if (name === "structuredClone" || (/^Promise\.(all|resolve)$/.test(name) && isWorthFollowing(held)))
      return { held };
    if (name === "Buffer.from" && held?.text) return run.consume(held) && { held };
    if (name === "JSON.parse" && held?.kind === "data") return { held: this.#decoded(held, written.length > 1) };
    if (/^Object\.(values|entries)$/.test(name) && held?.item)
      return {
        held: name === "Object.values" ? held : record([], { item: record([], { places: [undefined, held.item] }) }),
      };
    if (/^Object\.(assign|setPrototypeOf)$/.test(name)) run.methods.replaced(held);
    if (name === "Array.isArray" && held?.kind === "job") run.batches.takesBoth = true;
    if (name === "Array.isArray" && held?.kind === "data") return { held: { ...run.tested(held), ...told } };
    if (!/^(assert(\.ok)?|invariant|ok)$/.test(name) || !isOfData(held)) return undefined;
    run.tested(held).falseWithout?.forEach((each) => run.guards.insist(each));
    return { held: undefined };
  }

  #decoded(text, hasReviver) {
    this.#run.need(text);
    const held = data(text.use.decoded(), text.excused);
    if (hasReviver) this.#run.methods.replaced(held);
    return held;
  }

  /** A map of the results of the jobs that this one has waited for. */
  #children({ typeArguments: [type] = [] }) {
    const { project, children } = this.#run;
    const schema = type ? declaredSchema(project, project.typeOf(type), type) : {};
    return record([], { item: this.#run.viewed(data(children), present(schema)) });
  }

  /** A method of the job, of its name or of a value in its data. */
  #ofHeld(receiver, call) {
    const run = this.#run;
    const { method, args, written, frame, target } = call;
    if (receiver?.kind === "name") {
      const given = written.map((each) => run.constantOf(each, frame));
      if (!OF_TEXT.includes(method) || !given.every(Boolean) || !receiver.value?.[method]) return { held: undefined };
      run.cases.noteTest([], true);
      return { held: named(receiver.value[method](...given.map((each) => each.value))) };
    }
    const callback = () =>
      args[0]?.kind === "closure" ? args[0] : this.#functionsOf({ ...call, target: written[0] ?? target })[0];
    if (method === "then" && isWorthFollowing(receiver) && callback()) {
      run.consume(args[1]);
      return { held: run.enter(callback(), [receiver], { ...call, written: [] }) };
    }
    if ((method === "catch" || method === "finally") && isWorthFollowing(receiver)) {
      run.consume(args[0]);
      return { held: receiver };
    }
    if (!call.node.questionDotToken) run.methods.called(target.questionDotToken ? excused(receiver) : receiver, method);
    const passed = run.lists.passedThrough(receiver, call, callback);
    if (passed) return passed;
    if (receiver?.kind !== "job" && receiver?.kind !== "data" && !receiver?.item) return undefined;
    const reached = target.questionDotToken ? excused(receiver) : receiver;
    if (receiver.kind === "job" && method === "getChildrenValues") return { held: this.#children(call.node) };
    if (receiver.kind === "job" && method === "getDependencies") run.consume(data(run.children));
    if (receiver.kind === "job" && method === "updateProgress" && written.length)
      run.saved.progress.push({ node: written[0], scope: frame.scope });
    if (receiver.kind === "job" && method === "updateData" && written.length)
      return { held: void run.updates.saved(args[0], written[0], frame) };
    if (method === "reduce" && callback()) {
      run.consume(args[1]);
      return { held: run.consume(run.enter(callback(), [undefined, run.itemOf(reached)], { ...call, written: [] })) };
    }
    if (FOR_EACH_ITEM.includes(method) || (receiver.kind !== "data" && SEARCHING.includes(method))) {
      if (method === "forEach" || method === "map") run.guards.looped(reached, call.node, call.node, frame);
      const item = run.itemOf(reached);
      const each = callback();
      if (!each && written[0] && !isOfLanguage(run.project, written[0])) run.hasWorked = true;
      const result = each && run.enter(each, [item], { ...call, written: [] });
      if (method === "map" && (isJobs(receiver) || isJobs(result)) && result) return { held: listOf(result) };
      if (method === "flatMap" && isJobs(result)) return { held: listOf(result.item ?? result) };
      run.consume(each ? result : item);
      const made = /^(map|flatMap)$/.test(method) && run.copies.of([result]);
      const held = made || ({ filter: receiver, find: item, findLast: item }[method] ?? DERIVED);
      return { held: withTexts(held, [result]) };
    }
    args.forEach((each) => run.consume(each));
    if (receiver.kind !== "job") {
      const result = run.consume(reached);
      return { held: (OF_A_LIST.test(method) && run.copies.of([receiver, ...args])) || result };
    }
    const isOwnMethod =
      /^(update|log$|moveTo|extendLock|get|is|remove|discard|retry|done|promote|change|waitUntil)/.test(method);
    return { held: isOwnMethod ? undefined : run.consume(receiver) };
  }

  /** Such as `NAMES.includes(job.name)` and `handlers.get(job.name)`. */
  #ofName({ method, args, target, frame, written }) {
    const run = this.#run;
    const [first, second] = args;
    if (second?.kind === "name" && method === "hasOwn")
      return { held: run.cases.isAmongKeys(second, written[0], frame) };
    if (first?.kind !== "name") return undefined;
    if (["includes", "has", "hasOwnProperty"].includes(method))
      return { held: run.cases.isAmongKeys(first, target.expression, frame) };
    if (method === "get") return { held: run.cases.lookUp(undefined, target.expression, first, frame) };
    const pattern = method === "test" && run.constantOf(target.expression, frame)?.value;
    if (pattern || lastName(target) === "match") run.cases.noteTest([], true);
    return pattern instanceof RegExp ? { held: named(pattern.test(first.value)) } : undefined;
  }
}
