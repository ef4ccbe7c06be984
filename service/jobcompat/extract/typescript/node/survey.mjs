// The workers of an app and the lines that enqueue, as its frameworks point them out.
//
// A framework's module has `name`, `declarations`, `hasNames`, `noData`, the names of its jobs' `outcomes`,
// perhaps `memberOf`, perhaps `stored` for the form in which it keeps an outcome, and:
//   workers(values)    pairs of some code and a function, which gives nothing or
//                      `{queue, handler, type, stores, isNeverRun, isBatch, standIns}`
//   sends(values)      likewise, with a list of
//                      `{queue, name, data, jobId, type, stores, isRecurring, isPruned, parent, isAwaited}`
//   listeners(values)  likewise, with `{queue, handler or source}` for other code that gets a worker's jobs
//   waits(values)      likewise, with `{queue, name, outcome, handler or source}` for code that gets an outcome
//   saves(values)      likewise, with `{queue, outcome, value}` for code that saves one without having the job
// A `source` is the expression that gives the job or the outcome. Where its queue does not show, it `isOfAnyQueue`.
// The `keys` of a wait lead to the outcome in what its handler gets.
// A listener `hasOwnProgress` if it gets only what its own process saves.
// A `parent` is the job that gets the result of this one, which `isAwaited` where other code does.
// `type` is a node that states the data's type. `stores` has the settings that say where the queue is kept,
// each as its `value` and the `usual` one.
// A schedule `isPruned` if the code that saves it also deletes those that are no longer in the source.

import { addressOf, textOf, withForks } from "./addresses.mjs";
import { ts } from "./compiler.mjs";
import { writtenIn } from "./entries.mjs";
import { jobsOf } from "./jobs.mjs";
import { Project, placeOf } from "./project/project.mjs";
import { Reach } from "./project/reach.mjs";
import { filled } from "./schemas/merging.mjs";
import { branchesOf, isBlank, present } from "./schemas/model.mjs";
import { rewritesAt } from "./schemas/rewrites.mjs";
import { Sent } from "./schemas/sent.mjs";
import { declaredSchema } from "./schemas/types.mjs";
import { descendants, distinct, kept } from "./syntax.mjs";
import { UNDEFINED, UNKNOWN } from "./values/model.mjs";
import { Values } from "./values/values.mjs";
import * as zod from "./zod/schemas.mjs";

export function survey(sources, roots, frameworks) {
  const libraries = [zod, ...frameworks];
  const project = new Project(sources, roots, Object.assign({}, ...libraries.map((each) => each.declarations)));
  const values = new Values(project, libraries);
  const reach = new Reach(values);
  const found = frameworks.map((framework) => {
    const sends = framework
      .sends(values)
      .flatMap((each) => project.searched(() => sendsAt(values, framework, ...each)));
    const workers = framework
      .workers(values)
      .flatMap((each) => project.searched(() => workersAt(values, reach, ...each)));
    for (const send of sends)
      kept(project.enqueuing, send.code().node, () => ({ sends: [], workers })).sends.push({ ...send, ...send.code() });
    const [listeners, waits, saves] = [framework.listeners, framework.waits, framework.saves].map((list) =>
      list(values).flatMap((each) => project.searched(() => readersAt(values, ...each))),
    );
    return jobsOf(values, framework, { workers, sends, listeners, waits, saves });
  });
  return {
    jobs: found.flatMap((each) => each.jobs),
    doubts: found.flatMap((each) => each.doubts),
    footprint: [...project.footprint],
    called: [...project.called],
    faults: project.faults(),
  };
}

function sendsAt(values, framework, node, find) {
  const worlds = values.afresh(() =>
    find().flatMap((send) => {
      const common = {
        ...addressOf(values, send, false),
        declared: declaredOf(values, send),
        isRecurring: send.isRecurring ?? false,
        isPruned: send.isPruned,
        isAwaited: send.isAwaited,
        parent: send.parent && idIn(values, send.parent),
      };
      const name = framework.hasNames ? textOf(values.texts.of(send.name)) : undefined;
      const options = values.all(() => {
        const sent = new Sent(values);
        const schema = present(sent.of(send.data ?? UNDEFINED), framework.noData);
        return { schema, origin: sent.origin, rewrites: rewritesAt(values, sent.opaque) };
      });
      if (options.isPartial || !options.length) options.push({ schema: {} });
      const written = writtenIn(values, send.data ?? UNDEFINED, send.jobId);
      const id = idIn(values, send);
      const constantsAt = (path) => constantsGiven(values, find, id, path);
      return options.flatMap(({ schema, origin, rewrites }) => {
        const place = placeOf(ts.findAncestor(origin, ts.isCallExpression) ?? node);
        // As a function, since sends are told apart by their JSON.
        const code = () => ({ node, origin, argument: send.data?.node });
        return branchesOf(filled(schema, common.declared)).map((data) => ({
          ...common,
          name,
          data,
          rewrites,
          ...written,
          constantsAt,
          place,
          code,
        }));
      });
    }),
  );
  const sends = distinct(withForks(worlds.flat()));
  if (sends.length) values.project.noteOwner(node);
  return worlds.isPartial && sends.length ? [...sends, { ...sends[0], name: undefined, data: {} }] : sends;
}

