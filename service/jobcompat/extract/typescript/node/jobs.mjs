// From workers and sends to jobs: one for each queue, or for each name that the queue's worker tells apart.

import { sentWith, withCodings } from "./codings.mjs";
import { Demand } from "./demands.mjs";
import { runOf, runOfListener, runOfWaiter, runOutOfSight } from "./handlers/run.mjs";
import { outcomeOf, savedAs } from "./results.mjs";
import { withFields, withRows } from "./rows.mjs";
import { BY_NAME, CASES, isObject, ofConstant, union } from "./schemas/model.mjs";
import { withNulls } from "./schemas/nulls.mjs";
import { changedWhereItIs, isSamePath, partsWithin } from "./schemas/paths.mjs";
import { rewritesFor } from "./schemas/rewrites.mjs";
import { distinct, idOf } from "./syntax.mjs";
import { versionStandIns } from "./zod/versions.mjs";

const NO_SUCH_NAME = "\0";

/** `found` has the `workers`, `sends`, `listeners`, `waits` and `saves` of survey.mjs. */
export function jobsOf(values, framework, found) {
  const { workers, sends } = found;
  const queues = new Map();
  for (const name of distinct([...workers, ...sends].flatMap((each) => each.queue ?? [])).sort())
    queues.set(name, new Queue(values, framework, name, found, queues));
  const jobs = [...queues.values()].flatMap((queue) => {
    const own = queue.jobs();
    return own.map((job) => ({ ...job, isAlone: own.every((each) => each.name === undefined) }));
  });
  const doubt =
    (kind) =>
    ({ place, queue }) => ({ kind, place, queue });
  const isUnsorted = (send) =>
    !send.queue || (framework.hasNames && !send.name && jobs.some((job) => job.queue === send.queue && job.name));
  const doubts = [
    ...sends.filter(isUnsorted).map(doubt("send")),
    ...workers.filter((each) => !each.isKnown).map(doubt("queue")),
    ...workers.filter((each) => !each.handler).map(doubt("handler")),
  ];
  return { jobs, doubts };
}

class Queue {
  constructor(values, framework, queue, found, queues) {
    Object.assign(this, { values, framework, queue, queues });
    for (const [kind, all] of Object.entries(found))
      this[kind] = all.filter((each) => each.queue === queue || each.isOfAnyQueue);
    const types = distinct(this.sends.flatMap((each) => each.declared ?? []));
    this.declared = types.length ? union(types) : undefined;
  }

