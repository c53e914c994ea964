// What depends on a target's operating system and tool chain, apart from C's types and calling convention.
// Every triple has a platform, whether or not irsmith can call C there.
import { architectures } from "./architectures.ts";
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

const ITANIUM_PERSONALITY = "__gxx_personality_v0";
const UNWINDS = { unwindTables: "async" } as const;
const FRAME_CHAIN = { framePointer: "non-leaf" } as const;

const bare = (): System => ({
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
  personality: ITANIUM_PERSONALITY,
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
});

const unix = (): System => ({
  ...bare(),
  toolchain: "gnu",
  libc: "other",
  exceptions: "landing-pads",
  on: { x86: UNWINDS, aarch64: { ...UNWINDS, ...FRAME_CHAIN }, riscv: UNWINDS, powerpc: UNWINDS },
});
const linux = (): System => ({ ...unix(), libc: "glibc", macro: "__linux__", hasFloat128Maths: true });
const android = (): System => ({
  ...linux(),
  ...FRAME_CHAIN,
  libc: "bionic",
  availabilityName: "android",
  dwarfVersion: 4,
  hasFloat128Maths: false,
  hasExp10: false,
  on: { ...linux().on, arm: { framePointer: "all" } },
});
const freebsd = (): System => ({
  ...unix(),
  ...UNWINDS,
  libc: "freebsd",
  macro: "__FreeBSD__",
  dwarfVersion: 4,
  framePointer: "all",
  hasExp10: false,
  on: { aarch64: FRAME_CHAIN },
});

const apple = (): System => ({
  ...unix(),
  toolchain: "apple",
  libc: "apple",
  macro: "__APPLE__",
  dwarfVersion: 4,
  debugNameTables: "Apple",
  framePointer: "all",
  on: { x86: UNWINDS, aarch64: { unwindTables: "sync", ...FRAME_CHAIN }, arm: { exceptions: "none" } },
});

const windows = (): System => ({
  ...bare(),
  ...UNWINDS,
  macro: "_WIN32",
  hasDllStorage: true,
  dwarfVersion: 4,
  hasXRay: false,
  on: { i686: { unwindTables: "none" }, aarch64: { framePointer: "reserved" }, arm: { framePointer: "all" } },
});
const msvc = (): System => ({
  ...windows(),
  toolchain: "msvc",
  libc: "msvcrt",
  debugFormat: "codeview",
  exceptions: "funclets",
  personality: "__CxxFrameHandler3",
  hasExp10: false,
});
const mingw = (): System => ({
  ...windows(),
  toolchain: "mingw",
  libc: "mingw",
  exceptions: "landing-pads",
  personality: "__gxx_personality_seh0",
  on: { ...windows().on, i686: { unwindTables: "none", personality: ITANIUM_PERSONALITY } },
});
const uefi = (): System => ({ ...msvc(), libc: "none", macro: "__UEFI__", framePointer: "all", exceptions: "none" });

const wasm = (): System => ({ ...bare(), exceptions: "wasm", personality: "__gxx_wasm_personality_v0" });

const SYSTEMS: Readonly<Record<OperatingSystem, (triple: Triple) => System>> = {
  linux({ environmentName }) {
    if (environmentName.startsWith("android")) return android();
    return environmentName.startsWith("musl") ? { ...linux(), libc: "musl" } : linux();
  },
  macos: () => ({ ...apple(), availabilityName: "macos", deploymentFlag: "-mmacosx-version-min" }),
  ios: () => ({ ...apple(), availabilityName: "ios" }),
  windows: ({ environmentName }) => (/^(gnu|cygnus)/.test(environmentName) ? mingw() : msvc()),
  freebsd,
  wasi: () => ({ ...wasm(), libc: "wasi", macro: "__wasi__" }),
  emscripten: () => ({ ...wasm(), libc: "emscripten", macro: "__EMSCRIPTEN__" }),
  uefi,
  cuda: bare,
  none: bare,
  other(triple) {
    if (isApple(triple)) return apple();
    return triple.objectFormat === "elf" && /bsd|dragonfly|fuchsia|haiku|hurd|solaris/.test(triple.osName)
      ? unix()
      : bare();
  },
};

export function platformOf(triple: Triple): Platform {
  const { arch, objectFormat } = triple;
  const { family } = architectures()[arch];
  const { on = {}, ...platform } = SYSTEMS[triple.os](triple);
  const isPrefixed = objectFormat === "macho" || (objectFormat === "coff" && arch === "i686");
  return {
    ...platform,
    symbolPrefix: isPrefixed ? "_" : "",
    ...(family && on[family]),
    ...(arch === "i686" && on.i686),
  };
}
