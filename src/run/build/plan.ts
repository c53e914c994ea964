// Decides what a build makes, for which target and with which tools, and refuses what cannot be done.

import type { Module } from "../../build/module.ts";
import { DEFAULT_LLVM } from "../../ir/versions.ts";
import { cloneModule } from "../../link/clone.ts";
import { link } from "../../link/link.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { getTarget, type Target } from "../../target/target.ts";
import { assertCompilable } from "../../verify/verify.ts";
import { checkCLibraryCalls } from "../c-library-calls.ts";
import { checkCompilesFor, checkMain, findMain } from "../checks.ts";
import { commonTriple } from "../compile.ts";
import { type Emit, isLibraryPath, type Level, type OtherLibrary } from "../compiler.ts";
import type { Host, Toolchain } from "../host.ts";
import { editsEveryModule, type Preparation } from "../tool-input.ts";
import { WASM_TARGET } from "../wasm/flags.ts";
import { checkLibrary, otherLibraryOf } from "./c-library.ts";
import { baseName, checkFormat, chooseEmit, kindOfFile } from "./file-kinds.ts";
import { type Input, modulesOf, namesCodeModel, parsed, readInput } from "./inputs.ts";
import type { BuildInput, BuildOptions } from "./options.ts";

/** A build whose options have been checked. */
export interface Plan extends Omit<BuildOptions, "target"> {
  readonly host: Host;
  readonly toolchain: Toolchain;
  readonly target: Target;
  /** The target whose CPU and features apply to modules that name none. Without one, Clang's defaults do. */
  readonly chosenTarget: Target | undefined;
  readonly inputs: readonly Input[];
  readonly emit: Emit;
  readonly level: Level;
  readonly freestanding: boolean;
  /** The name that the tools give the output, with no folder. */
  readonly name: string;
  readonly otherLibrary?: OtherLibrary;
  /** More IR of our own, to link into an executable. */
  readonly startUp?: string;
  /** Whether another build system runs the commands, one for each step. */
  readonly isRunByOthers?: boolean;
}

const LINK_OPTIONS = ["libraries", "libraryDirs", "frameworks", "linkerScript"] as const;

const IR: readonly Emit[] = ["llvm", "bitcode"];
/** The architectures for which LLVM has no assembler, or no back end. */
const LIMITED_OUTPUTS: Partial<Record<Target["arch"], readonly Emit[]>> = {
  nvptx: ["asm", ...IR],
  nvptx64: ["asm", ...IR],
  xcore: ["asm", ...IR],
  spir64: IR,
};

export function isLinked(emit: Emit): boolean {
  return emit === "exe" || emit === "shared";
}

export function preparationFor(plan: Plan): Preparation {
  const { level, cpu, sanitize, freestanding, emit, target } = plan;
  return {
    level,
    sanitize,
    freestanding,
    overridesCpu: cpu !== undefined,
    exportsDefinitions: emit === "shared" && target.platform.hasDllStorage,
    makesCode: !IR.includes(emit),
  };
}

function checkUnlinked(emit: Emit, inputs: readonly Input[], options: BuildOptions): void {
  const option = LINK_OPTIONS.find((name) => (options[name]?.length ?? 0) > 0);
  if (option !== undefined)
    throw new UsageError(`The option "${option}" does not apply to "${emit}", which is not linked.`);
  const takesObjects = emit === "obj" || emit === "archive";
  for (const input of inputs) {
    if (input.kind === "library" || (input.kind === "object" && !takesObjects)) {
      throw new UsageError(`"${input.path}" cannot go into "${emit}" output, which is not linked.`);
    }
  }
}

function checkTarget({ target, emit, name, frameworks = [], lto }: Plan): void {
  checkFormat(name, target);
  if (frameworks.length > 0 && target.platform.toolchain !== "apple") {
    throw new UsageError(`Frameworks are for Apple's systems, but the target is ${target}.`);
  }
  const possible = LIMITED_OUTPUTS[target.arch];
  if (possible && !possible.includes(emit)) {
    throw new UnsupportedError(`LLVM cannot make "${emit}" for ${target}, only "${possible.join('", "')}".`);
  }
  if (lto && emit === "asm")
    throw new UsageError('With "lto", code is generated only when linking, so there is no "asm".');
}

/** Whether the inputs must become one module first. Only linkers for ELF and WebAssembly join objects into an object. */
function needsOneModule({ emit, inputs, target, lto }: Plan): boolean {
  if (isLinked(emit) || emit === "archive" || (inputs.length === 1 && inputs[0].kind !== "object")) return false;
  const joinsObjects = target.platform.toolchain === "gnu" || target.objectFormat === "wasm";
  const hasFiles = inputs.some(({ kind }) => kind !== "module" && kind !== "text");
  return emit !== "obj" || lto === true || !(joinsObjects || (hasFiles && target.objectFormat === "elf"));
}

