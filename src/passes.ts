export { type ModuleUnit, type SplitOptions, splitModule } from "./link/split/split.ts";
export { type Arm64ECReport, lowerArm64EC } from "./passes/arm64ec/lower.ts";
export { mangleArm64EC } from "./passes/arm64ec/names.ts";
export {
  type Arm64ECThunk,
  type Arm64ECThunkOptions,
  addArm64ECEntryThunk,
  addArm64ECExitThunk,
} from "./passes/arm64ec/on-demand.ts";
export { type LowerCCallsOptions, type LowerCCallsReport, lowerCCalls } from "./passes/c-calls/lower.ts";
export {
  type CoverageInput,
  type FunctionCoverage,
  type LineCoverage,
  readCoverage,
  type SourceCoverage,
} from "./passes/gcov/coverage.ts";
export type { CoverageFormat } from "./passes/gcov/format.ts";
export { type CoverageNotes, type CoverageOptions, instrumentCoverage } from "./passes/gcov/instrument.ts";
export type { CoverageFile } from "./passes/gcov/read-files.ts";
export { type CoverageReportOptions, formatCoverage } from "./passes/gcov/report.ts";
export { foldTrampolines, type TrampolineReport } from "./passes/trampolines/fold.ts";
