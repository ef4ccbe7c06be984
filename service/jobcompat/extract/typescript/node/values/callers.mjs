// Who calls a function of the app's, and with what.

import { Syntax, ts } from "../compiler.mjs";
import { catalogueOf } from "../project/catalogue.mjs";
import { isBuiltIn } from "../project/project.mjs";
import { hasModifier, idOf, isAssignment, isFunction, kept, lastName, ownerOf } from "../syntax.mjs";
import { parametersOf, unwrapped, withWrapping } from "../syntax.mjs";
import { IMPOSSIBLE } from "./worlds.mjs";

export const FOR_EACH_ITEM = ["map", "flatMap", "forEach", "filter", "find", "some", "every"];
export const OUT_OF_SIGHT = {};

export class Callers {
  #values;
  #calls = new Map();

  constructor(values) {
    this.#values = values;
  }

  /** The `args`, the `self` and the `parent` scope of one of its calls. */
  frameOf(node) {
    const values = this.#values;
    if (!isFunction(node) || ts.isConstructorDeclaration(node)) {
      return values.classes.frameOf(isFunction(node) ? node.parent : node);
    }
    const { parent } = withWrapping(node);
    const method = ts.isCallExpression(parent) && unwrapped(parent.expression);
    if (method && ts.isPropertyAccessExpression(method) && [...FOR_EACH_ITEM, "then"].includes(method.name.text)) {
      const receiver = values.scopes.at(method.expression);
      const entry = () => values.collections.anyEntry(receiver, idOf(node));
      const each = [{ later: () => entry().item }, { later: () => entry().key }];
      return { args: method.name.text === "then" ? [receiver] : each };
    }
    const call = this.anyCall(node);
    if (!call || call === OUT_OF_SIGHT) return {};
    const { scope } = values.scopes.at(call);
    const callee = values.of({ node: call.expression, scope });
    if (callee.node !== node) throw IMPOSSIBLE;
    return { args: values.argumentsOf(call, scope), self: callee.self, parent: callee.scope };
  }

  /** Undefined where nothing names the function. One that is passed on has a call `OUT_OF_SIGHT`. */
  anyCall(node) {
    const { project, worlds } = this.#values;
    const calls = this.#callsOf(node);
    this.namesOf(node).forEach((name) => project.called.add(name));
    return calls.length ? worlds.choose(`caller ${idOf(node)}`, calls) : undefined;
  }

  #callsOf(node) {
    return kept(this.#calls, node, () => {
      this.#calls.set(node, []); // For a function that calls itself.
      const { project } = this.#values;
      const names = this.namesOf(node);
      const named = new Set(names.flatMap((name) => project.callsNamed(name)));
      const calls = [...named].filter((call) => ts.isCallExpression(call) && this.#mayCall(call, node));
      const means = (argument) => names.includes(lastName(argument)) && this.#mayBe(argument, node);
      const isPassed = names.some((name) => project.find("passed", name).some((call) => call.arguments.some(means)));
      return isPassed ? [...calls, OUT_OF_SIGHT] : calls;
    });
  }

  #mayCall(call, node) {
    return ownerOf(call) !== node && this.#mayBe(call.expression, node);
  }

  #mayBe(expression, node) {
    const values = this.#values;
    const declaration = values.project.declarationOf(unwrapped(expression));
    if (declaration && isBuiltIn(declaration)) return false;
    return values.afresh(() => values.of(values.scopes.at(expression))).some((value) => value.node === node);
  }

  /** Those under which a function or a class, or the value of an expression, may be called. */
  namesOf(node) {
    return [...new Set(this.#namesOf(node, []))];
  }

  #namesOf(node, open) {
    const { project } = this.#values;
    const own = (isFunction(node) || ts.isClassLike(node)) && node.name?.text ? [node.name.text] : [];
    const inner = withWrapping(node);
    const { parent } = inner;
    const isExported = isAssignment(parent) && parent.left.getText() === "module.exports";
    if (hasModifier(node, Syntax.DefaultKeyword) || ts.isExportAssignment(parent) || isExported) {
      return [...own, ...this.#importedAs(node.getSourceFile())];
    }
    if (open.includes(node)) return own;
    if (parent.initializer === inner && parent.name?.text) return [...own, parent.name.text];
    if (isAssignment(parent)) return [...own, lastName(parent.left)].filter(Boolean);
    if (ts.isReturnStatement(parent) || (ts.isArrowFunction(parent) && parent.body === inner)) {
      const calls = this.#callsOf(ownerOf(inner)).filter((call) => call !== OUT_OF_SIGHT);
      return [...own, ...calls.flatMap((call) => this.#namesOf(call, [...open, node]))];
    }
    if (ts.isCallExpression(parent) && parent.arguments.includes(inner)) {
      const callee = project.declarationOf(unwrapped(parent.expression));
      const taker = callee?.initializer ?? callee;
      const parameter = taker && isFunction(taker) && parametersOf(taker)[parent.arguments.indexOf(inner)];
      return parameter?.name?.text ? [...own, parameter.name.text] : own;
    }
    return own;
  }

  #importedAs(file) {
    const { project } = this.#values;
    return project.files.flatMap((other) => {
      const { imports, calls } = catalogueOf(other);
      const isOfFile = (specifier) => specifier && project.fileOf(specifier, other) === file;
      const imported = [...imports].filter(([, each]) => each.name === "default" && isOfFile(each.specifier));
      const required = (calls.get("require") ?? []).filter((call) => isOfFile(call.arguments?.[0]?.text));
      return [...imported.map(([local]) => local), ...required.flatMap((call) => call.parent.name?.text ?? [])];
    });
  }
}
