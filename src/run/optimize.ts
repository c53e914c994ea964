import { signatures } from "../abi/emit/recorded.ts";
import type { Module } from "../build/module.ts";
import { parseModule } from "../io/parse.ts";
import { NEWEST_LLVM } from "../ir/versions.ts";
import { IrsmithError, UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { getTarget, type Target } from "../target/target.ts";
import { checkLevel, checkModule } from "./checks.ts";
import { commonTriple } from "./compile.ts";
import { compileFlags } from "./compile-flags.ts";
import type { Content, Level } from "./compiler.ts";
import { ToolError } from "./errors.ts";
import type { Host } from "./host.ts";
import { toolInput } from "./tool-input.ts";

/** The options of `optimize`. */
export interface OptimizeOptions {
  /** The optimisation level. The default is 2. */
  readonly level?: Level;
  /**
   * Runs exactly these LLVM passes instead of a level's pipeline, written as for `opt -passes`: "mem2reg,instcombine".
   * It needs libLLVM.
   */
  readonly passes?: string;
  /** The target, for a module that names none. By default it is this machine. */
  readonly target?: string | Target;
  /** Cancels the work, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

/** One run of a pass pipeline. */
export interface PassJob {
  readonly input: Content;
  readonly pipeline: string;
  readonly target: Target;
  readonly signal?: AbortSignal;
}

/** Runs pass pipelines, which Clang has no option for. */
export interface PassRunner {
  /** The major version of its LLVM. */
  readonly llvm: number;
  /** The triple of this machine. */
  readonly triple: string;
  /** Reads the input at once, and gives the text of the result. */
  run(job: PassJob): Promise<Uint8Array>;
}

/** LLVM at work on a module, which it has finished reading. */
interface Started {
  readonly llvm: number;
  readonly text: Promise<Uint8Array>;
}

function startLevel(host: Host, module: Module, wanted: Target | undefined, options: OptimizeOptions): Started {
  const level = checkLevel(options.level ?? 2);
  const toolchain = host.toolchain(commonTriple([module], wanted?.triple), "optimize");
  const { compiler, triple } = toolchain;
  const flags = compileFlags(module, toolchain, { level, cpu: undefined, target: module.target ?? wanted });
  const text = compiler.invoke({
    action: `optimise "${module.name}"`,
    args: [...flags, "-S", "-emit-llvm", "-fno-discard-value-names", "module.ll"],
    inputs: { "module.ll": toolInput(module, { llvm: compiler.llvm, triple }, { level }) },
    output: "optimized.ll",
    signal: options.signal,
  });
  return { llvm: compiler.llvm, text };
}

function startPipeline(host: Host, module: Module, wanted: Target | undefined, options: OptimizeOptions): Started {
  const { passes: pipeline, level, signal } = options;
  if (level !== undefined) {
    throw new UsageError('Give "level" or "passes", not both. In a pipeline, a level is written as default<O2>.');
  }
  if (typeof pipeline !== "string" || pipeline.trim() === "" || pipeline.includes("\0")) {
    throw new UsageError('The option "passes" takes a pipeline of LLVM passes, such as "mem2reg,instcombine".');
  }
  const runner = host.passRunner();
  const triple = commonTriple([module], wanted?.triple) ?? runner.triple;
  const target = module.target ?? wanted ?? getTarget(triple);
  const input = toolInput(module, { llvm: runner.llvm, triple });
  return { llvm: runner.llvm, text: runner.run({ input, pipeline: pipeline.trim(), target, signal }) };
}

function readBack(text: Uint8Array, llvm: number): Module {
  try {
    return parseModule(text);
  } catch (error) {
    if (llvm <= NEWEST_LLVM || !(error instanceof IrsmithError)) throw error;
    const advice = `Install LLVM ${NEWEST_LLVM} or older beside it, or update irsmith`;
    throw new ToolError(`irsmith cannot read what LLVM ${llvm} wrote. ${advice}`, error.message);
  }
}

/** All that reads the module comes before the first `await`, so that the caller may go on editing it. */
export async function optimizeOn(host: Host, module: Module, options: OptimizeOptions): Promise<Module> {
  checkOptions("optimize", options, ["level", "passes", "target", "signal"]);
  checkModule("optimize", module);
  options.signal?.throwIfAborted();
  const wanted = options.target === undefined ? undefined : getTarget(options.target);
  const { name, sourceFilename, triple, target = wanted } = module;
  const cSignatures = new Map(module.functions.map((func) => [func.name, signatures.get(func)]));
  const { llvm, text } = (options.passes === undefined ? startLevel : startPipeline)(host, module, wanted, options);

  const optimized = readBack(await text, llvm);
  optimized.name = name;
  // LLVM records its input's path, and its own spelling of the triple.
  optimized.sourceFilename = sourceFilename;
  if (triple !== "") optimized.triple = triple;
  optimized.chosenTarget = target;
  for (const func of optimized.functions) {
    const signature = cSignatures.get(func.name);
    // LLVM may change how a local function is called.
    if (signature && !func.isLocal) signatures.set(func, signature);
  }
  return optimized;
}
