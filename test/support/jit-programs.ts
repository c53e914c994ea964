import { join } from "node:path";
import { parseModule } from "irsmith";
import { type Level, run } from "irsmith/run";
import { csmithIR } from "./csmith.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool, tryTool } from "./tools.ts";

const LEVELS: readonly Level[] = [0, 2, 0, 1, "s"];

/** What csmith's program prints when Clang links it, and on the JIT. Undefined for one that does not end. */
export async function linkedAndJitted(seed: number, folder: string) {
  const level = LEVELS[seed % LEVELS.length];
  const input = csmithIR(seed, folder, [`-O${level}`, ...(seed % 2 === 0 ? ["-g"] : [])]);
  const program = join(folder, "linked");
  tool(llvmTool("clang"), ["-xir", "-Wno-override-module", "-", "-o", program], { input });
  // With this argument it prints a checksum after each variable.
  const linked = tryTool("timeout", ["1", program, "1"]);
  if (linked.status !== 0) return undefined;
  const { stdout } = await run(parseModule(input), { engine: "jit", level, args: ["1"], capture: true });
  return { linked: linked.stdout, jitted: stdout };
}
