// A call whose function is not followed: what becomes of its arguments, and what it gives.

import { ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { partsWithin, startsWith } from "../schemas/paths.mjs";
import { contains, idOf, unwrapped } from "../syntax.mjs";
import { FOR_EACH_ITEM } from "../values/callers.mjs";
import { rootOf } from "../values/model.mjs";
import { deliverOverAmqp, deliverOverKafka } from "./brokers.mjs";
import { isOpen } from "./copies.mjs";
import { forward } from "./forwards.mjs";
import { DERIVED, isWorthFollowing, leavesOf } from "./held.mjs";
import { deliverOverHttp } from "./routes.mjs";
import { announce, deliver } from "./subscribers.mjs";
import { isOfUtility, noteListsBeside } from "./utilities.mjs";

const EMITTING = /^emit(Async)?$/;
const SETTLING = ["ack", "nack", "reject"];
const KEEPING = ["push", "unshift", "add", "set"];

/** `functionsAt` gives the app's functions that an expression may be. */
export function calledOutside(run, receiver, call, functionsAt) {
  const { node, method, target, written, frame, callee } = call;
  if (/^(publish|spublish|sPublish)$/.test(method)) deliver(run, call);
  if (method === "publish" || method === "sendToQueue") deliverOverAmqp(run, call);
  if (method === "send" || method === "sendBatch") deliverOverKafka(run, call);
  if (call.args.some(isWorthFollowing)) deliverOverHttp(run, call);
  // Neither settling a message nor answering a request reads its text.
  if (SETTLING.includes(method) && call.args[0]?.results) return undefined;
  if (EMITTING.test(method)) announce(run, call);
  if (ts.isNewExpression(node)) run.fields.constructed(call);
  forward(run, call);
  noteListsBeside(run, call);
  const args = run.relays.withoutTexts(call).map((held, index) => run.passed(held, written[index]));
  const beside = written.filter((_, index) => !args[index]).map((each) => ({ node: each, scope: frame.scope }));
  const isLost = callee?.kind === "lookUp" || (args.some(isWorthFollowing) && staysInApp(run, call));
  const handed = args.map((held, index) => {
    if (held?.kind === "closure") return run.consume(calledBack(run, held, args, call));
    if (!held && args.some(isWorthFollowing) && isNamedFunction(run.project, written[index]) && run.copies.of(args))
      functionsAt(written[index]).forEach((each) => run.consume(calledBack(run, each, args, call)));
    return isLost ? run.lose(held) : run.consume(held);
  });
  const result = [receiver?.results ? undefined : run.consume(receiver), ...handed].find(Boolean);
  const list = KEEPING.includes(method) && localOf(run, target.expression);
  const isSure = Boolean(list) || (args.some(isWorthFollowing) && copies(run, call));
  const copy = (isSure || mayCopy(run, args, call)) && run.copies.of(call.args, beside, isSure);
  if (list && copy && !run.bound.get(list)) run.bound.set(list, copy);
  return copy || (result && DERIVED);
}

/** A callback may get parts of the other arguments, or the items of the list whose method this is. */
function calledBack(run, callback, args, { method, target, frame }) {
  const { collections } = run.values;
  const item = () => collections.anyEntry({ node: target.expression, scope: frame.scope }, idOf(target)).item;
  const given = FOR_EACH_ITEM.includes(method) && callback === args[0] ? [{ later: item }] : [];
  const parts = callback.node.parameters.map(() => run.copies.of(args, [], false));
  return run.enter(callback, parts, { given });
}

const isNamedFunction = (project, node) => !node.arguments && project.typeOf(node).getCallSignatures().length > 0;

const copies = (run, { target, frame }) =>
  /^(Object|Array)\./.test(target.getText()) || isOfUtility(run.values, target, frame);

/** A method that gets only plain values of the data gives something else, as a query does. */
function mayCopy({ project }, args, { target }) {
  if (args.flatMap(leavesOf).some(({ use }) => use && (!use.path.length || isSentWithKeys(project, use)))) return true;
  return ts.isIdentifier(target) && !/^(String|Number|Date|parseInt|parseFloat|fetch)$/.test(target.text);
}

/** By a caller of any queue, since several may share a handler. */
function isSentWithKeys(project, use) {
  if (!isOpen(use.declared)) return false;
  const sent = [...project.enqueuing.values()].flatMap(({ sends }) => sends.flatMap(({ data }) => partsWithin(data)));
  return sent.some(
    ({ path }) => startsWith(path, use.path) && path.slice(use.path.length).some((step) => typeof step === "string"),
  );
}

function localOf(run, node) {
  const variable = ts.isIdentifier(unwrapped(node)) && run.project.declarationOf(unwrapped(node));
  return (
    variable && ts.isVariableDeclaration(variable) && run.open.some((each) => contains(each, variable)) && variable
  );
}

/** Whether code of the app's may get the arguments: a listener, a constructor, what reads a list, or an unknown function. */
function staysInApp(run, { node, target, method, frame }) {
  const { project, values } = run;
  const valuesOf = (each) => values.all(() => values.of({ node: each, scope: frame.scope }));
  if (EMITTING.test(method)) return true;
  if (ts.isNewExpression(node)) {
    const declaration = project.declarationOf(target);
    const isError = project.typeOf(node).getProperty("stack") || /(Error|Exception)$/.test(target.getText());
    return declaration && ts.isClassLike(declaration) && isOwn(declaration) && !isError;
  }
  if (KEEPING.includes(method) && valuesOf(target.expression).some((each) => each.isList || each.isMap))
    return !localOf(run, target.expression);
  const roots = valuesOf(target).map(rootOf);
  if (roots.some((each) => each.kind === "function")) return true;
  if (roots.every((each) => each.kind !== "outside" || each.library || each.global)) return false;
  if (!method) return ts.isIdentifier(target) && roots.some((each) => each.declaration);
  const isUntyped = project.typeOf(target.expression) === project.checker.getAnyType();
  const declaration = project.declarationOf(target);
  return (isUntyped || (declaration && isOwn(declaration))) && project.find("methods", method).length > 0;
}
