// The texts that a handler compares the job's name with, or a value in its data.

import { ts } from "../compiler.mjs";
import { isNothing, mayHave } from "../syntax.mjs";
import { DERIVED, isOfData, named } from "./held.mjs";

export class Cases {
  names = new Set();
  hasOtherNames = false; // It tests for some that cannot be listed.
  hasEmptyCase = false;
  hasThrowingCase = false; // That is all that it does for this name.
  #run;

  constructor(run) {
    this.#run = run;
  }

  noteTest(names, isOpen = false) {
    if (this.#run.isIdle) return;
    names.forEach((name) => this.names.add(name));
    this.hasOtherNames ||= isOpen;
    this.#run.works.clear();
    this.#run.hasWorked = false;
  }

  #textsOf(references) {
    const { values } = this.#run;
    const found = references.flatMap((each) => values.all(() => values.texts.of(each)));
    const texts = found.filter((each) => !each.isUnknown).map((each) => each.text ?? `<${each.spelling}>`);
    return { texts, isOpen: texts.length < found.length };
  }

  #among(held, { texts, isOpen }) {
    if (held.kind === "data") texts.forEach((text) => held.use.subject.cases.add(text));
    else this.noteTest(held.value === this.#run.name ? texts : [], isOpen);
    return held.kind === "data" || (isOpen && !texts.includes(held.value)) ? undefined : texts.includes(held.value);
  }

  compared(held, node, frame) {
    const type = isOfData(held?.typeOf) && this.#run.constantOf(node, frame)?.value;
    if (type && type !== "undefined")
      return { ...this.#run.tested(held.typeOf), ...this.#run.methods.hasType(held.typeOf, type) };
    if (held?.kind !== "name" && held?.kind !== "data")
      return this.#run.tested(held) && { ...DERIVED, restsOn: held.restsOn };
    const isText = held.kind === "name" || typeof this.#run.constantOf(node, frame)?.value === "string";
    const isIt = isText ? this.#among(held, this.#textsOf([{ node, scope: frame.scope }])) : undefined;
    if (held.kind === "name") return isIt === undefined ? undefined : named(isIt);
    this.#run.tested(held);
    this.#run.places.compared(held, node);
    const value = this.#run.constantOf(node, frame)?.value;
    this.#run.numbers.compared(held, node, value);
    if (!["string", "number"].includes(typeof value)) return this.equalled(held, node);
    return { ...DERIVED, falseWithout: [{ ...held, value }], ...this.#run.methods.hasValue(held, value) };
  }

  /** A missing value equals nothing, unless `node` may be missing too. */
  equalled(held, node) {
    const mayBeMissing = isNothing(node) || mayHave(this.#run.project.typeOf(node), ts.TypeFlags.Undefined);
    return mayBeMissing ? DERIVED : { ...DERIVED, falseWithout: [held] };
  }

  /** The keys of a table, the items of a list or the methods of an object. */
  #keysOf(node, frame) {
    const { values } = this.#run;
    const found = values.all(() => {
      const table = values.of({ node, scope: frame.scope });
      if (table.kind === "instance") return { texts: values.classes.methodNames(table), isOpen: false };
      return this.#textsOf(values.collections.entriesOf(table).map((each) => (table.isList ? each.item : each.key)));
    });
    const texts = found.flatMap((each) => each.texts);
    return { texts, isOpen: !texts.length || found.some((each) => each.isOpen) };
  }

  compareWithKeys(held, table, frame) {
    this.#among(held, this.#keysOf(table, frame));
  }

  isAmongKeys(held, table, frame) {
    const isIt = this.#among(held, this.#keysOf(table, frame));
    return isIt === undefined ? undefined : named(isIt);
  }

  /** What ``require(`./jobs/${job.name}`)`` gives. The files of that folder are a table. */
  loaded({ target, written: [path], frame }) {
    const run = this.#run;
    const [span, other] = (/^(require|import)$/.test(target.getText()) && path?.templateSpans) || [];
    const key = span && !other && run.expressions.of(span.expression, frame);
    if (key?.kind !== "name") return undefined;
    const fileOf = (name) => run.project.fileOf(path.head.text + name + span.literal.text, path.getSourceFile());
    const texts = run.project.files.flatMap((file) => namesFor(file).filter((name) => fileOf(name) === file));
    return texts.length ? { held: { kind: "lookUp", isFound: this.#among(key, { texts }) } } : undefined;
  }

  /** `table[job.name]` */
  lookUp(whole, table, key, frame) {
    const isFound = this.#among(key, this.#keysOf(table, frame));
    return whole?.fields?.get(key.value) ?? { kind: "lookUp", isFound };
  }
}

/** Those that may stand for this file: its folder's, and its own up to any dot. */
function namesFor({ fileName }) {
  const [folder, name] = fileName.split("/").slice(-2);
  return [folder, ...[...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index))];
}
