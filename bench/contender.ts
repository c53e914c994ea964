// One timed run of irsmith, in a process of its own. Usage: contender PHASE SIZE FILE.
import { openSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { assertValid, type ByteSink, Module, ModuleStream, parseModule, printModule, writeBitcode } from "irsmith";
import { report, timePhase } from "./report.ts";
import { buildWorkload } from "./workload.ts";

const [phase, size, file] = process.argv.slice(2);

function built(): Module {
  const module = new Module("workload");
  buildWorkload(module, Number(size));
  return module;
}

function fileSink(): ByteSink {
  const descriptor = openSync(file, "w");
  return (bytes) => writeSync(descriptor, bytes);
}

const PHASES: Record<string, () => void> = {
  buildAndPrint: () => printModule(built(), fileSink()),
  streamed: () => {
    const module = new Module("workload");
    const stream = new ModuleStream(module, fileSink());
    buildWorkload(module, Number(size), (fn) => stream.write(fn));
    stream.end();
  },
  parse: () => parseModule(readFileSync(file)),
  readBitcode: () => parseModule(readFileSync(file)),
  verify: () => timePhase(built(), assertValid),
  writeBitcode: () => timePhase(built(), (module) => writeFileSync(file, writeBitcode(module))),
};

PHASES[phase]();
report();
