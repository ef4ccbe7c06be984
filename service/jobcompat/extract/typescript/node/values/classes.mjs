// The app's classes: their objects, and what the members of those hold.

import { Syntax, ts } from "../compiler.mjs";
import { isOwn } from "../project/project.mjs";
import { contains, descendants, hasModifier, idOf, isFunction, isNothing, isSuperCall, kept } from "../syntax.mjs";
import { ownerOf, unwrapped } from "../syntax.mjs";
import { UNKNOWN, outside } from "./model.mjs";
import { Scope } from "./scopes.mjs";
import { IMPOSSIBLE } from "./worlds.mjs";

const LONGEST_CIRCLE = 16;

const constructorOf = (node) => node.members.find((each) => ts.isConstructorDeclaration(each) && each.body);
const baseOf = (node) => node.heritageClauses?.find((each) => each.token === Syntax.ExtendsKeyword)?.types[0];
const isStatic = (member) => hasModifier(member, Syntax.StaticKeyword);

export class Classes {
  #values;
  #makings = new Map();
  #heirs;

  constructor(values) {
    this.#values = values;
  }

  /** What `this` is in a member. Its caller is asked only where the class has several objects. */
  selfIn(member, scope) {
    const node = ts.isClassLike(member) ? member : member.parent;
    if (scope.known.self) return scope.known.self;
    if (isStatic(member)) return { kind: "class", node };
    return (this.#makingsOf(node).length > 1 && scope.self) || this.anyInstance(node);
  }

  /** One of the objects of this class, or of those that extend or implement it. */
  anyInstance(node, asker = node) {
    const values = this.#values;
    const makings = this.#makingsOf(node);
    const making = makings.length ? values.worlds.choose(`instance ${idOf(asker)}`, makings) : node;
    if (ts.isNewExpression(making)) return values.of(values.scopes.at(making));
    return ts.isClassLike(making) ? { kind: "instance", type: { kind: "class", node: making } } : UNKNOWN;
  }

  /** For what is injected, where its type is the app's. */
  byTypeOf(declaration) {
    const { project } = this.#values;
    const type = project.checker.getNonNullableType(project.typeOf(declaration));
    const node = type
      .getSymbol()
      ?.declarations?.find((each) => ts.isClassLike(each) || ts.isInterfaceDeclaration(each));
    return node && isOwn(node) && this.#makingsOf(node).length ? this.anyInstance(node, declaration) : undefined;
  }

  /** Each `new`, and each class that has none, and so is made by a container. */
  #makingsOf(node) {
    return kept(this.#makings, node, () => {
      this.#makings.set(node, []);
      const { project, callers } = this.#values;
      const inherited = this.#heirsOf(node).flatMap((heir) => this.#makingsOf(heir));
      if (!ts.isClassLike(node)) return inherited;
      const named = callers
        .namesOf(node)
        .flatMap((name) => project.callsNamed(name))
        .filter(ts.isNewExpression);
      const makes = (call) => this.#values.afresh(() => this.#values.of(this.#values.scopes.at(call.expression)));
      const own = [...new Set(named)].filter((call) => makes(call).some((value) => value.node === node));
      const isInjected = !hasModifier(node, Syntax.AbstractKeyword) && (!inherited.length || ts.getDecorators(node));
      return [...(own.length || !isInjected ? own : [node]), ...inherited];
    });
  }

  #heirsOf(node) {
    const { project } = this.#values;
    if (!this.#heirs) {
      this.#heirs = new Map();
      for (const heir of project.classes) {
        for (const base of (heir.heritageClauses ?? []).flatMap((clause) => clause.types)) {
          const declaration = project.typeOf(base).getSymbol()?.declarations?.[0];
          kept(this.#heirs, declaration, () => []).push(heir);
        }
      }
    }
    return this.#heirs.get(node) ?? [];
  }

  /** For code in the constructor or in a field of this class. */
  frameOf(node) {
    const self = this.anyInstance(node);
    const level = self.kind === "instance" && [...this.#levels(self)].find((each) => each.type.node === node);
    if (!level) throw IMPOSSIBLE;
    return { args: level.args, self, parent: level.type.scope };
  }

  /** Its class and those above, each with what its constructor gets. The last may be a library's. */
  *#levels(self) {
    let { type, args } = self.kind === "class" ? { type: self } : self;
    const seen = [];
    // A mixin may come twice, so only a long chain is taken for a circle.
    for (let depth = 0; depth < LONGEST_CIRCLE || !seen.includes(type.node); depth++) {
      if (type.kind !== "class") return yield { type, args };
      seen.push(type.node);
      const [maker, base] = [constructorOf(type.node), baseOf(type.node)];
      const id = `${self.id ?? idOf(self.type?.node ?? self.node)}.${depth}`;
      const scope = new Scope(maker ?? type.node, id, { args, self, parent: type.scope });
      yield { type, args, scope };
      if (!base) return;
      const [call] = maker ? descendants(maker, isSuperCall) : [];
      if (call) args = this.#values.argumentsOf(call, scope);
      type = this.#values.of({ node: base.expression, scope: type.scope });
    }
  }

  /** The object of a library's class that this value is too, or else the value itself. */
  foundation(value) {
    const { type, args } = value.kind === "instance" ? [...this.#levels(value)].at(-1) : {};
    return type?.kind === "outside" ? outside({ callee: type, args: args ?? [UNKNOWN] }) : value;
  }

  methodNames(self) {
    const own = [...this.#levels(self)].flatMap(({ type }) => type.node?.members ?? []);
    const methods = own.filter(
      (each) => ts.isMethodDeclaration(each) || (each.initializer && isFunction(each.initializer)),
    );
    return methods.flatMap((each) => each.name.text ?? []);
  }

  /** With `above`, that class and those below it are passed over, as by `super`. */
  member(self, key, above) {
    let declared;
    for (const { type, args, scope } of this.#levels(self)) {
      if (type.kind !== "class") {
        if (declared) break;
        return this.#values.member(outside({ callee: type, args: args ?? [UNKNOWN] }), key);
      }
      if (above) {
        if (type.node === above) above = undefined;
        continue;
      }
      const members = [
        ...type.node.members,
        ...(constructorOf(type.node)?.parameters.filter((each) => each.modifiers) ?? []),
      ];
      const named = members.filter((each) => each.name?.text === key && isStatic(each) === (self.kind === "class"));
      const found = this.#held(self, key, type, scope, named);
      if (found) return found;
      declared ??= named[0];
    }
    return declared ? this.#values.names.injected(declared) : outside({ of: UNKNOWN, key });
  }

  #held(self, key, type, scope, named) {
    const values = this.#values;
    const method = named.find((each) => isFunction(each) && !ts.isSetAccessor(each));
    if (method) {
      const value = { kind: "function", node: method, scope: type.scope, self };
      return ts.isGetAccessor(method) ? values.resultOf(value, [], { node: method, scope }) : value;
    }
    const [field] = named;
    if (field) values.project.noteUse(field);
    if (field && ts.isParameter(field)) return values.names.declared(field, scope);
    const isOfSelf = (target) =>
      target?.kind === Syntax.ThisKeyword || (target && target.getText() === type.node.name?.text);
    const assigned = values.project
      .find("assignments", key)
      .filter((each) => contains(type.node, each) && isOfSelf(unwrapped(each.left).expression))
      .map((each) => each.right);
    const sources = [field?.initializer, ...assigned].filter((each) => each && !isNothing(each));
    if (!sources.length) return undefined;
    const node = values.worlds.choose(`field ${scope.id} ${key}`, sources);
    const inField = new Scope(type.node, scope.id, { self, parent: type.scope });
    const near = ownerOf(node) === type.node ? inField : scope;
    return { ...values.scopes.at(node, near, self), holder: field ?? node.parent.left, self };
  }
}
