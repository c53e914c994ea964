// Chooses the model of register assignment for a call, and holds those that are only a few lines long.

import { usesWin64 } from "../../../abi/classify.ts";
import { dataLayoutOf } from "../../../abi/ir-types.ts";
import type { Classification } from "../../../abi/passing.ts";
import { RISCV_FLOAT_SIZES } from "../../../abi/targets/riscv.ts";
import { double, float, ppc_fp128, type Type } from "../../../ir/types.ts";
import type { AbiVariant } from "../../../target/abi.ts";
import type { Target } from "../../../target/target.ts";
import { aarch64Allocator, armAllocator } from "./arm.ts";
import { type Allocator, Bank, bitsOf, eachLeaf, isIntegral, isPlainVector, leaves, type Places } from "./bank.ts";
import { i386Allocator, sysV64Allocator, win64Allocator } from "./x86.ts";

type Model = (target: Target, classification: Classification) => Allocator | undefined;

const x86_64: Model = (target, { callingConvention: convention }) =>
  usesWin64({ target, convention }) ? win64Allocator(target) : sysV64Allocator(target);
const i386: Model = (target, { callingConvention, variadic }) => i386Allocator(target, callingConvention, variadic);
const aarch64: Model = (target, { callingConvention: convention, variadic }) =>
  variadic && usesWin64({ target, convention }) ? undefined : aarch64Allocator(target);

const MODELS: Record<AbiVariant, Model> = {
  "sysv-x86-64": x86_64,
  win64: x86_64,
  "sysv-i386": i386,
  win32: i386,
  aapcs64: aarch64,
  "apple-arm64": aarch64,
  "windows-arm64": aarch64,
  arm64ec: aarch64,
  aapcs: (target, { variadic }) => armAllocator(target, target.floatAbi === "hard" && !variadic),
  riscv: riscvAllocator,
  loongarch: riscvAllocator,
  elfv2: (target) => (target.floatAbi === "hard" ? powerPCAllocator(target) : undefined),
  s390x: s390xAllocator,
  wasm: wasmAllocator,
  bpf: bpfAllocator,
  nvptx: nvptxAllocator,
  spir: () => undefined,
};

/** Gives `undefined` for a convention that has no model. */
export function allocatorFor(classification: Classification, target: Target): Allocator | undefined {
  if (classification.callingConvention === "x86_vectorcallcc") return undefined;
  return MODELS[target.abi.variant](target, classification);
}

function riscvAllocator(target: Target): Allocator {
  const place = (type: Type, integers: Bank, floats: Bank) =>
    eachLeaf(type, (leaf) => {
      const bits = bitsOf(leaf);
      const fitsFloat = leaf.kind === "float" && bits <= RISCV_FLOAT_SIZES[target.floatAbi] * 8;
      if (fitsFloat && floats.left > 0) return floats.take();
      return bits > 2 * target.pointerBits ? undefined : integers.take(Math.ceil(bits / target.pointerBits));
    });
  const [integers, floats] = [Bank.numbered("a", 0, 7), Bank.numbered("fa", 0, 7)];
  return {
    result: (type) => place(type, Bank.numbered("a", 0, 1), Bank.numbered("fa", 0, 1)),
    argument: ({ type }) => place(type, integers, floats),
  };
}

/** Every argument has a place in the parameter save area, whose first eight doublewords stand for r3 to r10. */
function powerPCAllocator(target: Target): Allocator {
  const layout = dataLayoutOf(target);
  const banks = () => [Bank.numbered("r", 3, 10), Bank.numbered("f", 1, 13), Bank.numbered("v", 2, 13)] as const;
  const place = (type: Type, words: Bank, floats: Bank, vectors: Bank): Places => {
    const parts = leaves(type);
    const [first] = parts;
    const isVector = isPlainVector(first, [128]);
    if (isVector || (type.kind === "array" && isIntegral(first) && bitsOf(first) === 128)) words.skipToEven();
    const inWords = words.take(Math.ceil(layout.sizeOf(type) / 8));
    if (isIntegral(first)) return inWords;
    if (isVector) return parts.length <= vectors.left ? vectors.take(parts.length) : undefined;
    const count = first === ppc_fp128 ? 2 * parts.length : parts.length;
    const isFloating = first === float || first === double || first === ppc_fp128;
    return isFloating && count <= floats.left ? floats.take(count) : undefined;
  };
  const argumentBanks = banks();
  return {
    result(type) {
      const resultBanks = banks();
      return eachLeaf(type, (leaf) => place(leaf, ...resultBanks));
    },
    argument({ type, attributes: { byval, align } }) {
      if (!byval) return place(type, ...argumentBanks);
      const [words] = argumentBanks;
      if (align === 16) words.skipToEven();
      return words.take(Math.ceil(layout.sizeOf(byval) / 8));
    },
  };
}

function s390xAllocator(target: Target): Allocator {
  const placer = () => {
    const integers = Bank.numbered("r", 2, 6);
    const floats = new Bank(["f0", "f2", "f4", "f6"]);
    const vectors = new Bank(["v24", "v26", "v28", "v30", "v25", "v27", "v29", "v31"]);
    return (type: Type): Places => {
      if (type.kind === "vector") return isPlainVector(type, [64, 128]) ? vectors.take() : undefined;
      return type.kind === "float" && target.floatAbi === "hard" ? floats.take() : integers.take();
    };
  };
  const place = placer();
  return { result: placer(), argument: ({ type }) => place(type) };
}

/** BPF has no arguments on the stack, so LLVM refuses a call that would need them. */
function bpfAllocator(): Allocator {
  const registers = Bank.numbered("r", 1, 5);
  const isWord = (type: Type) => isIntegral(type) && bitsOf(type) <= 64;
  return {
    result: (type) => (isWord(type) ? ["r0"] : undefined),
    argument: ({ type, attributes }) =>
      eachLeaf(type, (leaf) =>
        isWord(leaf) && !attributes.byval && registers.left > 0 ? registers.take() : undefined,
      ),
  };
}

function wasmAllocator(): Allocator {
  let next = 0;
  const isValue = (type: Type) => type === float || type === double || (isIntegral(type) && bitsOf(type) <= 64);
  return {
    result: (type) => (isValue(type) ? ["the result"] : undefined),
    argument({ type, attributes }) {
      if (!isValue(type)) return undefined;
      return [`${attributes.byval ? "address in " : ""}parameter ${next++}`];
    },
  };
}

/** PTX has no registers for calls: each value is a variable in the parameter space. */
function nvptxAllocator(): Allocator {
  let next = 0;
  return { result: () => ["the result"], argument: () => [`parameter ${next++}`] };
}
