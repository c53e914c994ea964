// Whether a module uses anything that came after the default version of LLVM. Most do not, and finding that out costs a
// small part of what editing a copy would. What downgrade/ does for a `since` above the default must be found here too.

import type { AttributeList } from "../ir/attributes.ts";
import type { CallSite } from "../ir/call-site.ts";
import { callingConventionSince } from "../ir/calling-conventions.ts";
import { IRFunction } from "../ir/function.ts";
import type { GlobalValue } from "../ir/globals.ts";
import type { Instruction } from "../ir/instruction.ts";
import { FLAG_MASK } from "../ir/instruction-bits.ts";
import { findIntrinsic } from "../ir/intrinsics/index.ts";
import { addedIn } from "../ir/intrinsics/tables/history.ts";
import type { IRModule } from "../ir/module.ts";
import { flagsAsOf, OPCODES } from "../ir/opcodes.ts";
import { someInstruction } from "../ir/prefetch.ts";
import type { Type } from "../ir/types.ts";
import { SINCE, TARGET_TYPES_SINCE } from "../ir/versions.ts";
import { attributeSince } from "./downgrade/attributes.ts";
import { atomicRmwSince } from "./downgrade/instructions.ts";
import { inSyntaxOf } from "./layouts.ts";
import { compileUnitsOf } from "./local-entities.ts";

export class LaterFeatures {
  private readonly llvm: number;
  /** By opcode: the bits of its flags that the version lacks. */
  private readonly laterFlags: readonly number[];
  /** What has been found to have nothing later. A module uses the same few again and again. */
  private readonly knownLists = new Set<AttributeList>();
  private readonly knownTypes = new Set<Type>();

  /** `llvm` is the default version or a later one. */
  constructor(llvm: number) {
    this.llvm = llvm;
    this.laterFlags = Object.values(OPCODES).map((info) => FLAG_MASK & ~flagsAsOf(info, FLAG_MASK, llvm));
  }

  inModule(module: IRModule): boolean {
    if (module.assemblyTargets.length > 0 && this.lacks(SINCE.assemblyTargets)) return true;
    if (inSyntaxOf(module.statedLayout, this.llvm, () => {}) !== module.statedLayout) return true;
    for (const unit of compileUnitsOf(module)) {
      if (unit.get("dialect") !== 0 && this.lacks(SINCE.languageDialect)) return true;
      if (unit.get("retainsDeclarations") && this.lacks(SINCE.retainedDeclarations)) return true;
    }
    return module.globals.some((global) => this.inHeading(global)) || this.inBodies(module.functions);
  }

  inGlobal(global: GlobalValue): boolean {
    return this.inHeading(global) || (global instanceof IRFunction && this.inBodies([global]));
  }

  private inBodies(functions: readonly IRFunction[]): boolean {
    return someInstruction(functions, (instruction) => this.inInstruction(instruction));
  }

  private inHeading(global: GlobalValue): boolean {
    if (this.inType(global.valueType)) return true;
    if (!(global instanceof IRFunction)) return false;
    if (global.preferredAlign !== undefined && this.lacks(SINCE.preferredAlign)) return true;
    const { callingConvention, attributes } = global;
    if (callingConvention !== "ccc" && this.lacks(callingConventionSince(callingConvention))) return true;
    if (this.inList(attributes)) return true;
    const intrinsic = findIntrinsic(global.name);
    return intrinsic !== undefined && this.lacks(addedIn(intrinsic.name, global.functionType.returns));
  }

  private inInstruction(instruction: Instruction): boolean {
    const { info, bits, detail } = instruction.variant;
    if ((bits & this.laterFlags[info.index]) !== 0 || this.lacks(info.since)) return true;
    if (info.form === "call") return this.inList((detail as CallSite).attributes);
    return info === OPCODES.atomicrmw && this.lacks(atomicRmwSince(instruction));
  }

  private inList(list: AttributeList): boolean {
    return !this.knownLists.has(list) && this.inNewList(list);
  }

  private inNewList(list: AttributeList): boolean {
    const sets = [list.function, list.result, ...list.params];
    if (sets.some((set) => set.entries.some((entry) => this.lacks(attributeSince(entry))))) return true;
    this.knownLists.add(list);
    return false;
  }

  private inType(type: Type): boolean {
    if (type.kind === "target") return this.lacks(TARGET_TYPES_SINCE.get(type.name));
    if (type.kind === "struct" || this.knownTypes.has(type)) return false;
    if (type.parts.some((part) => this.inType(part))) return true;
    this.knownTypes.add(type);
    return false;
  }

  private lacks(since: number | undefined): boolean {
    return since !== undefined && since > this.llvm;
  }
}
