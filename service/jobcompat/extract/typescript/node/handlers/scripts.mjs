// Code that the app gets as text while it runs, such as its users' scripts. It is no part of a release, so it makes the
// same of a job on any worker, as the receiver of a text that is sent on does.

import { ts } from "../compiler.mjs";
import { globalName, rootOf } from "../values/model.mjs";
import { DERIVED, isWorthFollowing } from "./held.mjs";

const OF_FILES = /^(node:)?fs\b/;

/** `{held}` for a call of what `new Function` makes of such a text. */
export function scripted(run, { node, frame, target, args }) {
  const { values, relays } = run;
  if (!args.some(isWorthFollowing) || args.some((each) => each && each.kind !== "data")) return undefined;
  const around = values.all(() => textAround(values, values.of({ node: target, scope: frame.scope })));
  if (around.isPartial || around.includes(undefined)) return undefined;
  run.work(node, true);
  for (const held of args.filter(Boolean)) {
    run.need(held);
    relays.sent({ text: held, words: () => around.toSorted() });
  }
  return { held: DERIVED };
}

/** The spelling of the function's text. Undefined where the source, or a file beside it, has all of that. */
function textAround(values, { callee, args }) {
  if (!callee || globalName(callee) !== "Function" || !args.length) return undefined;
  const trail = [];
  const text = values.of(args.at(-1), trail);
  const { node, scope } = trail.at(-1) ?? {};
  const spans = node && ts.isTemplateExpression(node) && node.templateSpans;
  const parts = spans ? spans.map((span) => values.of({ node: span.expression, scope })) : [text];
  const unknown = parts.filter((each) => !values.texts.isSetting(each));
  const isFromAFile = parts.some((each) => OF_FILES.test(rootOf(each).library ?? ""));
  return unknown.length && !isFromAFile ? values.texts.spelling(text).replace(/\s+/g, " ") : undefined;
}
