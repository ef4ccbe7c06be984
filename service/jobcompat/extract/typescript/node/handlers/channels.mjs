// The names of channels, topics and addresses, with `ANY` for what only the running app knows.

import { ts } from "../compiler.mjs";
import { lastName, unwrapped } from "../syntax.mjs";

export const ANY = "*";

export function patternOf(values, reference) {
  const text = values.texts.of(reference).text ?? values.of(reference).inner ?? ANY;
  return text.replace(/\$\{.*\}|\[.*\]|\?/g, ANY);
}

/** For a name, or a list of them. */
export function patternsOf(values, reference) {
  const value = values.of(reference);
  const all = value.isList ? values.collections.entriesOf(value).map((each) => each.item) : [reference];
  return all.map((each) => (values.of(each).value instanceof RegExp ? ANY : patternOf(values, each)));
}

export function mayMatch(one, other) {
  const [ours, theirs] = [one, other].map((each) => each.split(ANY));
  if (ours.length === 1 && theirs.length === 1) return one === other;
  const startAlike = ours[0].startsWith(theirs[0]) || theirs[0].startsWith(ours[0]);
  return startAlike && (ours.at(-1).endsWith(theirs.at(-1)) || theirs.at(-1).endsWith(ours.at(-1)));
}

export const mayMeet = (some, others) => some.some((one) => others.some((other) => mayMatch(one, other)));

/** Those with arguments, of a method that has no code in the app. */
export function libraryCalls(project, methods) {
  const calls = project.methodCalls(methods.flatMap((each) => project.find("calls", each)));
  return calls.filter((call) => !project.declarationOf(call.expression)?.body);
}

/** The `redis` of `this.redis.on(…)` and of `redis().on(…)`. */
export function clientOf(call) {
  const client = unwrapped(call.expression.expression);
  return lastName(ts.isCallExpression(client) ? client.expression : client);
}
