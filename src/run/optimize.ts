import { signatures } from "../abi/emit/recorded.ts";
import type { Module } from "../build/module.ts";
import { parseModule } from "../io/parse.ts";
import { checkOptions } from "../support/options.ts";
import { getTarget, type Target } from "../target/target.ts";
import { checkLevel, checkModule } from "./checks.ts";
import { commonTriple } from "./compile.ts";
import { compileFlags } from "./compile-flags.ts";
import type { Level } from "./compiler.ts";
import type { Host } from "./host.ts";
import { toolInput } from "./tool-input.ts";

/** The options of `optimize`. */
export interface OptimizeOptions {
  /** How hard to optimise. The default is 2. */
  readonly level?: Level;
  /** The target, for a module that names none. By default it is this machine. */
  readonly target?: string | Target;
  /** Cancels the work, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

export async function optimizeOn(host: Host, module: Module, options: OptimizeOptions): Promise<Module> {
  checkOptions("optimize", options, ["level", "target", "signal"]);
  checkModule("optimize", module);
  const wanted = options.target === undefined ? undefined : getTarget(options.target);
  const target = module.target ?? wanted;
  const toolchain = host.toolchain(commonTriple([module], wanted?.triple), "optimize");
  const flags = compileFlags(module, toolchain, {
    level: checkLevel(options.level ?? 2),
    cpu: undefined,
    target,
  });
  const text = await toolchain.compiler.invoke({
    action: `optimise "${module.name}"`,
    args: [...flags, "-S", "-emit-llvm", "-fno-discard-value-names", "module.ll"],
    inputs: { "module.ll": toolInput(module, toolchain.compiler.llvm, toolchain.triple) },
    output: "optimized.ll",
    signal: options.signal,
  });

  const optimized = parseModule(text);
  optimized.name = module.name;
  // Clang records its input's path, and its own spelling of the triple.
  optimized.sourceFilename = module.sourceFilename;
  if (module.triple !== "") optimized.triple = module.triple;
  optimized.chosenTarget = target;
  for (const func of module.functions) {
    const [signature, kept] = [signatures.get(func), optimized.getFunction(func.name)];
    // LLVM may change how a local function is called.
    if (signature && kept && !kept.isLocal) signatures.set(kept, signature);
  }
  return optimized;
}
