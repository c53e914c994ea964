// `npm run bench:abi`: `irsmith abi --emit llvm` on 10,000 prototypes, beside clang-22 declaring the same.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { llvmTool } from "../test/support/llvm-tools.ts";
import { prototypeHeader } from "./abi-header.ts";
import { CLI, type Command, capture, compare, publishTable, WORK } from "./measure.ts";

const { values: options } = parseArgs({
  options: {
    rounds: { type: "string", default: "11" },
    size: { type: "string", default: "10000" },
    target: { type: "string", default: "x86_64-linux-gnu" },
    write: { type: "boolean", default: false },
  },
});
const size = Number(options.size);
const [header, source] = [join(WORK, "prototypes.h"), join(WORK, "prototypes.c")];
mkdirSync(WORK, { recursive: true });
writeFileSync(header, prototypeHeader(size));
// Clang declares only the functions that are used.
const names = Array.from({ length: size }, (_, n) => `function${n}`);
writeFileSync(source, `#include "prototypes.h"\nvoid *used[] = { ${names.join(", ")} };\n`);

const contenders: Record<string, Command> = {
  "clang-22 -S -emit-llvm": [llvmTool("clang"), `--target=${options.target}`, "-S", "-emit-llvm", source, "-o", "-"],
  "irsmith abi --emit llvm": [process.execPath, CLI, "abi", header, "--target", options.target, "--emit", "llvm"],
};
for (const [name, command] of Object.entries(contenders)) {
  const declared = capture(command)
    .toString()
    .match(/^declare /gm)?.length;
  if (declared !== size) throw new Error(`${name} declared ${declared} functions, not ${size}.`);
}

const results = compare(Object.values(contenders), Number(options.rounds));
const rows = Object.keys(contenders).map((name, at) => [
  name,
  results[at].wall.toFixed(3),
  results[at].ratio.toFixed(2),
]);
publishTable("abi", ["Contender", "Wall time (s)", "Share of Clang's"], rows);
