// From workers and sends to jobs: one for each queue, or for each name that the queue's worker tells apart.

import { runOf, runOutOfSight } from "./handlers/run.mjs";
import { both, either, filled } from "./schemas/merging.mjs";
import { BY_NAME, CASES, HANDED_ON, INSISTED, LOST, NAMES, NEEDED_LATER, STAND_IN } from "./schemas/model.mjs";
import {
  branchesOf,
  isBlank,
  isObject,
  propertyOf,
  union,
  withParts,
  without,
  withoutNotes,
} from "./schemas/model.mjs";
import { distinct, idOf } from "./syntax.mjs";
import { versionStandIns } from "./zod/versions.mjs";

const NO_SUCH_NAME = "\0";
const NOTES_OF_USE = [CASES, HANDED_ON, INSISTED, LOST, NEEDED_LATER];

export function jobsOf(values, framework, workers, sends) {
  const queues = new Set([...workers, ...sends].flatMap((each) => each.queue ?? []));
  const jobs = [...queues].sort().flatMap((queue) => {
    const inQueue = (each) => each.queue === queue;
    const found = new Queue(values, framework, queue, workers.filter(inQueue), sends.filter(inQueue)).jobs();
    return found.map((job) => ({ ...job, isAlone: found.every((each) => each.name === undefined) }));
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
  constructor(values, framework, queue, workers, sends) {
    Object.assign(this, { values, framework, queue, workers, sends });
    const types = distinct(sends.flatMap((each) => each.declared ?? []));
    this.declared = types.length ? union(types) : undefined;
  }

  /** Each worker's, for a job of this name. */
  #runsOf(name) {
    return this.workers.flatMap(({ handler, declared = this.declared, resume }) => {
      const { node, scope, self } = handler ?? {};
      const owner = self?.id ?? (self && idOf(self.type?.node ?? self));
      const key = JSON.stringify([node && idOf(node), scope?.id, owner, name, declared]);
      return resume(key, () =>
        handler ? runOf(this.values, name, handler, declared) : runOutOfSight(this.values, name, declared),
      );
    });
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
    const isRead = runs.length > 0;
    const uses = (isRead ? runs : [runOf(this.values, name, undefined, this.declared)]).map((run) => run.use);
    const [demand, entire] = [false, true].map((isEntire) => uses.map((use) => use.demand(isEntire)).reduce(both));
    const [type, declared] = [demand, entire].map((each) => withoutNotes(each, ...NOTES_OF_USE));
    const isTyped = uses.some((use) => use.isTyped);
    const call = (data) => asFarAsRead(withoutNotes(isTyped ? filled(data, declared) : data, "default"), demand);
    const isUnseen = this.framework.hasNames && !this.workers.some((each) => each.handler);
    return {
      framework: this.framework.name,
      queue: this.queue,
      name,
      place: (this.workers[0] ?? sends[0]).place,
      worker: this.#reach,
      type: isTyped && !isBlank(type) ? type : undefined,
      uses: { ...outline(demand), ...(isUnseen && { [BY_NAME]: true }) },
      sites: sends.map((send) => ({
        place: send.place,
        name: name === undefined ? send.name : undefined,
        data: send.isRecurring && isOnlyATag(send.data, type) ? undefined : call(send.data),
        isRecurring: send.isRecurring,
        isPruned: send.isPruned,
      })),
      standIns: distinct([
        ...[...this.workers, ...sends].flatMap((each) => each.standIns),
        ...versionStandIns(runs.flatMap((run) => run.zodVersions)),
      ]),
    };
  }
}

/** A schedule that only picks a member of a union. If an old worker misses a run, the next one comes. */
function isOnlyATag(data, type) {
  const isTag = Object.values(data.properties ?? {}).every((each) => each.enum?.length === 1);
  const isIt = (each) => isObject(each) && JSON.stringify(each.properties) === JSON.stringify(data.properties);
  return isTag && (type.anyOf ?? []).some(isIt);
}

/** With the objects of a union as one, so that each key is in sight. */
function outline(schema) {
  const objects = branchesOf(schema).filter(isObject);
  const one = objects.length > 1 ? either([schema]) : without(schema, NAMES);
  const insisted = one[INSISTED] && { required: distinct([...(one.required ?? []), ...one[INSISTED]]).sort() };
  return withParts({ ...without(one, INSISTED), ...insisted }, outline);
}

/** A stand-in in what is sent matters only where the handler gets to it. */
function asFarAsRead(sent, demand) {
  if (!demand) return withoutNotes(sent, STAND_IN, NAMES, "contentSchema");
  const readers = demand.anyOf ?? [demand];
  if (readers.some((each) => each[HANDED_ON] || each[STAND_IN]) || !sent.properties) return sent;
  return withParts(sent, (inner, key) =>
    asFarAsRead(inner, readers.map((each) => propertyOf(each, key)).find(Boolean)),
  );
}