/** The texts and numbers that any caller of this send gives for a place in the data of these jobs. */
function constantsGiven(values, find, { queue, name }, path) {
  const isAlike = (id) => id.queue === queue && id.name === name;
  const valueAt = (send) =>
    values.of(path.reduce((whole, key) => values.later(whole, key), send.data ?? UNDEFINED)).value;
  const found = values.afresh(() =>
    find()
      .filter((send) => isAlike(idIn(values, send)))
      .map(valueAt),
  );
  return found.flat().filter((each) => typeof each === "string" || Number.isFinite(each));
}

function workersAt(values, reach, node, find) {
  const worlds = values.afresh(() => {
    const worker = find();
    if (!worker) return [];
    values.project.noteOwner(node);
    const [address, handler] = [addressOf(values, worker, true), handlerOf(values, worker.handler ?? UNKNOWN)];
    const spelled = `<${(worker.queue?.node ?? node).getText().split("\n")[0]}>`;
    const place = placeOf(handler?.node ?? node);
    const trail = [];
    values.of(worker.queue ?? UNKNOWN, trail);
    const args = trail.map((each) => each.node).filter((each) => each.parent.arguments?.includes(each));
    return {
      ...address,
      declared: declaredOf(values, worker),
      queue: address.queue ?? spelled,
      standIns: [...address.standIns, ...(worker.standIns ?? [])],
      isKnown: Boolean(address.queue),
      reach: reach.of(node, handler?.isByPath ? undefined : handler?.node, args, worker.isNeverRun),
      handler: handler && { ...handler, isBatch: handler.isWrapped ? undefined : worker.isBatch },
      place,
      resume: values.worlds.resumed(),
    };
  });
  const workers = withForks(worlds.flat());
  return worlds.isPartial && workers.length ? [{ ...workers[0], isKnown: false }, ...workers.slice(1)] : workers;
}

function readersAt(values, node, find) {
  const worlds = values.afresh(() => {
    const reader = find();
    if (!reader) return [];
    values.project.noteOwner(node);
    const handler = reader.handler && handlerOf(values, reader.handler);
    return { ...reader, ...idIn(values, reader), handler, resume: values.worlds.resumed() };
  });
  // Those that were not reached may be of any queue.
  return worlds.flat().map((each, index) => (worlds.isPartial && !index ? { ...each, isOfAnyQueue: true } : each));
}

const idIn = (values, { queue, name }) => ({
  queue: textOf(values.texts.of(queue)),
  name: textOf(values.texts.of(name)),
});

function declaredOf({ project }, { type }) {
  const declared = type && present(declaredSchema(project, project.typeOf(type), type));
  return declared && !isBlank(declared) && !declared.not ? declared : undefined;
}

/** A function, also within a library's wrapper, or as the default export of a file that is named by its path. */
function handlerOf(values, reference) {
  const trail = [];
  const value = values.of(reference, trail);
  if (value.kind === "function") return value;
  const wrapped = (value.args ?? []).map((each) => values.of(each)).find((each) => each.kind === "function");
  const isText = (node) => ts.isStringLiteralLike(node) || ts.isTemplateTail(node);
  const texts = trail.flatMap(({ node }) => [node, ...descendants(node, isText)].filter(isText));
  const [file] = texts.flatMap((each) => values.project.fileOf(`./${each.text}`, each.getSourceFile()) ?? []);
  const exported = file && values.of(values.member(values.of(values.names.wholeOf(file)), "default", true));
  if (wrapped) return { ...wrapped, isWrapped: true };
  return exported?.kind === "function" ? { ...exported, isByPath: true } : undefined;
}
