// What each expression of a handler holds of the job. See held.mjs.

import { Syntax, ts } from "../compiler.mjs";
import { contains, isAccess, isAssignment, isCast, isFunction, isNothing, isWrapping } from "../syntax.mjs";
import { lastName, unwrapped, withWrapping } from "../syntax.mjs";
import { assertsPresence, spoilsResult } from "./absences.mjs";
import { withFallback } from "./fallbacks.mjs";
import {
  DERIVED,
  choicesOf,
  excused,
  isOfData,
  isOptional,
  joined,
  negated,
  ofPresence,
  partsOf,
  record,
  stronger,
} from "./held.mjs";
import { noteJobId, noteMeanings } from "./meanings.mjs";
import { nameOfItem } from "./places.mjs";

const EQUAL = ["===", "=="];
const UNEQUAL = ["!==", "!="];

function mayBeMissing(node) {
  const inner = withWrapping(node);
  const { left, operatorToken, questionDotToken, expression } = inner.parent;
  return left === inner ? ["??", "||"].includes(operatorToken.getText()) : questionDotToken && expression === inner;
}

/** Where `a?.b` is there, so is `a`. */
function reachedThrough(whole, access, held) {
  if (whole?.kind !== "data" || !ts.isOptionalChain(access)) return held;
  return held.kind === "data" ? { ...held, through: whole } : { ...held, falseWithout: [whole] };
}

export class Expressions {
  #run;

  constructor(run) {
    this.#run = run;
  }

  of(node, frame) {
    const run = this.#run;
    const held = run.conditions.traced(() => this.#of(node, frame));
    if (held?.kind !== "data" || run.isIdle || isWrapping(node)) return held;
    noteMeanings(run.project, held.use, node);
    if (spoilsResult(node)) run.guards.reliedOn(held, node);
    return held;
  }

  #of(node, frame) {
    const run = this.#run;
    if (node === run.source?.node) return run.source.held;
    if (isWrapping(node)) {
      const held = this.of(node.expression, frame);
      if (ts.isNonNullExpression(node)) run.guards.insist(held);
      if (!isCast(node)) return held;
      const cast = run.typed(held, node.type, true);
      return isOptional(held) && assertsPresence(run.project, node) ? { ...cast, castFrom: node.expression } : cast;
    }
    if (isFunction(node)) return { kind: "closure", node, scope: frame.scope };
    if (isAccess(node)) return this.#accessed(node, frame);
    switch (node.kind) {
      case Syntax.Identifier:
        return this.#named(node, frame);
      case Syntax.CallExpression:
      case Syntax.NewExpression:
        return run.calls.of(node, frame);
      case Syntax.BinaryExpression:
        return this.#binary(node, frame);
      case Syntax.ObjectLiteralExpression:
        return this.#record(node, frame);
      case Syntax.ArrayLiteralExpression:
        return run.lists.written(node, frame);
      case Syntax.SpreadElement:
        return run.lists.spread(this.of(node.expression, frame));
      case Syntax.ConditionalExpression: {
        const condition = unwrapped(node.condition);
        const isPlain = isAccess(condition) || ts.isIdentifier(condition);
        const value = isPlain ? this.of(node.condition, frame) : undefined;
        const test = isPlain ? run.tested(value) : this.test(node.condition, frame);
        if (test?.kind === "name") return this.of(test.value ? node.whenTrue : node.whenFalse, frame);
        const branch = (each, facts) => run.under(test, () => this.#alone(each, frame, test), facts);
        const whenTrue = withFallback(run, node, value, frame, () => branch(node.whenTrue, test?.ifTrue));
        return run.oneOf([whenTrue, branch(node.whenFalse, test?.ifFalse)]) ?? (test && DERIVED);
      }
      case Syntax.TypeOfExpression: {
        const held = this.of(node.expression, frame);
        run.methods.checked(held);
        return run.tested(held) && { ...DERIVED, typeOf: held };
      }
      case Syntax.PrefixUnaryExpression:
        if (node.operator !== Syntax.ExclamationToken) return this.#opaque(node, frame);
        return negated(this.test(node.operand, frame));
      case Syntax.TaggedTemplateExpression:
        run.work(node, false);
        return this.#opaque(node, frame);
      default:
        return this.#opaque(node, frame);
    }
  }

  /** Under a test of the data, a value is used there and then, and not where the result goes. */
  #alone(node, frame, test) {
    const held = this.#run.methods.withFacts(this.of(node, frame));
    return isOfData(test) && held?.kind === "data" ? this.#run.anyOf([held]) : held;
  }

