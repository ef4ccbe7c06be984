// What a handler does with a job's data, or with one value within it.

import { LIST, OBJECT } from "../codings.mjs";
import { both, either } from "../schemas/merging.mjs";
import {
  ALL_KEYS,
  CASES,
  HANDED_ON,
  INSISTED,
  LOST,
  NEEDED_LATER,
  STAND_IN,
  branchesOf,
  entriesOf,
  isBlank,
  isObject,
  isUnknown,
} from "../schemas/model.mjs";
import {
  array,
  object,
  optional,
  present,
  propertyOf,
  statedOf,
  union,
  withEntries,
  withParts,
  without,
} from "../schemas/model.mjs";
import { CONTENT, ITEM } from "../schemas/paths.mjs";
import { kept } from "../syntax.mjs";

// A map that is handed on loses no key, whichever of them its type names.
const isOpenMap = (schema) => schema.additionalProperties && isBlank(schema.additionalProperties);
const handedOn = (schema) => ({ ...withParts(schema, handedOn), ...(isOpenMap(schema) && ALL_KEYS) });
const listed = (note, keys) => keys.length > 0 && { [note]: keys.sort() };

export class Use {
  keys = new Map();
  items; // Of a list, or the values of a map.
  content; // The JSON in a text that the code parses.
  path = [];
  views = new Map(); // The same value as a cast, an annotation or a validator has it.
  cases = new Set();
  undone = []; // See codings.mjs.
  rows = []; // See rows.mjs.
  destinations = new Set(); // A digest of each place that it is sent on to as text.
  isWhole = false; // It goes to code that is not followed.
  isLost = false; // That code is the app's own.
  isLogged = false;
  isReached = false; // Code uses it or something within it, if only where it is there.
  isNeeded = false;
  isNeededLater = false; // Only where a test of the data lets the code get there.
  isInsisted = false; // The code refuses a job without it.
  isInsistedLater = false;
  isTested = false;
  bareTests = 0; // Those that do not just pick a constant in its place.
  hasFallback = false;
  fallsBackToNoItems; // Its first fallback is `[]`.
  isFilledIn = false; // The handler gives it a value where it has none, as by `??=`.
  isValidated = false;
  isConditional = false; // For a view.
  fallback; // `{value}`, where that is a constant.

  constructor(declared = {}, parent = undefined, isView = false) {
    Object.assign(this, { declared, parent, isView });
    this.inAnyBranch = declared; // Also while `declared` is that of one branch of a union further out.
  }

