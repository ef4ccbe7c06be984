// Whether a handler takes what its library gives it: one job, or a list of them.

export class Batches {
  #faults = new Set();
  /** It asks which of the two it has got. */
  takesBoth = false;

  /** `isBatch` is undefined where it may be either. */
  asOne(held) {
    if (held.isBatch) this.#faults.add("a handler that takes one job where it gets a batch");
  }

  /** Gives one job of it. */
  asList(held) {
    if (held.isBatch === false) this.#faults.add("a handler that takes a batch where it gets one job");
    return { ...held, isBatch: held.isBatch && false };
  }

  get standIns() {
    return this.takesBoth ? [] : [...this.#faults];
  }
}
