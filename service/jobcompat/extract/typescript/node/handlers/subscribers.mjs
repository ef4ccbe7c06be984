// The app's own subscribers to what a handler publishes or emits. What they read of a message is read of the data.

import { ts } from "../compiler.mjs";
import { idOf, isFunction } from "../syntax.mjs";
import { UNKNOWN, constant } from "../values/model.mjs";
import { ANY, clientOf, libraryCalls, mayMeet, patternOf, patternsOf } from "./channels.mjs";
import { isWorthFollowing, named } from "./held.mjs";

// The calls that name the channels for each of ioredis's events. node-redis gives those calls the listener.
const SUBSCRIBING = {
  message: ["subscribe"],
  pmessage: ["psubscribe", "pSubscribe"],
  smessage: ["ssubscribe", "sSubscribe"],
};
const LISTENING = ["on", "once", "addListener"];

/** Follows each subscriber that may get what `publish(channel, message)` sends. */
export function deliver(run, { args: [, message], written, frame }) {
  const { values, project } = run;
  if (!isWorthFollowing(message)) return;
  const channels = values.all(() => patternOf(values, { node: written[0], scope: frame.scope }));
  const name = channels.length === 1 && !channels[0].includes(ANY) ? channels[0] : undefined;
  SUBSCRIBING.message.forEach((method) => project.called.add(method));
  for (const { node, subscriptions, parameters } of listenersIn(project)) {
    if (run.upstream.includes(node)) continue;
    // In one world, a wrapper has the channel and the callback of the same caller.
    values.all(() => {
      const theirs = subscriptions.length
        ? channelsOf(values, values.worlds.choose(`channel ${idOf(node)}`, subscriptions))
        : [ANY];
      if (!mayMeet(theirs, channels)) return;
      const listener = values.of(values.scopes.at(node));
      if (listener.kind !== "function") return;
      project.noteOwner(node);
      const args = parameters.map((each) => ({ message, channel: name && named(name) })[each]);
      const given = parameters.map((each) => (each === "channel" && name ? constant(name) : UNKNOWN));
      run.subscriber(node, name).enter(listener, args, { given });
    });
  }
}

/** Follows the listeners for the event of `emit(name, ...args)`, also those with NestJS's `@OnEvent`. */
export function announce(run, { args: [, ...args], written, frame }) {
  const { values, project } = run;
  const name = args.some(isWorthFollowing) && run.constantOf(written[0], frame)?.value;
  if (typeof name !== "string") return;
  const decorators = project
    .callsNamed("OnEvent")
    .filter(({ parent }) => ts.isDecorator(parent) && isFunction(parent.parent));
  const calls = project.methodCalls(LISTENING.flatMap((each) => project.find("calls", each)));
  for (const call of [...decorators, ...calls.filter((each) => each.arguments[1])]) {
    if (run.upstream.includes(call) || !call.arguments.length) continue;
    values.all(() => {
      if (values.of(values.scopes.at(call.arguments[0])).value !== name) return;
      const method = decorators.includes(call) && call.parent.parent;
      const listener = method
        ? { kind: "function", node: method, self: values.classes.anyInstance(method.parent) }
        : values.of(values.scopes.at(call.arguments[1]));
      if (listener.kind === "function") run.subscriber(call).enter(listener, args, { given: [] });
    });
  }
}

/** Each with the `node` of its function, and the calls that subscribe for it, if any are in sight. */
function listenersIn(project) {
  const calls = (methods) => libraryCalls(project, methods);
  const direct = calls(Object.values(SUBSCRIBING).flat())
    .filter((call) => call.arguments[1])
    .map((call) => ({ node: call.arguments[1], subscriptions: [call], parameters: ["message", "channel"] }));
  const ofEvents = calls(LISTENING).flatMap((call) => {
    const [event, node] = [call.arguments[0].text?.replace(/Buffer$/, ""), call.arguments[1]];
    if (!node || !Object.hasOwn(SUBSCRIBING, event)) return [];
    const subscriptions = calls(SUBSCRIBING[event]).filter((each) => clientOf(each) === clientOf(call));
    return { node, subscriptions, parameters: [...(event === "pmessage" ? ["pattern"] : []), "channel", "message"] };
  });
  // ioredis gives the callback of a subscription only an error and a count.
  const isOfEvents = (each) => ofEvents.some(({ subscriptions }) => subscriptions.includes(each.subscriptions[0]));
  return [...direct.filter((each) => !isOfEvents(each)), ...ofEvents];
}

function channelsOf(values, call) {
  return values.argumentsOf(call, values.scopes.at(call).scope).flatMap((reference) => {
    const value = values.of(reference);
    return value.kind === "function" || isNeverGiven(values, value) ? [] : patternsOf(values, reference);
  });
}

/** The parameter of a wrapper that nothing calls. */
function isNeverGiven(values, { declaration }) {
  return declaration && ts.isFunctionDeclaration(declaration.parent) && !values.callers.anyCall(declaration.parent);
}
