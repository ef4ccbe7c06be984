// The optional keys that a handler needs only for some jobs, and which jobs those are. See held.mjs for the facts.

import { ITEM, CONTENT, startsWith } from "../schemas/paths.mjs";
import { distinct } from "../syntax.mjs";
import { isOptional } from "./held.mjs";

const FALSY = { enum: [false, 0, "", null] };

export class Conditions {
  #run;
  #needs = [];
  #asked = new Set(); // By the expression that is being followed.

  constructor(run) {
    this.#run = run;
  }

  /** What `walk` gives, with the data that it rests on if it is computed. */
  traced(walk) {
    const [outer, own] = [this.#asked, new Set()];
    this.#asked = own;
    try {
      const held = walk();
      held?.restsOn?.forEach((use) => own.add(use));
      return held?.kind === "derived" ? { ...held, restsOn: [...own] } : held;
    } finally {
      own.forEach((use) => outer.add(use));
      this.#asked = outer;
    }
  }

  asked(held) {
    if (held?.kind === "data") this.#asked.add(held.use);
  }

  /** The code fails without `held` where these `facts` hold. */
  insisted(held, facts) {
    const { use } = held;
    if (!isOptional(held) || !this.#isAsSent(use)) return;
    if (facts.some((each) => vouchesFor(each, use))) return;
    const start = use.path.slice(0, use.path.findLastIndex((step) => typeof step !== "string") + 1);
    const rule = { if: this.#allOf(facts, use.root, start), then: having(use.path.slice(start.length)) };
    this.#needs.push({ use, schema: within(start, rule) });
  }

  /** What `["a", "b"].includes(held)` tells. */
  listed(held, target, frame) {
    const isAsking = held?.kind === "data" && /^(includes|has)$/.test(target.name?.text);
    const texts = isAsking && this.#run.keys.textsOf(target.expression, frame, true);
    if (!texts) return undefined;
    const { use } = held;
    texts.forEach((text) => use.subject.cases.add(text));
    return {
      falseWithout: [held],
      ifTrue: [{ either: texts.map((value) => [{ use, value }]) }],
      ifFalse: texts.map((other) => ({ use, other })),
    };
  }

  #isAsSent(use) {
    return !use.subject.isFilledIn && !("default" in use.declared) && !this.#run.methods.isAltered(use);
  }

  /** A schema for each need of `root`, also those of the code that gets what the handler publishes. */
  of(root) {
    const own = this.#needs.flatMap(({ use, schema }) => (use.root === root && !use.subject.isInsisted ? schema : []));
    return distinct([...own, ...this.#run.subscribers.flatMap((run) => run.conditions.of(root))]);
  }

  /** The jobs of which the facts may hold, as a schema of the object at `start`. */
  #allOf(facts, root, start) {
    const schemas = distinct(facts.map((each) => this.#schemaOf(each, root, start))).filter((each) => each !== true);
    return schemas.length > 1 ? { allOf: schemas } : (schemas[0] ?? true);
  }

  #schemaOf(fact, root, start) {
    if (fact.either) return { anyOf: fact.either.map((each) => this.#allOf(each, root, start)) };
    const { use } = fact;
    if (use?.root !== root || !startsWith(use.path, start)) return true;
    const keys = use.path.slice(start.length);
    const mayBeFallback = use.subject.hasFallback && !fact.isDirect && fact.state !== "falsy";
    if (mayBeFallback || !this.#isAsSent(use) || !keys.every((key) => typeof key === "string")) return true;
    if ("value" in fact) return holding(keys, { enum: [fact.value] });
    if ("other" in fact) return { not: holding(keys, { enum: [fact.other] }) };
    const truthy = holding(keys, { not: FALSY });
    return { truthy, falsy: { not: truthy }, there: holding(keys, {}) }[fact.state] ?? true;
  }
}

/** Whether it tells that `use` is there. A test that is not understood is trusted to, if it has had that value. */
function vouchesFor(fact, use) {
  const isWithin = (inner, outer) => inner.root === outer.root && startsWith(inner.path, outer.path);
  if (fact.either) return fact.either.every((facts) => facts.some((each) => vouchesFor(each, use)));
  if (fact.restsOn) return fact.restsOn.some((each) => isWithin(each, use) || (each.isWhole && isWithin(use, each)));
  return isWithin(fact.use, use) && fact.state !== "falsy" && !("other" in fact);
}

const holding = (keys, schema) =>
  keys.reduceRight((inner, key) => ({ type: "object", properties: { [key]: inner }, required: [key] }), schema);

const having = (keys) => within(keys.slice(0, -1), { required: keys.slice(-1) });

function within(path, schema) {
  const around = (inner, step) =>
    step === ITEM ? { items: inner } : step === CONTENT ? { contentSchema: inner } : { properties: { [step]: inner } };
  return path.reduceRight(around, schema);
}
