// Selects each target's `va_arg` lowering. Targets whose `va_list` is a single pointer differ only in how they align
// it.
import type { Builder } from "../../../build/builder.ts";
import { naturalAlignOf, sizeOf } from "../../../c/layout.ts";
import { ptr } from "../../../ir/types.ts";
import type { Value } from "../../../ir/value.ts";
import type { AbiVariant } from "../../../target/abi.ts";
import type { Passing } from "../../passing.ts";
import { isAggregate, unadjustedAlign } from "../../shapes.ts";
import { slotAlign } from "../../targets/powerpc64.ts";
import { copyBytes, offsetPlace, type Place, targetOf, temporary } from "../memory.ts";
import { fetchAapcs64, fetchApple, fetchMicrosoft } from "./aarch64.ts";
import { fetchS390x } from "./s390x.ts";
import { byInstruction, type Fetcher, follow, nextInSlots, takeSlots } from "./slots.ts";
import { fetchSysV64 } from "./x86-64.ts";

const fetchByAddress: Fetcher = (b, list, { type }) => {
  const target = targetOf(b);
  const slot = target.dataModel.pointerSize;
  return follow(b, takeSlots(b, list, slot, slot), { align: naturalAlignOf(type, target) });
};

/** Microsoft's x64 convention passes whatever is not of 1, 2, 4 or 8 bytes by address, though the IR may not show it. */
const fetchWin64: Fetcher = (b, list, passing) =>
  sizeOf(passing.type, targetOf(b)) > 8 ? fetchByAddress(b, list, passing) : nextInSlots(b, list, passing);

/** Only the widest scalars are aligned beyond a word, and not under MSVC (Intel386 supplement, 2.2.3). */
const fetchI386: Fetcher = (b, list, passing) => {
  const target = targetOf(b);
  const { type } = passing;
  const align = naturalAlignOf(type, target);
  const isWide = (type.kind === "vector" || type.kind === "float") && align >= 16 && align <= 64;
  return nextInSlots(b, list, passing, isWide && target.abi.variant !== "win32" ? align : undefined);
};

/** AAPCS, 6.5: nothing is aligned to more than a double word. */
const fetchArm: Fetcher = (b, list, passing) =>
  nextInSlots(b, list, passing, Math.min(unadjustedAlign(passing.type, targetOf(b)), 8));

const fetchNaturallyAligned: Fetcher = (b, list, passing) =>
  nextInSlots(b, list, passing, naturalAlignOf(passing.type, targetOf(b)));

/** RISC-V ABIs, 2.1: what is wider than two words goes by address, even a scalar that the IR passes directly. */
const fetchRiscv: Fetcher = (b, list, passing) =>
  sizeOf(passing.type, targetOf(b)) > 2 * targetOf(b).dataModel.pointerSize
    ? fetchByAddress(b, list, passing)
    : fetchNaturallyAligned(b, list, passing);

/** Slots are 4 bytes on wasm64 too. The back end puts the address of a `byval` copy in the list. */
const fetchWasm: Fetcher = (b, list, passing) => {
  const target = targetOf(b);
  if (passing.kind !== "indirect")
    return takeSlots(b, list, sizeOf(passing.type, target), 4, naturalAlignOf(passing.type, target));
  const { pointerSize } = target.dataModel;
  return follow(b, takeSlots(b, list, pointerSize, 4, pointerSize), passing);
};

/** ELF V2 ABI, 2.2.4.1. Each part of a complex number starts a slot of its own. */
const fetchPowerPC64: Fetcher = (b, list, passing) => {
  const target = targetOf(b);
  const { type } = passing;
  const partSize = type.kind === "complex" ? sizeOf(type.element, target) : 8;
  if (partSize >= 8) return nextInSlots(b, list, passing, slotAlign(type, target));
  const slots = takeSlots(b, list, 16, 8);
  const copy = temporary(b, type, "vaarg.parts");
  copyBytes(b, copy, slots, partSize);
  copyBytes(b, offsetPlace(b, copy, partSize), offsetPlace(b, slots, 8), partSize);
  return copy;
};

/** BPF has no convention for `...`, and its back end refuses such functions. This is the IR that Clang gives it. */
const fetchBpf: Fetcher = (b, list, { type }) => {
  if (!isAggregate(type)) return byInstruction(b, list, type);
  return { address: b.vaArg(list.address, ptr), align: naturalAlignOf(type, targetOf(b)) };
};

/** The back end packs the arguments, each at its own alignment. */
const fetchNvptx: Fetcher = (b, list, { type }) =>
  takeSlots(b, list, sizeOf(type, targetOf(b)), 1, naturalAlignOf(type, targetOf(b)));

const FETCHERS: Record<AbiVariant, Fetcher> = {
  "sysv-x86-64": fetchSysV64,
  win64: fetchWin64,
  "sysv-i386": fetchI386,
  win32: fetchI386,
  aapcs64: fetchAapcs64,
  "apple-arm64": fetchApple,
  "windows-arm64": fetchMicrosoft,
  arm64ec: fetchWin64,
  aapcs: fetchArm,
  riscv: fetchRiscv,
  loongarch: fetchRiscv,
  elfv2: fetchPowerPC64,
  s390x: fetchS390x,
  wasm: fetchWasm,
  bpf: fetchBpf,
  nvptx: fetchNvptx,
  spir: (b) => targetOf(b).refuseC(),
};

/** `isMsAbi` says that the list is that of an `ms_abi` function on a system other than Windows. */
export function fetchArgument(b: Builder, list: Place, passing: Passing, isMsAbi: boolean): Place | Value {
  const { abi, family } = targetOf(b);
  const microsoft = family === "aarch64" ? "windows-arm64" : "win64";
  return FETCHERS[isMsAbi ? microsoft : abi.variant](b, list, passing);
}
