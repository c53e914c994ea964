import type { DataModel } from "./data-model.ts";
import type { ProcessorFamily } from "./features.ts";

/** A target's instruction set. */
export type Architecture =
  | "x86_64"
  | "i686"
  | "aarch64"
  | "aarch64_be"
  | "arm64ec"
  | "armv7"
  | "riscv64"
  | "riscv32"
  | "powerpc64le"
  | "s390x"
  | "wasm32"
  | "bpfel"
  | "spir64"
  | "spirv64";

/** A target's operating system; "none" is bare metal. */
export type OperatingSystem = "linux" | "macos" | "windows" | "wasi" | "none";

/** A target's C library or tool chain, where its operating system has several. */
export type Environment = "gnu" | "musl" | "msvc" | "none";

/**
 * Which floating-point values travel in floating-point registers: all ("hard"), only `float` ("single", on RISC-V), or
 * none ("soft"). On 32-bit Arm, "softfp" passes them as "soft" does, but still computes with the FPU.
 */
export type FloatAbi = "hard" | "single" | "softfp" | "soft";

/** What one target is before options apply. */
export interface TargetRow {
  readonly arch: Architecture;
  readonly os: OperatingSystem;
  readonly environment: Environment;
  readonly triple: string;
  readonly dataLayout: string;
  readonly cpu?: string;
  /** The features that Clang adds to the default CPU. */
  readonly features?: readonly string[];
  /** How the data model differs from LP64. */
  readonly model: Partial<DataModel>;
}

export const FAMILIES: Record<Architecture, ProcessorFamily | undefined> = {
  x86_64: "x86",
  i686: "x86",
  aarch64: "aarch64",
  aarch64_be: "aarch64",
  arm64ec: "aarch64",
  armv7: "arm",
  riscv64: "riscv",
  riscv32: "riscv",
  powerpc64le: "powerpc",
  s390x: "systemz",
  wasm32: "wasm",
  bpfel: "bpf",
  spir64: undefined,
  spirv64: undefined,
};

type Model = Partial<DataModel>;

export const LONG_DOUBLE_IS_DOUBLE: Model = { longDoubleFormat: "double", longDoubleSize: 8, longDoubleAlign: 8 };
const ILP32: Model = {
  pointerSize: 4,
  longSize: 4,
  sizeType: "unsigned int",
  ptrdiffType: "int",
  int64Type: "long long",
  intmaxType: "long long",
  maxAtomicPromoteSize: 8,
  hasInt128: false,
};
const WINDOWS: Model = {
  longSize: 4,
  sizeType: "unsigned long long",
  ptrdiffType: "long long",
  int64Type: "long long",
  intmaxType: "long long",
  wcharType: "unsigned short",
  wintType: "unsigned short",
  vaList: "char-pointer",
  maxVectorAlign: 8192,
};
const MSVC: Model = { ...WINDOWS, ...LONG_DOUBLE_IS_DOUBLE, recordLayout: "microsoft" };
const APPLE: Model = { int64Type: "long long", wintType: "int", maxVectorAlign: 16 };
const X86: Model = { longDoubleFormat: "x86_fp80", maxBitIntBits: 2 ** 23 };
const AARCH64: Model = { maxVectorAlign: 16, maxBitIntAlign: 16, unnamedBitFieldsAlign: true };
const AARCH64_LINUX: Model = { ...AARCH64, charIsSigned: false, wcharType: "unsigned int", vaList: "aarch64" };
const SPIR: Model = {
  ...LONG_DOUBLE_IS_DOUBLE,
  int64Type: "long long",
  intmaxType: "long long",
  wintType: "int",
  biggestAlign: 8,
  maxAtomicPromoteSize: 0,
  hasInt128: false,
};

const LINUX = { os: "linux", environment: "gnu" } as const;
const MACOS = { os: "macos", environment: "none" } as const;
const WINDOWS_MSVC = { os: "windows", environment: "msvc" } as const;
const BARE = { os: "none", environment: "none" } as const;

