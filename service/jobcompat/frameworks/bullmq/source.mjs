// BullMQ's workers and the calls that enqueue, plain and under NestJS. See extract/typescript/node/survey.mjs.

import { ts } from "../../extract/typescript/node/compiler.mjs";
import { object } from "../../extract/typescript/node/schemas/model.mjs";
import { idOf, lastName } from "../../extract/typescript/node/syntax.mjs";
import { UNKNOWN, isExport, rootOf } from "../../extract/typescript/node/values/model.mjs";
import { originOf } from "./events.mjs";
import { madeAs } from "./labels.mjs";
import { LIBRARY, processorOf, queueOf, storesOf } from "./queues.mjs";
import { isPruned } from "./schedules.mjs";

const DEEPEST_FLOW = 6;

export { listeners, saves, waits } from "./events.mjs";
export const name = "bullmq";
export const hasNames = true;
export const outcomes = ["result", "progress"];
export const noData = object([], { additionalProperties: false });
export const declarations = { [LIBRARY]: new URL("bullmq.d.ts", import.meta.url) };

export function memberOf(values, whole, key) {
  return key === "name" ? queueOf(values, whole)?.queue : undefined;
}

export function workers(values) {
  const { project, scopes, classes } = values;
  const heirs = project.classes.filter((each) => each.heritageClauses && project.isOfClass(each, LIBRARY, ["Worker"]));
  const made = (node, value) => {
    const { callee, args } = classes.foundation(value);
    if (!isExport(callee, LIBRARY, "Worker")) return undefined;
    const autorun = values.option(args[2], "autorun");
    const isNeverRun = autorun && values.of(autorun).value === false && !project.find("calls", "run").length;
    const stores = storesOf(values, args[2]);
    return { queue: args[0], handler: args[1], type: node.typeArguments?.[0], stores, isNeverRun };
  };
  const decorators = project
    .callsNamed("Processor")
    .filter((call) => ts.isDecorator(call.parent) && ts.isClassLike(call.parent.parent));
  return [
    ...project.callsNamed("Worker").map((node) => [node, () => made(node, values.of(scopes.at(node)))]),
    ...heirs.map((node) => [node, () => made(node, classes.anyInstance(node))]),
    ...decorators.map((call) => [call, () => processorOf(values, call)]),
  ];
}

export function sends(values) {
  const { project, scopes } = values;
  const calls = ["add", "addBulk", "upsertJobScheduler", "updateData"].flatMap((method) =>
    project.find("calls", method),
  );
  return project.methodCalls(calls).map((call) => {
    const find = () => {
      const { scope } = scopes.at(call);
      const receiver = call.expression.expression;
      const [value, args] = [values.of({ node: receiver, scope }), values.argumentsOf(call, scope)];
      const [method, question] = [lastName(call.expression), idOf(call)];
      const each = () => (method === "addBulk" ? values.collections.anyEntry(args[0], question).item : args[0]);
      if (method === "updateData")
        return [originOf(values, value)].flatMap((job) => (job ? { ...job, data: args[0] } : []));
      if (isFlowProducer(values, value, receiver)) return flowOf(values, each(), storesOf(values, value.args?.[0]));
      const isOfApp = value.kind === "instance" && values.of(values.member(value, method)).kind === "function";
      if (value.kind === "constant" || (isOfApp && receiver.kind !== ts.SyntaxKind.SuperKeyword)) return [];
      const made = value.kind === "outside" && !queueOf(values, value) && madeAs(values, receiver, value);
      const found = made ? values.of(scopes.at(made)) : value;
      const queue = queueOf(values, found) ?? (mayBeQueue(values, value, receiver, args) && { queue: UNKNOWN });
      return queue ? [{ ...queue, ...jobOf(values, method, args, each), isPruned: isPruned(call) }] : [];
    };
    return [call, find];
  });
}

function jobOf(values, method, args, each) {
  if (method === "add") {
    const [isRecurring, isAwaited] = ["repeat", "parent"].map((key) => Boolean(values.option(args[2], key)));
    return { name: args[0], data: args[1], jobId: values.option(args[2], "jobId"), isRecurring, isAwaited };
  }
  if (method === "addBulk") return partsOf(values, each());
  const { data } = args[2] ? partsOf(values, args[2]) : {};
  return { name: values.option(args[2], "name") ?? args[0], data, isRecurring: true };
}

function partsOf(values, job) {
  return { name: values.later(job, "name"), data: values.later(job, "data") };
}

function flowOf(values, job, stores, parent, open = []) {
  const own = { ...partsOf(values, job), queue: values.later(job, "queueName"), stores, parent };
  const [children, trail] = [values.option(job, "children"), []];
  const list = children && values.of(children, trail);
  // Only code that builds a flow by calling itself comes to the same list again, and gives nothing new.
  const isAgain = open.length >= DEEPEST_FLOW && open.includes(trail.at(-1)?.node);
  const all = list && !isAgain ? values.collections.entriesOf(list) : [];
  return [own, ...all.flatMap(({ item }) => flowOf(values, item, stores, own, [...open, trail.at(-1)?.node]))];
}

/** By its type, or else by its name. */
function mayBeQueue(values, value, node, args) {
  const isUnseen = value.kind === "outside" && !rootOf(value).library && args.length > 1;
  return values.project.isOfClass(node, LIBRARY, ["Queue"]) || (isUnseen && /queue$/i.test(lastName(node)));
}

function isFlowProducer(values, value, node) {
  return isExport(value.callee, LIBRARY, "FlowProducer") || values.project.isOfClass(node, LIBRARY, ["FlowProducer"]);
}
