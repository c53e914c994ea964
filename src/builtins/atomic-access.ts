// What the atomic builtins share: memory orders, and which objects a target can access atomically.

import { isPowerOfTwo } from "../abi/shapes.ts";
import type { AccessOptions } from "../build/memory.ts";
import { c } from "../c/constructors.ts";
import type { CType } from "../c/types.ts";
import { emitCall } from "../interop/functions/call.ts";
import { declareFunction } from "../interop/functions/declare.ts";
import type { CInput } from "../interop/objects/inputs.ts";
import type { Ordering } from "../ir/opcodes.ts";
import { i32 } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import type { ProcessorFamily } from "../target/features.ts";
import { type Cell, describeCell } from "./cell.ts";
import { type BuiltinConstant, knownInteger, type Site } from "./site.ts";

/** In the order of `__ATOMIC_RELAXED` and the rest. */
const ORDERS = ["relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"] as const;
const ORDERINGS: readonly Ordering[] = ["monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst"];

/**
 * A C memory order, by name or as the value of an `__ATOMIC_` macro. An order that is not a constant is treated as
 * `seq_cst`.
 */
export type MemoryOrder = (typeof ORDERS)[number] | BuiltinConstant;

/** C17 7.17.7.1 and 7.17.7.2. */
const FORBIDDEN = { load: ["release", "acq_rel"], store: ["consume", "acquire", "acq_rel"], update: [""] };

export interface Order {
  readonly ordering: Ordering;
  /** As C numbers it. */
  readonly code: number;
}

export function orderOf(site: Site, input: MemoryOrder = "seq_cst", access: keyof typeof FORBIDDEN): Order {
  const isLate = input instanceof Value && input.type === i32 && knownInteger(input) === undefined;
  const code = site.choice(isLate ? "seq_cst" : input, "the memory order", ORDERS);
  if (FORBIDDEN[access].includes(ORDERS[code])) site.fail(`a ${access} cannot have the memory order ${ORDERS[code]}`);
  return { ordering: ORDERINGS[code], code };
}

/** Whether LLVM's atomic instructions take an object of this size. The back end may still make a call of them. */
export function fitsInstruction({ size }: Cell): boolean {
  return isPowerOfTwo(size) && size <= 16;
}

/** The options of an atomic instruction on a cell. */
export function accessTo(site: Site, cell: Cell, { ordering }: Order, isUpdate = false): AccessOptions {
  if (!fitsInstruction(cell)) {
    site.fail(`${describeCell(cell)} has ${cell.size} bytes, but the size must be 1, 2, 4, 8 or 16`);
  }
  if (site.target.family === "bpf") checkBpfAccess(site, cell, ordering, isUpdate);
  if (site.target.family === "nvptx") checkPtxAccess(site, cell, ordering, isUpdate);
  return { ordering, align: cell.align, volatile: cell.volatile };
}

function checkPtxAccess(site: Site, { size }: Cell, ordering: Ordering, isUpdate: boolean): void {
  if (size > 8 && (site.ptxLevel("sm_") < 90 || site.ptxLevel("ptx") < 83))
    site.unsupported('an object of 16 bytes needs the CPU "sm_90" or later, and the feature "+ptx83" or later');
  if (!isUpdate && ordering !== "monotonic" && site.ptxLevel("sm_") < 70)
    site.unsupported('a load or store that is not relaxed needs the CPU "sm_70" or later');
}

function checkBpfAccess(site: Site, { size, align }: Cell, ordering: Ordering, isUpdate: boolean): void {
  if (size > 8 || align < size)
    site.unsupported("on BPF the object must have at most 8 bytes, and be aligned to its size");
  if (isUpdate && size < 4) site.unsupported("BPF updates only objects of 4 or 8 bytes atomically");
  if (!isUpdate && ordering === "seq_cst") site.unsupported("BPF has no seq_cst load or store. Give a weaker order");
  // This back end has one CPU for a whole module, whatever its functions say.
  const cpu = site.target.cpu ?? "v3";
  if (!isUpdate && cpu !== "v4") site.unsupported('an atomic load or store needs the CPU "v4"');
  const hasWords = site.target.hasFeature("alu32") || !["generic", "v1", "v2"].includes(cpu);
  if (size === 4 && !hasWords) site.unsupported('an update of 4 bytes needs the CPU "v3" or later');
}

/** For each family, the size of the largest object that is accessed atomically without a lock. */
const WIDEST_LOCK_FREE: Record<ProcessorFamily, (site: Site) => number> = {
  x86(site) {
    if (site.target.arch === "i686") return site.hasFeature("cx8") ? 8 : 4;
    return site.hasFeature("cx16") ? 16 : 8;
  },
  aarch64: () => 16,
  arm(site) {
    if (!site.hasFeature("mclass")) return 8;
    return site.hasFeature("v7") ? 4 : 0;
  },
  powerpc: (site) => (site.hasFeature("quadword-atomics") ? 16 : 8),
  riscv: (site) => (site.hasFeature("zalrsc") ? site.target.pointerBits / 8 : 0),
  systemz: () => 16,
  loongarch: () => 8,
  wasm: () => 8,
  bpf: () => 8,
  nvptx: () => 8,
};

export function widestLockFree(site: Site): number {
  const { family } = site.target;
  return family ? WIDEST_LOCK_FREE[family](site) : 8;
}

/** Calls libatomic's function of the builtin's own name, which takes a size, pointers and then memory orders. */
export function callLibrary(site: Site, returns: CType, size: CInput, pointers: CInput[], orders: Order[]): Value {
  const { b, name, target } = site;
  if (target.family === "bpf" || target.family === "nvptx" || target.objectFormat === "spirv") {
    site.unsupported(`an object of this size needs libatomic, which ${target.name} does not have`);
  }
  const type = c.function(returns, [c.size_t, ...pointers.map(() => c.voidPointer), ...orders.map(() => c.int)]);
  const callee = declareFunction(b.module, { name, type }, []);
  const args = [size, ...pointers, ...orders.map(({ code }) => code)];
  return emitCall(b, { callee, name, type, nonCopyable: [], args, options: {} }) as Value;
}
