// Clang's arguments for turning IR into code.
import type { Module } from "../build/module.ts";
import { isLoweredForArm64EC } from "../passes/arm64ec/lowered.ts";
import { UsageError } from "../support/errors.ts";
import type { Target } from "../target/target.ts";
import type { Level } from "./compiler.ts";
import type { Toolchain } from "./host.ts";
import { isWasm } from "./triples.ts";

/** Clang names the CPU with `-march` for these, and with `-mcpu` for the rest. */
const TAKES_MARCH = /^(x86_64|amd64|i[3-6]86|s390x)/;

export interface CodeOptions {
  readonly level: Level;
  readonly cpu: string | undefined;
  /** For a module that has none of its own. */
  readonly target: Target | undefined;
}

export function checkCpu(cpu: string | undefined): string | undefined {
  if (cpu === undefined || (typeof cpu === "string" && /^\w[\w.+-]*$/.test(cpu))) return cpu;
  throw new UsageError(`"${cpu}" is not the name of a CPU. Give one such as "x86-64-v3", or "native".`);
}

/** The flags that choose the target and its float ABI, which compiling and linking both need. */
export function targetFlags({ triple, isNative }: Toolchain, module: Module, given: Target | undefined): string[] {
  const target = module.target ?? given;
  const flags = isNative ? [] : [`--target=${triple}`];
  if (target?.arch === "armv7") flags.push(`-mfloat-abi=${target.floatAbi}`);
  const abi = module.getFlag("target-abi") ?? target?.moduleFlags.find(({ key }) => key === "target-abi")?.value;
  return typeof abi === "string" ? [...flags, `-mabi=${abi}`] : flags;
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

export function compileFlags(module: Module, toolchain: Toolchain, options: CodeOptions): string[] {
  const { triple } = toolchain;
  const target = module.target ?? options.target;
  const flags = [...targetFlags(toolchain, module, target), `-O${options.level}`, "-Wno-override-module"];
  const cpu = options.cpu ?? (triple.startsWith("bpf") ? sharedCpu(module) : undefined);
  if (cpu !== undefined) flags.push(`${TAKES_MARCH.test(triple) ? "-march" : "-mcpu"}=${cpu}`);
  else if (target?.cpu !== undefined) flags.push("-Xclang", "-target-cpu", "-Xclang", target.cpu);
  for (const feature of target?.features ?? []) flags.push("-Xclang", "-target-feature", "-Xclang", feature);
  if (triple.startsWith("arm64ec") && isLoweredForArm64EC(module))
    flags.push("-mllvm", "-arm64ec-generate-thunks=false");
  if (isWasm(triple) && usesSetjmp(module)) flags.push("-mllvm", "-wasm-enable-sjlj");
  return flags;
}
