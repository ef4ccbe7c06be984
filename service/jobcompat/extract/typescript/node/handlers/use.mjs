// What a handler does with a job's data, or with one value within it.

import { both, either } from "../schemas/merging.mjs";
import {
  CASES,
  HANDED_ON,
  NEEDED_LATER,
  STAND_IN,
  branchesOf,
  entriesOf,
  isBlank,
  isObject,
  isUnknown,
} from "../schemas/model.mjs";
import { array, object, optional, present, propertyOf, union, withEntries } from "../schemas/model.mjs";
import { kept } from "../syntax.mjs";

export class Use {
  keys = new Map();
  items; // Of a list, or the values of a map.
  views = new Map(); // The same value as a cast, an annotation or a validator has it.
  cases = new Set();
  isWhole = false; // It goes to code that is not followed.
  isNeeded = false;
  isNeededLater = false; // Only where a test of the data lets the code get there.
  isTested = false;
  hasFallback = false;
  isValidated = false;
  isConditional = false; // For a view.
  fallback; // `{value}`, where that is a constant.

  constructor(declared = {}, parent = undefined, isView = false) {
    Object.assign(this, { declared, parent, isView });
  }

  key(name) {
    const inner = (branch) => propertyOf(branch, name) ?? (branch.additionalProperties || []);
    return kept(this.keys, name, () => this.#within(inner));
  }

  item() {
    const inner = (branch) => [branch.prefixItems ?? [], branch.items ?? (branch.additionalProperties || [])].flat();
    return (this.items ??= this.#within(inner));
  }

  #within(inner) {
    const found = (this.declared.anyOf ?? [this.declared]).flatMap(inner);
    return new Use(found.length ? union(found) : {}, this);
  }

  view(declared, isConditional) {
    const make = () => Object.assign(new Use(declared, this, true), { isConditional });
    return kept(this.views, JSON.stringify([declared, isConditional]), make);
  }

  /** The value, and all that leads to it, must be there, but for those in `excused`. */
  need(isConditional, excused) {
    for (let use = this; use; use = use.parent) {
      if (!excused.includes(use.subject)) use.subject[isConditional ? "isNeededLater" : "isNeeded"] = true;
    }
  }

  /** The one of which this is a view. */
  get subject() {
    return this.isView ? this.parent.subject : this;
  }

  get isReadInPart() {
    return this.keys.size > 0 || [...this.views.values()].some((each) => each.isReadInPart);
  }

  get isTyped() {
    return !isBlank(this.declared) || [...this.views.values()].some((each) => each.isTyped);
  }

  /** The declared type less all that is not read, with what the code needs beyond it. `isEntire` leaves nothing out. */
  demand(isEntire = false) {
    const views = [...this.views.values()];
    const [sure, some] = [false, true].map((kind) => views.filter((each) => each.isConditional === kind));
    const validators = this.#validators();
    const isSilent = views.length && !this.isWhole && !this.keys.size && !this.items;
    let schema = isSilent ? {} : this.#own(this.declared, isEntire);
    if (validators.length) schema = validators.map((each) => each.declared).reduce(both);
    else schema = sure.map((each) => each.demand(isEntire)).reduce(both, schema);
    if (some.length) {
      const branches = some.map((each) => each.demand(isEntire));
      schema = both(schema, either(branches.some(isObject) ? [object([]), ...branches] : branches));
    }
    if (this.cases.size) schema = both(schema, { [CASES]: [...this.cases] });
    return this.fallback ? { ...schema, default: this.fallback.value } : schema;
  }

  /** What these refuse never gets further, and what they fill in need not be sent. */
  #validators() {
    const sure = [...this.views.values()].filter((each) => !each.isConditional);
    return sure.flatMap((each) => (each.isValidated ? each : each.#validators()));
  }

  #own(declared, isEntire) {
    if (declared[STAND_IN] || this.isValidated) return declared;
    if (declared.anyOf) return union(declared.anyOf.map((each) => this.#own(each, isEntire)));
    const isAll = this.isWhole || isEntire;
    if (isUnknown(declared) && !this.keys.size) {
      return this.items ? { items: this.items.demand(isEntire) } : this.isWhole ? { [HANDED_ON]: true } : {};
    }
    if (declared.items && this.items) {
      const items = this.items.demand(isEntire);
      return { ...declared, items: isAll ? both(items, declared.items) : items };
    }
    if (declared.items && !declared.prefixItems && !isAll) return array({});
    return isObject(declared) || isUnknown(declared) ? this.#object(declared, isEntire) : declared;
  }

  #object(declared, isEntire) {
    const isAll = this.isWhole || this.items !== undefined || isEntire;
    const entries = new Map(isAll ? entriesOf(declared) : []);
    // In a union, a key that some other branch declares is that branch's.
    const isOfOther = (key) =>
      !propertyOf(declared, key) && branchesOf(this.declared).some((each) => propertyOf(each, key));
    const later = [];
    for (const [key, use] of [...this.keys].filter(([key]) => !isOfOther(key))) {
      const stated = propertyOf(declared, key);
      const isLater = use.isNeededLater && !use.isTested;
      // Against a type that promises the key, a mere test does not show that the code allows for its absence.
      const isRelied = isAll || use.isNeeded || (!use.hasFallback && (use.isTested || use.isNeededLater));
      const isRequired = stated ? declared.required?.includes(key) && isRelied : use.isNeeded;
      if (!stated && isLater && !isRequired) later.push(key);
      const schema = use.#as(stated ?? use.declared, isAll, isEntire);
      entries.set(key, isRequired ? schema : optional(schema));
    }
    const notes = { ...(this.isWhole && { [HANDED_ON]: true }), ...(later.length && { [NEEDED_LATER]: later.sort() }) };
    // A map that is handed on loses no key, whichever of them its type names.
    const isOpenMap = declared.additionalProperties && isBlank(declared.additionalProperties);
    if (isOpenMap && this.isWhole && !this.keys.size) notes.patternProperties = { "^": {} };
    return withEntries({ ...declared, ...notes }, entries);
  }

  /** Its demand in one branch of a union. */
  #as(declared, isWhole, isEntire) {
    const branch = Object.assign(new Use(), this, { declared, isWhole: this.isWhole || isWhole });
    return present(branch.demand(isEntire));
  }
}
