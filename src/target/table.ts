// The targets that can call C, each as a bare `clang-22 --target=NAME` has it. A row inherits from another by `derive`.
import { type Abi, abi } from "./abi.ts";
import { type DataModel, LP64 } from "./data-model.ts";
import type { FloatAbi } from "./float-abi.ts";

/** The options that a data model can depend on. */
export interface Processor {
  readonly floatAbi: FloatAbi;
  hasFeature(name: string): boolean;
}

/** What one target is before options apply. Its triple gives it its data layout and its platform. */
export interface TargetRow {
  /** As Clang writes it in IR. */
  readonly triple: string;
  readonly abi: Abi;
  readonly model: DataModel;
  /** The parts of the data model that depend on options. */
  readonly modelFor?: (processor: Processor) => Partial<DataModel>;
  readonly cpu?: string;
  /** The features that Clang adds to the default CPU. */
  readonly features?: readonly string[];
  /** The features that must be on or off for the back end to follow the convention. */
  readonly needs?: readonly string[];
  /** The default float ABI. Without one it is the best that the features allow. */
  readonly floatAbi?: FloatAbi;
  /** The float ABI of the triple that ends in "eabi" where this one ends in "eabihf". */
  readonly eabiFloatAbi?: FloatAbi;
}

type Model = Partial<DataModel>;
type Changes = Partial<Omit<TargetRow, "abi" | "model">> & { readonly abi?: Partial<Abi>; readonly model?: Model };

/** A processor with no operating system. */
type Base = () => Omit<TargetRow, "triple">;

/** A row as the table states it, as changes to another. A program needs only one worked out. */
export interface StatedRow {
  readonly triple: string;
  readonly base: Base | StatedRow;
  readonly changes: readonly Changes[];
}

/** A row like `base`, but for each set of changes in turn. */
function derive(base: Base | StatedRow, triple: string, ...changes: Changes[]): StatedRow {
  return { triple, base, changes };
}

export function inFull({ triple, base, changes }: StatedRow): TargetRow {
  let row = { ...(typeof base === "function" ? base() : inFull(base)), triple };
  for (const change of changes) {
    row = { ...row, ...change, abi: { ...row.abi, ...change.abi }, model: { ...row.model, ...change.model } };
  }
  return row;
}

/** The size of the widest vector register of an x86-64 target. */
export function widestX86Vector(processor: Processor): number {
  if (processor.hasFeature("avx512f")) return 64;
  return processor.hasFeature("avx") ? 32 : 16;
}

const LONG_DOUBLE_IS_DOUBLE: Model = { longDoubleFormat: "double", longDoubleSize: 8, longDoubleAlign: 8 };
const LONG_LONG_IS_WIDEST: Model = { int64Type: "long long", intmaxType: "long long" };
const NO_HALVES: Model = { hasFloat16: false, hasBFloat16: false };
const X87: Model = { longDoubleFormat: "x86_fp80", maxBitIntBits: 2 ** 23 };
const ILP32: Model = {
  ...LONG_LONG_IS_WIDEST,
  pointerSize: 4,
  longSize: 4,
  sizeType: "unsigned int",
  ptrdiffType: "int",
  maxAtomicPromoteSize: 8,
  hasInt128: false,
};

// Each processor with no operating system. The others are stated as differences from these.

