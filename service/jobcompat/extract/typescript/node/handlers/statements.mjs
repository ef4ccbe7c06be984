// The statements of a handler that a job of one name can reach. Each gives how it is sure to end, if it is.

import { Syntax, ts } from "../compiler.mjs";
import { isFunction } from "../syntax.mjs";
import { factsOf, isOfData } from "./held.mjs";

const [EXIT, BREAK] = ["exit", "break"];

export class Statements {
  #run;

  constructor(run) {
    this.#run = run;
  }

  all(statements, frame) {
    const next = (end, statement) => end ?? this.one(statement, frame);
    return this.#run.methods.knowing([], () => statements.reduce(next, undefined));
  }

  one(node, frame) {
    const run = this.#run;
    if (!node || isFunction(node) || ts.isTypeAliasDeclaration(node) || ts.isInterfaceDeclaration(node))
      return undefined;
    switch (node.kind) {
      case Syntax.Block:
        return this.all(node.statements, frame);
      case Syntax.ExpressionStatement:
        return void run.expressions.of(node.expression, frame);
      case Syntax.VariableDeclaration:
        return void run.bind(node, node.initializer && run.expressions.of(node.initializer, frame), frame);
      case Syntax.ReturnStatement:
        run.give(node.expression, frame);
        return EXIT;
      case Syntax.ThrowStatement:
        run.idly(() => run.consume(run.expressions.of(node.expression, frame)));
        return EXIT;
      case Syntax.BreakStatement:
      case Syntax.ContinueStatement:
        return BREAK;
      case Syntax.IfStatement:
        return this.#if(node, frame);
      case Syntax.SwitchStatement:
        return this.#switch(node, frame);
      case Syntax.TryStatement: {
        const end = this.one(node.tryBlock, frame);
        const caught = run.idly(() => this.one(node.catchClause?.block, frame));
        return run.idly(() => this.one(node.finallyBlock, frame)) ?? (caught || !node.catchClause ? end : undefined);
      }
      case Syntax.ForOfStatement: {
        const list = run.expressions.of(node.expression, frame);
        if (!list && run.keys.looped(node, frame)) return undefined;
        run.guards.looped(list, node, node.statement, frame);
        const item = run.itemOf(list);
        const [variable] = node.initializer.declarations ?? [];
        if (variable) run.bind(variable, item, frame);
        else run.consume(item);
        return void this.one(node.statement, frame);
      }
      default:
        ts.forEachChild(node, (child) => {
          if (ts.isExpression(child)) run.consume(run.expressions.of(child, frame));
          else this.one(child, frame);
        });
        return undefined;
    }
  }

  #if(node, frame) {
    const run = this.#run;
    const test = run.guards.test(node, frame);
    if (test?.kind === "name") return this.one(test.value ? node.thenStatement : node.elseStatement, frame);
    run.keys.deferred(node, test, frame);
    const branch = (each, facts) => run.under(test, () => this.one(each, frame), facts);
    const way = test?.ifTrue?.some((each) => "value" in each) ? this.#byTag(frame) : (walk) => walk();
    const ends = [
      way(() => branch(node.thenStatement, test?.ifTrue)),
      way(() => branch(node.elseStatement, test?.ifFalse)),
    ];
    if (node.parent.statements && ends.some(Boolean)) run.methods.learn(factsOf(test, ends[0] ? "ifFalse" : "ifTrue"));
    if (isOfData(test) && ends.some(Boolean)) run.isConditional = true;
    return ends.every(Boolean) ? (ends.includes(BREAK) ? BREAK : EXIT) : undefined;
  }

  /** A function to follow each of the ways that a tag picks from. What one does is no work of the others. */
  #byTag(frame) {
    const run = this.#run;
    const atFirst = run.hasWorked;
    return (walk) => {
      const soFar = run.hasWorked;
      run.hasWorked = atFirst;
      const end = walk();
      // Nor is it on the way to the code that follows, if it ends the job.
      run.hasWorked = soFar || (run.hasWorked && !(end === EXIT && frame.isLast));
      return end;
    };
  }

  #switch(node, frame) {
    const run = this.#run;
    const { clauses } = node.caseBlock;
    const subject = run.expressions.of(node.expression, frame);
    const from = (index) =>
      this.all(
        clauses.slice(index).flatMap((each) => each.statements),
        frame,
      );
    const isTrue = node.expression.kind === Syntax.TrueKeyword;
    const tests = clauses.map(({ expression }) => {
      if (!expression) return undefined;
      return isTrue ? run.expressions.test(expression, frame) : run.cases.compared(subject, expression, frame);
    });
    if (clauses.every((each, index) => !each.expression || tests[index]?.kind === "name")) {
      const match = tests.findIndex((each) => each?.value);
      const index = match < 0 ? clauses.findIndex(ts.isDefaultClause) : match;
      const [first] = clauses.slice(index).flatMap((each) => each.statements);
      if (match >= 0 && (!first || ts.isBreakStatement(first))) run.cases.hasEmptyCase = true;
      if (match >= 0 && first && ts.isThrowStatement(first.statements?.[0] ?? first)) run.cases.hasThrowingCase = true;
      return index >= 0 && from(index) === EXIT ? EXIT : undefined;
    }
    run.need(subject);
    run.guards.switched(subject, node, tests, frame);
    run.guards.closedSwitch(subject, clauses, frame);
    const test = tests.find(isOfData);
    const [ends, way] = [[], this.#byTag(frame)];
    let ways = []; // The facts of each case that leads to this one.
    for (const [index, { expression, statements }] of clauses.entries()) {
      const facts = expression ? factsOf(tests[index], "ifTrue") : tests.flatMap((each) => factsOf(each, "ifFalse"));
      ways = ends.at(-1) ? [facts] : [...ways, facts];
      const walk = () => way(() => this.all(statements, frame));
      ends.push(run.under(test, walk, ways.length > 1 ? [{ either: ways }] : facts));
    }
    if (test && ends.includes(EXIT)) run.isConditional = true;
    const leaves = (index) => ends.slice(index).find(Boolean) === EXIT;
    const passed = tests.flatMap((each, index) => (leaves(index) ? factsOf(each, "ifFalse") : []));
    if (node.parent.statements) run.methods.learn(passed.filter((each) => !each.kinds));
    return undefined;
  }
}
