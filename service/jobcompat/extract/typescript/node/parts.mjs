// For the replay of a history: the lines of each definition in a file.

import { ts } from "./compiler.mjs";
import { importOf } from "./project/catalogue.mjs";
import { isScript } from "./project/sources.mjs";
import { descendants } from "./syntax.mjs";

export function partsOf(name, text) {
  if (name.endsWith(".json")) return { [name]: text.split("\n") };
  const file = isScript(name) && parsed(name, text);
  if (!file || file.parseDiagnostics.length) return null;
  const parts = Object.create(null);
  const add = (title, code) => (parts[title] ??= []).push(...code.split("\n"));
  for (const statement of file.statements) {
    if (ts.isImportDeclaration(statement)) {
      // Each name by itself, and without the keyword, which may be a queue's name too.
      for (const each of descendants(statement, importOf))
        add(each.name.text, `${each.name.text} = ${JSON.stringify(Object.values(importOf(each)))}`);
      continue;
    }
    if (!ts.isClassDeclaration(statement)) {
      add(titleOf(statement), statement.getText());
      continue;
    }
    const header = text.slice(statement.getStart(), statement.members.pos);
    for (const member of statement.members) {
      add(`${titleOf(statement)}.${titleOf(member)}`, `${header}\n${member.getText()}`);
    }
  }
  return parts;
}

function parsed(name, text) {
  try {
    return ts.createSourceFile(name, text, ts.ScriptTarget.Latest, true);
  } catch {
    return undefined; // It is nested too deeply.
  }
}

function titleOf(node) {
  const name = node.name ?? node.declarationList?.declarations[0]?.name;
  return (name ?? node).getText().split("\n")[0];
}
