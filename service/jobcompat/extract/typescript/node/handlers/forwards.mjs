// Untyped data that a handler enqueues again. What the next handler reads of it is read of the first job.

import { contains } from "../syntax.mjs";
import { leavesOf, listOf, named, record } from "./held.mjs";

export function forward(run, { node, args, written }) {
  const { sends, workers } = run.values.project.enqueuing.get(node) ?? {};
  if (!sends || run.upstream.includes(node)) return;
  // A wrapper has a send for each of its callers.
  const own = sends.filter(({ origin }) => !origin || run.open.some((each) => contains(each, origin)));
  const given = args.find((each) => each?.kind === "name");
  for (const { queue, name = given?.value, argument } of own) {
    // In a list of jobs or in a flow, it is somewhere within an argument.
    const held = written.includes(argument) ? args[written.indexOf(argument)] : run.copies.of(args);
    if (!leavesOf(held).some(({ use }) => use && !use.root.isTyped)) continue;
    const job = record(Object.entries({ data: held, name: name && named(name) }));
    for (const { handler } of workers.filter((each) => each.queue === queue && each.handler))
      run.values.all(() =>
        run.subscriber(node, name).enter(handler, [handler.isBatch ? listOf(job) : job], { given: [] }),
      );
  }
}
