// The first version of LLVM that has an attribute or an operation, where that depends on more than its row.
import { WHOLE_OBJECT } from "./attribute-codecs.ts";
import type { Attribute } from "./attributes.ts";
import type { Instruction } from "./instruction.ts";
import { ATOMIC_OPERATIONS } from "./opcodes.ts";
import { OLDEST_LLVM, SINCE } from "./versions.ts";

export const UNIFORM_WORK_GROUP = "uniform-work-group-size";

/** The first version that has an attribute, in the form that it has here. */
export function attributeSince({ name, info, value }: Attribute): number | undefined {
  if (info === undefined) return name === UNIFORM_WORK_GROUP && value === "" ? SINCE.bareUniformWorkGroup : undefined;
  return name === "dead_on_return" && value !== WHOLE_OBJECT ? SINCE.sizedDeadOnReturn : info.since;
}

/** The first version that has an atomicrmw's operation, for its type. */
export function atomicRmwSince({ operation, type }: Instruction): number {
  const row = ATOMIC_OPERATIONS[operation];
  const since = "since" in row ? row.since : OLDEST_LLVM;
  if (type.kind !== "vector") return since;
  return Math.max(since, row.domain === "float" ? SINCE.vectorAtomicRmw : SINCE.integerVectorAtomicRmw);
}
