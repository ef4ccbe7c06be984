// The run of a function in which some code is evaluated. Unless it was entered by a call, its caller is open,
// and one is chosen when a parameter is first asked for.

import { contains, idOf, ownerOf } from "../syntax.mjs";

export class Scope {
  #frame;

  /** `frame` gives `{args, self, parent}`. `known` has those of them that need no caller. */
  constructor(node, id, known, frame = () => ({})) {
    Object.assign(this, { node, id, known });
    this.#frame = frame;
  }

  get args() {
    return this.known.args ?? this.#frame().args;
  }

  get self() {
    return this.known.self ?? this.#frame().self;
  }

  get parent() {
    return this.known.parent ?? this.#frame().parent;
  }
}

export class Scopes {
  #callers;

  constructor(callers) {
    this.#callers = callers;
  }

  entered(callee, args, call) {
    const id = `${call?.scope?.id ?? ""}>${call ? idOf(call.node) : ""}#${call?.turn ?? ""}:${idOf(callee.node)}`;
    const scope = new Scope(callee.node, id, { args, self: callee.self, parent: callee.scope });
    return Object.assign(scope, { depth: (call?.scope?.depth ?? 0) + 1 });
  }

  /** A reference to this code, as seen from code that runs in `near`. */
  at(node, near, self) {
    return { node, scope: this.of(ownerOf(node), near, self) };
  }

  of(owner, near, self) {
    if (!owner) return undefined;
    for (let scope = near; scope && contains(owner, scope.node); scope = scope.parent) {
      if (scope.node === owner) return scope;
    }
    const outer = ownerOf(owner);
    const isBeside = outer && near && contains(outer, near.node) && !contains(owner, near.node);
    const parent = isBeside ? this.of(outer, near) : undefined;
    return new Scope(owner, `${idOf(owner)}`, { self, parent }, () => this.#callers.frameOf(owner));
  }
}
