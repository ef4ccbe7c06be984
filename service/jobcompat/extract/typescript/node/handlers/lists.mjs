// Lists of jobs, and of what code makes of them, on their way through the methods of arrays.

import { ts } from "../compiler.mjs";
import { unwrapped } from "../syntax.mjs";
import { isJobs, listOf, record, withTexts } from "./held.mjs";

const KEEPING = ["sort", "toSorted", "reverse", "toReversed", "slice", "splice", "values", "flat"];
const TAKING = ["at", "pop", "shift"];

export class Lists {
  #run;

  constructor(run) {
    this.#run = run;
  }

  /** Only jobs are followed through a list that is written out, as in `Promise.all([…])`. */
  written({ elements }, frame) {
    const run = this.#run;
    const places = elements.map((each) => run.expressions.of(each, frame));
    const hasSpread = elements.some(ts.isSpreadElement);
    const item = places.every((each) => !each || isJobs(each)) ? places.find(Boolean) : undefined;
    if (hasSpread && item) return listOf(item);
    const list = record([], { places, item });
    if (places.some(isJobs) && !hasSpread) return list;
    const result = run.consume(list);
    return withTexts(run.copies.of(places) ?? result, places);
  }

  spread(held) {
    if (isJobs(held)) return this.#run.itemOf(held);
    const result = this.#run.consume(held);
    return this.#run.copies.of([held]) ?? result;
  }

  /** `{held}` for a call that gives the same items again. `callback` gives the function that is its first argument. */
  passedThrough(receiver, call, callback) {
    const run = this.#run;
    const { method, args, target } = call;
    if (method === "concat") return this.#joined([receiver, ...args]);
    if (method === "push" || method === "unshift") return this.#fill(target.expression, args.find(isJobs));
    if (["Array.from", "Set"].includes(target.getText())) return this.#copied(call);
    if (target.getText() === "Promise.allSettled" && isJobs(args[0])) return { held: this.#settled(args[0]) };
    if (receiver?.kind !== "job" && !receiver?.item) return undefined;
    if (![...KEEPING, ...TAKING, "entries"].includes(method)) return undefined;
    const item = run.itemOf(receiver);
    const compare = /sort/i.test(method) && callback();
    if (compare) run.consume(run.enter(compare, [item, item], { ...call, written: [] }));
    else args.forEach((each) => run.consume(each));
    if (TAKING.includes(method)) return { held: item };
    if (method === "entries") return { held: listOf(record([], { places: [undefined, item] })) };
    if (receiver.kind === "job") return { held: receiver };
    return { held: listOf((method === "flat" && item.item) || item) };
  }

  #joined(parts) {
    const jobs = parts.find(isJobs);
    if (!jobs) return undefined;
    parts.filter((each) => !isJobs(each)).forEach((each) => this.#run.consume(each));
    return { held: jobs.item ? listOf(jobs.item) : { ...jobs, isBatch: jobs.isBatch || undefined } };
  }

  #copied(call) {
    const run = this.#run;
    const [list, change] = call.args;
    if (!isJobs(list) || (call.args.length > 1 && change?.kind !== "closure")) return undefined;
    const item = change ? run.enter(change, [run.itemOf(list)], { ...call, written: [] }) : run.itemOf(list);
    return { held: item && listOf(item) };
  }

  #settled(list) {
    const outcome = (held) => held && record([["value", held]]);
    return record([], { item: outcome(this.#run.itemOf(list)), places: list.places?.map(outcome) });
  }

  /** The call still counts as handing the jobs on, since other names may stand for the same list. */
  #fill(list, item) {
    const { project, bound } = this.#run;
    const variable = item && ts.isIdentifier(unwrapped(list)) && project.declarationOf(unwrapped(list));
    if (variable && !bound.get(variable)) bound.set(variable, listOf(item));
  }
}
