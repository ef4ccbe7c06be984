// Data that a handler only turns into text and sends on. Whichever release runs the job, the same text goes out.

import { ts } from "../compiler.mjs";
import { digest, digestOfOptions } from "../digests.mjs";
import { CONTENT } from "../schemas/paths.mjs";
import { descendants, distinct, isAssignment, lastName, ownerOf, unwrapped, withWrapping } from "../syntax.mjs";
import { globalName, rootOf } from "../values/model.mjs";
import { excused, isCollection, isWorthFollowing, leavesOf, partsOf, record } from "./held.mjs";
import { isMethodOfALogger } from "./logs.mjs";

const SERIALISERS = ["devalue", "flatted", "safe-stable-stringify", "superjson"];
const TO_A_SOCKET = /^(send|write|emit|broadcast)$/;
const DEEPEST = 1;

export class Relays {
  #run;

  constructor(run) {
    this.#run = run;
  }

  /** `{held}` with the text, for a call that only serialises. */
  serialised({ node, frame, args: [held], written }) {
    if (!isWorthFollowing(held) || !this.#serialises(node, frame)) return undefined;
    this.#run.work(node, true);
    if (!held.isPicked) this.#pick(held);
    const words = () =>
      held.kind === "record" ? [keysIn(held), this.#spelled({ node: written[0], scope: frame.scope })] : [];
    return { held: record([], { text: held, words, format: this.#formatOf(node, frame) }) };
  }

  /** `{held}` with the value again, for a call that parses such a text. */
  parsed(receiver, { node, frame, target, method, args: [held], written }, ownFunctions) {
    if (receiver?.text && method === "toString") return { held: receiver };
    if (receiver?.results && Object.hasOwn(receiver.results, method)) return { held: receiver.results[method] };
    if (held?.text && /^(String|.*[dD]ecoder(\(\))?\.decode)$/.test(target.getText())) return { held };
    if (!held?.text || lastName(target) !== "parse" || ownFunctions().length) return undefined;
    const value = this.decoded(held, written.length === 1 && this.#formatOf(node, frame));
    return value && { held: value };
  }

  /** What a parser of this format makes of the text. */
  decoded(held, format) {
    if (format === held.format && !held.text.isPicked) return held.text;
    if (format === "JSON" && held.format === "superjson" && !held.text.isPicked)
      return record([["json", held.text]], { isEnvelope: true });
    // What is read of the result does not show which key that is.
    leavesOf(held).forEach((each) => this.#run.lose(each));
    return undefined;
  }

  /** A subscriber that asks whether it has got a text learns nothing of the keys. */
  examined(held) {
    return this.#run.upstream.length ? undefined : this.#run.consume(held);
  }

  /** Whether `assignment` could give its value to a variable that is only ever serialised. That may hold several. */
  gathered(variable, assignment, held, frame) {
    const { project, bound } = this.#run;
    const isIt = (each) => ts.isIdentifier(each) && each !== variable.name && each.text === variable.name.text;
    const isHarmless = (mention) => {
      const { parent } = withWrapping(mention);
      if (project.declarationOf(mention) !== variable || (isAssignment(parent) && parent.left === mention)) return true;
      return ts.isCallExpression(parent) && mention.pos > assignment.pos && this.#serialises(parent, frame);
    };
    if (!isWorthFollowing(held) || !descendants(ownerOf(variable), isIt).every(isHarmless)) return false;
    const earlier = bound.get(variable);
    [held, ...(earlier?.isPicked ? [] : [earlier])].forEach((each) => this.#pick(each));
    bound.set(variable, record([], { places: [earlier, held], isPicked: true }));
    return true;
  }

  /** The arguments of a call of outside code, less the texts that it only sends on. */
  withoutTexts({ frame, target, method, args, written }) {
    const isFetch = ts.isIdentifier(target) && target.text === "fetch";
    const isLog = this.#run.countsLogs && isMethodOfALogger(target);
    const isPassedOn = this.#run.upstream.length > 0 && TO_A_SOCKET.test(method);
    if (!isFetch && !isLog && !isPassedOn && method !== "publish") return args;
    const address = () => (isLog ? [] : written.map((node) => this.#spelled({ node, scope: frame.scope })));
    const sent = (held) => (held?.text ? this.sent(held, address()) : held);
    if (!isFetch) return args.map(sent);
    const fields = new Map(args[1]?.fields);
    if (!fields.has("body")) return args;
    return [args[0], { ...args[1], fields: fields.set("body", sent(fields.get("body"))) }];
  }

  /** A log has no `address`. */
  sent({ text, words }, address = []) {
    if (this.#run.upstream.length) return; // It has been sent on already.
    const [run, destination] = [this.#run, digest([words(), address])];
    for (const held of leavesOf(text)) {
      const isPlain = held.kind === "data" && !held.use.path.includes(CONTENT) && !isCollection(held.use);
      if (!isPlain || !isWorthFollowing(held) || run.methods.isAltered(held.use)) run.consume(excused(held));
      else held.use.destinations.add(destination);
      run.places.handedOn(held);
    }
  }

  /** The code chooses these values, so they must be there. What is within them need not. */
  #pick(held) {
    leavesOf(held).forEach((each) => this.#run.need(each));
  }

  /** A replacer would get the data. */
  #serialises(call, frame) {
    const { expression, arguments: [, replacer] = [] } = call;
    if (lastName(expression) !== "stringify" || (replacer && unwrapped(replacer).getText() !== "null")) return false;
    return this.#formatOf(call, frame) !== undefined;
  }

  /** JSON, or the serialiser whose function is called. */
  #formatOf({ expression }, { scope }) {
    const { values } = this.#run;
    const callees = values.all(() => values.of({ node: expression, scope }));
    const formats = callees.map((each) => (globalName(each)?.startsWith("JSON.") ? "JSON" : rootOf(each).library));
    return formats.every((each) => each === "JSON" || SERIALISERS.includes(each))
      ? distinct(formats).join()
      : undefined;
  }

  /** The constants and the settings in an address, in options or in what is sent beside the data. */
  #spelled(reference, depth = 0) {
    const { values } = this.#run;
    const spellings = values.worlds.briefly(() => {
      const value = values.of(reference);
      if (value.kind !== "collection") return values.texts.spelling(value);
      if (depth > DEEPEST) return reference.node && digestOfOptions(this.#run.project, reference.node);
      const parts = values.collections.entriesOf(value).flatMap(({ key, item }) => [key, item]);
      return digest(parts.map((each) => this.#spelled(each, depth + 1)));
    });
    const isCut = spellings.isPartial && reference.node;
    return isCut ? digestOfOptions(this.#run.project, reference.node) : distinct(spellings).sort();
  }
}

const keysIn = (held) => (held?.kind === "record" ? [...held.fields.keys(), ...partsOf(held).flatMap(keysIn)] : []);
