// Which of BullMQ's queues a value or a processor stands for, and where that is kept.

import { ts } from "../../extract/typescript/node/compiler.mjs";
import { descendants, lastName } from "../../extract/typescript/node/syntax.mjs";
import {
  UNKNOWN,
  constant,
  globalName,
  isExport,
  isUndefined,
  rootOf,
} from "../../extract/typescript/node/values/model.mjs";

export const LIBRARY = "bullmq";
const NEST = "@nestjs/bullmq";

export function processorOf(values, call) {
  const { callee, args } = values.of({ node: call });
  if (!isExport(callee, NEST, "Processor")) return undefined;
  const self = { kind: "instance", type: { kind: "class", node: call.parent.parent } };
  const queue = values.option(args[0], "name") ?? args[0] ?? constant("default");
  return {
    queue,
    handler: values.member(self, "process"),
    stores: { ...registeredStores(values, queue), ...storesOf(values, args[1]) },
  };
}

/** One that is made, injected, or asked of a container. */
export function queueOf(values, given) {
  const value = values.classes.foundation(given);
  if (isExport(value.callee, LIBRARY, "Queue")) {
    return {
      queue: value.args[0] ?? UNKNOWN,
      type: value.call?.node.typeArguments?.[0],
      stores: storesOf(values, value.args[1]),
    };
  }
  const calls = [
    ...(value.decorators ?? []).map((each) => values.of(each)),
    ...(/^(get|resolve)$/.test(value.callee?.key) ? [value] : []),
  ];
  const tokens = calls.flatMap((call) => [call, ...(call.args ?? []).slice(0, 1).map((each) => values.of(each))]);
  const token = tokens.find(
    ({ callee }) => isExport(callee, NEST, "InjectQueue") || isExport(callee, NEST, "getQueueToken"),
  );
  if (!token) return undefined;
  const queue = token.args[0] ?? constant("default");
  return { queue, type: value.declaration?.type?.typeArguments?.[0], stores: registeredStores(values, queue) };
}

export function storesOf(values, options) {
  const [prefix, configKey] = ["prefix", "configKey"].map((key) => values.option(options, key));
  const db = () => databaseOf(values, values.option(options, "connection"));
  return {
    ...(prefix &&
      !isUndefined(values.of(prefix)) && { prefix: { value: values.later(options, "prefix"), usual: "bull" } }),
    ...(configKey && { configKey: { value: configKey } }),
    ...(db() && { db: { value: { later: db }, usual: "0" } }),
  };
}

/** The `db` in a connection's options, its URL or its client's, where the source or a setting gives one. */
function databaseOf(values, connection) {
  const client = connection && values.of(connection);
  const isClient = client?.callee && rootOf(client).library === "ioredis";
  const stated = values.option(isClient ? client.args.at(-1) : connection, "db");
  const url = isClient ? client.args[0] : values.option(connection, "url");
  const [, inUrl] = String(url && values.of(url).value).match(/^rediss?:\/\/[^/]*\/(\d+)/) ?? [];
  if (!stated) return inUrl && constant(inUrl);
  const { callee, args } = values.of(stated);
  const db = callee && /^(Number|(Number\.)?parseInt)$/.test(globalName(callee)) ? args[0] : stated;
  return db && !isUndefined(values.of(db)) && values.texts.isSetting(values.of(db)) ? db : undefined;
}

/** Where `BullModule` keeps all queues, or this one. */
function registeredStores(values, queue) {
  const { project, scopes, texts } = values;
  const calls = ["forRoot", "forRootAsync", "registerQueue", "registerQueueAsync"].flatMap((method) =>
    project.find("calls", method),
  );
  const isStore = (node) =>
    /^(prefix|configKey|connection)$/.test(node.name?.text) && ts.isObjectLiteralExpression(node.parent);
  const isForIt = (argument) => {
    const named = values.option(scopes.at(argument), "name");
    return !named || texts.of(named).text === texts.of(queue).text;
  };
  const classesIn = (argument) =>
    descendants(argument, (node) => node.name?.text === "useClass" && node.initializer).flatMap(
      (node) => project.declarationOf(node.initializer) ?? [],
    );
  const given = calls
    .filter((call) => lastName(call.expression.expression ?? call) === "BullModule")
    .flatMap((call) => call.arguments);
  const holders = given
    .flatMap((each) =>
      [each, ...classesIn(each)].flatMap((code) => descendants(code, isStore)).filter(() => isForIt(each)),
    )
    .map((each) => each.parent);
  return Object.assign({}, ...holders.map((each) => storesOf(values, scopes.at(each))));
}