const MIXED_POINTERS = "p270:32:32-p271:32:32-p272:64:64";
const X86_64_LAYOUT = `${MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128`;
const AARCH64_LAYOUT = "i64:64-i128:128-n32:64-S128-Fn32";
const AARCH64_ELF_LAYOUT = `m:e-${MIXED_POINTERS}-i8:8:32-i16:16:32-${AARCH64_LAYOUT}`;
const AARCH64_COFF_LAYOUT = `e-m:w-${MIXED_POINTERS}-p:64:64-i32:32-${AARCH64_LAYOUT}`;
const SPIR_LAYOUT = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
const ARMV8 = { cpu: "generic", features: ["+fp-armv8", "+neon", "+v8a"] };

/** Each target, by name, as a bare `clang-22 --target=NAME` has it. */
export const TARGETS: Record<string, TargetRow> = {
  "x86_64-linux-gnu": {
    arch: "x86_64",
    ...LINUX,
    triple: "x86_64-unknown-linux-gnu",
    dataLayout: `e-m:e-${X86_64_LAYOUT}`,
    cpu: "x86-64",
    model: { ...X86, vaList: "x86-64", hasFloat128: true },
  },
  "x86_64-apple-macosx": {
    arch: "x86_64",
    ...MACOS,
    triple: "x86_64-apple-macosx10.4.0",
    dataLayout: `e-m:o-${X86_64_LAYOUT}`,
    cpu: "core2",
    model: { ...X86, ...APPLE, vaList: "x86-64" },
  },
  "x86_64-pc-windows-msvc": {
    arch: "x86_64",
    ...WINDOWS_MSVC,
    triple: "x86_64-pc-windows-msvc19.33.0",
    dataLayout: `e-m:w-${X86_64_LAYOUT}`,
    cpu: "x86-64",
    model: { ...X86, ...MSVC },
  },
  "x86_64-w64-windows-gnu": {
    arch: "x86_64",
    os: "windows",
    environment: "gnu",
    triple: "x86_64-w64-windows-gnu",
    dataLayout: `e-m:w-${X86_64_LAYOUT}`,
    cpu: "x86-64",
    model: { ...X86, ...WINDOWS, recordLayout: "ms-struct", hasFloat128: true },
  },
  "i686-linux-gnu": {
    arch: "i686",
    ...LINUX,
    triple: "i686-unknown-linux-gnu",
    dataLayout: `e-m:e-p:32:32-${MIXED_POINTERS}-i128:128-f64:32:64-f80:32-n8:16:32-S128`,
    cpu: "i686",
    model: {
      ...X86,
      ...ILP32,
      longLongAlign: 4,
      doubleAlign: 4,
      longDoubleSize: 12,
      longDoubleAlign: 4,
      maxBitIntAlign: 4,
      vaList: "char-pointer",
      hasFloat128: true,
    },
  },
  "i686-pc-windows-msvc": {
    arch: "i686",
    ...WINDOWS_MSVC,
    triple: "i686-pc-windows-msvc19.33.0",
    dataLayout: `e-m:x-p:32:32-${MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32`,
    cpu: "i686",
    model: { ...X86, ...MSVC, ...ILP32 },
  },
  "aarch64-linux-gnu": {
    arch: "aarch64",
    ...LINUX,
    triple: "aarch64-unknown-linux-gnu",
    dataLayout: `e-${AARCH64_ELF_LAYOUT}`,
    ...ARMV8,
    model: AARCH64_LINUX,
  },
  "aarch64_be-linux-gnu": {
    arch: "aarch64_be",
    ...LINUX,
    triple: "aarch64_be-unknown-linux-gnu",
    dataLayout: `E-${AARCH64_ELF_LAYOUT}`,
    ...ARMV8,
    model: AARCH64_LINUX,
  },
  "arm64-apple-macosx": {
    arch: "aarch64",
    ...MACOS,
    triple: "arm64-apple-macosx10.4.0",
    dataLayout: `e-m:o-${MIXED_POINTERS}-${AARCH64_LAYOUT}`,
    cpu: "apple-m1",
    model: { ...APPLE, ...LONG_DOUBLE_IS_DOUBLE, vaList: "char-pointer", biggestAlign: 8, maxBitIntAlign: 16 },
  },
  "aarch64-pc-windows-msvc": {
    arch: "aarch64",
    ...WINDOWS_MSVC,
    triple: "aarch64-pc-windows-msvc19.33.0",
    dataLayout: AARCH64_COFF_LAYOUT,
    ...ARMV8,
    model: { ...MSVC, ...AARCH64 },
  },
  "arm64ec-pc-windows-msvc": {
    arch: "arm64ec",
    ...WINDOWS_MSVC,
    triple: "arm64ec-pc-windows-msvc19.33.0",
    dataLayout: AARCH64_COFF_LAYOUT,
    ...ARMV8,
    model: { ...MSVC, ...AARCH64 },
  },
  "armv7-linux-gnueabihf": {
    arch: "armv7",
    ...LINUX,
    triple: "armv7-unknown-linux-gnueabihf",
    dataLayout: "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
    cpu: "generic",
    features: ["+armv7-a", "+dsp", "+vfp3d16", "-d32", "-neon"],
    model: {
      ...ILP32,
      ...LONG_DOUBLE_IS_DOUBLE,
      charIsSigned: false,
      wcharType: "unsigned int",
      vaList: "arm",
      unnamedBitFieldsAlign: true,
      defaultAttributeAlign: 8,
      biggestAlign: 8,
      maxVectorAlign: 8,
    },
  },
  "riscv64-linux-gnu": {
    arch: "riscv64",
    ...LINUX,
    triple: "riscv64-unknown-linux-gnu",
    dataLayout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    cpu: "generic-rv64",
    features: ["+64bit", "+a", "+c", "+d", "+f", "+m", "+relax"],
    model: { charIsSigned: false },
  },
  "riscv32-unknown-elf": {
    arch: "riscv32",
    ...BARE,
    triple: "riscv32-unknown-unknown-elf",
    dataLayout: "e-m:e-p:32:32-i64:64-n32-S128",
    cpu: "generic-rv32",
    features: ["+32bit", "+a", "+c", "+m", "+relax"],
    model: { ...ILP32, charIsSigned: false, maxAtomicPromoteSize: 16 },
  },
  "powerpc64le-linux-gnu": {
    arch: "powerpc64le",
    ...LINUX,
    triple: "powerpc64le-unknown-linux-gnu",
    dataLayout: "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
    cpu: "ppc64le",
    model: {
      longDoubleFormat: "ppc_fp128",
      charIsSigned: false,
      vaList: "char-pointer",
      hasFloat16: false,
      hasBFloat16: false,
      hasIbm128: true,
    },
  },
  "s390x-linux-gnu": {
    arch: "s390x",
    ...LINUX,
    triple: "s390x-unknown-linux-gnu",
    dataLayout: "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64",
    cpu: "z196",
    model: {
      longDoubleAlign: 8,
      int128Align: 8,
      charIsSigned: false,
      vaList: "s390x",
      defaultAttributeAlign: 8,
      biggestAlign: 8,
      hasBFloat16: false,
    },
  },
  "wasm32-wasip1": {
    arch: "wasm32",
    os: "wasi",
    environment: "none",
    triple: "wasm32-unknown-wasip1",
    dataLayout: "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
    cpu: "generic",
    model: {
      ...ILP32,
      sizeType: "unsigned long",
      ptrdiffType: "long",
      wintType: "int",
      hasInt128: true,
      hasFloat16: false,
      hasBFloat16: false,
      hasFloat128: true,
    },
  },
  bpfel: {
    arch: "bpfel",
    ...BARE,
    triple: "bpfel",
    dataLayout: "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
    model: {
      ...LONG_DOUBLE_IS_DOUBLE,
      wintType: "int",
      biggestAlign: 8,
      maxAtomicPromoteSize: 8,
      maxBitIntBits: 0,
      hasFloat16: false,
      hasBFloat16: false,
    },
  },
  spir64: { arch: "spir64", ...BARE, triple: "spir64", dataLayout: `${SPIR_LAYOUT}-G1`, model: SPIR },
  spirv64: { arch: "spirv64", ...BARE, triple: "spirv64", dataLayout: `${SPIR_LAYOUT}-n8:16:32:64-G1`, model: SPIR },
};
