export { type ParseOptions, parseModule } from "./io/parse.ts";
export type {
  Architecture,
  DataModel,
  Environment,
  FloatAbi,
  OperatingSystem,
  TargetModuleFlag,
  TargetOptions,
} from "./target/target.ts";
export { findTarget, getTarget, Target, targetNames } from "./target/target.ts";
export { type Diagnostic, VerifyError } from "./verify/diagnostic.ts";
export { assertValid, verify } from "./verify/verify.ts";
