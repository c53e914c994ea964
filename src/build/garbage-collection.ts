import { IRFunction } from "../ir/function.ts";
import { InlineAsm } from "../ir/inline-asm.ts";
import type { Instruction } from "../ir/instruction.ts";
import type { IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import { UnsupportedError } from "../support/errors.ts";

/** The collectors whose stack maps come from statepoints: see "Garbage Collection Safepoints in LLVM". */
const STATEPOINT_COLLECTORS = ["statepoint-example", "coreclr"];
const LEAF = "gc-leaf-function";

function isStatepoint(callee: unknown): boolean {
  return callee instanceof IRFunction && callee.name.startsWith("llvm.experimental.gc.statepoint");
}

/** Whether the collector may run during a call. LLVM takes a function of the C library, which is declared, as a leaf. */
function mayCollect({ callee, attributes }: Instruction, trustsDeclarations: boolean): boolean {
  if (callee instanceof InlineAsm || attributes.function.has(LEAF)) return false;
  if (!(callee instanceof IRFunction)) return true;
  if (callee.name.startsWith("llvm.") || callee.attributes.function.has(LEAF)) return false;
  return !(trustsDeclarations && callee.isDeclaration);
}

/**
 * Refuses to generate code for a function that asks for statepoints and has none. No standard pipeline adds them, so it
 * would get no stack maps, and a collector would free or move objects that it still uses.
 */
export function checkStatepoints(module: IRModule): void {
  const { functions } = module;
  const collected = functions.filter((fn) => fn.gc !== undefined && STATEPOINT_COLLECTORS.includes(fn.gc));
  if (collected.length === 0) return;
  const wasRewritten = functions.some(isStatepoint);
  for (const fn of collected) {
    const calls = fn.instructions.filter((instruction) => instruction.isCall);
    if (calls.some(({ callee }) => isStatepoint(callee))) continue;
    if (!calls.some((call) => mayCollect(call, wasRewritten))) continue;
    throw new UnsupportedError(
      `@${spellName(fn.name)} has gc "${fn.gc}", but its calls are not statepoints, so it would get no stack maps. ` +
        'Run optimize(module, { passes: "function(mem2reg),rewrite-statepoints-for-gc" }) first, or ' +
        `irsmith opt --llvm-passes with that pipeline. A callee that never collects can be marked "${LEAF}".`,
    );
  }
}
