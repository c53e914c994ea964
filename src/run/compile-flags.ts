// Clang's arguments for turning IR into code.

import type { Module } from "../build/module.ts";
import { CODE_MODELS } from "../ir/globals.ts";
import { sharesThunksWrongly } from "../passes/arm64ec/lower.ts";
import { isLoweredForArm64EC } from "../passes/arm64ec/lowered.ts";
import { UsageError } from "../support/errors.ts";
import { getTarget, type Target } from "../target/target.ts";
import { withoutIgnoredVersions } from "../target/triple.ts";
import { functionThatUnwinds } from "./checks.ts";
import type { Level } from "./compiler.ts";
import type { Toolchain } from "./host.ts";

/** The flag that names the CPU, by family or architecture, where it is not `-mcpu`. */
const CPU_FLAGS: Partial<Record<string, string>> = {
  ...{ x86: "-march", systemz: "-march", loongarch: "-march", nvptx: "-march", avr: "-mmcu" },
  ...{ mips: "-march", mipsel: "-march", mips64: "-march", mips64el: "-march" },
};
/** What a bare triple means to Clang, and no linker of today accepts. */
const UNNAMED_MACOS = "10.4";
/** The first macOS for both Intel and Apple silicon. */
const FALLBACK_MACOS = "11.0";

export const CODE_MODEL_FLAG = "Code Model";
const LARGE_DATA_THRESHOLD_SINCE = 18;

export interface CodeOptions {
  readonly level: Level;
  readonly cpu: string | undefined;
  /** For a module that has none of its own. */
  readonly target: Target | undefined;
  /** The user's own arguments, which win over what a module asks for. */
  readonly compileArgs?: readonly string[];
}

export function checkCpu(cpu: string | undefined): string | undefined {
  if (cpu === undefined || (typeof cpu === "string" && /^\w[\w.+-]*$/.test(cpu))) return cpu;
  throw new UsageError(`"${cpu}" is not the name of a CPU. Give one such as "x86-64-v3", or "native".`);
}

/** The flags that choose a Mac's processor, and the oldest macOS that the code is to run on. */
function macosFlags({ triple, compiler, hostTarget }: Toolchain, { osVersion, platform }: Target): string[] {
  const [processor] = triple.split("-");
  const isNamed = osVersion.length > 0 && osVersion.slice(0, 2).join(".") !== UNNAMED_MACOS;
  if (hostTarget?.platform.toolchain !== "apple") {
    return [`--target=${processor}-apple-macosx${isNamed ? osVersion.join(".") : FALLBACK_MACOS}`];
  }
  // Homebrew's Clang finds the SDK only under its own spelling of the system. With no version, Clang takes the Mac's.
  const flags = [`--target=${compiler.triple.replace(/^[^-]+/, processor)}`];
  return isNamed ? [...flags, `${platform.deploymentFlag}=${osVersion.join(".")}`] : flags;
}

/** The flags that choose the target and its float ABI, which compiling and linking both need. */
export function targetFlags(toolchain: Toolchain, module: Module | undefined, given: Target | undefined): string[] {
  const { triple, isNative } = toolchain;
  const chosen = module?.target ?? given;
  const target = getTarget(triple);
  // Clang's own spelling of this machine is the one under which it finds its libraries.
  const isDefault = isNative && triple === toolchain.compiler.triple;
  if (target.platform.deploymentFlag !== undefined && !isDefault) return macosFlags(toolchain, target);
  const abi = module?.getFlag("target-abi");
  const abiFlags = typeof abi === "string" ? [`-mabi=${abi}`] : (chosen?.floatAbiFlags ?? []);
  // Clang would look for a linker with the versions in its name.
  return [...(isNative ? [] : [`--target=${withoutIgnoredVersions(triple)}`]), ...abiFlags];
}

/** The flags for the CPU that the user asked for, or else for that of the `chosen` target, and for its features. */
export function cpuFlags({ family, arch }: Target, cpu: string | undefined, chosen?: Target): string[] {
  const features = (chosen?.features ?? []).flatMap((feature) => ["-Xclang", "-target-feature", "-Xclang", feature]);
  if (cpu !== undefined) return [`${CPU_FLAGS[family ?? arch] ?? "-mcpu"}=${cpu}`, ...features];
  return chosen?.cpu === undefined ? features : ["-Xclang", "-target-cpu", "-Xclang", chosen.cpu, ...features];
}

export function usesSetjmp(module: Module): boolean {
  return ["setjmp", "longjmp"].some((name) => module.getFunction(name)?.isDeclaration);
}

/** The CPU that all definitions name. BPF's back end takes its CPU from the flag alone, and crashes on newer code. */
function sharedCpu(module: Module): string | undefined {
  const definitions = module.functions.filter((fn) => !fn.isDeclaration);
  const [cpu, ...others] = new Set(definitions.map((fn) => fn.attributes.function.get("target-cpu")));
  return typeof cpu === "string" && others.length === 0 ? checkCpu(cpu) : undefined;
}

/** Clang records these two options in module flags, but does not read them back from IR. */
function codeModelFlags(module: Module, llvm: number, compileArgs: readonly string[] = []): string[] {
  const [model, threshold] = [module.getFlag(CODE_MODEL_FLAG), module.getFlag("Large Data Threshold")];
  const name = typeof model === "number" ? CODE_MODELS[model] : undefined;
  if (name === undefined || compileArgs.some((arg) => arg.startsWith("-mcmodel="))) return [];
  const hasThreshold = typeof threshold === "number" && llvm >= LARGE_DATA_THRESHOLD_SINCE;
  return ["-Xclang", `-mcmodel=${name}`, ...(hasThreshold ? ["-Xclang", `-mlarge-data-threshold=${threshold}`] : [])];
}

/** What a back end has to be told about a module. */
function backEndFlags(module: Module, target: Target): string[] {
  const hasThunks = target.arch === "arm64ec" && (isLoweredForArm64EC(module) || sharesThunksWrongly(module));
  if (hasThunks) return ["-mllvm", "-arm64ec-generate-thunks=false"];
  if (target.family !== "wasm") return [];
  const flags = usesSetjmp(module) ? ["-mllvm", "-wasm-enable-sjlj"] : [];
  return functionThatUnwinds(module) ? [...flags, "-fwasm-exceptions"] : flags;
}

/** `module` is undefined for a file of IR that has not been parsed. */
export function compileFlags(module: Module | undefined, toolchain: Toolchain, options: CodeOptions): string[] {
  const target = getTarget(toolchain.triple);
  const chosen = module?.target ?? options.target;
  const cpu = options.cpu ?? (module && target.family === "bpf" ? sharedCpu(module) : undefined);
  return [
    ...targetFlags(toolchain, module, chosen),
    `-O${options.level}`,
    "-Wno-override-module",
    // Clang would otherwise insist on AMD's device libraries, which IR does not need.
    ...(target.arch === "amdgcn" ? ["-nogpulib"] : []),
    ...cpuFlags(target, cpu, chosen),
    ...(module
      ? [...codeModelFlags(module, toolchain.compiler.llvm, options.compileArgs), ...backEndFlags(module, target)]
      : []),
  ];
}
