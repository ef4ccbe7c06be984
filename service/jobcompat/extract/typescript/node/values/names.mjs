// What a name stands for: a variable, a parameter, or what another file exports.

import { Syntax, ts } from "../compiler.mjs";
import { importOf } from "../project/catalogue.mjs";
import { isBuiltIn, libraryOf } from "../project/project.mjs";
import { idOf, isAssignment, isFunction, isNothing, ownerOf, parametersOf, unwrapped } from "../syntax.mjs";
import { UNDEFINED, UNKNOWN, constant, list, outside } from "./model.mjs";

export class Names {
  #values;

  constructor(values) {
    this.#values = values;
  }

  named(node, scope) {
    if (node.text === "undefined") return UNDEFINED;
    if (node.text === "exports") return { kind: "module", file: node.getSourceFile() };
    const declaration = implementationOf(this.#values.project.symbolOf(node));
    const isGlobal = !declaration || isBuiltIn(declaration) || declaration.flags & ts.NodeFlags.Ambient;
    return isGlobal || ts.isIdentifier(declaration)
      ? outside({ global: node.text })
      : this.declared(declaration, scope);
  }

  declared(node, near) {
    const { project, scopes, collections } = this.#values;
    const [imported, library] = [importOf(node), libraryOf(node)];
    if (library && !ts.isEnumMember(node)) return outside({ of: outside({ library }), key: node.name?.text });
    if (imported) return this.#imported(imported, node);
    if (!ts.isClassLike(node)) project.noteUse(node);
    if (isFunction(node) || ts.isClassLike(node)) {
      return { kind: isFunction(node) ? "function" : "class", node, scope: scopes.at(node, near).scope };
    }
    switch (node.kind) {
      case Syntax.VariableDeclaration:
        return this.#variable(node, near);
      case Syntax.Parameter:
        return this.#parameter(node, near);
      case Syntax.BindingElement:
        return this.#destructured(node, near);
      case Syntax.EnumDeclaration:
        return collections.ofEnum(node);
      case Syntax.EnumMember: {
        const value = project.checker.getConstantValue(node);
        return value === undefined ? UNKNOWN : constant(value);
      }
      case Syntax.ModuleDeclaration:
      case Syntax.SourceFile:
        return { kind: "module", file: node };
      case Syntax.ExportAssignment:
        return { node: node.expression };
      case Syntax.NamespaceExport:
        return this.moduleOf(node.parent.moduleSpecifier.text, node);
      case Syntax.ExportSpecifier: {
        const specifier = node.parent.parent.moduleSpecifier?.text;
        if (specifier) return this.#imported({ specifier, name: (node.propertyName ?? node.name).text }, node);
        const local = implementationOf(project.checker.getExportSpecifierLocalTargetSymbol(node));
        return local ? this.declared(local) : UNKNOWN;
      }
      default: {
        // As in `exports.name = value`.
        const assignment = [node, node.parent].find(isAssignment);
        return assignment ? scopes.at(assignment.right, near) : UNKNOWN;
      }
    }
  }

  #variable(node, near) {
    const { project, scopes, worlds, collections } = this.#values;
    const loop = node.parent.parent;
    if (ts.isForOfStatement(loop) || ts.isForInStatement(loop)) {
      const source = scopes.at(loop.expression, near);
      const container = this.#values.of(source);
      const { key, item } = collections.anyEntry(container, `${idOf(node)} ${source.scope?.id}`);
      return ts.isForInStatement(loop) ? key : container.isMap ? list(() => [key, item]) : item;
    }
    const isFixed = node.parent.flags & ts.NodeFlags.Const;
    const steps = isFixed ? [] : project.find("steps", node.name.text ?? "");
    const isCounter = node.initializer && ts.isNumericLiteral(node.initializer);
    if (isCounter && steps.some((each) => project.declarationOf(each) === node)) return UNKNOWN;
    const assigned = isFixed ? [] : this.assignmentsTo(node);
    if (!isFixed) this.#noteSteps(node, [], near);
    const written = [node.initializer, ...assigned.map((each) => each.right)].filter(Boolean);
    const sources = written.length > 1 ? written.filter((each) => !isNothing(each)) : written;
    if (!sources.length) return this.injected(node);
    const source = worlds.choose(`variable ${idOf(node)} ${ownerOf(node) && near?.id}`, sources);
    this.#values.forks.among(sources, source, near);
    return { ...scopes.at(source, near), holder: node, near };
  }

