// The compiler, from the folder that Python names.

import { createRequire } from "node:module";
import { join } from "node:path";

export const LIBRARY = process.argv[2];
export const ts = createRequire(import.meta.url)(join(LIBRARY, "typescript.js"));
export const Syntax = ts.SyntaxKind;
