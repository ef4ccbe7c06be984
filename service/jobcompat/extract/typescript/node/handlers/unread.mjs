// The stand-ins for what decides how a handler reads its data, and is not followed.

import { digest, digestOfChoice, digestOfCode } from "../digests.mjs";
import { kept } from "../syntax.mjs";
import { rootOf } from "../values/model.mjs";

export class Unread {
  standIns = [];
  #run;

  constructor(run) {
    this.#run = run;
  }

  /** Code that gets the data, beyond one of the bounds. */
  code(node) {
    this.standIns.push(`code that is too deep or too long to follow #${digestOfCode(this.#run.project, node)}`);
  }

  /** A key that is no one constant. Nothing is noted of one that only the running app has. */
  key(reference) {
    this.#keys(() => [reference]);
  }

  /** A key, or a list of them. */
  keys(reference) {
    const { values } = this.#run;
    this.#keys(() => {
      const value = values.of(reference);
      return value.isList ? values.collections.entriesOf(value).map((each) => each.item) : [reference];
    });
  }

  #keys(references) {
    const { values, project } = this.#run;
    // The order within a list does not count, but which list has a key does.
    const lists = new Map();
    const note = (reference) => {
      const trail = [];
      const value = values.of(reference, trail);
      const text = value.kind === "computed" ? value.spelling : rootOf(value).value;
      if (typeof text === "string") kept(lists, trail.at(-1)?.node.parent, () => new Set()).add(text);
    };
    const { choices, sources } = values.guesses.during(() => values.all(() => references().forEach(note)));
    if (!lists.size && !sources.length) return;
    const texts = [...lists.values()].map((each) => [...each].sort());
    const code = [digestOfChoice(project, ...choices), digestOfCode(project, ...sources)];
    this.standIns.push(`the choice of keys that the handler reads #${digest([texts, code])}`);
  }
}