  assignmentsTo(declaration) {
    const { project } = this.#values;
    const isIt = ({ left }) =>
      ts.isIdentifier(unwrapped(left)) && project.declarationOf(unwrapped(left)) === declaration;
    return project.find("assignments", declaration.name.text ?? "").filter(isIt);
  }

  /** A name is not followed through `+=`, nor through these `assignments`. */
  #noteSteps(declaration, assignments, near) {
    const { project, scopes, forks } = this.#values;
    if (!forks.areWanted) return;
    const steps = project.find("steps", declaration.name.text ?? "");
    const own = steps.filter((each) => project.declarationOf(each) === declaration).map((each) => each.parent);
    for (const { right } of [...own, ...assignments]) if (right) forks.step(scopes.at(right, near));
  }

  #parameter(node, near) {
    if (!isFunction(node.parent) || ts.getDecorators(node)) return this.injected(node);
    const scope = this.#values.scopes.of(node.parent, near);
    const [args, index] = [scope.args, parametersOf(node.parent).indexOf(node)];
    if (this.#values.forks.areWanted) this.#noteSteps(node, this.assignmentsTo(node), scope);
    if (!args || args[index] === UNKNOWN) this.#values.guesses.parameter(node, near);
    if (!args) return this.injected(node);
    if (node.dotDotDotToken) return list(() => args.slice(index));
    const given = args[index] ?? (node.initializer ? { node: node.initializer, scope } : UNDEFINED);
    return given === UNKNOWN ? this.injected(node) : { ...given, parameter: node };
  }

  #destructured(node, near) {
    const values = this.#values;
    if (node.dotDotDotToken) return UNKNOWN;
    const whole = values.of(this.declared(node.parent.parent, near));
    const { scope } = values.scopes.at(node, near);
    const isPlace = ts.isArrayBindingPattern(node.parent);
    const key = isPlace
      ? constant(node.parent.elements.indexOf(node))
      : values.collections.keyOf(node.propertyName ?? node.name, scope);
    const found = values.lookUp(whole, values.of(key), `${idOf(node)} ${scope?.id}`);
    if (!node.initializer) return found;
    const fallback = { node: node.initializer, scope };
    return found === UNDEFINED ? fallback : values.texts.either(found, "??", fallback, idOf(node));
  }

  /** What nothing in sight gives a value: only its type and its decorators tell of it. */
  injected(node) {
    const decorators = (ts.getDecorators(node) ?? []).map((each) => ({ node: each.expression }));
    return (!decorators.length && this.#values.classes.byTypeOf(node)) || outside({ decorators, declaration: node });
  }

  #imported({ specifier, name }, from) {
    const module = this.moduleOf(specifier, from);
    return name === "*"
      ? module
      : { later: () => this.#values.member(this.#values.of(module), name, name === "default") };
  }

  /** What `require` gives. */
  moduleOf(specifier, from) {
    const file = this.#values.project.fileOf(specifier, from.getSourceFile());
    return file ? this.wholeOf(file) : outside({ library: specifier });
  }

  wholeOf(file) {
    if (file.fileName.endsWith(".json")) return file.statements[0] ? { node: file.statements[0].expression } : UNKNOWN;
    const whole = implementationOf(file.symbol?.exports?.get("export="));
    return whole ? this.declared(whole) : { kind: "module", file };
  }

  exportsOf(file) {
    return file.symbol ? this.#values.project.checker.getExportsOfModule(file.symbol).map((each) => each.name) : [];
  }

  exported(file, name) {
    const { checker } = this.#values.project;
    const declaration = file.symbol && implementationOf(checker.tryGetMemberInModuleExports(name, file.symbol));
    if (declaration) return this.declared(declaration);
    return name === "default" ? { kind: "module", file } : outside({ of: outside({ library: "." }), key: name });
  }
}

/** Of overloads, and of a value and a type with one name, the one that has the code. */
function implementationOf(symbol) {
  return symbol?.declarations?.find(isFunction) ?? symbol?.valueDeclaration ?? symbol?.declarations?.[0];
}
