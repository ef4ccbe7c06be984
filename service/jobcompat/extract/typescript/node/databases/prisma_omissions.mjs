// The columns that a Prisma client leaves out of its rows. No type says whose a row is, so any may lack them.

import { Syntax, ts } from "../compiler.mjs";
import { descendants, isSuperCall, kept, lastName } from "../syntax.mjs";

const found = new WeakMap();

/** `declaration` is that of a member of a generated type. */
export function mayBeOmitted(project, declaration) {
  const omitted = kept(found, project, omittedIn);
  const model = declaration.parent.parent?.name?.text?.replace(/^./, (first) => first.toLowerCase());
  return omitted.includes(`${model}.${declaration.name?.text}`);
}

function omittedIn(project) {
  const { checker } = project;
  const isClient = (base) => lastName(base.expression) === "PrismaClient";
  const heirs = project.classes.filter((each) => each.heritageClauses?.[0].types.some(isClient));
  const calls = [...project.callsNamed("PrismaClient"), ...heirs.flatMap((each) => descendants(each, isSuperCall))];
  const keysOf = (type) => (type.types ?? [type]).flatMap((each) => each.getProperties());
  const within = (symbol) => keysOf(checker.getTypeOfSymbol(symbol));
  const isOn = (column) => column.valueDeclaration?.initializer?.kind !== Syntax.FalseKeyword;
  return calls
    .flatMap((call) => (call.arguments?.length ? keysOf(project.typeOf(call.arguments[0])) : []))
    .flatMap((option) => (option.name === "omit" ? within(option) : []))
    .flatMap((model) => within(model).flatMap((column) => (isOn(column) ? `${model.name}.${column.name}` : [])));
}
