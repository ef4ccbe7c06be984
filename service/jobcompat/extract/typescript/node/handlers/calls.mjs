// The calls in a handler: of the app's functions, which are followed, and of validators and other code.

import { Syntax, ts } from "../compiler.mjs";
import { digestOf } from "../digests.mjs";
import { withStandIn } from "../schemas/model.mjs";
import { isAccess, lastName, unwrapped } from "../syntax.mjs";
import { FOR_EACH_ITEM } from "../values/callers.mjs";
import { IMPOSSIBLE } from "../values/worlds.mjs";
import { isZod, zodSchema } from "../zod/schemas.mjs";
import { DERIVED, excused, isWorthFollowing, named } from "./held.mjs";

const LOGGING = /(^|\.)_?(console|log|logger|logging|debug)\b|Logger\b/;
const TO_A_LOG = /^(log|trace|verbose|debug|info|warn|error|fatal|child)$/;
const VALIDATING = /^(safeParse|parse|validate|assert|decode|cast|plainTo(Instance|Class))(Async|Sync|OrReject)?$/i;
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
    const isLogging = LOGGING.test(target.getText());
    const evaluate = () => written.map((each) => run.expressions.of(each, frame));
    const args = isLogging ? run.idly(evaluate) : evaluate();
    const call = { node, frame, target, method, args, written };
    // A table that lacks the name gives nothing to call.
    if ([callee, receiver].some((each) => each?.isFound === false)) return undefined;
    if (callee?.kind === "closure") return run.enter(callee, args, call);
    const known = this.#ofHeld(receiver, call) ?? this.#ofName(call) ?? this.#validated(call);
    if (known) return known.held;
    if (isLogging && this.#onlyLogs(call)) return void args.forEach(run.log, run);
    const callees =
      !isLogging && (args.some(isWorthFollowing) || callee?.kind === "lookUp") ? this.#functionsOf(call) : [];
    if (!isLogging && !callees.length)
      run.work(
        node,
        args.some((each) => each && each.kind !== "name"),
      );
    if (callees.length)
      return run.oneOf(
        callees.map((each) => run.under(callees.length > 1 && DERIVED, () => run.enter(each, args, call))),
      );
    if (callee?.kind === "lookUp") run.work(node, true);
    const handed = args.map((held, index) => run.consume(run.passed(held, written[index])));
    return [run.consume(receiver), ...handed].find(Boolean);
  }

  /** A method of the app's, such as that of an audit log, may keep what it gets. */
  #onlyLogs(call) {
    const isLogger = TO_A_LOG.test(call.method) && /^_?(console|log)$|logger$/i.test(lastName(call.target.expression));
    return isLogger && call.args.some(isWorthFollowing) && !this.#functionsOf(call).length;
  }

  /** The app's functions that it may call. None where one of them is not known. */
  #functionsOf({ node, frame, target, method }) {
    const { values } = this.#run;
    if (ts.isNewExpression(node) || node.arguments.some(ts.isSpreadElement) || method === "call" || method === "apply")
      return [];
    const found = values
      .all(() => values.of({ node: target, scope: frame.scope }))
      .filter((each) => each.kind !== "constant");
    const isKnown = !found.isPartial && found.every((each) => each.kind === "function" && !each.bound?.length);
    return isKnown ? [...new Map(found.map((each) => [each.node, each])).values()] : [];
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
    if (receiver?.kind !== "job" && receiver?.kind !== "data") return undefined;
    const reached = target.questionDotToken ? excused(receiver) : receiver;
    if (FOR_EACH_ITEM.includes(method)) {
      const item = run.itemOf(reached);
      const [callback] =
        args[0]?.kind === "closure" ? [args[0]] : this.#functionsOf({ ...call, target: written[0] ?? target });
      run.consume(callback ? run.enter(callback, [item], { ...call, written: [] }) : item);
      return { held: { filter: receiver, find: item }[method] ?? DERIVED };
    }
    args.forEach((each) => run.consume(each));
    if (receiver.kind === "data") return { held: run.consume(reached) };
    if (["at", "pop", "shift", "slice"].includes(method)) return { held: receiver };
    const isOwnMethod = /^(update|log$|moveTo|extendLock|get|is|remove|discard|retry|done)/.test(method);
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

  /** zod is read. The schema of another library is a stand-in. */
  #validated(call) {
    const run = this.#run;
    const { values, project } = run;
    const { target, args, written, frame, node } = call;
    const held = args.find((each) => each?.kind === "data");
    const name = lastName(target);
    if (!held || !VALIDATING.test(name) || /^(JSON|Date|Number)\./.test(target.getText())) return undefined;
    const others = written.filter((each, index) => !args[index]);
    const candidates = [...(isAccess(target) ? [target.expression] : []), ...others];
    const schemas = values.all(() => {
      const found = candidates.map((each) => values.of({ node: each, scope: frame.scope }));
      if (isAccess(target) && found[0].kind === "constant") throw IMPOSSIBLE;
      const schema = found.find((each) => isZod(each) && (each.callee || each.schema));
      return schema && zodSchema(values, schema);
    });
    if (!schemas.length) return { held };
    if (!schemas.every(Boolean)) {
      if (this.#functionsOf(call).length || !candidates.length) return undefined;
      const code = candidates.filter((each) => each.kind !== Syntax.ThisKeyword).map((each) => digestOf(project, each));
      run.consume(run.viewed(held, withStandIn({}, `${name} #${code.join("")}`)));
      return { held: run.consume(held) };
    }
    run.work(node, true);
    schemas.forEach((schema) => run.under(schemas.length > 1 && DERIVED, () => run.validate(held, schema)));
    return { held: DERIVED };
  }
}
