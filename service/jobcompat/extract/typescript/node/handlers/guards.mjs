// The tests by which a handler refuses a job that lacks something.

import { Syntax, ts } from "../compiler.mjs";
import { ofConstant, union } from "../schemas/model.mjs";
import { mayHave, unwrapped } from "../syntax.mjs";
import { data, isOptional, negated } from "./held.mjs";
import { isLastWork, onlyReports } from "./work.mjs";

const { Any, Undefined } = ts.TypeFlags;

export class Guards {
  #run;

  constructor(run) {
    this.#run = run;
  }

  /** What the condition of an `if` holds. Nothing where it only turns away jobs that lack a key. */
  test(node, frame) {
    const run = this.#run;
    const { expression, thenStatement, elseStatement } = node;
    // A later `return`, or one in a helper that other work follows, skips only a part of the job.
    const isAtTheStart = frame.isLast && !run.hasWorked;
    const isAllWork = this.#isAllWork(node, [thenStatement, elseStatement], frame);
    const skips = (branch) => (exits(branch) || isAllWork) && (!branch || onlyReports(branch));
    const refuses = (branch) => throws(branch) || (isAtTheStart && skips(branch));
    const lacking = !elseStatement && exits(thenStatement) && this.#lacking(expression, frame);
    if (lacking) {
      lacking.forEach((held) => (refuses(thenStatement) ? this.insist(held) : run.need(held)));
      return void run.methods.learn(lacking.flatMap((held) => (held?.use ? { use: held.use, state: "truthy" } : [])));
    }
    const test = run.expressions.test(expression, frame);
    for (const [branch, missed = [], facts = [], otherwise] of [
      [thenStatement, test?.trueWithout, test?.ifTrue, test?.ifFalse],
      [elseStatement, test?.falseWithout, test?.ifFalse, test?.ifTrue],
    ]) {
      if (throws(branch) && !run.isIdle && facts.length > 1) this.#thrownWhere(facts);
      if (throws(branch) && !run.isConditional && !run.isIdle) this.#limitedTo(otherwise);
      // Jobs with another value may be meant to do nothing, so only a throw rules those out.
      if (refuses(branch)) missed.forEach((held) => this.insist(throws(branch) ? held : withAnyValue(held)));
    }
    return test;
  }

