// What the code that gets a value asks of it, in the form that a contract has.

import { both, either, filled } from "./schemas/merging.mjs";
import { CASES, HANDED_ON, INSISTED, LOST, NAMES, NEEDED_LATER, NULL, PLACES } from "./schemas/model.mjs";
import { SPARSE, STAND_IN, UNSEEN } from "./schemas/model.mjs";
import { branchesOf, isBlank, isObject, propertyOf, withParts, without, withoutNotes } from "./schemas/model.mjs";
import { loosened, withRelays } from "./schemas/relayed.mjs";
import { distinct } from "./syntax.mjs";

const NOTES_OF_USE = [CASES, HANDED_ON, INSISTED, LOST, NEEDED_LATER];

export class Demand {
  #read;
  #strict; // With what is only sent on.
  #entire;
  #relays;

  /** There is one of the `uses` for each piece of code. */
  constructor(uses) {
    const demandOf = (each, isEntire) => withoutNotes(each.map((use) => use.demand(isEntire)).reduce(both), SPARSE);
    const [all, strict] = [uses.flatMap((use) => use.all), uses.map((use) => use.strictly())];
    // A validator may refuse a key that nothing else reads.
    this.#relays = all.some((use) => use.isValidated) ? [] : all.filter((use) => use.destinations.size);
    this.#strict = demandOf(strict, false);
    this.#read = this.#relays.length ? demandOf(uses, false) : this.#strict;
    this.#entire = withoutNotes(demandOf(strict, true), ...NOTES_OF_USE);
    this.isTyped = uses.some((use) => use.isTyped);
  }

  /** As far as it is read. Undefined where the code states none. */
  get type() {
    const asked = this.#relays.length ? loosened(this.#strict, this.#read, this.#relays) : this.#strict;
    const type = withoutNotes(asked, ...NOTES_OF_USE);
    return this.isTyped && !isBlank(type) ? type : undefined;
  }

  /** With what is not read. */
  get declared() {
    return this.isTyped ? this.#entire : undefined;
  }

  get uses() {
    return withRelays(outline(this.#read), this.#read, this.#relays);
  }

  /** A value that is sent, with its unknown parts as this code has them. */
  given(sent) {
    return asFarAsRead(withoutNotes(filled(sent, this.declared), "default", PLACES, SPARSE, UNSEEN), this.#strict);
  }
}

/** With the objects of a union as one, so that each key is in sight. */
function outline(schema) {
  const objects = branchesOf(schema).filter(isObject);
  const one = objects.length > 1 ? either([schema]) : without(schema, NAMES);
  const insisted = one[INSISTED] && { required: distinct([...(one.required ?? []), ...one[INSISTED]]).sort() };
  const whole = withParts({ ...without(one, INSISTED), ...insisted }, outline);
  return objects.length > 1 && branchesOf(schema).some((each) => each.type === "null")
    ? { anyOf: [NULL, whole] }
    : whole;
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
