// One handler, followed for a job of one name: what it reads of the data, and which names it tests for.

import { ts } from "../compiler.mjs";
import { mayFallOffItsEnd } from "../endings.mjs";
import { branchesOf, isAbsent, isBlank, isObject, mayBeAbsent, present, withoutKeys } from "../schemas/model.mjs";
import { dataSchema, declaredSchema } from "../schemas/types.mjs";
import { parametersOf, unwrapped } from "../syntax.mjs";
import { UNDEFINED, UNKNOWN, collection, constant } from "../values/model.mjs";
import { Batches } from "./batches.mjs";
import { Calls } from "./calls.mjs";
import { Cases } from "./cases.mjs";
import { Conditions } from "./conditions.mjs";
import { Copies } from "./copies.mjs";
import { Expressions } from "./expressions.mjs";
import { Fields } from "./fields.mjs";
import { Guards } from "./guards.mjs";
import { DERIVED, choicesOf, data, excused, isOfData, named, partsOf, record, untold, withDefault } from "./held.mjs";
import { Keys } from "./keys.mjs";
import { Lists } from "./lists.mjs";
import { Methods } from "./methods.mjs";
import { Numbers } from "./numbers.mjs";
import { Places } from "./places.mjs";
import { Relays } from "./relays.mjs";
import { followFrom } from "./sources.mjs";
import { Statements } from "./statements.mjs";
import { Unread } from "./unread.mjs";
import { Updates } from "./updates.mjs";
import { Use } from "./use.mjs";
import { isLastWork, onlyPrepares } from "./work.mjs";

const DEEPEST_CALL = 24;
const MOST_CALLS = 2000;
const RESULT = ["returnvalue", "output"];

/** Where a handler does nothing with the data but log it, that is its work. */
export function runOf(values, name, handler, declared) {
  const run = new Run(values, name, false).start(handler, declared);
  return run.logsData && !run.usesData ? new Run(values, name, true).start(handler, declared) : run;
}

/** Of other code that gets the job. The names that it tests for and the jobs that it turns away decide nothing. */
export function runOfListener(values, name, { handler, source, hasOwnProgress }, declared) {
  const run = Object.assign(new Run(values, name, false), { hasOwnProgress });
  const job = () => run.viewed({ kind: "job", use: run.use }, declared ?? {});
  run.idly(() => (source ? followFrom(run, source, job()) : run.start(handler, declared)));
  return run;
}

/** Of code that gets an `outcome` of the job. Without a `source` or a `handler`, it may read all of it. */
export function runOfWaiter(values, { outcome = "result", source, handler, keys }) {
  const run = new Run(values, undefined, false);
  const held = data(run.outcomes[outcome]);
  const event = keys?.reduceRight((inner, key) => record([[key, inner]]), held);
  if (source) followFrom(run, source, held);
  else run.consume(handler ? run.enter(handler, [event], { given: [] }) : held);
  return run;
}

/** Of a worker that the app has, and whose handler was not found. */
export function runOutOfSight(values, name, declared) {
  const run = runOf(values, name, undefined, declared);
  run.use.isLost = !declared;
  return run;
}

const restOf = (places) => (places.some(Boolean) ? record([], { places, isRest: true }) : undefined);

class Run {
  use = new Use();
  children = new Use(); // Of the result of each job that this one has waited for.
  outcomes = { result: new Use(), progress: new Use() }; // Of this job's, as an earlier attempt has left them.
  saved = { result: [], progress: [] };
  hasOwnProgress = false; // It gets only the progress that its own process has just saved.
  source; // `{node, held}`, where the code is no handler.
  subscribers = []; // The runs of those that get what it publishes.
  upstream = []; // In such a run, the subscribers that the data has come through, its own last.
  batches = new Batches();
  works = new Map(); // The calls since the last test of the name, and whether each gets the job or its data.
  hasWorked = false; // There is such a call on the way here.
  zodVersions = [];
  bound = new Map();
  open = [];
  isConditional = false; // A test of the data decides whether the code gets here.
  isIdle = false;
  logsData = false;
  usesData = false;
  #entered = 0;

  constructor(values, name, countsLogs) {
    Object.assign(this, { values, name, countsLogs, project: values.project });
    Object.assign(this, {
      statements: new Statements(this),
      expressions: new Expressions(this),
      calls: new Calls(this),
      cases: new Cases(this),
      conditions: new Conditions(this),
      copies: new Copies(this),
      fields: new Fields(this),
      guards: new Guards(this),
      keys: new Keys(this),
      lists: new Lists(this),
      methods: new Methods(this),
      numbers: new Numbers(this),
      places: new Places(this),
      relays: new Relays(this),
      unread: new Unread(this),
      updates: new Updates(this),
    });
  }

