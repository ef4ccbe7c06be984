// What the code that gets a value asks of it, in the form that a contract has.

import { both, either, filled } from "./schemas/merging.mjs";
import { CASES, HANDED_ON, INSISTED, LOST, NAMES, NEEDED_LATER, PLACES, STAND_IN } from "./schemas/model.mjs";
import { branchesOf, isBlank, isObject, propertyOf, withParts, without, withoutNotes } from "./schemas/model.mjs";
import { distinct } from "./syntax.mjs";

const NOTES_OF_USE = [CASES, HANDED_ON, INSISTED, LOST, NEEDED_LATER];

export class Demand {
  #read;
  #entire;

  /** There is one of the `uses` for each piece of code. */
  constructor(uses) {
    const [read, entire] = [false, true].map((isEntire) => uses.map((use) => use.demand(isEntire)).reduce(both));
    [this.#read, this.#entire] = [read, withoutNotes(entire, ...NOTES_OF_USE)];
    this.isTyped = uses.some((use) => use.isTyped);
  }

  /** As far as it is read. Undefined where the code states none. */
  get type() {
    const type = withoutNotes(this.#read, ...NOTES_OF_USE);
    return this.isTyped && !isBlank(type) ? type : undefined;
  }

  /** With what is not read. */
  get declared() {
    return this.isTyped ? this.#entire : undefined;
  }

  get uses() {
    return outline(this.#read);
  }

  /** A value that is sent, with its unknown parts as this code has them. */
  given(sent) {
    return asFarAsRead(withoutNotes(filled(sent, this.declared), "default", PLACES), this.#read);
  }
}

/** With the objects of a union as one, so that each key is in sight. */
function outline(schema) {
  const objects = branchesOf(schema).filter(isObject);
  const one = objects.length > 1 ? either([schema]) : without(schema, NAMES);
  const insisted = one[INSISTED] && { required: distinct([...(one.required ?? []), ...one[INSISTED]]).sort() };
  return withParts({ ...without(one, INSISTED), ...insisted }, outline);
}

/** A stand-in in what is sent matters only where the handler gets to it. */
function asFarAsRead(sent, demand) {
  if (!demand) return withoutNotes(sent, STAND_IN, NAMES, "contentSchema");
  const readers = demand.anyOf ?? [demand];
  if (readers.some((each) => each[HANDED_ON] || each[STAND_IN]) || !sent.properties) return sent;
  return withParts(sent, (inner, key) =>
    asFarAsRead(inner, readers.map((each) => propertyOf(each, key)).find(Boolean)),
  );
}