const x86_64: Base = () => ({
  abi: abi("sysv-x86-64", { countsOnExtendedResults: false }),
  model: { ...LP64, ...X87, vaList: "x86-64" },
  cpu: "x86-64",
  needs: ["+64bit", "+sse2"],
});
const i686: Base = () => ({
  abi: abi("sysv-i386", { countsOnExtendedResults: false }),
  model: {
    ...LP64,
    ...X87,
    ...ILP32,
    longLongAlign: 4,
    doubleAlign: 4,
    longDoubleSize: 12,
    longDoubleAlign: 4,
    maxBitIntAlign: 4,
    vaList: "char-pointer",
  },
  modelFor: (processor) => (processor.hasFeature("sse2") ? {} : NO_HALVES),
  cpu: "i686",
});
const aarch64: Base = () => ({
  abi: abi("aapcs64"),
  model: {
    ...LP64,
    charIsSigned: false,
    wcharType: "unsigned int",
    vaList: "aarch64",
    unnamedBitFieldsAlign: true,
    maxVectorAlign: 16,
    maxBitIntAlign: 16,
  },
  cpu: "generic",
  features: ["+fp-armv8", "+neon", "+v8a"],
});
const armv7: Base = () => ({
  abi: abi("aapcs"),
  model: {
    ...LP64,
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
  modelFor: (processor) => ({ hasBFloat16: processor.floatAbi !== "soft" && processor.hasFeature("fpregs") }),
  cpu: "generic",
  features: ["+armv7-a", "+dsp", "+vfp3d16", "-d32", "-neon"],
  floatAbi: "hard",
  eabiFloatAbi: "soft",
});
const riscv64: Base = () => ({
  abi: abi("riscv"),
  model: { ...LP64, charIsSigned: false, wintType: "unsigned int" },
  cpu: "generic-rv64",
  features: ["+64bit", "+a", "+c", "+m", "+relax"],
  needs: ["+64bit", "-e"],
});
const loongarch64: Base = () => ({
  abi: abi("loongarch"),
  model: { ...LP64, maxAtomicPromoteSize: 8, maxBitIntAlign: 16 },
  cpu: "loongarch64",
  features: ["+64bit", "+d", "+f", "+lsx", "+relax", "+ual"],
  needs: ["+64bit"],
});
const powerpc64le: Base = () => ({
  abi: abi("elfv2", { holdsFp16AsInteger: true }),
  model: {
    ...LP64,
    ...NO_HALVES,
    longDoubleFormat: "ppc_fp128",
    charIsSigned: false,
    vaList: "char-pointer",
    hasIbm128: true,
  },
  modelFor: (processor) => ({ hasFloat128: processor.hasFeature("float128") }),
  cpu: "ppc64le",
  floatAbi: "hard",
});
const s390x: Base = () => ({
  abi: abi("s390x"),
  model: {
    ...LP64,
    longDoubleAlign: 8,
    int128Align: 8,
    charIsSigned: false,
    vaList: "s390x",
    defaultAttributeAlign: 8,
    biggestAlign: 8,
    hasBFloat16: false,
  },
  modelFor: (processor) => (processor.hasFeature("vector") ? { maxVectorAlign: 8 } : {}),
  cpu: "z196",
  floatAbi: "hard",
});
const wasm64: Base = () => ({
  abi: abi("wasm", { hasGcc: false, holdsFp16AsInteger: true }),
  model: { ...LP64, ...LONG_LONG_IS_WIDEST, ...NO_HALVES, maxAtomicPromoteSize: 8, hasFloat128: true },
  cpu: "generic",
});
const WASM32 = derive(wasm64, "wasm32-unknown-unknown", { model: { pointerSize: 4, longSize: 4 } });
const GPU: Model = { ...LONG_DOUBLE_IS_DOUBLE, ...LONG_LONG_IS_WIDEST, biggestAlign: 8, maxAtomicPromoteSize: 0 };
const spir64: Base = () => ({
  abi: abi("spir"),
  model: { ...LP64, ...GPU, hasInt128: false },
});
const nvptx64: Base = () => ({
  abi: abi("nvptx", { hasGcc: false, alignsBitFieldUnits: true }),
  model: { ...LP64, ...GPU, vaList: "char-pointer" },
});
const bpf: Base = () => ({
  abi: abi("bpf", { hasGcc: false, holdsFp16AsInteger: true }),
  model: {
    ...LP64,
    ...LONG_DOUBLE_IS_DOUBLE,
    ...NO_HALVES,
    biggestAlign: 8,
    maxAtomicPromoteSize: 8,
    maxBitIntBits: 0,
  },
});

// What each operating system changes.

const FLOAT128: Changes = { model: { hasFloat128: true } };
const LINUX: Changes = {
  abi: { int128VectorsInMemory: true },
  model: { wintType: "unsigned int", fast16Type: "long", fast32Type: "long" },
};
const LINUX_32: Changes = { ...LINUX, model: { ...LINUX.model, fast16Type: "int", fast32Type: "int" } };
const MUSL: Changes = { model: { fast16Type: "int", fast32Type: "int" } };
const FREEBSD: Changes = { abi: { loneLongVectorIsInteger: true }, model: { fast8Type: "int", fast16Type: "int" } };
const APPLE: Changes = {
  abi: { hasGcc: false, countsOnExtendedResults: true, loneLongVectorIsInteger: true, loneX87UpInMemory: false },
  model: { int64Type: "long long", maxAlignType: "long double" },
};
const WINDOWS: Changes = {
  abi: { isWindows: true, decoratesNames: true },
  model: {
    ...LONG_LONG_IS_WIDEST,
    longSize: 4,
    longLongAlign: 8,
    doubleAlign: 8,
    charIsSigned: true,
    wcharType: "unsigned short",
    wintType: "unsigned short",
    vaList: "char-pointer",
  },
};
const MSVC: Changes = {
  abi: { usesMicrosoftCxx: true, hasGcc: false },
  model: {
    ...LONG_DOUBLE_IS_DOUBLE,
    recordLayout: "microsoft",
    dialect: "msvc",
    fast16Type: "int",
    maxAlignType: "long double",
  },
};
const MINGW: Changes = { model: { recordLayout: "ms-struct", dialect: "mingw" } };
const LLP64: Model = { sizeType: "unsigned long long", ptrdiffType: "long long" };
const COFF_X86: Model = { maxVectorAlign: 8192, maxBitIntAlign: 8 };

const WINDOWS_X64 = derive(x86_64, "", WINDOWS, { abi: { variant: "win64" }, model: { ...LLP64, ...COFF_X86 } });
const WINDOWS_X86 = derive(i686, "", WINDOWS, { abi: { returnsSmallRecords: true }, model: COFF_X86 });
const WINDOWS_ARM64 = derive(aarch64, "", WINDOWS, {
  abi: { variant: "windows-arm64", hasGcc: false },
  model: { ...LLP64, ...LONG_DOUBLE_IS_DOUBLE },
});
const APPLE_ARM64 = derive(aarch64, "", APPLE, {
  abi: { variant: "apple-arm64" },
  model: {
    ...LONG_DOUBLE_IS_DOUBLE,
    charIsSigned: true,
    wcharType: "int",
    vaList: "char-pointer",
    unnamedBitFieldsAlign: false,
    biggestAlign: 8,
  },
  features: [],
});
const CORTEX_M = derive(armv7, "", { model: { maxAtomicPromoteSize: 4 }, floatAbi: "soft" });

/** The targets that `targetNames` lists. */
export const TARGETS: Readonly<Record<string, StatedRow>> = {
  "x86_64-linux-gnu": derive(x86_64, "x86_64-unknown-linux-gnu", LINUX, FLOAT128),
  "x86_64-apple-macosx": derive(x86_64, "x86_64-apple-macosx10.4.0", APPLE, {
    cpu: "core2",
    modelFor: (processor) => ({ maxVectorAlign: widestX86Vector(processor) }),
  }),
  "x86_64-pc-windows-msvc": derive(WINDOWS_X64, "x86_64-pc-windows-msvc19.33.0", MSVC),
  "x86_64-w64-windows-gnu": derive(WINDOWS_X64, "x86_64-w64-windows-gnu", MINGW, FLOAT128),
  "i686-linux-gnu": derive(i686, "i686-unknown-linux-gnu", LINUX_32, FLOAT128),
  "i686-pc-windows-msvc": derive(WINDOWS_X86, "i686-pc-windows-msvc19.33.0", MSVC, { abi: { variant: "win32" } }),
  "aarch64-linux-gnu": derive(aarch64, "aarch64-unknown-linux-gnu", LINUX),
  "aarch64_be-linux-gnu": derive(aarch64, "aarch64_be-unknown-linux-gnu", LINUX),
  "arm64-apple-macosx": derive(APPLE_ARM64, "arm64-apple-macosx10.4.0", { cpu: "apple-m1" }),
  "aarch64-pc-windows-msvc": derive(WINDOWS_ARM64, "aarch64-pc-windows-msvc19.33.0", MSVC),
  "arm64ec-pc-windows-msvc": derive(WINDOWS_ARM64, "arm64ec-pc-windows-msvc19.33.0", MSVC, {
    abi: { variant: "arm64ec" },
  }),
  "armv7-linux-gnueabihf": derive(armv7, "armv7-unknown-linux-gnueabihf", LINUX_32),
  "riscv64-linux-gnu": derive(riscv64, "riscv64-unknown-linux-gnu", LINUX, {
    features: ["+64bit", "+a", "+c", "+d", "+f", "+m", "+relax"],
  }),
  "riscv32-unknown-elf": derive(riscv64, "riscv32-unknown-unknown-elf", {
    model: { ...ILP32, maxAtomicPromoteSize: 16 },
    cpu: "generic-rv32",
    features: ["+32bit", "+a", "+c", "+m", "+relax"],
    needs: ["-64bit", "-e"],
  }),
  "powerpc64le-linux-gnu": derive(powerpc64le, "powerpc64le-unknown-linux-gnu", LINUX),
  "s390x-linux-gnu": derive(s390x, "s390x-unknown-linux-gnu", LINUX),
  "wasm32-wasip1": derive(WASM32, "wasm32-unknown-wasip1"),
  bpfel: derive(bpf, "bpfel"),
  "aarch64-linux-android": derive(aarch64, "aarch64-unknown-linux-android", LINUX, {
    abi: { tinyVectorIsI16: true },
    features: ["+fix-cortex-a53-835769", "+fp-armv8", "+neon", "+v8a"],
  }),
  "x86_64-linux-android": derive(x86_64, "x86_64-unknown-linux-android", LINUX, FLOAT128, {
    model: { longDoubleFormat: "fp128" },
    features: ["+cx16", "+popcnt", "+sse4.2", "+crc32"],
  }),
  "armv7a-linux-androideabi": derive(armv7, "armv7-unknown-linux-android", LINUX_32, {
    abi: { passesOddVectors: true },
    model: { defaultAttributeAlign: 16, maxVectorAlign: LP64.maxVectorAlign },
    features: ["+armv7-a", "+dsp", "+neon"],
    floatAbi: "soft",
  }),
  "arm64-apple-ios": derive(APPLE_ARM64, "arm64-apple-ios7.0.0", { cpu: "apple-a7" }),
  "x86_64-unknown-freebsd": derive(x86_64, "x86_64-unknown-freebsd", FREEBSD, FLOAT128),
  "aarch64-unknown-freebsd": derive(aarch64, "aarch64-unknown-freebsd", FREEBSD),
  "thumbv6m-none-eabi": derive(CORTEX_M, "thumbv6m-unknown-none-eabi", {
    cpu: "cortex-m0",
    features: ["+strict-align", "+thumb-mode"],
  }),
  "thumbv7m-none-eabi": derive(CORTEX_M, "thumbv7m-unknown-none-eabi", { cpu: "cortex-m3", features: ["+thumb-mode"] }),
  "thumbv7em-none-eabihf": derive(CORTEX_M, "thumbv7em-unknown-none-eabihf", {
    cpu: "cortex-m4",
    features: ["+thumb-mode"],
    floatAbi: "hard",
  }),
  "aarch64-none-elf": derive(aarch64, "aarch64-unknown-none-elf"),
  "x86_64-none-elf": derive(x86_64, "x86_64-unknown-none-elf"),
  "riscv64-none-elf": derive(riscv64, "riscv64-unknown-none-elf"),
  "wasm32-unknown-unknown": WASM32,
  "wasm32-unknown-emscripten": derive(WASM32, "wasm32-unknown-emscripten", {
    model: { longDoubleAlign: 8, float128Align: 8, fast16Type: "int" },
  }),
  "wasm64-unknown-unknown": derive(wasm64, "wasm64-unknown-unknown"),
  "i686-w64-windows-gnu": derive(WINDOWS_X86, "i686-w64-windows-gnu", MINGW, FLOAT128),
  "aarch64-w64-windows-gnu": derive(WINDOWS_ARM64, "aarch64-w64-windows-gnu", MINGW),
  "x86_64-unknown-uefi": derive(WINDOWS_X64, "x86_64-unknown-uefi", {
    abi: { ignoresVectorcall: true, usesMicrosoftCxx: true, hasGcc: false },
    model: { ...LONG_DOUBLE_IS_DOUBLE, recordLayout: "microsoft", maxVectorAlign: LP64.maxVectorAlign },
  }),
  "loongarch64-linux-gnu": derive(loongarch64, "loongarch64-unknown-linux-gnu", LINUX),
  "nvptx64-nvidia-cuda": derive(nvptx64, "nvptx64-nvidia-cuda"),
  spir64: derive(spir64, "spir64"),
  spirv64: derive(spir64, "spirv64"),
};

/** Targets that differ so little from a listed one that `targetNames` leaves them out. */
const VARIANTS: Readonly<Record<string, StatedRow>> = {
  "arm64-apple-ios-simulator": derive(APPLE_ARM64, "arm64-apple-ios7.0.0-simulator", { cpu: "apple-m1" }),
  "wasm32-wasip2": derive(WASM32, "wasm32-unknown-wasip2"),
};

/** Each Linux target with musl in place of glibc. */
function muslRows(): [string, StatedRow][] {
  return Object.entries(TARGETS)
    .filter(([name]) => name.includes("-linux-gnu"))
    .map(([name, row]) => {
      const model = name.startsWith("powerpc") ? LONG_DOUBLE_IS_DOUBLE : {};
      return [name.replace("gnu", "musl"), derive(row, row.triple.replace("gnu", "musl"), MUSL, { model })];
    });
}

/** Every row by name: the listed ones, and close variants of them. */
export function allRows(): [string, StatedRow][] {
  return [...Object.entries(TARGETS), ...muslRows(), ...Object.entries(VARIANTS)];
}
