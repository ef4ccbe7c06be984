// Notes that are taken while a value is worked out, and only if the code that asks for the value wants them.

export class Notebook {
  noted;

  get areWanted() {
    return this.noted !== undefined;
  }

  /** What `run` gives. Its notes go into `noted`. */
  into(noted, run) {
    const outer = this.noted;
    this.noted = noted;
    try {
      return run();
    } finally {
      this.noted = outer;
    }
  }

  /** For a search that is no part of the value. */
  aside(run) {
    return this.into(undefined, run);
  }
}
