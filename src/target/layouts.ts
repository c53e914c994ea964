// The data layout that LLVM 22 has for each triple (LangRef, "Data Layout").
import { lazy } from "../support/lazy.ts";
import type { Architecture } from "./architectures.ts";
import type { Triple } from "./triple.ts";

type Layout = (triple: Triple) => string;

/** Joins entries, leaving out those whose condition is false. */
const join = (...entries: (string | false)[]): string => entries.filter((entry) => entry !== false).join("-");

const MIXED_POINTERS = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";
const MANGLINGS = { elf: "e", wasm: "e", spirv: "e", macho: "o", coff: "w", xcoff: "a", goff: "l" } as const;

function mangling({ arch, objectFormat }: Triple): string {
  return `m:${arch === "i686" && objectFormat === "coff" ? "x" : MANGLINGS[objectFormat]}`;
}

const x86_64: Layout = (triple) =>
  join(
    "e",
    mangling(triple),
    triple.environmentName.endsWith("x32") && "p:32:32",
    MIXED_POINTERS,
    "i64:64-i128:128-f80:128-n8:16:32:64-S128",
  );

const i686: Layout = (triple) => {
  const start = `e-${mangling(triple)}-p:32:32-${MIXED_POINTERS}`;
  if (triple.osName === "elfiamcu") return `${start}-i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32`;
  if (triple.os !== "windows") {
    return `${start}-i128:128-f64:32:64-f80:${triple.objectFormat === "macho" ? 128 : 32}-n8:16:32-S128`;
  }
  const isMsvc = triple.environment === "msvc" || triple.environment === "none";
  return `${start}-i64:64-i128:128-f80:${isMsvc ? 128 : 32}-n8:16:32-a:0:32-S32`;
};

const aarch64: Layout = (triple) => {
  const { arch, objectFormat, environmentName } = triple;
  const hasShortPointers = objectFormat === "macho" ? arch === "aarch64_32" : environmentName === "gnu_ilp32";
  return join(
    arch === "aarch64_be" && objectFormat === "elf" ? "E" : "e",
    mangling(triple),
    hasShortPointers && "p:32:32",
    MIXED_POINTERS,
    objectFormat === "coff" && "p:64:64-i32:32",
    objectFormat === "elf" && "i8:8:32-i16:16:32",
    "i64:64-i128:128-n32:64-S128-Fn32",
  );
};

/** Whether a 32-bit Arm target follows the APCS, which came before the AAPCS and aligns nothing to 8 bytes. */
function usesOldArmAbi({ archName, os, osName, environmentName, objectFormat }: Triple): boolean {
  if (environmentName.includes("eabi")) return false;
  if (objectFormat === "macho") return os !== "none" && !/v[678](\.1)?e?m/.test(archName);
  return osName.startsWith("netbsd");
}

const arm: Layout = (triple) => {
  const start = `${triple.arch === "armeb" ? "E" : "e"}-${mangling(triple)}-p:32:32-Fi8`;
  if (!usesOldArmAbi(triple)) return `${start}-i64:64-v128:64:128-a:0:32-n32-S64`;
  if (triple.archName.endsWith("v7k")) return `${start}-i64:64-a:0:32-n32-S128`;
  return `${start}-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32`;
};

/** Whether a 64-bit PowerPC target follows ELF V2, where a function pointer is not the address of a descriptor. */
function usesElfV2({ arch, os, osName, environmentName, version }: Triple): boolean {
  if (arch === "powerpc64le" || environmentName.startsWith("musl") || osName.startsWith("openbsd")) return true;
  return os === "freebsd" && (version[0] ?? 13) >= 13;
}

const powerpc: Layout = (triple) => {
  const is64Bit = triple.arch.includes("64");
  const isAix = triple.osName.startsWith("aix");
  const descriptors = is64Bit ? !usesElfV2(triple) && "Fi64" : isAix && "Fi32";
  return join(
    triple.arch.endsWith("le") ? "e" : "E",
    mangling(triple),
    (!is64Bit || triple.osName === "lv2") && "p:32:32",
    descriptors || "Fn32",
    is64Bit ? "i64:64-i128:128-n32:64" : "i64:64-n32",
    isAix && "f64:32:64",
    is64Bit && (isAix || triple.os === "linux") && "S128-v256:256:256-v512:512:512",
  );
};

