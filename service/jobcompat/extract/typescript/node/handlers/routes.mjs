// The app's own HTTP routes that a handler may post its data to. What they read of the body is read of the data.

import { ts } from "../compiler.mjs";
import { APP } from "../project/sources.mjs";
import { contains, isFunction, lastName, parametersOf } from "../syntax.mjs";
import { UNKNOWN, constant, isUndefined } from "../values/model.mjs";
import { ANY, libraryCalls } from "./channels.mjs";
import { asText, carrier, isWorthFollowing } from "./held.mjs";

const VERBS = ["post", "put", "patch"];
const OF_A_FILE = /\/app(\/.*)\/route\.\w+$|\/pages(\/api\/.*?)(\/index)?\.\w+$/;

/** For `fetch`, and for the `post` and its like of clients such as axios, got and ky. */
export function deliverOverHttp(run, call) {
  const { values } = run;
  const request = requestOf(run, call);
  if (!request || !isWorthFollowing(request.body)) return;
  // An address without a path in sight is taken to be another service's.
  const paths = values.all(() => stepsOf(values, request.url)).filter((steps) => steps.some((each) => each !== ANY));
  if (!paths.length) return;
  const verbs = values.all(() => values.texts.of(request.verb).text?.toLowerCase()).flatMap((each) => each ?? VERBS);
  const text = asText(request.body);
  for (const [node, find] of routesIn(
    values,
    VERBS.filter((each) => verbs.includes(each)),
  )) {
    values.all(() => {
      const { steps, handlers } = find();
      if (!steps.some((route) => paths.some((path) => leadsTo(path, route)))) return;
      const body = run.relays.decoded(text, "JSON");
      const inner = carrier({ body }, { json: body, text });
      const whole = carrier({ body, request: inner, req: inner }, { json: body, text });
      for (const each of handlers) run.follow(node, each, argumentsFor(run, values.of(each), whole, body));
    });
  }
}

function requestOf({ values }, { target, method, args, written, frame }) {
  const [url, options] = written.map((node) => ({ node, scope: frame.scope }));
  const inOptions = (held) => ["body", "json", "data"].map((key) => held?.fields?.get(key)).find(Boolean);
  if (VERBS.includes(method)) {
    const takesOptions = /^(got|ky)$/.test(lastName(target.expression));
    return { url, verb: constant(method), body: takesOptions ? inOptions(args[1]) : args[1] };
  }
  if (!/^(fetch|axios|got|ky|request)$/.test(lastName(target)) || !url) return undefined;
  if (options) return { url, verb: values.later(options, "method"), body: inOptions(args[1]) };
  return { url: values.later(url, "url"), verb: values.later(url, "method"), body: inOptions(args[0]) };
}

/** The steps of an address's path. A part that the source does not have is `ANY`. */
function stepsOf(values, reference) {
  const value = values.of(reference);
  if (value.of && value.key === "href") return stepsOf(values, value.of);
  if (value.callee?.key === "toString") return stepsOf(values, value.callee.of);
  if (value.callee?.global === "URL") return stepsOf(values, value.args[0] ?? UNKNOWN);
  return split(values.texts.of(reference).text ?? value.inner ?? ANY);
}

