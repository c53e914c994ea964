// Finds the row that a triple means, whichever way it is spelled.
import { lazy } from "../support/lazy.ts";
import type { FloatAbi } from "./float-abi.ts";
import { allRows, inFull, type TargetRow } from "./table.ts";
import { parseTriple, type Triple } from "./triple.ts";

/** What a spelling of a triple stands for. */
export interface Match {
  readonly name: string;
  /** The triple as Clang writes it in IR, taken apart. */
  readonly parts: Triple;
  readonly triple: string;
  /** Absent where irsmith has no C convention. */
  readonly row?: TargetRow;
  /** What the spelling says beyond the row. */
  readonly floatAbi?: FloatAbi;
  readonly features?: readonly string[];
}

/** What triples of one row have in common. The vendor is no part of it, and nor is a version or a float ABI. */
function keyOf({ arch, os, osName, environment, environmentName, objectFormat }: Triple): string {
  const system = /^wasip[23]/.test(osName) ? osName : os;
  const isEabi = environmentName.includes("eabi") && environment !== "android";
  // WASI has one C library. It comes from musl, and Zig says so in the triple.
  const library = os === "wasi" && environment === "musl" ? "none" : environment;
  return `${arch} ${system} ${library} ${objectFormat} ${isEabi}`;
}

const rows = lazy(() => new Map(allRows().map((entry) => [keyOf(parseTriple(entry[1].triple) as Triple), entry])));

function rowOf(triple: Triple): [name: string, row: TargetRow] | undefined {
  // With no version, Arm means Armv7 beside "eabihf" on Linux, as it does to Debian's compilers.
  const isArmv7 = triple.archName === "arm" && triple.os === "linux" && triple.environmentName.endsWith("eabihf");
  // These vendors have a SPIR-V layout of their own.
  if (triple.arch === "spirv64" && (triple.archName !== "spirv64" || triple.vendor === "intel")) return undefined;
  const found = rows().get(keyOf(isArmv7 ? { ...triple, arch: "armv7" } : triple));
  return found && [found[0], inFull(found[1])];
}

/** The row's triple with the version that was asked for. Clang gives Apple's and Microsoft's three numbers. */
function withVersion(triple: string, version: readonly number[]): string {
  if (version.length === 0) return triple;
  const stated = /\d+\.\d+\.\d+/;
  if (stated.test(triple)) return triple.replace(stated, [...version, 0, 0].slice(0, 3).join("."));
  return triple + version.join(".");
}

/** How the extensions in a name such as riscv32imc differ from a row's. */
function riscvFeatures({ archName }: Triple, row: TargetRow): string[] {
  const letters = /^riscv\d\d([gi].*)/.exec(archName)?.[1].replace("g", "imafd");
  if (letters === undefined) return [];
  return [..."mafdc"].flatMap((letter) => {
    const isWanted = letters.includes(letter);
    return isWanted === row.features?.includes(`+${letter}`) ? [] : [`${isWanted ? "+" : "-"}${letter}`];
  });
}

export function matchTriple(spelling: string): Match | undefined {
  const written = parseTriple(spelling);
  if (!written) return undefined;
  const [name, row] = rowOf(written) ?? [];
  const asksHardFloat = written.environmentName.endsWith("eabihf");
  if (!name || !row || (asksHardFloat && row.floatAbi !== "hard")) {
    // LLVM does not take the extensions in a name such as riscv64gc.
    if (/^riscv\d\d[gi]/.test(written.archName)) return undefined;
    return { name: written.normalized, parts: written, triple: written.normalized };
  }
  const triple = withVersion(row.triple, written.version);
  const parts = parseTriple(triple) as Triple;
  const floatAbi = row.triple.endsWith("eabihf") && !asksHardFloat ? row.eabiFloatAbi : undefined;
  return { name, parts, triple, row, floatAbi, features: riscvFeatures(written, row) };
}
