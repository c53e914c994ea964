// The registers of the x86 conventions.
import type { CallingConvention } from "../../../ir/calling-conventions.ts";
import { double, float, half, type Type, x86_fp80 } from "../../../ir/types.ts";
import { type Target, widestX86Vector } from "../../../target/target.ts";
import { type Allocator, Bank, bitsOf, eachLeaf, isIntegral, isPlainVector, type Places, STACK } from "./bank.ts";

const VECTOR_PREFIXES: Record<number, string> = { 256: "ymm", 512: "zmm" };

function inVectorRegister(leaf: Type, bank: Bank, target: Target): Places {
  const widths = [64, 128, 256, 512].filter((bits) => bits <= widestX86Vector(target) * 8);
  const isHalves = leaf.kind === "vector" && leaf.element === half && [2, 4].includes(leaf.length);
  if (leaf.kind !== "float" && !isHalves && !isPlainVector(leaf, widths)) return undefined;
  return bank.take().map((name) => name.replace("xmm", VECTOR_PREFIXES[bitsOf(leaf)] ?? "xmm"));
}

function result64(type: Type, target: Target): Places {
  const [integers, vectors, x87] = [new Bank(["rax", "rdx"]), Bank.numbered("xmm", 0, 3), Bank.numbered("st", 0, 1)];
  return eachLeaf(type, (leaf) => {
    if (isIntegral(leaf)) return integers.take(Math.ceil(bitsOf(leaf) / 64));
    if (leaf === x86_fp80) return target.abi.isWindows ? undefined : x87.take();
    return inVectorRegister(leaf, vectors, target);
  });
}

export function sysV64Allocator(target: Target): Allocator {
  const integers = new Bank(["rdi", "rsi", "rdx", "rcx", "r8", "r9"]);
  const vectors = Bank.numbered("xmm", 0, 7);
  return {
    result: (type) => result64(type, target),
    argument({ type, attributes }) {
      if (attributes.byval || type === x86_fp80) return [STACK];
      if (!isIntegral(type)) return inVectorRegister(type, vectors, target);
      const count = Math.ceil(bitsOf(type) / 64);
      return count > integers.left ? [STACK] : integers.take(count);
    },
  };
}

export function win64Allocator(target: Target): Allocator {
  const integers = new Bank(["rcx", "rdx", "r8", "r9"]);
  const floats = Bank.numbered("xmm", 0, 3);
  return {
    result: (type) => (type === x86_fp80 ? undefined : result64(type, target)),
    argument({ type }) {
      // Each position has one register of each kind, and uses up both.
      const [[integer], [sse]] = [integers.take(), floats.take()];
      if (isPlainVector(type, [128])) return [integer];
      if (bitsOf(type) > 64) return undefined;
      if (isIntegral(type)) return [integer];
      return type.kind === "float" ? [sse] : undefined;
    },
  };
}

export function i386Allocator(target: Target, convention: CallingConvention, variadic: boolean): Allocator {
  const isThiscall = convention === "x86_thiscallcc";
  const names = convention === "x86_fastcallcc" ? ["ecx", "edx"] : isThiscall ? ["ecx"] : ["eax", "edx", "ecx"];
  // Under MinGW's thiscall, the address of a result comes before "this" and takes its register.
  const isMingw = target.platform.toolchain === "mingw";
  const integers = new Bank(variadic ? [] : names);
  const isX87 = (type: Type) => type === float || type === double || type === x86_fp80;
  return {
    result(type) {
      if (isX87(type)) return ["st0"];
      return isIntegral(type) ? new Bank(["eax", "edx"]).take(Math.ceil(bitsOf(type) / 32)) : undefined;
    },
    argument({ type, attributes }) {
      if (attributes.inalloca || (isX87(type) && !attributes.inreg)) return [STACK];
      if (attributes.byval) return isThiscall && integers.left > 0 ? undefined : [STACK];
      if (!isIntegral(type)) return undefined;
      const wantsRegister = isThiscall ? !attributes.sret || isMingw : attributes.inreg;
      return wantsRegister ? integers.take(Math.ceil(bitsOf(type) / 32)) : [STACK];
    },
  };
}