  /** Each worker's, for a job of this name. */
  #runsOf(name) {
    return this.workers.flatMap(({ handler, declared = this.declared, resume }) =>
      resume(keyOf(handler, name, declared), () =>
        handler ? runOf(this.values, name, handler, declared) : runOutOfSight(this.values, name, declared),
      ),
    );
  }

  /** Those of the listeners that read something of the job. */
  #listenersOf(name = NO_SUCH_NAME, declared) {
    const runs = this.listeners.flatMap((listener) => {
      const code = listener.handler ?? { node: listener.source };
      const run = () => runOfListener(this.values, name, listener, declared);
      return code.node ? listener.resume(`listener ${keyOf(code, name, declared)}`, run) : [];
    });
    return runs.filter((run) => run.usesData || run.unread.standIns.length || run.saved.progress.length);
  }

  /** Nothing where no code reads any of them. `readers` are the runs of all the code that gets the job. */
  #outcomesOf(runs, readers, inSight, sends) {
    const { values, framework } = this;
    const parents = distinct(sends.flatMap((each) => each.parent ?? []));
    const theirs = parents.map((each) => this.queues.get(each.queue)?.#runsOf(each.name ?? NO_SUCH_NAME) ?? []);
    const isOutOfSight = sends.some((each) => each.isAwaited) || theirs.some((each) => !each.length);
    const waiters = isOutOfSight ? [...inSight, runOfWaiter(values, {})] : inSight;
    const all = framework.outcomes.map((outcome) => {
      const uses = [...readers, ...waiters].map((run) => [run, run.outcomes[outcome]]).filter(([, use]) => use.isRead);
      const ofParents = outcome === "result" ? theirs.flat().map((run) => [run, run.children]) : [];
      // What other code returns is not the job's result.
      const own = (outcome === "result" ? runs : readers).flatMap((run) => run.saved[outcome]);
      const saves = this.saves.filter((each) => each.outcome === outcome);
      const saved = () =>
        [
          ...own.flatMap((each) => savedAs(values, each)),
          ...saves.flatMap((each) => each.resume(`save ${idOf(each)}`, () => savedAs(values, each.value)).flat()),
        ].map(framework.stored ?? ((schema) => schema));
      return outcomeOf(outcome, [...ofParents, ...uses], saved);
    });
    return runs.length && all.some((each) => Object.keys(each.uses).length) ? all : [];
  }

  jobs() {
    const { framework, sends } = this;
    if (!framework.hasNames) return [this.#job(undefined, this.#runsOf(this.queue), sends)];
    const sent = new Set(sends.flatMap((each) => each.name ?? []));
    const named = (name) => sends.filter((each) => each.name === name);
    const others = this.#runsOf(NO_SUCH_NAME);
    const names = new Set(others.flatMap((run) => [...run.cases.names, ...(run.cases.hasOtherNames ? sent : [])]));
    for (const name of names) this.#runsOf(name).forEach((run) => run.cases.names.forEach((each) => names.add(each)));
    if (!names.size) return [this.#job(undefined, others, sends)];
    // A case that does nothing, for a name that nothing sends, is only a placeholder.
    const isIdle = (run) => run.cases.hasEmptyCase && !run.works.size;
    const real = [...names].filter((name) => sent.has(name) || !this.#runsOf(name).every(isIdle));
    const jobs = real.sort().map((name) => {
      const job = this.#job(name, this.#runsOf(name), named(name));
      return this.#runsOf(name).every((run) => run.cases.hasThrowingCase) ? { ...job, worker: "none" } : job;
    });
    // An `else` that does work takes all other names. One that only logs or throws takes none.
    const isShared = (call) => [...names].some((name) => this.#runsOf(name).some((run) => run.works.has(call)));
    const takesRest = others.some(
      (run) => !run.cases.hasOtherNames && [...run.works].some(([call, hasData]) => hasData || !isShared(call)),
    );
    if (takesRest)
      return [
        ...jobs,
        this.#job(
          undefined,
          others,
          sends.filter((each) => !names.has(each.name)),
        ),
      ];
    const lost = [...sent].filter((name) => !names.has(name));
    return [...jobs, ...lost.map((name) => ({ ...this.#job(name, others, named(name)), worker: "none" }))];
  }

  get #reach() {
    const has = (reach) => this.workers.some((each) => each.reach === reach);
    if (has("loaded")) return "loaded";
    return has("not-shown") || this.values.project.loadsAbsentCode ? "not-shown" : "none";
  }

  #job(name, runs, sends) {
    const handlers = runs.length ? runs : [runOf(this.values, name, undefined, this.declared)];
    const demandOf = (all) => new Demand(all.map((run) => run.use));
    const listeners = this.listeners.length ? this.#listenersOf(name, demandOf(handlers).declared) : [];
    const readers = [...handlers, ...listeners];
    const demand = demandOf(readers);
    const withCases = partsWithin(demand.uses).flatMap(({ path, part }) => (part[CASES] ? [path] : []));
    const tags = [...withCases, ...readers.flatMap((run) => run.numbers.tags)];
    const updates = distinct(readers.flatMap((run) => run.updates.sendsAfter(sends)));
    const all = [...sends, ...updates, ...sends.flatMap((send) => narrowed(send, tags))];
    const sent = all.map((each) => each.data);
    const noted = readers.reduce((schema, run) => run.notedIn(schema, run.use, sent), demand.uses);
    const read = readers.flatMap((run) => run.use.all);
    const [codings, fields] = [read.flatMap((use) => use.codings), sends.flatMap((send) => send.fields ?? [])];
    const uses = withRows(withCodings(noted, codings), read, fields);
    const given = ({ data, codings, fields, nulls }) =>
      withFields(withNulls(sentWith(demand.given(data), codings), nulls, uses), fields);
    const waiters = this.waits
      .filter((each) => !name || !each.name || each.name === name)
      .flatMap((wait) => wait.resume(`wait ${idOf(wait)}`, () => runOfWaiter(this.values, wait)));
    const conditions = distinct(handlers.flatMap((run) => run.conditions.of(run.use)));
    const isUnseen = this.framework.hasNames && !this.workers.some((each) => each.handler);
    return {
      framework: this.framework.name,
      queue: this.queue,
      name,
      place: (this.workers[0] ?? sends[0]).place,
      worker: this.#reach,
      type: demand.type && conditions.length ? { ...demand.type, allOf: conditions } : demand.type,
      uses: { ...uses, ...(isUnseen && { [BY_NAME]: true }) },
      sites: all.map((send) => ({
        place: send.place,
        name: name === undefined ? send.name : undefined,
        data: send.isRecurring && isOnlyATag(send.data, demand.type) ? undefined : given(send),
        isRecurring: send.isRecurring,
        isPruned: send.isPruned,
        isInTheJob: send.isInTheJob,
      })),
      outcomes: this.#outcomesOf(runs, readers, waiters, sends),
      standIns: distinct([
        ...[...this.workers, ...sends].flatMap((each) => each.standIns),
        ...sends.flatMap((each) => rewritesFor(uses, each.rewrites)),
        ...runs.flatMap((run) => run.batches.standIns),
        ...[...readers, ...waiters].flatMap((run) => run.unread.standInsFor(run.use, sent)),
        ...readers.flatMap((run) => run.methods.standInsBeside(uses, run.use)),
        ...versionStandIns(readers.flatMap((run) => run.zodVersions)),
      ]),
    };
  }
}

/** The same send with only the constants that callers write, at each of the `tags` whose type allows for any. */
function narrowed(send, tags) {
  const isOpen = ({ part }) => !part.enum && ["string", "number", undefined].includes(part.type);
  const isTag = ({ path }) => tags.some((each) => isSamePath(each, path));
  const parts = send.constantsAt ? partsWithin(send.data).filter(isOpen).filter(isTag) : [];
  return parts.flatMap(({ path }) => {
    const constants = send.constantsAt(path).map(ofConstant);
    return constants.length ? { ...send, data: changedWhereItIs(send.data, path, () => union(constants)) } : [];
  });
}

function keyOf(handler, name, declared) {
  const { node, scope, self, isBatch } = handler ?? {};
  const owner = self?.id ?? (self && idOf(self.type?.node ?? self));
  return JSON.stringify([node && idOf(node), scope?.id, owner, isBatch, name, declared]);
}

/** A schedule that only picks a member of a union. If an old worker misses a run, the next one comes. */
function isOnlyATag(data, type) {
  const isTag = Object.values(data.properties ?? {}).every((each) => each.enum?.length === 1);
  const isIt = (each) => isObject(each) && JSON.stringify(each.properties) === JSON.stringify(data.properties);
  return isTag && (type?.anyOf ?? []).some(isIt);
}
