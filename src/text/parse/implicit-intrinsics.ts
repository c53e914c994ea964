import { IRFunction } from "../../ir/function.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { findIntrinsic, matchIntrinsic } from "../../ir/intrinsics/index.ts";
import type { FunctionType } from "../../ir/types.ts";
import { isTargetIntrinsicName } from "../../versions/upgrade/intrinsics.ts";
import { isOldIntrinsic } from "../../versions/upgrade/old-intrinsics.ts";
import type { Parser } from "./parser.ts";
import { Forward, nameOfKey, spellKey } from "./scope.ts";

/** Declares the intrinsics that are called with no declaration, once for each signature with which they are called. */
export function declareCalledIntrinsics(p: Parser): IRFunction[] {
  const added: IRFunction[] = [];
  const calls = new Map<Forward, Instruction[]>();
  for (const forward of p.scope.forwardGlobals) {
    if (forward.target === null && nameOf(forward).startsWith("llvm.")) calls.set(forward, []);
  }
  if (calls.size === 0) return added;
  for (const instruction of p.scope.waitingInstructions) {
    if (instruction.isCall && instruction.first instanceof Forward) calls.get(instruction.first)?.push(instruction);
  }
  // LLVM goes by name, and through each one's calls from the last, which decides the order of the declarations.
  for (const [forward, users] of [...calls].sort(([a], [b]) => (nameOf(a) < nameOf(b) ? -1 : 1))) {
    if (users.length !== forward.uses) {
      p.fail(`${spellKey("@", forward.key)} is not declared, so it can only be called`, forward.offset);
    }
    const declared = new Map<FunctionType, IRFunction>();
    for (const call of users.reverse()) {
      const callee = declared.get(call.functionType) ?? declare(p, forward, call.functionType, added);
      declared.set(call.functionType, callee);
      call.first = callee;
      forward.target = callee;
    }
  }
  return added;
}

function nameOf({ key }: Forward): string {
  return nameOfKey(key);
}

function declare(p: Parser, forward: Forward, type: FunctionType, added: IRFunction[]): IRFunction {
  const { module } = p;
  const written = nameOf(forward);
  const match = matchIntrinsic(written, type);
  if (match === undefined && !isOldIntrinsic(written, type) && !isTargetIntrinsicName(written)) {
    const problem =
      findIntrinsic(written) === undefined ? "is not an intrinsic, and is not declared" : `cannot have type ${type}`;
    p.fail(`${spellKey("@", forward.key)} ${problem}`, forward.offset);
  }
  const name = match?.name ?? written;
  const existing = module.getFunction(name);
  if (existing?.functionType === type) return existing;
  const made = module.adopt(new IRFunction(module, module.uniqueName(name), type, p.layout.programAddressSpace));
  p.positions?.record(made, forward.offset);
  added.push(made);
  return made;
}