  /** Whether the job has no work but that in these `branches` of `node`. */
  #isAllWork(node, branches, frame) {
    const { hasWorked, project } = this.#run;
    const works = (each) => each && !onlyReports(each);
    return frame.isLast && !hasWorked && isLastWork(project, node) && branches.some(works);
  }

  /** A job without `held` takes no case of this `switch`, if each of its `tests` says so. */
  switched(held, node, tests, frame) {
    const { clauses } = node.caseBlock;
    if (!clauses.every((each, index) => !each.expression || tests[index]?.falseWithout)) return;
    const start = clauses.findIndex(ts.isDefaultClause);
    const rest = start < 0 ? [] : clauses.slice(start).flatMap((each) => each.statements);
    const end = rest.findIndex((each) => exits(each) || ts.isBreakStatement(lastOf(each) ?? each));
    const taken = end < 0 ? rest : rest.slice(0, end + 1);
    if (throws(taken.at(-1)) || (taken.every(onlyReports) && this.#isAllWork(node, clauses, frame))) this.insist(held);
  }

  /** `node` runs `body` for each item of `list`. An empty list in place of a missing one leaves that undone. */
  looped(list, node, body, frame) {
    if (list?.kind !== "data") return;
    const { subject } = list.use;
    const isSkipped = subject.hasFallback ? subject.fallsBackToNoItems : ts.isOptionalChain(node);
    const whole = /^Promise\.all/.test(node.parent.expression?.getText()) ? node.parent : node;
    if (isSkipped && this.#isAllWork(whole, [body], frame)) this.insist({ ...list, isOnlyStated: true });
  }

  /** A job is refused unless these facts hold, which may list what a value can be. */
  #limitedTo(facts = []) {
    this.#run.methods.insist(facts);
    this.#run.numbers.insist(facts);
    for (const options of facts.filter((each) => each.either).map(optionsIn)) {
      const [{ use }] = options;
      if (options.every((each) => each.use === use && isTag(each.value)) && !use.subject.hasFallback)
        this.#run.viewed(data(use), union(options.map((each) => ofConstant(each.value))));
    }
  }

  /** As for `if (data.kind === "a" && !data.key) throw`. */
  #thrownWhere(facts) {
    const { conditions, methods } = this.#run;
    const missing = facts.findLast((each) => each.state === "falsy");
    if (missing)
      conditions.insisted(data(missing.use), [...methods.known, ...facts.filter((each) => each !== missing)]);
  }

  /** A job is refused without it, even where the type says that it may be missing. */
  insist(held) {
    const run = this.#run;
    if (held?.kind !== "data" || run.isIdle || held.use.subject.isFilledIn) return;
    if (held.excused.includes(held.use.subject) && !held.isOnlyStated) return;
    this.insist(held.through);
    const isForSome = run.isConditional && !this.#isLastOfChain(held);
    if (isForSome) run.conditions.insisted(held, run.methods.known);
    run.need(held);
    if (isForSome) held.use.subject.isInsistedLater = true;
    else if (!this.#isKnownToBeThere(held)) held.use.subject.isInsisted = true;
    if ("value" in held && !run.isConditional) run.viewed(held, ofConstant(held.value));
  }

  /** Jobs without it have left already. */
  #isKnownToBeThere({ use }) {
    return this.#run.methods.known.some((each) => each.state === "truthy" && each.use.subject === use.subject);
  }

  /** The tests on the way have only ruled out some of its values, so each job without it gets here. */
  #isLastOfChain({ use }) {
    const { known } = this.#run.methods;
    return known.length > 0 && known.every((each) => "other" in each && each.use.subject === use.subject);
  }

  /** `access` reads a member of it. That throws without it, unless a test has ruled that out. */
  reached(held, access) {
    if (!ts.isOptionalChain(access)) this.reliedOn(held, access.expression);
  }

  /** The code takes `node`, which holds it, to have a value. */
  reliedOn(held, node) {
    const run = this.#run;
    if (!isOptional(held) || !mayHave(run.project.typeOf(unwrapped(node)), Undefined | Any)) return;
    const mayBeKnown = held.use.subject.isTested || (run.isConditional && held.use.isWhole);
    if (!mayBeKnown) this.insist(held);
    else if (run.isConditional && !run.isIdle && !held.excused.includes(held.use.subject))
      run.conditions.insisted(held, run.methods.known);
  }

  /** `{held}` for a library's function whose name says that it asks whether a value is there. */
  called(held, name) {
    const run = this.#run;
    if (held?.kind !== "data") return undefined;
    if (/^assert(Is)?(Defined|Exists|NotNull)/.test(name)) return { held: void this.insist(held) };
    if (/^(Boolean|isDefined|isNotNil|isNonEmptyString)$/.test(name)) return { held: run.tested(held) };
    return /^(isNil|isUndefined|isNullish)$/.test(name) ? { held: negated(run.tested(held)) } : undefined;
  }

  /** Where `default` throws, the value must be that of a `case`. */
  closedSwitch(held, clauses, frame) {
    const run = this.#run;
    const [first] = clauses.find(ts.isDefaultClause)?.statements ?? [];
    if (held?.kind !== "data" || !throws(first) || run.isConditional || run.isIdle) return;
    const cases = clauses.filter(ts.isCaseClause).map((each) => run.constantOf(each.expression, frame));
    if (cases.length && cases.every((each) => isTag(each?.value)))
      run.viewed(held, union(cases.map((each) => ofConstant(each.value))));
  }

  /** The values in `!data.a || !data.b`. */
  #lacking(test, frame) {
    const parts = alternatives(test);
    const isNegated = (each) => each.operator === Syntax.ExclamationToken;
    const held = parts.every(isNegated) ? parts.map((each) => this.#run.expressions.of(each.operand, frame)) : [];
    return held.some((each) => each?.kind === "data") && held;
  }
}

function alternatives(node) {
  const inner = unwrapped(node);
  const isEither = ts.isBinaryExpression(inner) && inner.operatorToken.kind === Syntax.BarBarToken;
  return isEither ? [...alternatives(inner.left), ...alternatives(inner.right)] : [inner];
}

const withAnyValue = ({ value, ...held }) => held;

const lastOf = (node) => (node && ts.isBlock(node) ? node.statements.at(-1) : node);
const throws = (node) => lastOf(node)?.kind === Syntax.ThrowStatement;

const isTag = (value) => typeof value === "string" || typeof value === "number";
const optionsIn = (fact) => fact.either?.flatMap((facts) => (facts.length === 1 ? optionsIn(facts[0]) : {})) ?? [fact];

/** Without doing the job in another way. */
function exits(node) {
  const last = lastOf(node);
  if (!last) return false;
  const result = unwrapped(last.expression ?? last);
  const isBare =
    ts.isReturnStatement(last) && !ts.isCallExpression(result) && !result.properties?.some(ts.isSpreadAssignment);
  return isBare || throws(last) || ts.isContinueStatement(last);
}