  /** `declared` is the data's type where the handler states none. Without a handler, all of it may be read. */
  start(handler, declared) {
    const job = { kind: "job", use: this.use, isBatch: handler?.isBatch };
    const [first] = handler ? parametersOf(handler.node) : [];
    const stated = first && this.typed(job, first, true);
    const held = stated && stated !== job ? stated : this.viewed(job, declared ?? {});
    const entries = [
      { key: constant("name"), item: constant(this.name) },
      { key: UNKNOWN, item: UNKNOWN },
    ];
    if (handler) this.consume(this.enter(handler, [held], { given: [collection(() => entries)] }));
    else this.consume(held);
    if (handler && !this.values.worlds.mayStep()) this.unread.code(handler.node);
    return this;
  }

  /** A run for the function `node`, which gets a message on this channel. */
  subscriber(node, channel) {
    const { isConditional, isIdle, unread, zodVersions } = this;
    const run = new Run(this.values, channel, false);
    this.subscribers.push(run);
    run.methods.learn(this.methods.known);
    return Object.assign(run, { isConditional, isIdle, unread, zodVersions, upstream: [...this.upstream, node] });
  }

  /** Follows the function, also within a library's wrapper, to which the code at `node` has messages given. */
  follow(node, reference, args, channel) {
    const value = this.values.of(reference);
    const listener = [value, ...(value.callee ? value.args.map((each) => this.values.of(each)) : [])].find(
      (each) => each.kind === "function",
    );
    if (!listener || this.upstream.includes(node)) return;
    this.project.noteOwner(node);
    this.subscriber(node, channel).enter(listener, args, { given: [] });
  }

  /** The demand of `root`, with what the code asks beyond keys and types. */
  notedIn(schema, root, sent) {
    const own = [this.places, this.numbers, this.methods, this.copies].reduce(
      (whole, each) => each.notedIn(whole, root, sent),
      schema,
    );
    return this.subscribers.reduce((whole, run) => run.notedIn(whole, root, sent), own);
  }

