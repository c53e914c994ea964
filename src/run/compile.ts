// Compiles modules and links them, with whichever compiler a host provides.
import type { Module } from "../build/module.ts";
import { UsageError } from "../support/errors.ts";
import { checkChoice } from "../support/options.ts";
import { getTarget, type Target } from "../target/target.ts";
import {
  checkLevel,
  checkMain,
  checkModule,
  checkStrings,
  findMain,
  refuseNest,
  refuseTrampolines,
  usesTrampolines,
} from "./checks.ts";
import { type CodeOptions, checkCpu, compileFlags, targetFlags, usesSetjmp } from "./compile-flags.ts";
import { type Content, EMITS, type Emit, type Level } from "./compiler.ts";
import type { Host, Toolchain } from "./host.ts";
import { libraryArguments, linkFlags } from "./link.ts";
import { inParallel } from "./parallel.ts";
import { toolInput } from "./tool-input.ts";
import { isApple, isWasm, isWindows, sameTarget } from "./triples.ts";
import { WASM_TARGET } from "./wasm/flags.ts";
import { mainAdapter } from "./wasm/start-up.ts";

/** How far a build has got. */
export interface BuildProgress {
  /** What has just started, such as "compiling demo" or "linking". */
  readonly step: string;
  /** How many steps have finished. */
  readonly done: number;
  /** How many steps there are. */
  readonly total: number;
}

/** The options of `build`. */
export interface BuildOptions {
  /** The file to write, whole or not at all. In a browser it only gives the name. */
  readonly output?: string;
  /** What to make. By default the extension of `output` decides, and otherwise it is "exe". */
  readonly emit?: Emit;
  /** The target, for modules that name none. By default it is this machine, or WebAssembly for a ".wasm" output. */
  readonly target?: string | Target;
  /** How hard to optimise. The default is 0. */
  readonly level?: Level;
  /** LLVM's name for the CPU, or "native". */
  readonly cpu?: string;
  /** What to link with: names as for `-l`, or paths of libraries and object files. */
  readonly libraries?: readonly string[];
  /** Cancels the build, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Called as each step starts. */
  readonly onProgress?: (progress: BuildProgress) => void;
}

export const BUILD_OPTIONS = ["output", "emit", "target", "level", "cpu", "libraries", "signal", "onProgress"];

/** A build whose options have been checked. */
export interface Plan extends CodeOptions, Pick<BuildOptions, "signal" | "onProgress"> {
  readonly toolchain: Toolchain;
  readonly emit: Emit;
  /** The output's name, with no folder. */
  readonly name: string;
  readonly libraries: readonly string[];
  /** More IR of our own, to link into an executable. */
  readonly startUp?: string;
}

const EMIT_BY_EXTENSION: readonly [RegExp, Emit][] = [
  [/\.(o|obj)$/, "obj"],
  [/\.(s|asm)$/, "asm"],
  [/\.(so(\.\d+)*|dylib|dll)$/, "shared"],
];

/** The one triple that the modules and the option agree on, if any names one. */
export function commonTriple(modules: readonly Module[], wanted: string | undefined): string | undefined {
  const named = modules.filter((module) => module.triple !== "");
  const triple = wanted ?? named[0]?.triple;
  const other = named.find((module) => !sameTarget(module.triple, triple));
  if (other) {
    throw new UsageError(
      `The module "${other.name}" is for ${other.triple}, so it cannot be compiled for ${triple}: ` +
        "its sizes and C calls are already fixed for its own target.",
    );
  }
  // The C library is filed under one spelling of WASI.
  if (triple !== undefined && sameTarget(triple, WASM_TARGET)) return WASM_TARGET;
  // A module's own spelling may carry a version of the operating system.
  return named[0]?.triple ?? triple;
}

export function planBuild(host: Host, modules: readonly Module[], options: BuildOptions): Plan {
  if (modules.length === 0) throw new UsageError("build needs at least one module.");
  for (const module of modules) checkModule("build", module);
  const name = options.output?.replace(/.*[\\/]/, "") || "output";
  const wanted = options.target ?? (name.endsWith(".wasm") ? WASM_TARGET : undefined);
  const target = wanted === undefined ? undefined : getTarget(wanted);
  const triple = commonTriple(modules, target?.triple);

  const isWasmLibrary = name.endsWith(".wasm") && !modules.some(findMain);
  const implied = isWasmLibrary ? "shared" : EMIT_BY_EXTENSION.find(([pattern]) => pattern.test(name))?.[1];
  const emit = checkChoice("kind of output", options.emit ?? implied ?? "exe", EMITS);
  const libraries = checkStrings("libraries", options.libraries);
  const links = emit === "exe" || emit === "shared";
  if (!links && libraries.length > 0)
    throw new UsageError(`Libraries cannot go into "${emit}" output, which is not linked.`);
  if (emit === "asm" && modules.length > 1)
    throw new UsageError("Assembly is made from one module. Link the modules first.");
  // `main` may also come from a library.
  if (emit === "exe" && libraries.length === 0) checkMain(modules.map(findMain).find(Boolean));

  const [level, cpu] = [checkLevel(options.level ?? 0), checkCpu(options.cpu)];
  const toolchain = host.toolchain(triple, links || modules.length > 1 ? "link" : "compile");
  const { signal, onProgress } = options;
  return {
    toolchain,
    emit,
    name,
    libraries,
    level,
    cpu,
    target: modules.find((module) => module.target)?.target ?? target,
    signal,
    onProgress,
  };
}

