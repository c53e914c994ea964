// Takes a triple apart. As in LLVM, the parts after the architecture may be left out.
import { type Architecture, findArchitecture } from "./architectures.ts";

/** A target's operating system. "none" is bare metal, and "other" is one for which irsmith has no C convention. */
export type OperatingSystem =
  "linux" | "macos" | "ios" | "windows" | "freebsd" | "wasi" | "emscripten" | "uefi" | "cuda" | "none" | "other";

/** A target's C library or tool chain, where its operating system has several. */
export type Environment = "gnu" | "musl" | "android" | "msvc" | "simulator" | "none" | "other";

/** The format of a target's object files. */
export type ObjectFormat = "elf" | "macho" | "coff" | "wasm" | "spirv" | "xcoff" | "goff";

export interface Triple {
  readonly arch: Architecture;
  readonly os: OperatingSystem;
  readonly environment: Environment;
  readonly objectFormat: ObjectFormat;
  /** The parts as they were written, without their versions, or "" for one that was left out. */
  readonly archName: string;
  readonly vendor: string;
  readonly osName: string;
  readonly environmentName: string;
  readonly formatName: string;
  /** The version of the system; for Android its API level, and for MSVC the compiler's. Darwin's is that of macOS. */
  readonly version: readonly number[];
  /** The whole triple in LLVM's order: architecture, vendor, system, environment. */
  readonly normalized: string;
}

const SYSTEMS: Readonly<Record<string, OperatingSystem>> = {
  linux: "linux",
  macos: "macos",
  macosx: "macos",
  darwin: "macos",
  ios: "ios",
  windows: "windows",
  win32: "windows",
  mingw32: "windows",
  cygwin: "windows",
  freebsd: "freebsd",
  wasi: "wasi",
  wasip1: "wasi",
  wasip2: "wasi",
  wasip3: "wasi",
  emscripten: "emscripten",
  uefi: "uefi",
  cuda: "cuda",
  none: "none",
  unknown: "none",
  "": "none",
};

/** The other systems that LLVM knows, which must not be taken for a vendor. */
const OTHER_SYSTEM =
  /^(aix|amdhsa|amdpal|bridgeos|dragonfly|driverkit|elfiamcu|fuchsia|haiku|hermit|hurd|kfreebsd|liteos|lv2|managarm|mesa3d|netbsd|nvcl|openbsd|ps[45]|rtems|serenity|solaris|tvos|visionos|vulkan|watchos|xros|zos)/;
const APPLE_SYSTEM = /^(darwin|macosx?|ios|tvos|watchos|visionos|xros|bridgeos|driverkit)$/;
const ENVIRONMENT = /^(gnu|musl|android|eabi|msvc|itanium|cygnus|simulator|macabi|ohos)/;
const FORMAT = /^(elf|macho|coff|xcoff|goff|wasm)$/;

const ENVIRONMENTS: readonly (readonly [RegExp, Environment])[] = [
  [/^gnu(eabi(hf)?)?$/, "gnu"],
  [/^musl(eabi(hf)?)?$/, "musl"],
  [/^android(eabi)?$/, "android"],
  [/^msvc$/, "msvc"],
  [/^simulator$/, "simulator"],
  [/^(eabi(hf)?|none|unknown|)$/, "none"],
];

/** The systems whose name also says the environment. */
const WINDOWS_SPELLINGS: Readonly<Record<string, string>> = { mingw32: "gnu", cygwin: "cygnus" };

const VERSIONED = /^(darwin|macosx?|ios|tvos|watchos|xros|freebsd|android(?:eabi)?|msvc)(\d+(?:\.\d+){0,2})$/;

/** Zig writes the version of every system, and of glibc. For these it changes nothing. */
const IGNORED_VERSION = /^(linux|windows|wasi|emscripten|uefi|(?:gnu|musl)(?:eabi(?:hf)?)?)\d+(?:\.\d+)+$/;

/** A triple, or a part of one, without those versions. */
export function withoutIgnoredVersions(spelling: string): string {
  const parts = spelling.split("-");
  return parts.map((part) => part.replace(IGNORED_VERSION, "$1")).join("-");
}

function splitVersion(part: string): [name: string, version: number[]] {
  const match = VERSIONED.exec(part);
  return match ? [match[1], match[2].split(".").map(Number)] : [withoutIgnoredVersions(part), []];
}

function isSystem(part: string): boolean {
  return Object.hasOwn(SYSTEMS, splitVersion(part)[0]) || OTHER_SYSTEM.test(part);
}