  enter(callee, args, { node, frame, written = [], given }) {
    if (this.open.includes(callee.node))
      return args.map((each) => each?.kind !== "closure" && this.consume(each)).find(Boolean) || undefined;
    if ((this.open.length > DEEPEST_CALL || ++this.#entered > MOST_CALLS) && callee.kind !== "closure") {
      this.unread.code(callee.node);
      return args.map((each) => this.lose(each)).find(Boolean);
    }
    const references = given ?? written.map((each) => ({ node: each, scope: frame.scope }));
    const scope = this.values.scopes.entered(
      callee,
      [...references, ...callee.node.parameters.map(() => UNKNOWN)],
      node && { node, scope: frame.scope },
    );
    scope.depth = 0; // The search for a value has a bound of its own.
    const isLast = !this.open.length || (node && frame.isLast && isLastWork(this.project, node));
    const [inner, wasConditional] = [{ scope, results: [], isLast }, this.isConditional];
    this.project.noteUse(callee.node.name ? callee.node : callee.node.parent);
    this.open.push(callee.node);
    parametersOf(callee.node).forEach((parameter, index) => {
      if (parameter.dotDotDotToken) this.bind(parameter, restOf(args.slice(index)), inner);
      else this.bind(parameter, args[index], inner);
    });
    const { body } = callee.node;
    if (!ts.isBlock(body)) this.give(body, inner);
    else if (!this.statements.one(body, inner) && this.open.length === 1 && mayFallOffItsEnd(this.project, callee.node))
      this.give(undefined, inner);
    this.open.pop();
    const result = this.under(this.isConditional && DERIVED, () => this.oneOf(inner.results));
    this.isConditional = wasConditional;
    if (!inner.falseWithout || (result && result.kind !== "derived")) return result;
    return { ...DERIVED, falseWithout: [...inner.falseWithout, ...(result?.falseWithout ?? [])] };
  }

  /** `node` is what a function returns, if anything. */
  give(node, frame) {
    if (this.open.length === 1) this.saved.result.push(node ? { node, scope: frame.scope } : UNDEFINED);
    if (node) frame.results.push(this.methods.withFacts(this.expressions.of(node, frame)));
  }

  /** `node` declares a variable, a parameter or a part of a pattern. */
  bind(node, given, frame) {
    const isStated = node.type || ts.isParameter(node) || ts.getJSDocType(node);
    const stated = (ts.isVariableDeclaration(node) && node.type) || node;
    let held = isStated && given ? this.typed(given, node, false, this.project.typeOf(stated)) : given;
    if (node.initializer && !ts.isVariableDeclaration(node)) {
      this.fallBack(held, node.initializer, frame);
      this.consume(excused(this.expressions.of(node.initializer, frame)));
      held = withDefault(held);
    }
    if (ts.isIdentifier(node.name)) return void this.bound.set(node, held);
    const elements = node.name.elements.filter(ts.isBindingElement);
    const keyOf = ({ name, propertyName = name }) =>
      propertyName.expression && held ? this.keys.named(propertyName.expression, frame) : propertyName.text;
    for (const element of elements) {
      const key = keyOf(element);
      if (ts.isArrayBindingPattern(node.name))
        this.bind(
          element,
          element.dotDotDotToken ? held : this.itemAt(held, node.name.elements.indexOf(element), key),
          frame,
        );
      else if (element.dotDotDotToken && held?.kind === "data")
        this.bind(
          element,
          record(
            elements.slice(0, -1).map((each) => [keyOf(each)]),
            { base: held },
          ),
          frame,
        );
      else
        this.bind(
          element,
          element.dotDotDotToken || key === undefined ? this.consume(held) : this.member(held, key),
          frame,
        );
    }
    return undefined;
  }

  member(held, key) {
    this.methods.read(held);
    if (held?.text) return this.relays.examined(held);
    if (held?.kind === "job" && key === "data") this.batches.asOne(held);
    if (held?.kind === "job" && RESULT.includes(key) && this.source) return data(this.outcomes.result);
    if (held?.kind === "job" && key === "progress" && !this.hasOwnProgress) return data(this.outcomes.progress);
    if (held?.kind === "job") return { data: data(held.use), name: named(this.name) }[key];
    if (held?.isFound === false) return held;
    if (held?.kind === "record") return held.fields.has(key) ? held.fields.get(key) : this.member(held.base, key);
    if (held?.kind === "name") return held.value?.[key] === undefined ? undefined : named(held.value[key]);
    if (held?.length && key === "length") return held.length;
    if (held?.kind !== "data") return isOfData(held) ? { ...DERIVED, restsOn: held.restsOn } : undefined;
    if (key === "length") return this.need(held);
    this.places.needed(held);
    return data(held.use.key(key), held.excused);
  }

  /** `name` is that of what gets it. */
  itemAt(held, index, name) {
    this.places.taken(held, index, name);
    const item = held?.places ? held.places[index] : this.itemOf(held);
    return held?.kind === "data" ? { ...item, place: { list: held.use, index } } : item;
  }

  itemOf(held) {
    if (held?.kind === "job") return this.batches.asList(held);
    if (held?.item) return held.item;
    if (held?.kind !== "data") return this.consume(held);
    this.need(held);
    return data(held.use.item(), held.excused);
  }

  need(held) {
    this.usesData ||= held?.kind === "data";
    this.methods.read(held);
    this.conditions.asked(held);
    return this.reach(held);
  }

  /** It must be there, if only so that one of its keys can be logged. */
  reach(held) {
    if (held?.kind !== "data") return isOfData(held) ? DERIVED : undefined;
    held.use.need(this.isConditional, held.excused);
    this.places.needed(held);
    return DERIVED;
  }

  /** It goes to code that is not followed. */
  consume(held) {
    if (held?.kind === "closure") return this.consume(this.enter(held, [], { given: [] }));
    if (held?.kind === "record") return partsOf(held).map(this.consume, this).find(Boolean);
    this.places.handedOn(held);
    if (held?.castFrom) this.guards.reliedOn(held, held.castFrom);
    if (held?.use) this.usesData = held.use.isWhole = true;
    return held?.kind === "job" ? DERIVED : this.need(held);
  }

  /** It goes to code of the app's that is not followed, and that may change along with the callers. */
  lose(held) {
    const { use } = held?.base ?? held?.item ?? held ?? {};
    if (use) [use, ...this.copies.sourcesOf(use)].forEach((each) => (each.isLost = true));
    else if (held?.kind === "record") partsOf(held).forEach((each) => each?.kind !== "closure" && this.lose(each));
    return this.consume(held);
  }

  /** One value is followed further, and several are not. */
  oneOf(options) {
    // Code that gives either a value or its envelope has told which of the two it has.
    const isWrapped = (each) => each.isEnvelope && options.some((other) => other && !other.isEnvelope);
    const some = options.filter((each) => each && !isWrapped(each));
    if (some.length && some.every((each) => each.kind === "job")) return some[0];
    if (some.length === 1 && (options.length === 1 || some[0].kind !== "name")) return some[0];
    return this.anyOf(some);
  }

  anyOf(options) {
    if (!options.map((each) => this.consume(each)).some(Boolean)) return undefined;
    return { ...(this.copies.of(options) ?? DERIVED), mayBe: options.flatMap(choicesOf) };
  }

  tested(held) {
    if (held?.text) return this.relays.examined(held);
    if (held?.kind === "lookUp") return held.isFound === undefined ? undefined : named(held.isFound);
    if (held?.kind !== "data") return ["name", "derived"].includes(held?.kind) ? held : undefined;
    held.use.subject.isTested = true;
    held.use.subject.bareTests++;
    this.need(excused(held));
    const isDirect = !held.excused.includes(held.use.subject);
    const [ifTrue, ifFalse] = ["truthy", "falsy"].map((state) => [{ use: held.use, state, isDirect }]);
    return { ...DERIVED, falseWithout: [held], ifTrue, ifFalse };
  }

  fallBack(held, node, frame) {
    if (held?.kind !== "data") return;
    const { value } = this.constantOf(node, frame) ?? {};
    Object.assign(held.use.subject, { isTested: true, hasFallback: true });
    held.use.subject.fallsBackToNoItems ??= unwrapped(node).elements?.length === 0;
    if (["string", "number", "boolean"].includes(typeof value)) held.use.subject.fallback ??= { value };
  }

  /** `facts` are what the test tells on this way. */
  under(test, walk, facts) {
    const was = this.isConditional;
    this.isConditional ||= isOfData(test);
    try {
      return this.methods.knowing(facts ?? untold(test), walk);
    } finally {
      if (isOfData(test)) this.isConditional = was;
    }
  }

  /** For code that only reports. */
  idly(walk) {
    const was = this.isIdle;
    this.isIdle = true;
    const result = walk();
    this.isIdle = was;
    return result;
  }

  work(node, hasData) {
    if (this.isIdle) return;
    this.works.set(node, hasData);
    this.hasWorked ||= !onlyPrepares(this.project, node);
  }

  /** With the type that `node` states. A cast overrules a type that is known, and an annotation only picks from it. */
  typed(held, node, isCast, type = this.project.typeOf(node)) {
    if (held?.kind === "record") return this.#typedRecord(held, type, node);
    if (!held?.use) return held;
    // A handler that is written in place has its type from the call that takes it.
    const origin = node.type ?? (ts.isParameter(node) ? node.parent.parent.typeArguments?.[0] : node) ?? node;
    const schema =
      held.kind === "job"
        ? dataSchema(this.project, this.name, type, origin)
        : declaredSchema(this.project, type, origin);
    const known = held.use.declared;
    const isOpen = isBlank(known) || (!this.isConditional && (isCast || branchesOf(known).filter(isObject).length > 1));
    if (isCast && ts.isTypeNode(node) && !isBlank(schema)) this.works.set(node, true);
    const result = isOpen && !isAbsent(schema) ? this.viewed(held, present(schema)) : held;
    if (!mayBeAbsent(schema)) return result;
    return { ...excused(result), isOnlyStated: held.isOnlyStated || !held.excused?.includes(held.use.subject) };
  }

  /** Untyped data that was spread has the type of the object, less the keys that come from elsewhere. */
  #typedRecord(held, type, node) {
    const isOptional = (key) => type.getProperty(key)?.flags & ts.SymbolFlags.Optional;
    const fields = new Map([...held.fields].map(([key, each]) => [key, isOptional(key) ? excused(each) : each]));
    const schema = held.base && isBlank(held.base.use.declared) ? declaredSchema(this.project, type, node) : {};
    return {
      ...held,
      fields,
      base: isObject(schema) ? this.viewed(held.base, withoutKeys(schema, fields)) : held.base,
    };
  }

  passed(held, node) {
    const type = (held?.use ?? held?.base) && this.project.checker.getContextualType(node);
    return type && !(type.flags & ts.TypeFlags.Any) ? this.typed(held, node, false, type) : held;
  }

  viewed(held, schema) {
    return isBlank(schema) ? held : { ...held, use: held.use.view(schema, this.isConditional) };
  }

  constantOf(node, frame) {
    // Two values rule it out, and the search for the others may be long.
    const seen = [];
    this.values.all(() => seen.length < 2 && seen.push(this.values.of({ node, scope: frame.scope })));
    return seen.length === 1 && seen[0].kind === "constant" ? seen[0] : undefined;
  }
}
