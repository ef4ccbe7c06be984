// What a job returns and what progress it saves, where code of the app's gets that, as the parent in a flow does.

import { Demand } from "./demands.mjs";
import { NULL, branchesOf, ofConstant, present } from "./schemas/model.mjs";
import { Sent } from "./schemas/sent.mjs";
import { distinct } from "./syntax.mjs";

// A parent may start to read results that are there already. Until then, this says that it asks for none of their keys.
const NO_KEY = { properties: { "": {} } };
const AT_FIRST = { result: NULL, progress: ofConstant(0) };

export const savedAs = (values, reference) => values.all(() => new Sent(values, true).of(reference));

/** `readers` are pairs of a run and its use of this outcome. `saved` gives the schemas of what is saved as it. */
export function outcomeOf(name, readers, saved) {
  if (!readers.length) return { name, uses: {}, sent: [{}] };
  const demand = new Demand(readers.map(([, use]) => use));
  const schemas = saved();
  const sent = (schemas.length ? schemas : [AT_FIRST[name]]).flatMap((each) => branchesOf(present(each, NULL)));
  const uses = readers.reduce((schema, [run, use]) => run.notedIn(schema, use, sent), demand.uses);
  return {
    name,
    type: demand.type,
    uses: Object.keys(uses).length ? uses : NO_KEY,
    sent: distinct(sent.map((each) => demand.given(each))),
  };
}
