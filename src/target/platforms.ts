// What depends on a target's operating system and tool chain, apart from C's types and calling convention.
// Every triple has a platform, whether or not irsmith can call C there.
import { ARCHITECTURES } from "./architectures.ts";
import type { ProcessorFamily } from "./features.ts";
import { isApple, type OperatingSystem, type Triple } from "./triple.ts";

export interface Platform {
  /** Whose conventions the linker follows. */
  readonly toolchain: "gnu" | "apple" | "msvc" | "mingw" | "wasm" | "bare";
  readonly libc:
    | "glibc"
    | "musl"
    | "bionic"
    | "apple"
    | "freebsd"
    | "msvcrt"
    | "mingw"
    | "wasi"
    | "emscripten"
    | "none"
    | "other";
  /** The macro by which preprocessed text shows that it is for this system. */
  readonly macro: string | undefined;
  /** What the `availability` attribute calls this system. */
  readonly availabilityName: "macos" | "ios" | "android" | undefined;
  /** The flag that tells Clang the oldest system that code is to run on, where its own triple does not. */
  readonly deploymentFlag: string | undefined;
  /** What the assembler's name for a C symbol starts with. */
  readonly symbolPrefix: "_" | "";
  /** Whether `dllimport` and `dllexport` have any effect. */
  readonly hasDllStorage: boolean;

  readonly debugFormat: "dwarf" | "codeview";
  readonly dwarfVersion: number;
  readonly debugNameTables: "Apple" | "None";

  /** The unwind tables that Clang gives every function. */
  readonly unwindTables: "async" | "sync" | "none";
  /** The frame pointer that Clang keeps even when it optimises. */
  readonly framePointer: "all" | "non-leaf" | "reserved" | "none";
  /** How IR catches exceptions; "none" where no run time can be counted on. */
  readonly exceptions: "landing-pads" | "funclets" | "wasm" | "none";
  /** The personality function of C++. */
  readonly personality: string;

  readonly hasXRay: boolean;
  /** Whether the maths library has functions for `_Float128`, such as `sinf128`. */
  readonly hasFloat128Maths: boolean;
  /** Whether the maths library has `exp10`. Apple's lacks it for an x87 `long double`. */
  readonly hasExp10: boolean;
}

/** A platform, and how it differs on some processors. */
interface System extends Platform {
  readonly on?: Partial<Record<ProcessorFamily | "i686", Partial<Platform>>>;
}

const UNWINDS = { unwindTables: "async" } as const;
const FRAME_CHAIN = { framePointer: "non-leaf" } as const;

const BARE: System = {
  toolchain: "bare",
  libc: "none",
  macro: undefined,
  availabilityName: undefined,
  deploymentFlag: undefined,
  symbolPrefix: "",
  hasDllStorage: false,
  debugFormat: "dwarf",
  dwarfVersion: 5,
  debugNameTables: "None",
  unwindTables: "none",
  framePointer: "none",
  exceptions: "none",
  personality: "__gxx_personality_v0",
  hasXRay: true,
  hasFloat128Maths: false,
  hasExp10: true,
  on: {
    x86: { ...UNWINDS, framePointer: "all" },
    aarch64: FRAME_CHAIN,
    bpf: { framePointer: "all" },
    wasm: { toolchain: "wasm", dwarfVersion: 4 },
    nvptx: { framePointer: "all", dwarfVersion: 2 },
  },
};

const UNIX: System = {
  ...BARE,
  toolchain: "gnu",
  libc: "other",
  exceptions: "landing-pads",
  on: { x86: UNWINDS, aarch64: { ...UNWINDS, ...FRAME_CHAIN }, riscv: UNWINDS, powerpc: UNWINDS },
};
const LINUX: System = { ...UNIX, libc: "glibc", macro: "__linux__", hasFloat128Maths: true };
const ANDROID: System = {
  ...LINUX,
  ...FRAME_CHAIN,
  libc: "bionic",
  availabilityName: "android",
  dwarfVersion: 4,
  hasFloat128Maths: false,
  hasExp10: false,
  on: { ...LINUX.on, arm: { framePointer: "all" } },
};
const FREEBSD: System = {
  ...UNIX,
  ...UNWINDS,
  libc: "freebsd",
  macro: "__FreeBSD__",
  dwarfVersion: 4,
  framePointer: "all",
  hasExp10: false,
  on: { aarch64: FRAME_CHAIN },
};

const APPLE: System = {
  ...UNIX,
  toolchain: "apple",
  libc: "apple",
  macro: "__APPLE__",
  dwarfVersion: 4,
  debugNameTables: "Apple",
  framePointer: "all",
  on: { x86: UNWINDS, aarch64: { unwindTables: "sync", ...FRAME_CHAIN }, arm: { exceptions: "none" } },
};

const WINDOWS: System = {
  ...BARE,
  ...UNWINDS,
  macro: "_WIN32",
  hasDllStorage: true,
  dwarfVersion: 4,
  hasXRay: false,
  on: { i686: { unwindTables: "none" }, aarch64: { framePointer: "reserved" }, arm: { framePointer: "all" } },
};
const MSVC: System = {
  ...WINDOWS,
  toolchain: "msvc",
  libc: "msvcrt",
  debugFormat: "codeview",
  exceptions: "funclets",
  personality: "__CxxFrameHandler3",
  hasExp10: false,
};
const MINGW: System = {
  ...WINDOWS,
  toolchain: "mingw",
  libc: "mingw",
  exceptions: "landing-pads",
  personality: "__gxx_personality_seh0",
  on: { ...WINDOWS.on, i686: { unwindTables: "none", personality: BARE.personality } },
};
const UEFI: System = { ...MSVC, libc: "none", macro: "__UEFI__", framePointer: "all", exceptions: "none" };

const WASM: System = { ...BARE, exceptions: "wasm", personality: "__gxx_wasm_personality_v0" };

const SYSTEMS: Readonly<Record<OperatingSystem, (triple: Triple) => System>> = {
  linux({ environmentName }) {
    if (environmentName.startsWith("android")) return ANDROID;
    return environmentName.startsWith("musl") ? { ...LINUX, libc: "musl" } : LINUX;
  },
  macos: () => ({ ...APPLE, availabilityName: "macos", deploymentFlag: "-mmacosx-version-min" }),
  ios: () => ({ ...APPLE, availabilityName: "ios" }),
  windows: ({ environmentName }) => (/^(gnu|cygnus)/.test(environmentName) ? MINGW : MSVC),
  freebsd: () => FREEBSD,
  wasi: () => ({ ...WASM, libc: "wasi", macro: "__wasi__" }),
  emscripten: () => ({ ...WASM, libc: "emscripten", macro: "__EMSCRIPTEN__" }),
  uefi: () => UEFI,
  cuda: () => BARE,
  none: () => BARE,
  other(triple) {
    if (isApple(triple)) return APPLE;
    return triple.objectFormat === "elf" && /bsd|dragonfly|fuchsia|haiku|hurd|solaris/.test(triple.osName)
      ? UNIX
      : BARE;
  },
};

export function platformOf(triple: Triple): Platform {
  const { arch, objectFormat } = triple;
  const { family } = ARCHITECTURES[arch];
  const { on = {}, ...platform } = SYSTEMS[triple.os](triple);
  const isPrefixed = objectFormat === "macho" || (objectFormat === "coff" && arch === "i686");
  return {
    ...platform,
    symbolPrefix: isPrefixed ? "_" : "",
    ...(family && on[family]),
    ...(arch === "i686" && on.i686),
  };
}
