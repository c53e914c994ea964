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
