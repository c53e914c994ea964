// The command line of Pebble, the example language: `npm run pebble -- run examples/pebble/mandelbrot.pebble`.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { getTarget, IrsmithError, type Module, type Target } from "irsmith";
import { build, defaultTarget, type Engine, type JitOptions, run } from "irsmith/run";
import { compile } from "./compile.ts";
import { Parser } from "./parser.ts";
import { Program } from "./program.ts";
import { repl } from "./repl.ts";

const USAGE = `usage: pebble run FILE [--engine clang|jit|wasm]
       pebble build FILE -o OUT     an executable, or by its ending a .wasm or .ll
       pebble repl [--engine jit|wasm]`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { engine: { type: "string" }, output: { type: "string", short: "o" } },
});
const [command, file] = positionals;
const { output } = values;
const engine = values.engine as Engine | undefined;

function compileFile(target: Target): Module {
  return compile(new Program(target), new Parser(readFileSync(file, "utf8"), file).program(), file);
}

try {
  if (command === "repl") await repl(engine as JitOptions["engine"]);
  else if (command === "run" && file)
    process.exitCode = (await run(compileFile(defaultTarget({ engine })), { engine })).status;
  else if (command === "build" && file && output) {
    const module = compileFile(output.endsWith(".wasm") ? getTarget("wasm32-wasip1") : defaultTarget({ engine }));
    if (output.endsWith(".ll")) writeFileSync(output, module.toString());
    else await build(module, { output });
  } else {
    console.error(USAGE);
    process.exitCode = 2;
  }
} catch (error) {
  if (!(error instanceof IrsmithError || (error instanceof Error && "syscall" in error))) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
