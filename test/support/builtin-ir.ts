// Compares functions by what they do: both sides go through the same clean-up, and lose names and hints.
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

const CLEAN_UP =
  "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,reassociate,instcombine<no-verify-fixpoint>),strip";

const HAS_NO_EFFECT = /^(?!call(?!.*@llvm\.fabs)|cmpxchg|atomicrmw|load (atomic|volatile)|phi|alloca)/;

/** Writes each instruction that has no effect into its users, so that the order of such instructions does not count. */
function inDataOrder(body: string): string {
  const meanings = new Map<string, string>();
  const lines: string[] = [];
  for (const line of body.split("\n")) {
    const [, name, text] = /^\s*(?:(%\d+) = )?(.*)/.exec(line) as string[];
    const expanded = text.replace(/%\d+/g, (operand) => meanings.get(operand) ?? operand);
    const isInlined = name !== undefined && HAS_NO_EFFECT.test(text);
    // A plain load also says how many effects came before it.
    const moment = text.startsWith("load") ? ` after ${lines.length}` : "";
    if (name !== undefined) meanings.set(name, isInlined ? `(${expanded}${moment})` : `%line${lines.length}`);
    if (!isInlined) lines.push(expanded);
  }
  return lines.join("\n");
}

/** The body of each function, by its name. */
export function bodiesOf(ir: string): Map<string, string> {
  const text = tool(llvmTool("opt"), ["-S", `-passes=${CLEAN_UP}`], { input: ir }).stdout;
  const bodies = new Map<string, string>();
  for (const [, name, body] of text.matchAll(/^define [^@]*@"?#?([\w.]+).*\n([\s\S]*?)^\}/gm)) {
    bodies.set(name, inDataOrder(body.replace(/, ![\w.]+ !\d+| #\d+| noundef|(?<=trunc) nuw| +;.*/g, "")));
  }
  return bodies;
}

/** Clang's IR for C or OpenCL, as it leaves the front end for the optimiser. */
export function clangIR(source: string, flags: string[]): string {
  const unoptimised = ["-O1", "-Xclang", "-disable-llvm-passes", "-fno-strict-aliasing"];
  return tool(llvmTool("clang"), ["-xc", ...flags, ...unoptimised, "-w", "-S", "-emit-llvm", "-o-", "-"], {
    input: source,
  }).stdout;
}
