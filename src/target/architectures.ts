// Every architecture that LLVM 22 has a back end for, and how triples spell it.
import { lazy } from "../support/lazy.ts";
import type { ProcessorFamily } from "./features.ts";

/** The bytes that `llvm.init.trampoline` writes. */
export interface TrampolineRoom {
  readonly size: number;
  readonly align: number;
}

export interface ArchitectureRow {
  /** The first part of a triple, as a regular expression. The first row that matches wins. */
  readonly spellings: string;
  /** Absent where irsmith has no list of the CPUs and features. */
  readonly family?: ProcessorFamily;
  /** Absent where the back end cannot make a trampoline. */
  readonly trampoline?: TrampolineRoom;
  /** Whether a 32-bit integer is sign-extended in a register even if it is unsigned. */
  readonly signExtendsI32?: boolean;
}

// LLVM 22 writes a trampoline of 32 bytes. Older versions leave it to compiler-rt, which writes 36.
const AARCH64 = { family: "aarch64", trampoline: { size: 36, align: 8 } } as const;
const ARM_VERSION = String.raw`(v[2-9](\.\d)?[a-z]*(\.base|\.main)?)?`;
/** LLVM takes no extensions in a triple, but Rust and GCC write them there. */
const RISCV_EXTENSIONS = "([gi][mafdc]*)?";

const rows = lazy(
  () =>
    ({
      x86_64: { spellings: "x86_64|amd64", family: "x86", trampoline: { size: 23, align: 16 } },
      x86_64h: { spellings: "x86_64h", family: "x86", trampoline: { size: 23, align: 16 } },
      i686: { spellings: "i[3-9]86", family: "x86", trampoline: { size: 10, align: 4 } },
      aarch64: { spellings: "aarch64|arm64", ...AARCH64 },
      aarch64_be: { spellings: "aarch64_be", ...AARCH64 },
      aarch64_32: { spellings: "aarch64_32|arm64_32", ...AARCH64 },
      arm64e: { spellings: "arm64e", ...AARCH64 },
      arm64ec: { spellings: "arm64ec", ...AARCH64 },
      armv7: { spellings: "armv7(a|l|hl)?", family: "arm" },
      thumbv6m: { spellings: "(thumb|arm)v6m", family: "arm" },
      thumbv7m: { spellings: "(thumb|arm)v7m", family: "arm" },
      thumbv7em: { spellings: "(thumb|arm)v7em", family: "arm" },
      armeb: { spellings: `(arm|thumb)(eb${ARM_VERSION}|${ARM_VERSION}eb)|xscaleeb`, family: "arm" },
      arm: { spellings: `(arm|thumb)${ARM_VERSION}|xscale`, family: "arm" },
      // A trampoline has 32 bytes, or 40 with a landing pad for branch protection.
      riscv64: {
        spellings: `riscv64${RISCV_EXTENSIONS}`,
        family: "riscv",
        trampoline: { size: 40, align: 8 },
        signExtendsI32: true,
      },
      riscv32: { spellings: `riscv32${RISCV_EXTENSIONS}`, family: "riscv" },
      riscv64be: { spellings: "riscv64be", family: "riscv", signExtendsI32: true },
      riscv32be: { spellings: "riscv32be", family: "riscv" },
      loongarch64: { spellings: "loongarch64", family: "loongarch", signExtendsI32: true },
      loongarch32: { spellings: "loongarch32", family: "loongarch" },
      powerpc64le: { spellings: "(powerpc|ppc)64le", family: "powerpc", trampoline: { size: 48, align: 8 } },
      powerpc64: { spellings: "(powerpc|ppc)64|ppu", family: "powerpc", trampoline: { size: 48, align: 8 } },
      powerpcle: { spellings: "(powerpc|ppc|ppc32)le", family: "powerpc" },
      powerpc: { spellings: "powerpc(spe)?|ppc(32)?", family: "powerpc" },
      s390x: { spellings: "s390x|systemz", family: "systemz" },
      wasm32: { spellings: "wasm32", family: "wasm" },
      wasm64: { spellings: "wasm64", family: "wasm" },
      bpfel: { spellings: "bpf(_?le|el)?", family: "bpf" },
      bpfeb: { spellings: "bpf(_be|eb)", family: "bpf" },
      nvptx64: { spellings: "nvptx64", family: "nvptx" },
      nvptx: { spellings: "nvptx", family: "nvptx" },
      amdgcn: { spellings: "amdgcn" },
      r600: { spellings: "r600" },
      spir64: { spellings: "spir64" },
      spirv64: { spellings: String.raw`spirv64(v1\.\d)?` },
      spirv32: { spellings: String.raw`spirv32(v1\.\d)?` },
      spirv: { spellings: String.raw`spirv(1\.\d)?` },
      mips: { spellings: "mips(eb|allegrex|isa32r6|r6)?" },
      mipsel: { spellings: "mips(allegrex|isa32r6|r6)?el" },
      mips64: { spellings: "mips(64(eb|r6)?|n32(r6)?|isa64r6)", signExtendsI32: true },
      mips64el: { spellings: "mips(64(r6)?|n32(r6)?|isa64r6)el", signExtendsI32: true },
      sparc: { spellings: "sparc" },
      sparcel: { spellings: "sparcel" },
      sparcv9: { spellings: "sparcv9|sparc64" },
      avr: { spellings: "avr" },
      hexagon: { spellings: "hexagon" },
      lanai: { spellings: "lanai" },
      m68k: { spellings: "m68k" },
      msp430: { spellings: "msp430" },
      ve: { spellings: "ve" },
      xcore: { spellings: "xcore" },
      xtensa: { spellings: "xtensa" },
    }) satisfies Record<string, ArchitectureRow>,
);

/** A target's instruction set. "arm" and "armeb" cover the 32-bit Arm versions that have no name of their own. */
export type Architecture = keyof ReturnType<typeof rows>;

export const architectures: () => Readonly<Record<Architecture, ArchitectureRow>> = rows;

/** The architecture that the first part of a triple names. */
export function findArchitecture(spelling: string): Architecture | undefined {
  if (Object.hasOwn(rows(), spelling)) return spelling as Architecture;
  const names = Object.keys(rows()) as Architecture[];
  return names.find((name) => new RegExp(`^(${rows()[name].spellings})$`).test(spelling));
}