function checkCalls({ inputs, emit, toolchain, libraries = [], frameworks = [], linkArgs = [] }: Plan): void {
  const files = inputs.flatMap((input) => (input.kind === "module" ? [] : [input.path]));
  const named = linkArgs.filter((arg) => arg.startsWith("-l") || isLibraryPath(arg));
  const other = { libraries: [...libraries, ...frameworks, ...files, ...named], isShared: emit === "shared" };
  checkCLibraryCalls(modulesOf(inputs), toolchain.triple, other);
}

function oneModule({ inputs, emit, target }: Plan): Module {
  const [first, ...others] = inputs.map((input) => {
    if (input.kind === "module") return input.module;
    if (input.kind === "text") return parsed(input).module;
    throw new UnsupportedError(
      `"${input.path}" cannot be joined with other inputs into one "${emit}" for ${target}: only modules can. ` +
        "Make an archive, or build it separately.",
    );
  });
  for (const module of [first, ...others]) assertCompilable(module);
  const merged = cloneModule(first);
  link(merged, others);
  return merged;
}

/** Parses the files of text that Clang cannot be given as they are. */
function inputsFor(plan: Plan): Input[] {
  if (needsOneModule(plan)) return [{ kind: "module", module: oneModule(plan) }];
  const { target, toolchain } = plan;
  const takesText =
    toolchain.compiler.llvm === DEFAULT_LLVM &&
    target.family !== "wasm" &&
    !plan.lto &&
    !editsEveryModule(target, preparationFor(plan));
  return plan.inputs.map((input) =>
    input.kind === "text" && (!takesText || namesCodeModel(input)) ? parsed(input) : input,
  );
}

/** For MinGW, Clang would add ".exe" to a name with no extension, and the output would not be where we look for it. */
function nameForLinker(name: string, emit: Emit, { platform }: Target): string {
  if (platform.toolchain !== "mingw" || !isLinked(emit) || name.includes(".")) return name;
  return name + (emit === "exe" ? ".exe" : ".dll");
}

/** `toolchain` is for `run`, whose engine has chosen one. */
export function planBuild(
  host: Host,
  given: readonly BuildInput[],
  options: BuildOptions,
  toolchain?: Toolchain,
): Plan {
  if (given.length === 0) throw new UsageError("build needs at least one module or file.");
  const name = baseName(options.output ?? "") || "output";
  const isWasmFile = kindOfFile(name)?.format === "wasm";
  // What a ".wasm" file is depends on whether there is a `main`.
  const inputs = given
    .map((input) => readInput(host, input))
    .map((input) => (isWasmFile && input.kind === "text" ? parsed(input) : input));
  const modules = modulesOf(inputs);
  const texts = inputs.flatMap((input) => (input.kind === "text" ? [{ name: input.path, triple: input.triple }] : []));
  const named = [...modules, ...texts];

  const wanted = options.target ?? (isWasmFile && named.every(({ triple }) => triple === "") ? WASM_TARGET : undefined);
  const wantedTarget = wanted === undefined ? undefined : getTarget(wanted);
  const triple = commonTriple(named, wantedTarget?.triple);
  const main = modules.map(findMain).find(Boolean);
  const mayHaveMain = main !== undefined || modules.length < inputs.length;
  const emit = chooseEmit(name, options.emit, mayHaveMain);
  if (!isLinked(emit)) checkUnlinked(emit, inputs, options);

  const tools = toolchain ?? host.toolchain(triple, isLinked(emit) ? "link" : "compile");
  const chosenTarget = modules.find((module) => module.target)?.target ?? wantedTarget;
  const target = chosenTarget ?? getTarget(tools.triple);
  const freestanding = options.freestanding ?? (target.platform.libc === "none" && options.sysroot === undefined);
  const level = options.level ?? 0;
  const plan: Plan = {
    ...options,
    host,
    toolchain: tools,
    target,
    chosenTarget,
    inputs,
    emit,
    level,
    freestanding,
    name: nameForLinker(name, emit, target),
  };
  checkTarget(plan);
  // `main` may also come from a library, and a link of the user's own may start elsewhere.
  const mayStartElsewhere = [options.libraries, options.linkArgs].some((list) => list?.length) || freestanding;
  if (emit === "exe" && !mayStartElsewhere && (main || !mayHaveMain)) checkMain(main);

  const finalInputs = inputsFor(plan);
  for (const module of modulesOf(finalInputs)) checkCompilesFor(module, module.target ?? target);
  const linksLibrary = isLinked(emit) && !freestanding;
  const hasSources = inputs.some(({ kind }) => kind === "source" || kind === "c++");
  const otherLibrary = linksLibrary || hasSources ? otherLibraryOf(plan) : undefined;
  const finalPlan = { ...plan, inputs: finalInputs, otherLibrary };
  if (linksLibrary) {
    checkCalls(finalPlan);
    checkLibrary(finalPlan);
  }
  return finalPlan;
}
