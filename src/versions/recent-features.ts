// Whether a module uses anything that came after the default version of LLVM. Most do not, and finding that out costs a
// small part of what editing a copy would. What downgrade/ does for a `since` above the default must be found here too.

import { callingConventionSince } from "../ir/calling-conventions.ts";
import { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import type { Instruction } from "../ir/instruction.ts";
import { findIntrinsic } from "../ir/intrinsics/index.ts";
import { addedIn } from "../ir/intrinsics/tables/history.ts";
import type { IRModule } from "../ir/module.ts";
import { atomicRmwSince } from "../ir/since.ts";
import type { Type } from "../ir/types.ts";
import { DEFAULT_LLVM, isRecent, SINCE, TARGET_TYPES_SINCE } from "../ir/versions.ts";
import { inSyntaxOf } from "./layouts.ts";
import { compileUnitsOf } from "./local-entities.ts";

export function isRecentModule(module: IRModule): boolean {
  if (module.assemblyTargets.length > 0 && isRecent(SINCE.assemblyTargets)) return true;
  if (inSyntaxOf(module.statedLayout, DEFAULT_LLVM, () => {}) !== module.statedLayout) return true;
  for (const unit of compileUnitsOf(module)) {
    if (unit.get("dialect") !== 0 && isRecent(SINCE.languageDialect)) return true;
    if (unit.get("retainsDeclarations") && isRecent(SINCE.retainedDeclarations)) return true;
  }
  return module.globals.some(isRecentGlobal);
}

export function isRecentGlobal(global: GlobalValue): boolean {
  if (isRecentType(global.valueType)) return true;
  if (!(global instanceof IRFunction)) return false;
  if (global.preferredAlign !== undefined && isRecent(SINCE.preferredAlign)) return true;
  const { callingConvention, attributes } = global;
  if (callingConvention !== "ccc" && isRecent(callingConventionSince(callingConvention))) return true;
  if (attributes.isRecent) return true;
  const intrinsic = findIntrinsic(global.name);
  if (intrinsic !== undefined && isRecent(addedIn(intrinsic.name, global.functionType.returns))) return true;
  return global.mayHaveRecentCode && !global.released && global.instructions.some(isRecentInstruction);
}

function isRecentInstruction(instruction: Instruction): boolean {
  return instruction.variant.isRecent || (instruction.opcode === "atomicrmw" && isRecent(atomicRmwSince(instruction)));
}

function isRecentType(type: Type): boolean {
  if (type.kind === "target") return isRecent(TARGET_TYPES_SINCE.get(type.name));
  return type.kind !== "struct" && type.parts.some(isRecentType);
}
