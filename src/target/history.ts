// How LLVM's back ends differed before version 22.

const X86 = /^(x86_64|amd64|i[3-6]86)/;
const AARCH64 = /^(aarch64|arm64)/;
const POWERPC = /^(powerpc|ppc)/;
const WASM = /^wasm/;

/** The first version that aligns `i128` to 16 bytes on every target where the newest does. */
export const WIDE_INTEGERS_ALIGNED_EVERYWHERE = 20;

/** Entries of data layouts, with the first version that has them. */
const LAYOUT_ENTRIES: readonly (readonly [triple: RegExp, entry: RegExp, since: number])[] = [
  [X86, /^i128:128$/, 18],
  [/^(powerpc64|ppc64|wasm|sparc|mips64)/, /^i128:128$/, WIDE_INTEGERS_ALIGNED_EVERYWHERE],
  [AARCH64, /^Fn32$/, 19],
  [AARCH64, /^p27[012]:/, 20],
  [POWERPC, /^F[in]\d+$/, 17],
  [/^spir/, /^G1$/, 19],
  [/^nvptx/, /^p6:/, 21],
  [/^nvptx/, /^i256:256$/, 22],
];

/** The data layout that a version of LLVM has for a triple, given that of LLVM 22. */
export function olderDataLayout(triple: string, layout: string, llvm: number): string {
  const later = LAYOUT_ENTRIES.filter(([pattern, , since]) => since > llvm && pattern.test(triple));
  const entries = layout.split("-").filter((entry) => !later.some(([, pattern]) => pattern.test(entry)));
  const hasOnlyWideRegisters = llvm < 19 && triple.startsWith("loongarch64");
  return entries.map((entry) => (hasOnlyWideRegisters && entry === "n32:64" ? "n64" : entry)).join("-");
}

/**
 * CPU features by the first version that knows them: those that Clang names for its default CPUs, and those that only
 * tune. An older LLVM would ignore them with a warning.
 */
const FEATURES: readonly (readonly [triple: RegExp, added: Readonly<Record<number, string>>])[] = [
  [
    AARCH64,
    {
      17: "chk",
      18: "store-pair-suppress",
      19: "fpac",
      21: "zcm-fpr32 zcm-fpr64 zcm-gpr32 zcm-gpr64",
      22: "zcm-fpr128 zcz-fpr128 zcz-gpr32 zcz-gpr64",
    },
  ],
  [/^riscv/, { 17: "zca zcd zcf zicsr zifencei", 18: "i", 19: "zaamo zalrsc" }],
  [/^(arm(?!64)|thumb)/, { 17: "read-tp-tpidruro" }],
  [WASM, { 18: "multimemory", 20: "bulk-memory-opt call-indirect-overlong" }],
  [POWERPC, { 22: "64bit-support" }],
  [/^loongarch/, { 17: "ual", 18: "relax" }],
];

/** From LLVM 18 to 21, AVX-512 has its 512-bit registers only with this feature too. */
const EVEX512 = { since: 18, until: 21, feature: "+evex512" };

/** A list of features such as `+sse2,-avx`, as an older version wants it. */
export function olderFeatures(triple: string, features: string, llvm: number): string {
  const added = FEATURES.find(([pattern]) => pattern.test(triple))?.[1] ?? {};
  const later = Object.entries(added).flatMap(([since, names]) => (Number(since) > llvm ? names.split(" ") : []));
  const kept = features.split(",").filter((feature) => !later.includes(feature.slice(1)));
  const lacksWidth = features.includes("+avx512") && !features.includes("evex512");
  if (lacksWidth && llvm >= EVEX512.since && llvm <= EVEX512.until) kept.push(EVEX512.feature);
  return kept.join(",");
}

/** The name that an older version has for a CPU. */
export function olderCpu(cpu: string, llvm: number): string {
  return cpu === "loongarch64" && llvm < 17 ? "generic-la64" : cpu;
}

/** The first version with each change in how arguments are passed. */
export const PASSING_SINCE = {
  /** x86-64 System V: an `i128` is in two registers or else on the stack, aligned to 16. */
  wholeInt128: 18,
  /** x86-64 System V: the register that an `i128` on the stack left free goes to a later argument. */
  spareRegister: 20,
  /** 32-bit x86: `i128` and `fp128` are aligned to 16 on the stack. */
  alignedOnX86: 21,
  /** x86-64 Windows: `fp128` goes by address. */
  indirectFloat128: 21,
  /** Arm64EC has its thunks. */
  arm64ec: 18,
  /** x86-64 UEFI is known to have Windows's convention. LLVM 19 gives it that of System V. */
  uefi: 22,
} as const;
