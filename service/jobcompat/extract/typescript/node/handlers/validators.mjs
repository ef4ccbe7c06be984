// The calls that validate a job's data. zod is read, and the schema of another library is a stand-in.

import { Syntax } from "../compiler.mjs";
import { digest, versionedDigestOf } from "../digests.mjs";
import { packageOf } from "../project/modules.mjs";
import { STAND_IN, branchesOf, entriesOf, isObject, mayBeAbsent, present, propertyOf } from "../schemas/model.mjs";
import { withStandIn, withoutKeys } from "../schemas/model.mjs";
import { isAccess, lastName } from "../syntax.mjs";
import { rootOf } from "../values/model.mjs";
import { IMPOSSIBLE } from "../values/worlds.mjs";
import { isZod, zodSchema } from "../zod/schemas.mjs";
import { withVersions } from "../zod/versions.mjs";
import { DERIVED, data, excused, leavesOf, record } from "./held.mjs";

const VALIDATING = /^(safeParse|parse|validate|assert|decode|cast|plainTo(Instance|Class))(Async|Sync|OrReject)?$/i;
// What these compile, or have under other names, validates too.
const VALIDATORS = /^(ajv|arktype|io-ts|joi|runtypes|superstruct|(@sinclair\/)?typebox|valibot|yup)$/;

/** The values of the data in what an expression holds. */
const dataIn = (held) => leavesOf(held).filter((each) => each.kind === "data");

/** `{held}` with the result. Undefined for any other call, as for one of the `ownFunctions`. */
export function validated(run, { target, args, written, frame, node }, ownFunctions) {
  const { values, project } = run;
  const held = args.find((each) => each?.kind === "data") ?? args.find((each) => dataIn(each).length);
  const name = lastName(target);
  if (!held || /^(JSON|Date|Number)\./.test(target.getText())) return undefined;
  const libraries = values.all(() => rootOf(values.of({ node: target, scope: frame.scope })).library);
  const isOfValidator = libraries.some((each) => each && VALIDATORS.test(packageOf(each)));
  if (!isOfValidator && !VALIDATING.test(name)) return undefined;
  const others = written.filter((each, index) => !args[index]);
  const candidates = [...(isAccess(target) ? [target.expression] : []), ...others];
  const read = () => {
    const found = candidates.map((each) => values.of({ node: each, scope: frame.scope }));
    if (isAccess(target) && found[0].kind === "constant") throw IMPOSSIBLE;
    const schema = found.find((each) => isZod(each) && (each.callee || each.schema));
    return schema && zodSchema(values, schema);
  };
  const schemas = withVersions(run.zodVersions, () => values.all(read));
  if (!schemas.length) return { held };
  if (!schemas.every(Boolean)) {
    if (ownFunctions().length || !(candidates.length || isOfValidator)) return undefined;
    const code = [...candidates, ...(isAccess(target) ? [] : [target])].filter(
      (each) => each.kind !== Syntax.ThisKeyword,
    );
    return { held: leftTo(run, held, `${name} #${versionedDigestOf(project, ...code)}`) };
  }
  run.work(node, true);
  const results = schemas.map((schema) => run.under(schemas.length > 1 && DERIVED, () => parsed(run, held, schema)));
  const result = results.length === 1 ? results[0] : DERIVED;
  const outcome = Object.entries({ data: result, success: DERIVED, error: DERIVED });
  return { held: /^safe/.test(name) ? record(outcome) : result };
}

function leftTo(run, held, standIn) {
  dataIn(held).forEach((each) => run.consume(run.viewed(each, withStandIn({}, standIn))));
  const result = run.consume(held);
  return run.copies.of([held], [], false) ?? result;
}

/** Holds a value to a schema, and gives what the parser does. */
function parsed(run, held, schema) {
  if (held?.kind === "record") return parsedRecord(run, held, present(schema));
  if (held?.kind !== "data") return run.consume(held);
  const view = Object.assign(held.use.view(present(schema), run.isConditional), { isValidated: true });
  const given = mayBeAbsent(schema) ? excused(held) : held;
  run.need(given);
  return isObject(present(schema)) && !schema[STAND_IN] ? data(view, given.excused) : DERIVED;
}

function parsedRecord(run, held, whole) {
  const names = [...held.fields].filter(([, each]) => each?.kind === "name");
  const isPicked = (branch) =>
    names.every(([key, { value }]) => propertyOf(branch, key)?.enum?.includes(value) ?? true);
  const branches = branchesOf(whole);
  for (const [key] of branches.length > 1 ? names : [])
    run.cases.noteTest(branches.flatMap((each) => propertyOf(each, key)?.enum ?? []));
  const [schema, other] = branches.length > 1 ? branches.filter(isPicked) : branches;
  if (!schema) return DERIVED;
  if (held.item && schema.items && !other) return parsed(run, held.item, schema.items) && DERIVED;
  if (held.base && !held.fields.size) return parsed(run, held.base, whole);
  if (other || schema[STAND_IN] || !isObject(schema)) return leftTo(run, held, `parse #${digest(whole)}`);
  for (const [key, inner] of entriesOf(schema)) parsed(run, held.fields.get(key), inner);
  if (held.base) parsed(run, held.base, withoutKeys(schema, held.fields));
  return DERIVED;
}
