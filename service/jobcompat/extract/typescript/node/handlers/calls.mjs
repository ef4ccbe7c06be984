// The calls in a handler: of the app's functions, which are followed, and of validators and other code.

import { ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { present } from "../schemas/model.mjs";
import { declaredSchema } from "../schemas/types.mjs";
import { lastName, unwrapped } from "../syntax.mjs";
import { FOR_EACH_ITEM } from "../values/callers.mjs";
import { rootOf } from "../values/model.mjs";
import { DERIVED, data, excused, isJobs, isOfData, isWorthFollowing, listOf, named, record } from "./held.mjs";
import { isLogging, isMethodOfALogger, showsData } from "./logs.mjs";
import { deliver } from "./subscribers.mjs";
import { noteListsBeside, readByName } from "./utilities.mjs";
import { validated } from "./validators.mjs";

const SEARCHING = ["findLast", "findIndex", "findLastIndex"];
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
    const callee = method ? receiver?.fields?.get(method) : run.expressions.of(target, frame);
    const written = node.arguments ?? [];
    // A method of the app's, such as that of an audit log, may keep what it gets.
    if (!run.countsLogs && isMethodOfALogger(target) && !this.#functionsOf({ node, frame, target }).length) {
      const shown = run.idly(() => written.map((each) => showsData(run, each, frame)));
      return void (run.logsData ||= shown.includes(true));
    }
    const isLog = isLogging(node);
    const evaluate = () => written.map((each) => run.expressions.of(each, frame));
    const args = isLog ? run.idly(evaluate) : evaluate();
    const told = run.methods.asked(args[0], lastName(target));
    const call = { node, frame, target, method, args, written };
    // A table that lacks the name gives nothing to call.
    if ([callee, receiver].some((each) => each?.isFound === false)) return undefined;
    if (callee?.kind === "closure") return run.enter(callee, args, call);
    const known =
      run.keys.called(receiver, call) ??
      this.#ofHeld(receiver, call) ??
      this.#ofName(call) ??
      this.#builtIn(call, told) ??
      run.relays.serialised(call) ??
      run.relays.parsed(receiver, call, () => this.#functionsOf(call)) ??
      readByName(run, call) ??
      validated(run, call, () => this.#functionsOf(call));
    if (known) return known.held;
    const callees = !isLog && (args.some(isWorthFollowing) || callee?.kind === "lookUp") ? this.#functionsOf(call) : [];
    if (!isLog && !callees.length)
      run.work(
        node,
        args.some((each) => each && each.kind !== "name"),
      );
    if (callees.length)
      return run.oneOf(
        callees.map((each) => run.under(callees.length > 1 && DERIVED, () => run.enter(each, args, call))),
      );
    if (callee?.kind === "lookUp") run.work(node, true);
    if (/^(publish|spublish|sPublish)$/.test(method)) deliver(run, call);
    if (!isLog) noteListsBeside(run, call);
    const declaration = ts.isNewExpression(node) && run.project.declarationOf(target);
    const staysInApp =
      callee?.kind === "lookUp" ||
      /^emit(Async)?$/.test(method) ||
      (declaration && ts.isClassLike(declaration) && isOwn(declaration));
    const typed = run.relays.withoutTexts(call).map((held, index) => run.passed(held, written[index]));
    const handed = typed.map((held) => (staysInApp ? run.lose(held) : run.consume(held)));
    const result = [run.consume(receiver), ...handed].find(Boolean);
    if (target.getText() === "Object.keys" && args[0]?.kind === "data") return { ...DERIVED, keysOf: args[0] };
    if (target.getText() === "Set" && args[0]?.keysOf) return args[0];
    return told ? { ...DERIVED, ...told } : result;
  }

  /** The app's functions that it may call. None where one of them is not known. */
  #functionsOf({ node, frame, target, method }) {
    const { values } = this.#run;
    if (ts.isNewExpression(node) || node.arguments.some(ts.isSpreadElement) || method === "call" || method === "apply")
      return [];
    const found = values
      .all(() => values.of({ node: target, scope: frame.scope }))
      .filter((each) => each.kind !== "constant");
    for (const { unread } of found.map(rootOf)) if (unread) this.#run.unread.code(unread);
    const isKnown = !found.isPartial && found.every((each) => each.kind === "function" && !each.bound?.length);
    return isKnown ? [...new Map(found.map((each) => [each.node, each])).values()] : [];
  }

  #builtIn({ target, written, args: [held] }, told) {
    const [run, name] = [this.#run, target.getText()];
    if (name === "structuredClone" || (/^Promise\.(all|resolve)$/.test(name) && isWorthFollowing(held)))
      return { held };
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
    if (!call.node.questionDotToken) run.methods.called(receiver, method);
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
    if (method === "reduce" && receiver.kind !== "data" && callback()) {
      run.consume(args[1]);
      return { held: run.consume(run.enter(callback(), [undefined, run.itemOf(receiver)], { ...call, written: [] })) };
    }
    if (FOR_EACH_ITEM.includes(method) || (receiver.kind !== "data" && SEARCHING.includes(method))) {
      const item = run.itemOf(reached);
      const each = callback();
      const result = each && run.enter(each, [item], { ...call, written: [] });
      if (method === "map" && (isJobs(receiver) || isJobs(result)) && result) return { held: listOf(result) };
      if (method === "flatMap" && isJobs(result)) return { held: listOf(result.item ?? result) };
      run.consume(each ? result : item);
      return { held: { filter: receiver, find: item, findLast: item }[method] ?? DERIVED };
    }
    args.forEach((each) => run.consume(each));
    if (receiver.kind !== "job") return { held: run.consume(reached) };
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