/** A function's "target-cpu" overrides Clang's flag, so for a chosen CPU the target's own is left out of the text. */
function inputFor(module: Module, { toolchain, cpu }: Plan): Content {
  const input = toolInput(module, toolchain.compiler.llvm, toolchain.triple);
  if (cpu === undefined) return input;
  return (sink) => {
    const general = module.functions.filter(
      (func) => func.attributes.function.get("target-cpu") === module.target?.cpu,
    );
    const originals = general.map((func) => func.attributes);
    try {
      for (const func of general) func.attributes = func.attributes.without("target-cpu", "tune-cpu");
      input(sink);
    } finally {
      for (const [index, func] of general.entries()) func.attributes = originals[index];
    }
  };
}

function moduleFlags(module: Module, plan: Plan): string[] {
  const { triple } = plan.toolchain;
  if (isWasm(triple)) {
    refuseTrampolines(module, "on WebAssembly");
    refuseNest(module);
  }
  const flags = compileFlags(module, plan.toolchain, plan);
  // An object may end up in a shared library, so it is position-independent too.
  const isPositionIndependent = plan.emit !== "exe" && (triple.includes("-linux") || isApple(triple));
  return isPositionIndependent && !module.getFlag("PIE Level") ? [...flags, "-fPIC"] : flags;
}

function link(host: Host, modules: readonly Module[], plan: Plan, parts: Record<string, Content>, flags: string[]) {
  const { toolchain, emit, signal } = plan;
  const { compiler, triple } = toolchain;
  const action = "module.ll" in parts ? `compile and link "${modules[0].name}"` : "link";
  if (emit === "obj") {
    const linker = toolchain.isNative || isWasm(triple) ? [] : ["-fuse-ld=lld"];
    const args = [...flags, "-r", "-nostdlib", ...linker, ...Object.keys(parts)];
    return compiler.invoke({ action, args, inputs: parts, output: "all.o", signal });
  }

  const main = emit === "exe" && isWasm(triple) ? modules.map(findMain).find(Boolean) : undefined;
  const startUp = (plan.startUp ?? "") + (main ? mainAdapter(main) : "");
  const files = startUp === "" ? parts : { ...parts, "start-up.ll": startUp };
  const libraries = libraryArguments(host, compiler, plan.libraries);
  const args = [...flags, "-Wno-override-module", ...Object.keys(files), ...libraries.args];
  args.push(...linkFlags(toolchain, emit === "shared" ? plan.name : undefined));
  if (isWasm(triple) && modules.some(usesSetjmp)) args.push("-lsetjmp");
  if (triple.includes("-linux") && modules.some(usesTrampolines)) args.push("-Wl,-z,execstack");
  // A DLL records its own name. Elsewhere the name is ours, so that it cannot be taken for an input's or a flag.
  const output = isWindows(triple) && emit === "shared" ? plan.name : "linked.exe";
  return compiler.invoke({ action, args, inputs: { ...files, ...libraries.inputs }, output, signal });
}

/** Gives the bytes of the planned output. */
export async function compile(host: Host, modules: readonly Module[], plan: Plan): Promise<Uint8Array> {
  const { toolchain, emit } = plan;
  const { compiler } = toolchain;
  plan.signal?.throwIfAborted();
  const total = modules.length === 1 ? 1 : modules.length + 1;
  let done = 0;
  const compileOne = async (module: Module, signal: AbortSignal | undefined) => {
    plan.onProgress?.({ step: `compiling ${module.name}`, done, total });
    const bytes = await compiler.invoke({
      action: `compile "${module.name}"`,
      args: [...moduleFlags(module, plan), emit === "asm" ? "-S" : "-c", "module.ll"],
      inputs: { "module.ll": inputFor(module, plan) },
      output: emit === "asm" ? "module.s" : "module.o",
      signal,
    });
    done++;
    return bytes;
  };

  if (modules.length === 1) {
    const [module] = modules;
    if (emit === "obj" || emit === "asm") return compileOne(module, plan.signal);
    plan.onProgress?.({ step: `compiling and linking ${module.name}`, done, total });
    return link(host, modules, plan, { "module.ll": inputFor(module, plan) }, moduleFlags(module, plan));
  }
  const objects = await inParallel(modules, compiler.parallelism, plan.signal, compileOne);
  plan.onProgress?.({ step: "linking", done, total });
  // The linker's messages then tell which module each symbol is in.
  const fileName = (index: number) => `${index + 1}-${modules[index].name.replace(/[^\w.]/g, "_").slice(-60)}.o`;
  const parts = Object.fromEntries(objects.map((bytes, index) => [fileName(index), bytes]));
  return link(host, modules, plan, parts, targetFlags(toolchain, modules[0], plan.target));
}
