import { UsageError } from "../support/errors.ts";
import { lazy } from "../support/lazy.ts";
import { didYouMean } from "../support/suggest.ts";

const codes = lazy(
  () =>
    ({
      ccc: 0,
      fastcc: 8,
      coldcc: 9,
      ghccc: 10,
      anyregcc: 13,
      preserve_mostcc: 14,
      preserve_allcc: 15,
      swiftcc: 16,
      cxx_fast_tlscc: 17,
      tailcc: 18,
      cfguard_checkcc: 19,
      swifttailcc: 20,
      preserve_nonecc: 21,
      x86_stdcallcc: 64,
      x86_fastcallcc: 65,
      arm_apcscc: 66,
      arm_aapcscc: 67,
      arm_aapcs_vfpcc: 68,
      msp430_intrcc: 69,
      x86_thiscallcc: 70,
      ptx_kernel: 71,
      ptx_device: 72,
      spir_func: 75,
      spir_kernel: 76,
      intel_ocl_bicc: 77,
      x86_64_sysvcc: 78,
      win64cc: 79,
      x86_vectorcallcc: 80,
      hhvmcc: 81,
      hhvm_ccc: 82,
      x86_intrcc: 83,
      avr_intrcc: 84,
      avr_signalcc: 85,
      amdgpu_vs: 87,
      amdgpu_gs: 88,
      amdgpu_ps: 89,
      amdgpu_cs: 90,
      amdgpu_kernel: 91,
      x86_regcallcc: 92,
      amdgpu_hs: 93,
      amdgpu_ls: 95,
      amdgpu_es: 96,
      aarch64_vector_pcs: 97,
      aarch64_sve_vector_pcs: 98,
      amdgpu_gfx: 100,
      aarch64_sme_preservemost_from_x0: 102,
      aarch64_sme_preservemost_from_x2: 103,
      amdgpu_cs_chain: 104,
      amdgpu_cs_chain_preserve: 105,
      m68k_rtdcc: 106,
      graalcc: 107,
      riscv_vector_cc: 110,
      aarch64_sme_preservemost_from_x1: 111,
      "riscv_vls_cc(32)": 112,
      "riscv_vls_cc(64)": 113,
      "riscv_vls_cc(128)": 114,
      "riscv_vls_cc(256)": 115,
      "riscv_vls_cc(512)": 116,
      "riscv_vls_cc(1024)": 117,
      "riscv_vls_cc(2048)": 118,
      "riscv_vls_cc(4096)": 119,
      "riscv_vls_cc(8192)": 120,
      "riscv_vls_cc(16384)": 121,
      "riscv_vls_cc(32768)": 122,
      "riscv_vls_cc(65536)": 123,
      amdgpu_gfx_whole_wave: 124,
      cheriot_compartmentcallcc: 125,
      cheriot_compartmentcalleecc: 126,
      cheriot_librarycallcc: 127,
    }) as const,
);

type NamedConvention = keyof ReturnType<typeof codes>;

/** A calling convention, by its name in LLVM's text or by its number, as in `"cc11"`. */
export type CallingConvention = NamedConvention | `cc${number}`;

export const MAX_CALLING_CONVENTION = 1023;

const SINCE: Partial<Record<CallingConvention, number>> = {
  preserve_nonecc: 19,
  amdgpu_cs_chain: 17,
  amdgpu_cs_chain_preserve: 17,
  m68k_rtdcc: 18,
  graalcc: 18,
  riscv_vector_cc: 19,
  aarch64_sme_preservemost_from_x1: 19,
  amdgpu_gfx_whole_wave: 22,
  cheriot_compartmentcallcc: 22,
  cheriot_compartmentcalleecc: 22,
  cheriot_librarycallcc: 22,
};

const namesByCode = lazy(
  () =>
    new Map<number, NamedConvention>(
      Object.keys(codes())
        .filter(isNamed)
        .map((name) => [codes()[name], name]),
    ),
);

function isNamed(name: string): name is NamedConvention {
  return Object.hasOwn(codes(), name);
}

export function isCallingConvention(name: string): name is CallingConvention {
  return isNamed(name) || (/^cc\d+$/.test(name) && Number(name.slice(2)) <= MAX_CALLING_CONVENTION);
}

/** The number of a convention in bitcode. Refuses an unknown name. */
export function callingConventionCode(name: string): number {
  if (isNamed(name)) return codes()[name];
  if (isCallingConvention(name)) return Number(name.slice(2));
  throw new UsageError(`"${name}" is not a calling convention.${didYouMean(name, Object.keys(codes()))}`);
}

/** The name of a convention, or `cc` and its number where it has none. */
export function callingConventionName(code: number): CallingConvention {
  return namesByCode().get(code) ?? `cc${code}`;
}

/** A convention as LLVM prints it: by name wherever it has one. */
export function formatCallingConvention(name: CallingConvention): string {
  const text = isNamed(name) ? name : callingConventionName(callingConventionCode(name));
  // LLVM prints a space of its own after these two.
  return text === "avr_intrcc" || text === "avr_signalcc" ? `${text} ` : text;
}

/** The first version of LLVM that has a convention, where that is above 16. */
export function callingConventionSince(name: CallingConvention): number | undefined {
  const canonical = callingConventionName(callingConventionCode(name));
  return canonical.startsWith("riscv_vls_cc") ? 21 : SINCE[canonical];
}
