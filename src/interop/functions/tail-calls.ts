// Guaranteed tail calls. LLVM wants the `ret` straight after such a call, but a user gets its result as from any other
// call, perhaps as an object. So when that result is returned, the code that unpacked it is taken out again.
import { refuse } from "../../abi/emit/memory.ts";
import type { Lowered } from "../../abi/emit/signature.ts";
import type { Builder } from "../../build/builder.ts";
import { spell } from "../../c/spell.ts";
import type { Block } from "../../ir/block.ts";
import type { Instruction } from "../../ir/instruction.ts";
import type { CCallOptions } from "./call.ts";
import { haveSameShape } from "./declare.ts";

interface TailCall {
  readonly call: Instruction;
  readonly result: unknown;
  /** The last instruction that unpacks the result. */
  readonly last: Instruction | undefined;
}

const pending = new WeakMap<Block, TailCall>();

/** Refuses a `musttail` call that LLVM cannot honour (Language Reference, "call Instruction"). */
export function checkMustTail(b: Builder, { classification, prototype }: Lowered, options: CCallOptions): void {
  for (const option of ["into", "unwind", "retainResult"] as const) {
    if (options[option]) refuse(b, `call: a musttail call cannot have the option "${option}"`);
  }
  if (classification.variadic) refuse(b, "call: a musttail call cannot be to a variadic function");
  const { functionType, callingConvention } = b.function;
  if (haveSameShape(functionType, prototype.type) && callingConvention === prototype.callingConvention) return;
  const callee = `'${spell(classification.type)}' is ${prototype.type}`;
  refuse(b, `call: a musttail call needs the caller's own signature, ${functionType}, but ${callee}`);
}

export function noteTailCall(b: Builder, call: Instruction, result: unknown): void {
  pending.set(b.block, { call, result, last: b.block.last });
}

/** The `musttail` call that a return of `result` has to follow, now made the last instruction of its block. */
export function pendingTailCall(b: Builder, result: unknown): Instruction | undefined {
  const { block } = b;
  const tail = pending.get(block);
  if (!tail) return undefined;
  if (tail.result !== result || tail.last !== block.last) {
    refuse(b, "ret: a musttail call must be followed directly by the return of its result");
  }
  while (block.last && block.last !== tail.call) block.last.erase();
  return tail.call;
}
