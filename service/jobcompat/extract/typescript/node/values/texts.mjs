// Names of queues and jobs: constants where the source has them, and else a spelling of what decides them.

import { ts } from "../compiler.mjs";
import { idOf } from "../syntax.mjs";
import { UNKNOWN, constant, globalName, rootOf } from "./model.mjs";

const ANY = "…";
const METHODS = ["toLowerCase", "toUpperCase", "trim", "toString", "replace", "replaceAll", "concat", "slice"];
const OF_PLATFORMS =
  /^(CI|DYNO|PORT|HOME|HOSTNAME|STAGE|PROD\w*|\w*ENV\w*|\w+_URL|(VERCEL|NETLIFY|RENDER|HEROKU|FLY|RAILWAY|AWS|ECS|K|KUBERNETES)(_\w+)?)$/;
export const computed = (spelling, fallback, parts = []) => ({
  kind: "computed",
  spelling,
  fallback,
  isSwitched: parts.some((each) => each.isSwitched),
});
const isVariable = (value) => value.of && /^(process|Bun|import\.meta)\.env$/.test(globalName(value.of) ?? "");
const variablesIn = (spelling) => spelling.match(/\benv\.\w+/g) ?? [];

/** The constant that it is where the environment sets nothing. */
function fallbackOf(value) {
  if (value.kind === "constant") return value;
  return isVariable(value) ? constant(undefined) : value.fallback;
}

export class Texts {
  #values;

  constructor(values) {
    this.#values = values;
  }

  /** `{text, spelling, isUnknown}`. With both of the first two, the environment may change the text.
   * It `isSwitched` where a variable that may well be set already picks another text. */
  of(reference) {
    const value = this.#narrowed(reference ?? UNKNOWN);
    const text = fallbackOf(value)?.value ?? undefined;
    if (value.kind === "constant" && text !== undefined) return { text: String(text) };
    const isUnknown = !this.isSetting(value);
    if (isUnknown) this.#values.forks.step(value);
    return { text: text?.toString(), spelling: this.spelling(value), isUnknown, isSwitched: value.isSwitched };
  }

