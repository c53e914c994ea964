// The JIT beside a bare koffi script: time to a first result, the cost of a scalar call, and memory over many rounds.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { findLibLLVM } from "../src/run/native/libraries.ts";
import { environment } from "./measure.ts";

const env = { ...environment, BENCH_LIBLLVM: findLibLLVM().path };

function start(contender: string, args: string[], nodeFlags: string[] = []): string {
  const script = fileURLToPath(new URL(`jit/${contender}.mjs`, import.meta.url));
  return execFileSync(process.execPath, [...nodeFlags, script, ...args], { env, encoding: "utf8" });
}

function firstResult(contender: string): number {
  const begin = performance.now();
  const output = start(contender, []);
  if (output !== "42\n") throw new Error(`${contender} printed ${output}`);
  return performance.now() - begin;
}

/** Alternates the contenders, each in a cold process, and prints the pair with the median ratio. */
function compare(title: string, unit: string, runs: number, measure: (contender: string) => number): void {
  const pairs = Array.from({ length: runs }, () => ({ bare: measure("bare"), ours: measure("ours") }));
  const { bare, ours } = pairs.sort((a, b) => a.ours / a.bare - b.ours / b.bare)[runs >> 1];
  console.log(
    `${title}: ${(ours / bare).toFixed(2)} of bare koffi (${ours.toFixed(0)} and ${bare.toFixed(0)} ${unit})`,
  );
}

compare("First result", "ms", 21, firstResult);
compare("Scalar call", "ns of CPU", 5, (contender) => Number(start(contender, ["calls"])));
console.log(`Resident memory, compiling and disposing:\n${start("ours", ["rounds"], ["--expose-gc"]).trimEnd()}`);
