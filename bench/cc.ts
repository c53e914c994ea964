// `npm run bench:cc`: `irsmith cc` beside clang-22 on Duktape. It times both compilers, and then their code at -O2.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { llvmTool } from "../test/support/llvm-tools.ts";
import { CLI, type Command, capture, compare, publishTable, ROOT, WORK } from "./measure.ts";

const { values: options } = parseArgs({
  options: { rounds: { type: "string", default: "11" }, write: { type: "boolean" } },
});
const FIXTURES = join(ROOT, "test", "fixtures", "cc", "duktape");
const SCRIPT_REPEATS = 10;
const work = (name: string) => join(WORK, `duktape${name}`);

mkdirSync(WORK, { recursive: true });
const source = work(".i");
capture([llvmTool("clang"), "-E", "-I/usr/share/duktape", join(FIXTURES, "main.c"), "-o", source]);
const irsmith = (...flags: string[]): Command => [process.execPath, CLI, "cc", ...flags, source, "-o", work(".ll")];
const clang = (...flags: string[]): Command => [llvmTool("clang"), "-w", ...flags, source, "-o", work("-clang")];

function row(task: string, commands: [Command, Command]): string[] {
  const [baseline, own] = compare(commands, Number(options.rounds));
  return [task, baseline.wall.toFixed(2), own.wall.toFixed(2), own.ratio.toFixed(2)];
}

const rows = [
  row("C to IR, with -g", [clang("-O0", "-g", "-S", "-emit-llvm"), irsmith("-g")]),
  row("C to IR", [clang("-O0", "-S", "-emit-llvm"), irsmith()]),
];

capture(clang("-O2", "-lm"));
capture([llvmTool("clang"), "-w", "-O2", work(".ll"), "-lm", "-o", work("-irsmith")]);
const script = work(".js");
writeFileSync(script, readFileSync(join(FIXTURES, "script.js.txt"), "utf8").repeat(SCRIPT_REPEATS));
const programs: [Command, Command] = [
  [work("-clang"), script],
  [work("-irsmith"), script],
];
if (!capture(programs[0]).equals(capture(programs[1]))) throw new Error("The two builds print different things.");
rows.push(row("Running a script at -O2", programs));
publishTable("cc", ["Duktape", "Clang (s)", "irsmith (s)", "Ratio"], rows);
