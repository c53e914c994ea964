// The versions of LLVM, and the differences between them that are not recorded in another table, such as those of
// opcodes, attributes and intrinsics.

import { UsageError } from "../support/errors.ts";
import { describeArgument } from "./arguments.ts";

/** The oldest LLVM that irsmith prints for. */
export const OLDEST_LLVM = 16;
/** The LLVM that irsmith writes for unless told otherwise, and the oldest that it writes bitcode for. */
export const DEFAULT_LLVM = 22;
/** The newest LLVM that irsmith reads and writes for. */
export const NEWEST_LLVM = 23;

/** Whether a feature with this first version is "recent": one that the default LLVM lacks. */
export function isRecent(since: number | undefined): boolean {
  return since !== undefined && since > DEFAULT_LLVM;
}

/** As `checkVersion`, for a version to write bitcode for. */
export function checkBitcodeVersion(llvm: unknown): number {
  const version = checkVersion(llvm);
  if (version >= DEFAULT_LLVM) return version;
  throw new UsageError(
    `Bitcode is written only for LLVM ${DEFAULT_LLVM} and later. For LLVM ${version}, write text, and assemble it with that version's llvm-as.`,
  );
}

export function checkVersion(llvm: unknown): number {
  if (typeof llvm === "number" && Number.isInteger(llvm) && llvm >= OLDEST_LLVM && llvm <= NEWEST_LLVM) return llvm;
  const given = typeof llvm === "number" ? llvm : describeArgument(llvm);
  throw new UsageError(
    `The version of LLVM must be a whole number from ${OLDEST_LLVM} to ${NEWEST_LLVM}, not ${given}.`,
  );
}

/** What to add to an error about input that names a version of LLVM as its writer, if that is too new for irsmith. */
export function laterVersionNote(writer: number): string {
  if (!(writer > NEWEST_LLVM)) return "";
  return `. The file was written by LLVM ${writer}, and irsmith reads LLVM ${OLDEST_LLVM} to ${NEWEST_LLVM}`;
}

/** The first version that has each piece of syntax, or whose verifier first allows it. */
export const SINCE = {
  splat: 18,
  inrangeOffsets: 19,
  ptrauthConstant: 19,
  ptrauthDeactivation: 22,
  codeModel: 18,
  ifuncMetadata: 22,
  floatStructHints: 20,
  vectorAtomicRmw: 19,
  vectorAtomicAccess: 22,
  scalableStructInMemory: 17,
  scalableArray: 18,
  errnoMemory: 21,
  targetMemory: 22,
  expectedWeights: 19,
  assumeBundles: 22,
  debugRecords: 19,
  declareValue: 22,
  computedSizes: 21,
  boundlessSubrange: 19,
  mixedEmbeddedSource: 18,
  retainedImports: 17,
  unknownWeights: 22,
  languageName: 22,
  languageDialect: 23,
  /** A function's types and static variables are among its retained nodes, and not in the compile unit's lists. */
  retainedDeclarations: 23,
  /** Every DISubprogram must have a type. */
  subprogramType: 23,
  /** `f0x…`, `+inf`, and decimals that are rounded. */
  floatLiterals: 23,
  preferredAlign: 23,
  assemblyTargets: 23,
  sizedDeadOnReturn: 23,
  /** In bitcode, `memory` no longer counts a target's own locations as part of inaccessible memory. */
  separateTargetMemory: 23,
  integerVectorAtomicRmw: 23,
  /** WebAssembly's references are target types, where they were pointers in address spaces 10 and 20. */
  wasmReferenceTypes: 23,
  /** "uniform-work-group-size" has no value, where it was "true" or "false". */
  bareUniformWorkGroup: 23,
} as const;

/** LLVM ignores attachments that it does not know. These hints it knew before, but in another form or meaning. */
export const ATTACHMENTS_SINCE: ReadonlyMap<string, number> = new Map([
  // Breaking one of these three gives poison, where it once was undefined behaviour.
  ["range", 17],
  ["nonnull", 17],
  ["align", 17],
  ["annotation", 17],
  ["memprof", 21],
]);

export const BUNDLES_SINCE: ReadonlyMap<string, number> = new Map([
  ["convergencectrl", 17],
  ["deactivation-symbol", 22],
]);

export const TARGET_TYPES_SINCE: ReadonlyMap<string, number> = new Map([
  ["aarch64.svcount", 17],
  ["riscv.vector.tuple", 20],
  ["amdgcn.named.barrier", 20],
  ["wasm.externref", SINCE.wasmReferenceTypes],
  ["wasm.funcref", SINCE.wasmReferenceTypes],
]);

/** Choices of "frame-pointer", with their numbers in the module flag, and the older choice that keeps their promise. */
export const FRAME_POINTERS = [
  { name: "reserved", code: 3, since: 19, older: { name: "all", code: 2 } },
  { name: "non-leaf-no-reserve", code: 4, since: 22, older: { name: "non-leaf", code: 1 } },
] as const;

/** Tags that a DIDerivedType could not always have, and the nearest that it could. */
export const DERIVED_TAGS = [
  { tag: "DW_TAG_variable", since: 18, older: "DW_TAG_member" },
  { tag: "DW_TAG_template_alias", since: 19, older: "DW_TAG_typedef" },
  { tag: "DW_TAG_LLVM_ptrauth_type", since: 19, older: "DW_TAG_typedef" },
] as const;

/** The DW_LANG that stands for a DW_LNAME, where the two are not spelled alike. */
export const LANGUAGES_BY_NAME: Readonly<Record<string, string>> = {
  Ada: "Ada95",
  C: "C11",
  C_plus_plus: "C_plus_plus_14",
  Cobol: "Cobol85",
  Fortran: "Fortran95",
  OpenCL_C: "OpenCL",
  Pascal: "Pascal83",
};
