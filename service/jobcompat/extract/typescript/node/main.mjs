// Answers Python: a line of JSON for each line of JSON, until the input ends.

import { createInterface } from "node:readline";
import { ts } from "./compiler.mjs";
import { partsOf } from "./parts.mjs";
import { Sources, isScript } from "./project/sources.mjs";
import { survey } from "./survey.mjs";

const sources = new Sources();

const answers = {
  version: () => ts.version,
  parts: ({ name, text }) => partsOf(name, text),
  async read({ changed, names, frameworks }) {
    sources.update(changed, names);
    const loaded = await Promise.all(frameworks.map((url) => import(url)));
    return survey(sources, names.filter(isScript), loaded);
  },
};

for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
  const request = JSON.parse(line);
  const reply = await Promise.resolve(request)
    .then(answers[request.ask])
    .then((answer) => ({ answer }))
    .catch((error) => ({ error: error.cause ? error.message : error.stack.split("\n", 3).join(" ") }));
  const whole = (_, value) => (typeof value === "string" ? (value.toWellFormed?.() ?? value) : value);
  process.stdout.write(`${JSON.stringify(reply, whole)}\n`);
}
