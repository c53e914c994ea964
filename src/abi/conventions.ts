// How each target interprets a calling convention attribute, and how the convention decorates symbol names.

import { sizeOf } from "../c/layout.ts";
import { parameterType } from "../c/resolve.ts";
import { spell } from "../c/spell.ts";
import type { CCallingConvention, CFunctionType } from "../c/types.ts";
import type { CallingConvention } from "../ir/calling-conventions.ts";
import { VERBATIM } from "../ir/verbatim.ts";
import { alignTo } from "../support/alignment.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import type { AbiVariant } from "../target/abi.ts";
import type { Target } from "../target/target.ts";

type Conventions = Partial<Record<CCallingConvention, CallingConvention>>;

const I386: Conventions = {
  stdcall: "x86_stdcallcc",
  fastcall: "x86_fastcallcc",
  thiscall: "x86_thiscallcc",
  vectorcall: "x86_vectorcallcc",
};

/** The attributes that have an effect. One that names a target's own convention has none. */
const CONVENTIONS: Record<AbiVariant, Conventions> = {
  "sysv-x86-64": { vectorcall: "x86_vectorcallcc", ms_abi: "win64cc" },
  win64: { vectorcall: "x86_vectorcallcc", sysv_abi: "x86_64_sysvcc" },
  "sysv-i386": I386,
  win32: I386,
  aapcs64: { ms_abi: "win64cc" },
  "apple-arm64": { ms_abi: "win64cc" },
  "windows-arm64": {},
  arm64ec: {},
  aapcs: {},
  riscv: {},
  loongarch: {},
  elfv2: {},
  s390x: {},
  wasm: {},
  bpf: {},
  nvptx: {},
  spir: {},
};

/** LLVM's convention for a signature. Like Clang, a target ignores the attributes of other processors. */
export function callingConventionOf(type: CFunctionType, target: Target): CallingConvention {
  const written = type.callingConvention;
  if (written === "vectorcall" && target.abi.ignoresVectorcall) return "ccc";
  if (written === "vectorcall" && target.abi.variant === "arm64ec") {
    throw new UnsupportedError(`'${spell(type)}' uses vectorcall, which LLVM does not support on ${target.name}.`);
  }
  const convention = (written && CONVENTIONS[target.abi.variant][written]) ?? "ccc";
  if (!type.variadic) return convention;
  // The callee pops the arguments in these conventions, which it cannot do without knowing how many there are.
  if (convention === "x86_stdcallcc" || convention === "x86_fastcallcc") return "ccc";
  if (convention === "x86_thiscallcc" || convention === "x86_vectorcallcc") {
    throw new UsageError(`'${spell(type)}' is variadic, so it cannot use the ${written} convention.`);
  }
  return convention;
}

/** The marks before and after a name in Microsoft's decoration of C functions. */
const DECORATIONS: Partial<Record<CallingConvention, readonly [string, string]>> = {
  x86_stdcallcc: ["_", "@"],
  x86_fastcallcc: ["@", "@"],
  x86_vectorcallcc: ["", "@@"],
};

/** The IR name of a C function: its own, or on Windows one that is decorated with the size of its parameters. */
export function symbolName(name: string, type: CFunctionType, target: Target): string {
  const decoration = target.abi.decoratesNames && DECORATIONS[callingConventionOf(type, target)];
  if (!decoration) return name;
  let bytes = 0;
  for (const param of type.noPrototype ? [] : type.params) {
    bytes += alignTo(sizeOf(parameterType(param.type, target), target), target.dataModel.pointerSize);
  }
  return `${VERBATIM}${decoration[0]}${name}${decoration[1]}${bytes}`;
}

/** Whether the assembler's name for a C symbol starts with an underscore. */
export function addsUnderscore(target: Target): boolean {
  return target.platform.symbolPrefix === "_";
}

/** The IR name of a function or variable with an `asm("label")`, which must not get the target's underscore. */
export function asmLabelName(label: string, target: Target): string {
  return addsUnderscore(target) && !label.startsWith("llvm.") ? VERBATIM + label : label;
}

/** The name of a C function in IR. */
export function symbolOf(declared: { name: string; type: CFunctionType; asmLabel?: string }, target: Target): string {
  const { name, type, asmLabel } = declared;
  return asmLabel === undefined ? symbolName(name, type, target) : asmLabelName(asmLabel, target);
}
