// One timed build for bench/build.ts, from a finished module to an executable: INPUT LEVEL OUTPUT [edited]
import { readFileSync } from "node:fs";
import { i32, type Module, parseModule } from "irsmith";
import { build, type Level } from "irsmith/run";
import { BUILD_SIZE, generateFrontEnd } from "./front-end.ts";

const [input, level, output, edited] = process.argv.slice(2);
const TICKS_PER_SECOND = 100;

/** Changes a constant in a function of middling size in the middle of the module. */
function editOneFunction(module: Module): Module {
  const definitions = module.functions.filter((fn) => !fn.isDeclaration);
  const stores = definitions
    .slice(definitions.length >> 1)
    .flatMap((fn) => fn.instructions)
    .filter((each) => each.opcode === "store" && each.operand(0) === i32.const(0));
  stores[0].setOperand(0, i32.const(1));
  return module;
}

function finishedModule(): Module {
  if (input === "front-end") {
    return generateFrontEnd({
      size: BUILD_SIZE,
      target: "x86_64-linux-gnu",
      edited: edited ? BUILD_SIZE >> 1 : undefined,
    });
  }
  const module = parseModule(readFileSync(input));
  return edited ? editOneFunction(module) : module;
}

/** The CPU time of this process and of those that it has waited for: fields 14 to 17 in proc_pid_stat(5). */
function cpuSeconds(): number {
  const fields = readFileSync("/proc/self/stat", "utf8").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

const module = finishedModule();
const [start, cpuAtStart] = [performance.now(), cpuSeconds()];
await build(module, { output, level: Number(level) as Level });
const phase = (performance.now() - start) / 1000;
console.log(JSON.stringify({ phase, cpu: cpuSeconds() - cpuAtStart, peakKiB: process.resourceUsage().maxRSS }));
