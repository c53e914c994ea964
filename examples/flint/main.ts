// The command line of Flint, the second example language: `npm run flint -- run examples/flint/tour.flint`.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { getTarget, IrsmithError, type Module } from "irsmith";
import { build, defaultTarget, type Engine, run } from "irsmith/run";
import { Compiler } from "./compile.ts";
import { Parser } from "./parser.ts";

const USAGE = `usage: flint run FILE [--engine clang|jit]
       flint build FILE -o OUT [--target TRIPLE]     an executable, or by its ending an object or .ll`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { engine: { type: "string" }, target: { type: "string" }, output: { type: "string", short: "o" } },
});
const [command, file] = positionals;
const { output } = values;
const engine = values.engine as Engine | undefined;

function compileFile(): Module {
  const target = values.target === undefined ? defaultTarget({ engine }) : getTarget(values.target);
  return new Compiler(file, target).compile(new Parser(readFileSync(file, "utf8"), file).program());
}

try {
  if (command === "run" && file) process.exitCode = (await run(compileFile(), { engine })).status;
  else if (command === "build" && file && output?.endsWith(".ll")) writeFileSync(output, compileFile().toString());
  else if (command === "build" && file && output) await build(compileFile(), { output, level: 0 });
  else {
    console.error(USAGE);
    process.exitCode = 2;
  }
} catch (error) {
  if (!(error instanceof IrsmithError || (error instanceof Error && "syscall" in error))) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