  key(name) {
    const inner = (branch) => propertyOf(branch, name) ?? (branch.additionalProperties || []);
    return kept(this.keys, name, () => this.#within(inner, name));
  }

  item() {
    const inner = (branch) => [branch.prefixItems ?? [], branch.items ?? (branch.additionalProperties || [])].flat();
    return (this.items ??= this.#within(inner, ITEM));
  }

  decoded() {
    return (this.content ??= this.#within(() => [], CONTENT));
  }

  #within(inner, step) {
    const found = (this.declared.anyOf ?? [this.declared]).flatMap(inner);
    return Object.assign(new Use(found.length ? union(found) : {}, this), { path: [...this.path, step] });
  }

  view(declared, isUnderATest) {
    // What a text holds is the same under whichever test it is parsed.
    const isConditional = isUnderATest && this.path.at(-1) !== CONTENT;
    const make = () => Object.assign(new Use(declared, this, true), { isConditional, path: this.path });
    return kept(this.views, JSON.stringify([declared, isConditional]), make);
  }

  /** The value, and all that leads to it, must be there, but for those in `excused`. */
  need(isConditional, excused) {
    for (let use = this; use; use = use.parent) {
      use.isReached = true;
      const isSpared = excused.includes(use.subject) || (use === this && use.subject.isFilledIn);
      if (!isSpared) use.subject[isConditional ? "isNeededLater" : "isNeeded"] = true;
    }
  }

  /** The one of which this is a view. */
  get subject() {
    return this.isView ? this.parent.subject : this;
  }

  get root() {
    return this.parent?.root ?? this;
  }

  /** Whether a validator gave it, which may have made another kind of value of it. */
  get isParsed() {
    return this.isValidated || Boolean(this.parent?.isParsed);
  }

  /** This one, and all those within it. */
  get all() {
    const inner = [...this.keys.values(), ...this.views.values(), this.items, this.content];
    return [this, ...inner.flatMap((each) => each?.all ?? [])];
  }

  /** A copy in which what is sent on counts as read. */
  strictly() {
    const copied = (uses) => new Map([...uses].map(([key, use]) => [key, use.strictly()]));
    return Object.assign(new Use(), this, {
      keys: copied(this.keys),
      views: copied(this.views),
      items: this.items?.strictly(),
      content: this.content?.strictly(),
      isWhole: this.isWhole || this.destinations.size > 0,
    });
  }

  get isRead() {
    return (
      this.isNeeded || this.isNeededLater || this.isWhole || this.isTested || this.keys.size > 0 || this.views.size > 0
    );
  }

  get isOnlyLogged() {
    return this.isLogged && !this.isReached && !this.isRead && !this.destinations.size;
  }

  /** Where there is a type, that says whether it is a list or an object. */
  get codings() {
    const isUntyped = isBlank(this.declared) && !this.views.size && this.path.length > 0;
    const form = this.items ? LIST : this.keys.size > 0 && OBJECT;
    return [...this.undone, ...(isUntyped && form ? [form] : [])].map((name) => ({ path: this.path, name }));
  }

  get isTyped() {
    const hasTypedContent = (use) => use.content?.isTyped || [...use.keys.values()].some(hasTypedContent);
    return !isBlank(this.declared) || [...this.views.values()].some((each) => each.isTyped) || hasTypedContent(this);
  }

  /** The declared type less all that is not read, with what the code needs beyond it. `isEntire` leaves nothing out. */
  demand(isEntire = false) {
    const views = [...this.views.values()];
    const [sure, some] = [false, true].map((kind) => views.filter((each) => each.isConditional === kind));
    const validators = this.#validators();
    const isSilent = views.length && !this.isWhole && !this.keys.size && !this.items;
    let schema = isSilent ? {} : this.#own(this.declared, isEntire);
    if (validators.length) schema = validators.map((each) => each.#validated(each.declared)).reduce(both);
    else schema = sure.map((each) => each.demand(isEntire)).reduce(both, schema);
    if (some.length) {
      const branches = some.map((each) => each.demand(isEntire));
      schema = both(schema, either(branches.some(isObject) ? [object([]), ...branches] : branches));
    }
    schema = this.#withContent(schema, isEntire);
    if (this.isLost && isBlank(this.declared)) schema = both(schema, { [LOST]: true });
    if (this.cases.size) schema = both(schema, { [CASES]: [...this.cases] });
    return this.fallback ? { ...schema, default: this.fallback.value } : schema;
  }

  /** Code that also reads it as an object takes both forms. A text that is sent has just the keys of its content's type. */
  #withContent(schema, isEntire) {
    if (!this.content || this.keys.size || (isEntire && !this.content.isTyped)) return schema;
    const content = this.content.demand(isEntire);
    const contentSchema = isEntire && isObject(content) ? { additionalProperties: false, ...content } : content;
    const text = (each) =>
      (each.type ?? "string") === "string" ? { ...without(each, HANDED_ON), contentSchema } : each;
    return schema.anyOf ? { ...schema, anyOf: schema.anyOf.map(text) } : text(schema);
  }

  /** What these refuse never gets further, and what they fill in need not be sent. */
  #validators() {
    const sure = [...this.views.values()].filter((each) => !each.isConditional);
    return sure.flatMap((each) => (each.isValidated ? each : each.#validators()));
  }

  /** What a validator takes, with what the code goes on to ask of the parts that it leaves open. */
  #validated(declared) {
    if (declared[STAND_IN] || !isObject(declared)) return declared;
    const entries = new Map(entriesOf(declared));
    for (const [key, use] of this.keys) {
      const stated = propertyOf(declared, key);
      if (stated && "default" in stated) continue;
      if (stated) {
        const schema = isBlank(stated) ? use.demand() : use.#withContent(use.#validated(stated), false);
        entries.set(key, declared.required?.includes(key) ? schema : optional(schema));
      } else if (declared.additionalProperties && use.isNeeded) entries.set(key, use.demand());
    }
    const isSent = (key) => entries.has(key) && !("default" in entries.get(key));
    return withEntries({ ...declared, ...listed(INSISTED, this.#keysThat("isInsisted").filter(isSent)) }, entries);
  }

  #keysThat(quality) {
    return [...this.keys].flatMap(([key, use]) => (use[quality] ? key : []));
  }

  #own(declared, isEntire) {
    if (this.isValidated) return this.#validated(declared);
    if (declared[STAND_IN]) return declared;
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
    const entries = new Map(isAll ? entriesOf(withParts(declared, handedOn)) : []);
    // In a union, a key that some other branch declares is that branch's.
    const isOfOther = (key) =>
      !propertyOf(declared, key) && branchesOf(this.inAnyBranch).some((each) => propertyOf(each, key));
    const later = [];
    for (const [key, use] of [...this.keys].filter(([key]) => !isOfOther(key))) {
      // Naming a key may hold it back from the rest of the object.
      if (use.isOnlyLogged && !isAll && !this.destinations.size) continue;
      const stated = statedOf(declared, key);
      const isLater = use.isNeededLater && !use.isTested;
      // Against a type that promises the key, a mere test does not show that the code allows for its absence.
      const isRelied = isAll || use.isNeeded || (!use.hasFallback && (use.bareTests > 0 || use.isNeededLater));
      const isRequired = stated ? declared.required?.includes(key) && isRelied : use.isNeeded;
      if (((!stated && isLater) || use.isInsistedLater) && !isRequired) later.push(key);
      const schema = use.#as(stated ?? use.declared, isAll, isEntire);
      entries.set(key, isRequired ? schema : optional(schema));
    }
    const insisted = this.#keysThat("isInsisted").filter((key) => entries.has(key));
    const notes = {
      ...(this.isWhole && { [HANDED_ON]: true }),
      ...listed(NEEDED_LATER, later),
      ...listed(INSISTED, insisted),
    };
    const keepsAll = this.isWhole && !this.keys.size && isOpenMap(declared);
    return withEntries({ ...declared, ...notes, ...(keepsAll && ALL_KEYS) }, entries);
  }

  /** Its demand in one branch of a union. */
  #as(declared, isWhole, isEntire) {
    const branch = Object.assign(new Use(), this, { declared, isWhole: this.isWhole || isWhole });
    return present(branch.demand(isEntire));
  }
}
