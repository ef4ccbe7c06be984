// The data that a handler puts in the fields of the app's objects. Such data is lost all the same, since other code
// may read those fields too.

import { ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { isWorthFollowing } from "./held.mjs";

export class Fields {
  #run;
  #held = new Map(); // By declaration, and so for all objects of a class.

  constructor(run) {
    this.#run = run;
  }

  set(declaration, held) {
    if (declaration && isWorthFollowing(held)) this.#held.set(declaration, held);
  }

  /** What `object.field` holds. */
  at(access) {
    return this.#held.size && access.name ? this.#held.get(this.#run.project.declarationOf(access)) : undefined;
  }

  /** Whether `target` is a method of a class that has some of the data. */
  areSeenBy(target) {
    const method = this.#held.size > 0 && this.#run.project.declarationOf(target);
    const classOf = (node) => ts.findAncestor(node.parent, ts.isClassLike);
    return Boolean(method) && [...this.#held.keys()].some((field) => classOf(field) === method.parent);
  }

  /** Follows the constructor of one of the app's classes. */
  constructed(call) {
    const run = this.#run;
    const type = call.args.some(isWorthFollowing) && run.project.declarationOf(call.target);
    const node = type && isOwn(type) && type.members?.find((each) => ts.isConstructorDeclaration(each) && each.body);
    if (!node) return;
    run.enter({ kind: "function", node }, call.args, call);
    for (const each of node.parameters) if (each.modifiers) this.set(each, run.bound.get(each));
  }
}
