// An expression may have several values: one for each branch, each caller, each turn of a loop. The code that
// evaluates it takes one of them, and is run again for the others. Within one run, or world, a choice stands,
// so the name and the data that a wrapper passes on are those of the same caller.

import { kept } from "../syntax.mjs";

const MOST_WORLDS = 600;
const MOST_STEPS = 100_000;
const FEW_STEPS = 500;

/** Thrown in a world that cannot be, as where a key was chosen that is not the one that is looked up. */
export const IMPOSSIBLE = Symbol("impossible");

export class Worlds {
  #choices = new Map();
  #todo = [];
  #asked = new Set();
  #results = new Map();
  #depth = 0;
  #steps = 0;

  /** Whether the outermost run may take one more step. Its worlds could else grow without bound. */
  mayStep() {
    return ++this.#steps < MOST_STEPS;
  }

  /** What `run` gives in each world that agrees with this one. `isPartial` where there were too many. */
  all(run, start = this.#choices) {
    const outer = [this.#choices, this.#todo];
    const [results, todo] = [[], [new Map(start)]];
    if (this.#depth++ === 0) this.#steps = 0;
    try {
      for (let count = 0; todo.length && count < MOST_WORLDS && (!count || this.mayStep()); count++) {
        [this.#choices, this.#todo] = [todo.pop(), todo];
        try {
          results.push(run());
        } catch (error) {
          if (error !== IMPOSSIBLE) throw error;
        }
      }
    } finally {
      [this.#choices, this.#todo] = outer;
      this.#depth--;
    }
    return Object.assign(results, { isPartial: todo.length > 0 || !this.mayStep() });
  }

  /** As far as a few steps lead. They are not taken from those that the run around it has left. */
  briefly(run) {
    const steps = this.#steps;
    this.#steps = MOST_STEPS - FEW_STEPS;
    const results = this.all(run);
    this.#steps = steps;
    return results;
  }

  /** As `all`, whatever has been chosen so far. */
  afresh(run) {
    return this.all(run, new Map());
  }

  /** A function that runs code in this world, later. Worlds that agree on all it asks share the results of one `key`. */
  resumed() {
    const choices = new Map(this.#choices);
    return (key, run) => {
      const earlier = kept(this.#results, key, () => []);
      const same = earlier.find(({ asked }) => asked.every(([question, answer]) => choices.get(question) === answer));
      if (same) return same.results;
      this.#asked = new Set();
      const results = this.all(run, choices);
      earlier.push({ results, asked: [...this.#asked].map((question) => [question, choices.get(question)]) });
      return results;
    };
  }

  choose(question, options) {
    if (options.length === 0) throw IMPOSSIBLE;
    if (options.length === 1) return options[0];
    const key = `${question}/${options.length}`;
    this.#asked.add(key);
    if (!this.#choices.has(key)) {
      for (let index = options.length - 1; index > 0; index--) {
        this.#todo.push(new Map(this.#choices).set(key, index));
      }
      this.#choices.set(key, 0);
    }
    return options[this.#choices.get(key)];
  }
}
