import {
  type Architecture,
  type Environment,
  type FloatAbi,
  type OperatingSystem,
  TARGETS,
  type TargetRow,
} from "./table.ts";

/** A triple that names a supported target. */
export interface ParsedTriple {
  /** The target's name, which differs from its row's for musl. */
  readonly name: string;
  readonly row: TargetRow;
  readonly environment: Environment;
  /** The triple as Clang writes it in IR. */
  readonly triple: string;
  /** The float ABI, where the spelling names one that is not the target's default. */
  readonly floatAbi?: FloatAbi;
}

const ARCHITECTURES: readonly [RegExp, Architecture][] = [
  [/^(x86_64|amd64)$/, "x86_64"],
  [/^i[3-6]86$/, "i686"],
  [/^(aarch64|arm64)$/, "aarch64"],
  [/^aarch64_be$/, "aarch64_be"],
  [/^arm64ec$/, "arm64ec"],
  [/^arm(v7[al]?|v7hl)?$/, "armv7"],
  [/^riscv64(gc)?$/, "riscv64"],
  [/^riscv32(imac)?$/, "riscv32"],
  [/^(powerpc|ppc)64le$/, "powerpc64le"],
  [/^(s390x|systemz)$/, "s390x"],
  [/^wasm32$/, "wasm32"],
  [/^bpf(el)?$/, "bpfel"],
  [/^spir64$/, "spir64"],
  [/^spirv64$/, "spirv64"],
];

const VENDOR = /^(unknown|pc|apple|w64|ibm|none|redhat|suse|alpine|amazon)(-|$)/;

/** What may follow the architecture and the vendor. The first group, if any, is a version. */
const SYSTEMS: readonly [RegExp, OperatingSystem, Environment][] = [
  [/^linux(?:-gnu(?:eabi(?:hf)?)?)?$/, "linux", "gnu"],
  [/^linux-musl(?:eabi(?:hf)?)?$/, "linux", "musl"],
  [/^(?:macosx?|darwin)(\d+(?:\.\d+){0,2})?$/, "macos", "none"],
  [/^(?:windows|win32)(?:-msvc(\d+(?:\.\d+){0,2})?)?$/, "windows", "msvc"],
  [/^(?:windows-gnu|mingw32)$/, "windows", "gnu"],
  [/^wasi(?:p1)?$/, "wasi", "none"],
  [/^(?:(?:unknown|none)(?:-elf)?|elf|)$/, "none", "none"],
];

/** Darwin 8 to 19 are macOS 10.4 to 10.15, Darwin 20 to 24 are macOS 11 to 15, and Darwin 25 is macOS 26. */
function macosOfDarwin(version: string): string {
  const major = Number.parseInt(version, 10);
  if (major < 20) return `10.${Math.max(major - 4, 4)}`;
  return String(major < 25 ? major - 9 : major + 1);
}

function withVersion(triple: string, version: string): string {
  return triple.replace(/[\d.]+$/, [...version.split("."), "0", "0"].slice(0, 3).join("."));
}

/** Reads the common spellings of a supported target's triple. */
export function parseTriple(spelling: string): ParsedTriple | undefined {
  const [first, ...rest] = spelling.split("-");
  const arch = ARCHITECTURES.find(([pattern]) => pattern.test(first))?.[1];
  const system = rest.join("-").replace(VENDOR, "");
  const matched = SYSTEMS.find(([pattern]) => pattern.test(system));
  if (!arch || !matched) return undefined;
  if ((arch === "armv7") !== system.includes("eabi")) return undefined;
  // With no version, Arm means Armv7 only beside "eabihf".
  if (first === "arm" && system.endsWith("eabi")) return undefined;

  const [pattern, os, environment] = matched;
  const rowEnvironment = environment === "musl" ? "gnu" : environment;
  const found = Object.entries(TARGETS).find(
    ([, row]) => row.arch === arch && row.os === os && row.environment === rowEnvironment,
  );
  if (!found) return undefined;

  const [name, row] = found;
  const withLibrary = (text: string) => (environment === "musl" ? text.replace("gnu", "musl") : text);
  const version = pattern.exec(system)?.[1];
  const release = version !== undefined && system.startsWith("darwin") ? macosOfDarwin(version) : version;
  const triple = release === undefined ? withLibrary(row.triple) : withVersion(row.triple, release);
  return { name: withLibrary(name), row, environment, triple, floatAbi: system.endsWith("eabi") ? "soft" : undefined };
}
