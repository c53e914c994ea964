// Runs phases in order, and prints what each used as JSON, as phases-baseline.cpp does for LLVM.
// Usage: phases-contender INPUT OUTPUT PHASE... For `generate`, INPUT is the size of the front end.
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { assertValid, type Module, parseModule, printModule, writeBitcode } from "irsmith";
import { generateFrontEnd } from "./front-end.ts";
import type { Sample } from "./measure.ts";

const [input, output, ...phases] = process.argv.slice(2);
let module: Module;

const PHASES: Record<string, () => unknown> = {
  generate: () => {
    module = generateFrontEnd({ size: Number(input), target: "x86_64-linux-gnu" });
  },
  read: () => {
    module = parseModule(readFileSync(input));
  },
  verify: () => assertValid(module),
  print: () => {
    const descriptor = openSync(`${output}.print`, "w");
    printModule(module, (bytes) => writeFileSync(descriptor, bytes), { reuseBuffer: true });
  },
  writeBitcode: () => writeFileSync(`${output}.writeBitcode`, writeBitcode(module)),
};

const samples: Record<string, Sample> = {};
for (const phase of phases) {
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  PHASES[phase]();
  const { user, system } = process.cpuUsage(cpuBefore);
  const wall = (performance.now() - start) / 1000;
  samples[phase] = { wall, cpu: (user + system) / 1e6, peakMiB: process.resourceUsage().maxRSS / 1024 };
}
console.log(JSON.stringify(samples));
