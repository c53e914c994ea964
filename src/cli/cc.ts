// `irsmith cc`: compiles a C file to IR.
import { DebugInfo } from "../build/debug/debug-info.ts";
import { Module } from "../build/module.ts";
import { type CompileCOptions, compileC, DEBUG_LANGUAGES } from "../clib/codegen/compile.ts";
import { hostTarget } from "../run/host-target.ts";
import { getTarget } from "../target/target.ts";
import { readC } from "./abi-header.ts";
import { readInput } from "./files.ts";
import { saveModule } from "./modules.ts";
import { CommandLineError, checkUsage } from "./report.ts";

export interface CcOptions {
  readonly target?: string;
  readonly include?: string[];
  readonly define?: string[];
  readonly debug?: boolean;
  readonly std?: CompileCOptions["standard"];
  readonly output?: string;
}

export async function ccCommand(file: string, options: CcOptions): Promise<void> {
  const { include: includeDirs, define, std: standard } = options;
  const name = options.target ?? hostTarget();
  if (name === undefined) throw new CommandLineError("This machine is not a supported target. Name one with --target.");
  const target = checkUsage(() => getTarget(name));
  const input = readInput(file);
  const request = { target, includeDirs, defines: define, standard };
  const compiled = await readC(input, request, (text, defines) => {
    const module = new Module(input.name, { target });
    const unit = { directory: process.cwd(), language: DEBUG_LANGUAGES[standard ?? "c17"], producer: "irsmith" };
    compileC(module, text, {
      file: input.name,
      standard,
      defines,
      debug: options.debug && new DebugInfo(module, unit),
    });
    return module;
  });
  saveModule(compiled, options.output);
}
