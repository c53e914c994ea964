// How each processor family is told which floating-point values are passed in floating-point registers.
import { lazy } from "../support/lazy.ts";
import type { ProcessorFamily } from "./features.ts";

/**
 * Which floating-point values are passed in floating-point registers: all ("hard"), only `float` ("single", on RISC-V
 * and LoongArch), or none ("soft"). On 32-bit Arm, "softfp" passes them as "soft" does, but still computes with the
 * FPU.
 */
export type FloatAbi = "hard" | "single" | "softfp" | "soft";

export interface FloatAbiRow {
  /** The features that choosing it turns on or off. */
  readonly features?: readonly string[];
  /** The features that must be on or off for the back end to follow it. */
  readonly needs?: readonly string[];
  /** Whether functions are marked "use-soft-float". */
  readonly isEmulated?: boolean;
  /** The end of the ABI's name, as in lp64d, where the back end reads that name from the "target-abi" module flag. */
  readonly suffix?: string;
  /** What says the same to Clang, where there is no such name. */
  readonly clangFlag?: string;
}

const REAL_FLOATS = "-soft-float";

export const floatAbis = lazy(
  (): Readonly<Record<ProcessorFamily, Partial<Record<FloatAbi, FloatAbiRow>>>> => ({
    x86: { hard: { needs: [REAL_FLOATS] } },
    aarch64: { hard: { needs: ["+fp-armv8"] } },
    arm: {
      hard: { needs: ["+fpregs", REAL_FLOATS], clangFlag: "-mfloat-abi=hard" },
      softfp: { needs: [REAL_FLOATS], clangFlag: "-mfloat-abi=softfp" },
      soft: { features: ["+soft-float", "-fpregs"], isEmulated: true, clangFlag: "-mfloat-abi=soft" },
    },
    riscv: {
      hard: { features: ["+d"], needs: ["+d"], suffix: "d" },
      single: { features: ["+f"], needs: ["+f"], suffix: "f" },
      soft: { suffix: "" },
    },
    loongarch: {
      hard: { features: ["+d"], needs: ["+d"], suffix: "d" },
      single: { features: ["+f"], needs: ["+f"], suffix: "f" },
      soft: { suffix: "s" },
    },
    powerpc: {
      hard: { needs: ["+hard-float"] },
      soft: { features: ["-hard-float"], needs: ["-hard-float"], isEmulated: true, clangFlag: "-msoft-float" },
    },
    systemz: {
      hard: { needs: [REAL_FLOATS] },
      soft: { features: ["+soft-float", "-vector"], isEmulated: true, clangFlag: "-msoft-float" },
    },
    wasm: { hard: {} },
    bpf: { hard: {} },
    nvptx: { hard: {} },
  }),
);
