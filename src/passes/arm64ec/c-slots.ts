// Lowering for Arm64 rounds a record up to whole registers, and so loses the size by which x64 passes it. Where the C
// type is at hand, this puts it back ("x64 calling convention", Parameter passing and Return values).
import type { Lowered } from "../../abi/emit/signature.ts";
import { sizeOf } from "../../c/layout.ts";
import { isRecord } from "../../c/types.ts";
import { vectorType } from "../../ir/compound-types.ts";
import { i64, ptr } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";
import { REGISTER_SIZES, type Refinement } from "./shape.ts";

const XMM_SIZE = 16;

export function refineByCTypes({ classification, prototype }: Lowered, target: Target): Refinement {
  const passed = prototype.ranges.flatMap(({ first, count }, at) =>
    count === 1 ? [[first, classification.args[at]] as const] : [],
  );
  const byIndex = new Map(passed);
  return (slot, index) => {
    const passing = index === undefined ? classification.result : byIndex.get(index);
    if (passing?.kind !== "direct") return slot;
    const size = sizeOf(passing.type, target);
    if (!isRecord(passing.type)) {
      const isInXmm = index === undefined && size === XMM_SIZE && ["vector", "integer"].includes(slot.native.kind);
      return isInXmm ? { ...slot, code: `xmm_${slot.native.kind}`, carrier: "bits", x64: vectorType(i64, 2) } : slot;
    }
    const isRounded = size < XMM_SIZE && !REGISTER_SIZES.includes(size);
    // Records of floats keep their size in IR, but LLVM takes six bytes of them for a register's worth.
    if (!isRounded || (slot.carrier === "memory" && slot.code.endsWith(String(size)))) return slot;
    return { code: `m${size}`, carrier: "memory", native: slot.native, x64: ptr, exactSize: size };
  };
}
