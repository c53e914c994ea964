export type { BuildCommand } from "./run/build/commands.ts";
export type { BuildInput, BuildOptions, BuildProgress, ToolOptions } from "./run/build/options.ts";
export type { Emit, Engine, Level, Sanitizer } from "./run/compiler.ts";
export { run } from "./run/engines.ts";
export { CrashError, ToolError } from "./run/errors.ts";
export type { AsyncFunctions, Jit, JitFunctions } from "./run/jit/jit.ts";
export type { JitOptions } from "./run/jit/load.ts";
export { build, buildCommands, defaultTarget, jit, optimize } from "./run/node.ts";
export type { OptimizeOptions } from "./run/optimize.ts";
export type { PreprocessOptions } from "./run/preprocess.ts";
export { preprocess } from "./run/preprocess.ts";
export type { RunOptions, RunResult } from "./run/program.ts";
export {
  type FileReferences,
  findReferencesInFiles,
  type ReferenceLine,
  type ReferenceOptions,
} from "./run/references.ts";