function split(text) {
  const path = text.replace(/\$\{[^}]*\}/g, ANY).replace(/^\w+:\/\/[^/]*|[?#].*/g, "");
  const steps = path.split("/").filter((each) => each && !/^\(.*\)$/.test(each));
  return steps.map((each) => (/^[:[]|\*/.test(each) ? ANY : each));
}

/** Either may start with steps that are not in sight, so their ends must agree, and in more than placeholders. */
function leadsTo(path, route) {
  const pairs = route.slice(-path.length).map((step, index, all) => [step, path.at(index - all.length)]);
  const agree = pairs.every(([one, other]) => one === other || one === ANY || other === ANY);
  return agree && pairs.some(([one, other]) => one === other && one !== ANY);
}

/** Pairs of some code and a function, which gives the `steps` of each of its paths and its `handlers`. */
function routesIn(values, verbs) {
  const { project, scopes, classes } = values;
  const called = (call) => {
    const chain = chainStartOf(call);
    const [path, ...rest] = [
      ...(chain ? [scopes.at(chain.arguments[0])] : []),
      ...values.argumentsOf(call, scopes.at(call).scope),
    ];
    const isWhole = lastName(call.expression) === "route";
    const handlers = [...rest, ...[path, ...rest].flatMap((each) => values.option(each, "handler") ?? [])];
    const own = handlers.length ? (isWhole ? values.option(path, "url") : path) : undefined;
    const isIt = own && handlers.some((each) => values.of(each).kind === "function" || values.of(each).callee);
    return {
      steps: isIt ? mountsOf(values, chain ?? call).map((mount) => [...mount, ...stepsOf(values, own)]) : [],
      handlers,
    };
  };
  const decorated = ({ parent: { parent: method }, arguments: own }) => {
    const controller = (ts.getDecorators(method.parent) ?? []).map((each) => each.expression).find(isController);
    const stepsIn = ([node]) => {
      const path = node && (values.option({ node }, "path") ?? { node });
      return path && !isUndefined(values.of(path)) ? stepsOf(values, path) : [];
    };
    return {
      steps: [[...stepsIn(controller?.arguments ?? []), ...stepsIn(own)]],
      handlers: [{ kind: "function", node: method, self: classes.anyInstance(method.parent) }],
    };
  };
  const exported = (file, [, ofApp, ofPages]) => ({
    steps: [split(ofApp ?? ofPages)],
    handlers: (ofApp ? verbs.map((each) => each.toUpperCase()) : ["default"]).map((name) =>
      values.names.exported(file, name),
    ),
  });
  const decorators = verbs
    .flatMap((verb) => project.callsNamed(verb[0].toUpperCase() + verb.slice(1)))
    .filter(({ parent }) => ts.isDecorator(parent) && isFunction(parent.parent));
  const files = project.files.filter((file) => OF_A_FILE.test(ownName(file)));
  return [
    ...libraryCalls(project, [...verbs, "route"]).map((call) => [call, () => called(call)]),
    ...decorators.map((call) => [call, () => decorated(call)]),
    ...files.map((file) => [file, () => exported(file, ownName(file).match(OF_A_FILE))]),
  ];
}

/** The `route(path)` of `route(path).get(…).post(…)`. */
function chainStartOf(call) {
  const inner = call.expression.expression;
  if (!inner || !ts.isCallExpression(inner)) return undefined;
  return lastName(inner.expression) === "route" && inner.arguments.length === 1 ? inner : chainStartOf(inner);
}

const ownName = (file) => file.fileName.slice(APP.length - 1);
const isController = (node) => ts.isCallExpression(node) && lastName(node.expression) === "Controller";

/** The steps under which the router of this call is mounted, by `use(path, router)` or `register(plugin, { prefix })`. */
function mountsOf(values, route) {
  const { project, scopes } = values;
  const router = values.of(scopes.at(route.expression.expression)).call?.node;
  const mounts = libraryCalls(project, ["use", "route", "register"]).flatMap((call) =>
    values.afresh(() => {
      const [first, ...rest] = call.arguments.map((each) => scopes.at(each));
      if (!rest.length) return undefined;
      if (router && rest.some((each) => values.of(each).call?.node === router)) return stepsOf(values, first);
      const [plugin, prefix] = [values.of(first), values.option(rest[0], "prefix")];
      return prefix && plugin.kind === "function" && contains(plugin.node, route) && stepsOf(values, prefix);
    }),
  );
  return mounts.some(Boolean) ? mounts.filter(Boolean) : [[]];
}

/** NestJS says by decorators what each parameter gets. */
function argumentsFor(run, handler, request, body) {
  const parameters = handler.kind === "function" ? parametersOf(handler.node) : [];
  if (!parameters.some(ts.getDecorators)) return [request];
  return parameters.map((parameter) => {
    const { expression, arguments: [key] = [] } = ts.getDecorators(parameter)?.[0].expression ?? {};
    const name = expression && lastName(expression);
    if (name === "Body") return key?.text ? run.member(body, key.text) : body;
    return /^Req(uest)?$/.test(name) ? request : undefined;
  });
}