  /** As a condition, which allows for a missing value. */
  test(node, frame) {
    const inner = unwrapped(node);
    const operator = ts.isBinaryExpression(inner) && inner.operatorToken.getText();
    if (operator === "&&" || operator === "||") {
      const left = this.test(inner.left, frame);
      if (left?.kind === "name")
        return Boolean(left.value) === (operator === "||") ? left : this.test(inner.right, frame);
      const facts = operator === "&&" ? left?.ifTrue : left?.ifFalse;
      const right = this.#run.under(left, () => this.test(inner.right, frame), facts);
      if (right?.kind === "name" && Boolean(right.value) === (operator === "||")) return right;
      return joined(left, operator, right);
    }
    return this.#run.tested(this.of(node, frame));
  }

  #opaque(node, frame) {
    let result;
    ts.forEachChild(node, (child) => {
      if (ts.isTypeNode(child)) return;
      if (ts.isStatement(child)) this.#run.statements.one(child, frame);
      else result = this.#run.consume(this.of(child, frame)) ?? result;
    });
    return result;
  }

  #named(node, frame) {
    const declaration = this.#run.project.symbolOf(node)?.valueDeclaration;
    const isLocal =
      declaration && isFunction(declaration) && this.#run.open.some((each) => contains(each.body, declaration));
    return isLocal ? { kind: "closure", node: declaration, scope: frame.scope } : this.#run.bound.get(declaration);
  }

  #accessed(node, frame) {
    const run = this.#run;
    const whole = this.of(node.expression, frame);
    if (!whole && run.fields.at(node)) return run.fields.at(node);
    run.guards.reached(whole, node);
    if (whole?.kind === "job" && node.name?.text === "id" && !run.isIdle) noteJobId(run.project, whole.use, node);
    const reached = node.questionDotToken ? excused(whole) : whole;
    if (node.name) return reachedThrough(whole, node, run.member(reached, node.name.text));
    const key = this.of(node.argumentExpression, frame);
    if (key?.kind === "name" && (whole?.base ?? whole)?.kind !== "data")
      return run.cases.lookUp(whole, node.expression, key, frame);
    if (key?.kind === "data") run.cases.compareWithKeys(key, node.expression, frame);
    if (ts.isCallExpression(node.parent) && node.parent.expression === node && !node.parent.questionDotToken)
      run.guards.reliedOn(key, node.argumentExpression);
    run.consume(key);
    const isDeleted = ts.isDeleteExpression(node.parent);
    const isChosen = (whole?.base ?? whole)?.kind === "data" && key?.kind !== "data" && !isDeleted;
    const value = isChosen
      ? run.keys.named(node.argumentExpression, frame, !mayBeMissing(node))
      : whole && run.constantOf(node.argumentExpression, frame)?.value;
    if (typeof value === "string") return run.member(reached, value);
    // It may be any key, also one that is new.
    if ((whole?.base ?? whole)?.kind === "data" && value === undefined && !isDeleted)
      (whole.base ?? whole).use.isLost = true;
    if (Number.isInteger(value) && value >= 0) return run.itemAt(reached, value, nameOfItem(run.project, node));
    return run.itemOf(reached) ?? (key && DERIVED);
  }

  #binary(node, frame) {
    const run = this.#run;
    const operator = node.operatorToken.getText();
    if (isAssignment(node)) return this.#assigned(node, frame);
    if (operator === "&&") {
      const test = this.test(node.left, frame);
      if (test?.kind === "name" && !test.value) return test;
      const right = run.under(test, () => this.#alone(node.right, frame, test), test?.ifTrue);
      return right && right.kind !== "derived" ? right : joined(test, operator, right);
    }
    if (ts.isTypeOfExpression(node.left) && ts.isStringLiteralLike(node.right) && node.right.text === "undefined") {
      const test = this.test(node.left.expression, frame);
      if (!isOfData(test)) return test && DERIVED;
      return EQUAL.includes(operator) ? negated(ofPresence(test)) : ofPresence(test);
    }
    const left = this.of(node.left, frame);
    if (operator === "??" || operator === "||") {
      if (left?.kind === "name") return left.value ? left : this.of(node.right, frame);
      if (left?.isFound === false) return this.of(node.right, frame);
      const fails = ts.isCallExpression(node.right) && run.project.typeOf(node.right).flags & ts.TypeFlags.Never;
      if (fails) run.guards.insist(left);
      else run.fallBack(left, node.right, frame);
      const facts = left?.kind === "data" ? [{ use: left.use, state: "falsy" }] : left?.ifFalse;
      const other = run.under(left, () => excused(this.of(node.right, frame)), facts);
      // As in `data.payload ?? data`, where jobs have two forms.
      if (left?.kind === "data" && other?.use === left.use.parent) return run.anyOf([excused(left), other]);
      const right = run.under(left, () => run.consume(other), facts);
      return stronger(left?.kind === "derived" ? DERIVED : excused(left), right);
    }
    if (left?.isCount && node.right.getText() === "0" && [">", ...EQUAL, ...UNEQUAL].includes(operator))
      return EQUAL.includes(operator) ? negated(left) : left;
    const right = this.of(node.right, frame);
    if (EQUAL.includes(operator) || UNEQUAL.includes(operator)) {
      const [held, other] = left ? [left, node.right] : [right, node.left];
      if (left && right) run.consume(right);
      const result = isNothing(other) ? this.#isMissing(held, other, operator) : run.cases.compared(held, other, frame);
      const test =
        left?.kind === "derived" && right?.kind === "data"
          ? { ...result, ...run.cases.equalled(right, node.left) }
          : result;
      return EQUAL.includes(operator) ? test : negated(test);
    }
    if (operator === "in" && left?.kind === "name") return run.cases.isAmongKeys(left, node.right, frame);
    const hasKey = operator === "in" && !left && run.keys.has(right, node.left, frame);
    if (hasKey) return hasKey;
    if (operator === "in" && right?.isEnvelope) return undefined;
    const told =
      operator === "instanceof"
        ? run.methods.hasClass(left, lastName(node.right))
        : run.numbers.bounded(left, operator, node.right, frame);
    run.methods.computedWith(left, operator, right, [node.left, node.right]);
    const result = stronger(run.consume(left), run.consume(right));
    return told ? { ...DERIVED, ...told } : result;
  }

  #isMissing(held, nothing, operator) {
    const test = ofPresence(this.#run.tested(held));
    const isOnlyNull = nothing.kind === Syntax.NullKeyword && ["===", "!=="].includes(operator);
    return held?.kind === "data" && !isOnlyNull ? negated(test) : test && DERIVED;
  }

  #assigned(node, frame) {
    const run = this.#run;
    const [target, held] = [unwrapped(node.left), this.of(node.right, frame)];
    if (node.operatorToken.kind === Syntax.EqualsToken) this.#overwritten(target, node.right, held, frame);
    else run.tested(this.of(target, frame))?.falseWithout?.forEach(({ use }) => (use.subject.isFilledIn = true));
    const variable = ts.isIdentifier(target) && run.project.declarationOf(target);
    if (variable) this.#filledIn(run.bound.get(variable)?.use?.subject, held);
    // What a variable gets under a test, or outside the handler, is followed no further.
    const isLocal = variable && run.open.some((each) => contains(each, variable));
    if (target.expression?.kind === Syntax.ThisKeyword) run.fields.set(run.project.declarationOf(target), held);
    if (!isLocal) return run.lose(held);
    if (run.isConditional || run.bound.get(variable))
      return run.relays.gathered(variable, node, held, frame) ? held : run.lose(held);
    run.bind(variable, held, frame);
    return held;
  }

  /** What had the value of `use` gets `held`, as in `if (!kind) kind = "a"` and `kind = kind ?? "a"`. */
  #filledIn(use, held) {
    if (!use) return;
    const isLacking = (fact) =>
      (fact.state === "falsy" && fact.use.subject === use) || (use.fallsBackToNoItems && fact.restsOn?.includes(use));
    const hasFallback = use.hasFallback && held?.excused?.includes(use);
    if (hasFallback || this.#run.methods.known.some(isLacking)) use.isFilledIn = true;
  }

  /** Takes note of the place in the data that gets `value`, and reads nothing of it. */
  #overwritten(target, value, held, frame) {
    const run = this.#run;
    const whole = this.of(target.expression ?? target, frame);
    const key = isAccess(target) ? target.name?.text : undefined;
    if (whole?.kind === "data") this.#filledIn(whole.use.keys.get(key), held);
    if (whole?.kind === "job" && key === "data") run.methods.replaced(whole);
    choicesOf(whole).forEach((each) => run.methods.replaced(each, key));
    if (key !== undefined && whole?.kind === "data" && !whole.use.path.length) run.updates.assigned(key, value, frame);
  }

  #record(node, frame) {
    const run = this.#run;
    const [made, mixed, beside] = [record(), [], []];
    for (const each of node.properties) {
      const held = this.of(isFunction(each) ? each : (each.initializer ?? each.expression ?? each.name), frame);
      const key =
        each.name &&
        (ts.isComputedPropertyName(each.name) ? run.constantOf(each.name.expression, frame)?.value : each.name.text);
      if (ts.isSpreadAssignment(each) && each === node.properties[0] && held?.kind === "data") made.base = held;
      else if (key !== undefined) made.fields.set(String(key), held);
      else if (held) mixed.push(excused(held));
      else beside.push({ node: each.expression ?? each.name.expression, scope: frame.scope });
    }
    mixed.forEach((each) => run.consume(each));
    made.base ??= run.copies.of(mixed, beside);
    return partsOf(made).some(Boolean) ? made : undefined;
  }
}
