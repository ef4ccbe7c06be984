// What a job returns, where other code of the app's gets that: the parent in a flow, or a caller that waits.

import { Demand } from "./demands.mjs";
import { NULL, branchesOf, present } from "./schemas/model.mjs";
import { Sent } from "./schemas/sent.mjs";
import { distinct } from "./syntax.mjs";

// A parent may start to read results that are there already. Until then, this says that it asks for none of their keys.
const NO_KEY = { properties: { "": {} } };

/** `runs` are the job's own, and `readers` those of the code that gets its result. */
export function resultOf(values, runs, readers) {
  if (!runs.length || !readers.length) return undefined;
  const demand = new Demand(readers.map((run) => run.children));
  const returned = runs
    .flatMap((run) => run.returned)
    .flatMap((each) => values.all(() => new Sent(values, true).of(each)));
  const sent = (returned.length ? returned : [NULL]).flatMap((each) => branchesOf(present(each, NULL)));
  const uses = readers.reduce((schema, run) => run.notedIn(schema, run.children, sent), demand.uses);
  return {
    type: demand.type,
    uses: Object.keys(uses).length ? uses : NO_KEY,
    sent: distinct(sent.map((each) => demand.given(each))),
  };
}