  /** Where the value is not known, its type may list what it can be. */
  #narrowed(reference) {
    const values = this.#values;
    const trail = [];
    const value = values.of(reference, trail);
    if (value.kind !== "outside" || this.isSetting(value)) return value;
    for (const { node, scope } of trail.reverse()) {
      const whole = values.project.typeOf(node);
      const type = values.project.checker.getBaseConstraintOfType(whole) ?? whole;
      const members = type.isUnion() ? type.types : [type];
      if (members.every((each) => each.isStringLiteral())) {
        return constant(values.worlds.choose(`text ${idOf(node)} ${scope?.id}`, members).value);
      }
    }
    return value;
  }

  /** Whether it is the same for as long as the app runs, as what the environment or a library gives is. */
  isSetting(value) {
    if (value.kind !== "outside") return value.kind === "computed" || value.kind === "constant";
    if (value.callee) {
      const args = value.args.map((each) => this.#values.of(each));
      const isLookUp = /^get/.test(value.callee.key ?? "") && typeof args[0]?.value === "string";
      return isLookUp || (Boolean(rootOf(value).library) && args.every((each) => each.kind === "constant"));
    }
    // A validated copy of the environment has its variables.
    if (value.of) return /^[A-Z][A-Z\d_]+$/.test(value.key) || this.isSetting(value.of);
    return Boolean(value.library ?? value.global);
  }

  spelling(value) {
    if (value.kind === "constant") return typeof value.value === "string" ? `'${value.value}'` : String(value.value);
    if (value.kind !== "outside") return value.spelling ?? ANY;
    if (value.of) return `${this.spelling(value.of)}.${value.key}`;
    if (!value.callee) return value.global ?? (/^[.~]|^@\//.test(value.library ?? ".") ? ANY : value.library);
    if (!this.isSetting(value)) return ANY;
    return `${this.spelling(value.callee)}(${value.args.map((each) => this.spelling(this.#values.of(each))).join(", ")})`;
  }

  joined(references) {
    const parts = references.map((each) => this.#narrowed(each));
    if (parts.every((each) => each.kind === "constant")) return constant(parts.map((each) => each.value).join(""));
    parts.filter((each) => !this.isSetting(each)).forEach((each) => this.#values.forks.step(each));
    if (!parts.some((each) => this.isSetting(each) && each.value !== "")) return UNKNOWN;
    const spelled = (part) => {
      if (part.kind === "constant") return part.value;
      return part.inner ?? `\${${this.isSetting(part) ? this.spelling(part) : ANY}}`;
    };
    const fallbacks = parts.map((each) => fallbackOf(each)?.value);
    const inner = parts.map(spelled).join("");
    return {
      ...computed(`\`${inner}\``, fallbacks.includes(undefined) ? undefined : constant(fallbacks.join("")), parts),
      inner,
    };
  }

  template(node, scope) {
    const spans = node.templateSpans.flatMap((span) => [{ node: span.expression, scope }, constant(span.literal.text)]);
    return this.joined([constant(node.head.text), ...spans]);
  }

  /** For `??` and `||`. */
  either(left, operator, right, question) {
    const values = this.#values;
    const first = values.of(left);
    const isMissing = (value) => (operator === "||" ? !value : value === undefined || value === null);
    if (first.kind === "constant") return isMissing(first.value) ? right : left;
    if (first.kind !== "outside" && first.kind !== "computed") return left;
    const second = values.of(right);
    const isText = second.kind === "computed" || second.kind === "constant" || isVariable(second);
    if (isText && this.isSetting(first)) {
      const given = fallbackOf(first);
      const fallback = given && !isMissing(given.value) ? given : fallbackOf(second);
      return computed(`${this.spelling(first)} ?? ${this.spelling(second)}`, fallback, [first, second]);
    }
    // `globalThis.queue ?? new Queue(…)` keeps what it makes.
    if (["globalThis", "global"].includes(rootOf(first).global)) return right;
    return values.worlds.choose(`either ${question}`, [left, right]);
  }

  conditional(node, scope) {
    const values = this.#values;
    const branches = [node.whenTrue, node.whenFalse].map((each) => ({ node: each, scope }));
    const test = values.condition(node.condition, scope);
    if (test.kind === "constant") return branches[test.value ? 0 : 1];
    if (fallbackOf(test)) {
      const [yes, no] = branches.map((each) => values.of(each));
      if ([yes, no].every((each) => each.kind !== "outside" && this.isSetting(each))) {
        if (yes.kind === "constant" && no.kind === "constant" && yes.value === no.value) return yes;
        const spelling = `${this.spelling(test)} ? ${this.spelling(yes)} : ${this.spelling(no)}`;
        const [usual, other] = fallbackOf(test).value ? [yes, no] : [no, yes];
        const givesIt = variablesIn(this.spelling(test)).some((each) => this.spelling(other).includes(each));
        return computed(spelling, fallbackOf(usual), [yes, no, { isSwitched: !givesIt && !this.#isOptIn(test) }]);
      }
    }
    values.guesses.choice(node.condition);
    const branch = values.worlds.choose(`branch ${idOf(node.condition)} ${scope?.id}`, branches);
    values.forks.test(node.condition, scope, branch === branches[0]);
    return branch;
  }

  /** Whether a variable is set, where nobody has another reason to set it. */
  #isOptIn(test) {
    return isVariable(test) && !OF_PLATFORMS.test(test.key) && this.#values.project.timesWritten(test.key) === 1;
  }

  /** What `apply` makes of some values, which is spelled by `spell` where the environment decides it. */
  derived(operands, apply, spell) {
    const fallbacks = operands.map(fallbackOf);
    const fallback = fallbacks.every(Boolean) ? constant(apply(...fallbacks.map((each) => each.value))) : undefined;
    if (operands.every((each) => each.kind === "constant")) return fallback;
    if (!operands.every((each) => this.isSetting(each))) return UNKNOWN;
    return computed(spell(...operands.map((each) => this.spelling(each))), fallback, operands);
  }

  /** What a built-in method of a text gives. Undefined for any other. */
  method(receiver, name, args) {
    const values = this.#values;
    if (name === "join" && receiver.isList) {
      const items = values.collections.entriesOf(receiver).flatMap(({ item }) => [args[0] ?? constant(","), item]);
      return this.joined(items.slice(1));
    }
    if (!METHODS.includes(name) || !["constant", "computed"].includes(receiver.kind)) return undefined;
    const operands = [receiver, ...args.map((each) => values.of(each))];
    const apply = (text, ...rest) => String(text)[name](...rest);
    return this.derived(operands, apply, (text, ...rest) => `${text}.${name}(${rest.join(", ")})`);
  }
}

export function literalOf(node) {
  if (ts.isStringLiteralLike(node)) return constant(node.text);
  if (ts.isNumericLiteral(node)) return constant(Number(node.text));
  if (ts.isRegularExpressionLiteral(node)) {
    const end = node.text.lastIndexOf("/");
    try {
      return constant(new RegExp(node.text.slice(1, end), node.text.slice(end + 1)));
    } catch {
      return UNKNOWN; // It is for a later Node than this.
    }
  }
  const keywords = {
    [ts.SyntaxKind.TrueKeyword]: true,
    [ts.SyntaxKind.FalseKeyword]: false,
    [ts.SyntaxKind.NullKeyword]: null,
  };
  return node.kind in keywords ? constant(keywords[node.kind]) : undefined;
}