/** Darwin 8 to 19 are macOS 10.4 to 10.15, 20 to 24 are macOS 11 to 15, 25 is macOS 26, and from 27 on they agree. */
function macosOfDarwin(major: number): number[] {
  if (major < 20) return [10, Math.max(major - 4, 4)];
  if (major < 25) return [major - 9];
  return [major < 27 ? major + 1 : major];
}

function defaultFormat(arch: Architecture, os: OperatingSystem, osName: string): ObjectFormat {
  if (arch.startsWith("spir")) return "spirv";
  if (arch.startsWith("wasm")) return "wasm";
  if (APPLE_SYSTEM.test(osName)) return "macho";
  if (os === "windows" || os === "uefi") return arch.startsWith("mips") && arch !== "mipsel" ? "elf" : "coff";
  if (osName.startsWith("aix")) return "xcoff";
  return osName === "zos" ? "goff" : "elf";
}

/** Sorts the parts after the architecture into their places. */
function placeParts(parts: string[]): [vendor: string, os: string, environment: string, format: string] | undefined {
  const format = parts.length > 0 && FORMAT.test(parts[parts.length - 1]) ? (parts.pop() as string) : "";
  const [first = "", second = ""] = parts;
  // "none" is the system in arm-none-eabi, but the vendor in arm-none-linux-gnueabi.
  const isVendor = first === "none" ? second !== "" && isSystem(second) : first === "unknown" || !isSystem(first);
  const vendor = (isVendor && !ENVIRONMENT.test(first)) || first === "" ? (parts.shift() ?? "") : "";
  const os = ENVIRONMENT.test(parts[0] ?? "") ? "" : (parts.shift() ?? "");
  return parts.length > 1 ? undefined : [vendor, os, parts[0] ?? "", format];
}

/** Reads a triple, or gives `undefined` if LLVM has no back end for it. */
export function parseTriple(spelling: string): Triple | undefined {
  if (!/^[\w.-]{1,200}$/.test(spelling)) return undefined;
  const [archName, ...rest] = spelling.split("-");
  const arch = findArchitecture(archName);
  const placed = placeParts(rest);
  if (!arch || !placed) return undefined;

  const [vendor, osPart, writtenEnvironment, formatName] = placed;
  const [osName, osVersion] = splitVersion(osPart);
  const os = Object.hasOwn(SYSTEMS, osName) ? SYSTEMS[osName] : "other";
  const isWindows = os === "windows";
  const implied = isWindows ? (WINDOWS_SPELLINGS[osName] ?? (formatName === "" ? "msvc" : "")) : "";
  const environmentPart = writtenEnvironment || implied;
  const [environmentName, environmentVersion] = splitVersion(environmentPart);
  const named = ENVIRONMENTS.find(([pattern]) => pattern.test(environmentName))?.[1] ?? "other";
  const version = osName === "darwin" && osVersion.length > 0 ? macosOfDarwin(osVersion[0]) : osVersion;

  const middle = [vendor || "unknown", isWindows ? "windows" : osPart || "unknown"];
  const ending = [environmentPart, formatName].filter((part) => part !== "");
  return {
    arch,
    os,
    environment: os === "linux" && environmentName === "" ? "gnu" : named,
    objectFormat: (formatName || defaultFormat(arch, os, osName)) as ObjectFormat,
    archName,
    vendor,
    osName,
    environmentName,
    formatName,
    version: version.length > 0 ? version : environmentVersion,
    normalized: spelling === archName ? archName : [archName, ...middle, ...ending].join("-"),
  };
}

/** Whether a triple is for one of Apple's systems. */
export function isApple({ osName }: Triple): boolean {
  return APPLE_SYSTEM.test(osName);
}

/** The names of systems and environments, for telling a typing error from one that irsmith has not heard of. */
export const COMMON_PARTS: readonly string[] = [
  ...["linux", "macosx", "darwin", "windows", "mingw32", "freebsd", "wasip1", "emscripten"],
  ...["gnu", "gnueabi", "gnueabihf", "musl", "android", "msvc", "eabi", "eabihf"],
];

/** The environments that LLVM knows and irsmith has no C convention for. */
const OTHER_ENVIRONMENT =
  /^((gnu|musl)(abi(n32|64)|x32|_ilp32|f32|f64|sf|spe|llvm|(eabi(hf)?)?t64)|itanium|cygnus|macabi|ohos)$/;

/** The parts of a triple that LLVM would not know. A vendor counts only where it may be meant as the system. */
export function unknownParts({ vendor, osName, environment, environmentName }: Triple): string[] {
  const parts: string[] = [];
  if (osName === "") parts.push(vendor);
  else if (!isSystem(osName)) parts.push(osName);
  if (environment === "other" && !OTHER_ENVIRONMENT.test(environmentName)) parts.push(environmentName);
  return parts.filter((part) => part.length > 3);
}