const mips: Layout = ({ arch, archName, environmentName }) => {
  const order = arch.endsWith("el") ? "e" : "E";
  const isN32 = environmentName.endsWith("abin32") || (archName.includes("n32") && environmentName === "");
  if (!isN32 && !arch.includes("64")) return `${order}-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64`;
  return join(order, "m:e", isN32 && "p:32:32", "i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128");
};

const PLAIN_32 = "p:32:32-i64:64-n32-S128";
const PLAIN_64 = "p:64:64-i64:64-i128:128-n32:64-S128";

const wasm: Layout = ({ arch, os }) =>
  join(
    arch === "wasm64" ? "e-m:e-p:64:64" : "e-m:e-p:32:32",
    "p10:8:8-p20:8:8-i64:64-i128:128",
    os === "emscripten" && "f128:64",
    "n32:64-S128-ni:1:10:20",
  );

const spirv64: Layout = ({ vendor, osName }) => {
  const start = `e-i64:64-${GPU_VECTORS}`;
  if (vendor === "amd" && osName === "amdhsa") return `${start}-n32:64-S32-G1-P4-A0`;
  return join(start, "n8:16:32:64-G1", vendor === "intel" && "P9-A0");
};

const AMD_POINTERS =
  "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32";
const AMD_TYPES = `i64:64-${GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1`;
const NVPTX_TYPES = "i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
const SPARC = "m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64";
const S390X = "i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64";

const layouts = lazy(
  (): Readonly<Record<Architecture, string | Layout>> => ({
    x86_64,
    x86_64h: x86_64,
    i686,
    aarch64,
    aarch64_be: aarch64,
    aarch64_32: aarch64,
    arm64e: aarch64,
    arm64ec: aarch64,
    armv7: arm,
    thumbv6m: arm,
    thumbv7m: arm,
    thumbv7em: arm,
    armeb: arm,
    arm,
    riscv64: `e-m:e-${PLAIN_64}`,
    riscv32: (triple) => `e-${mangling(triple)}-${PLAIN_32}`,
    riscv64be: `E-m:e-${PLAIN_64}`,
    riscv32be: `E-m:e-${PLAIN_32}`,
    loongarch64: `e-m:e-${PLAIN_64}`,
    loongarch32: `e-m:e-${PLAIN_32}`,
    powerpc64le: powerpc,
    powerpc64: powerpc,
    powerpcle: powerpc,
    powerpc,
    s390x: (triple) => join("E", mangling(triple), triple.osName === "zos" && "p1:32:32", S390X),
    wasm32: wasm,
    wasm64: wasm,
    bpfel: `e-m:e-${PLAIN_64}`,
    bpfeb: `E-m:e-${PLAIN_64}`,
    nvptx64: `e-p6:32:32-${NVPTX_TYPES}`,
    nvptx: `e-p:32:32-p6:32:32-p7:32:32-${NVPTX_TYPES}`,
    amdgcn: `e-m:e-${AMD_POINTERS}-${AMD_TYPES}-ni:7:8:9`,
    r600: `e-m:e-p:32:32-${AMD_TYPES}`,
    spir64: `e-i64:64-${GPU_VECTORS}-G1`,
    spirv64,
    spirv32: `e-p:32:32-i64:64-${GPU_VECTORS}-n8:16:32:64-G1`,
    spirv: `e-i64:64-${GPU_VECTORS}-n8:16:32:64-G10`,
    mips,
    mipsel: mips,
    mips64: mips,
    mips64el: mips,
    sparc: `E-${SPARC}`,
    sparcel: `e-${SPARC}`,
    sparcv9: "E-m:e-i64:64-i128:128-n32:64-S128",
    avr: "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    hexagon:
      "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-v64:64:64-" +
      "v512:512:512-v1024:1024:1024-v2048:2048:2048",
    lanai: "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
    m68k: "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
    msp430: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    ve:
      "e-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-v2048:64:64-v4096:64:64-" +
      "v8192:64:64-v16384:64:64",
    xcore: "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
    xtensa: "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
  }),
);

export function layoutString(triple: Triple): string {
  const layout = layouts()[triple.arch];
  return typeof layout === "string" ? layout : layout(triple);
}
