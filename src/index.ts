export { type DefinitionKind, findReferences, type Reference, type SourceLine } from "./analysis/references/index.ts";
export { writeBitcode } from "./bitcode/write/module.ts";
export type { FastMathFlags, WrapFlags } from "./build/arithmetic.ts";
export type { CaseValue } from "./build/branches.ts";
export { Builder, type Variable } from "./build/builder.ts";
export type { Immediate, Named, Position } from "./build/builder-base.ts";
export type { Callee, CallOptions, CallSiteOptions, TransferOptions } from "./build/calls.ts";
export type { ConstructorOptions } from "./build/constructors.ts";
export type { Loop, MatchArm, RangeOptions } from "./build/control-flow.ts";
export type { DebugNodeField } from "./build/debug/custom.ts";
export {
  type DebugFunction,
  type DebugFunctionOptions,
  DebugInfo,
  type DebugParameter,
  type DebugPosition,
  type DebugStorage,
  type DebugVariable,
} from "./build/debug/debug-info.ts";
export type { DebugField, DebugFields, DebugLayoutOptions, DebugRecordOptions } from "./build/debug/fields.ts";
export type { DebugTemplateParams } from "./build/debug/templates.ts";
export type { DebugType } from "./build/debug/type.ts";
export type { DebugEncoding, DebugEnumerators, DebugQualifier } from "./build/debug/types.ts";
export type { DebugDeclaration, DebugInfoOptions, DebugScope } from "./build/debug/unit.ts";
export type { DebugVariants } from "./build/debug/variants.ts";
export type { FunctionOptions, ObjectOptions, SymbolOptions, VariableOptions } from "./build/declarations.ts";
export type { Body } from "./build/definition.ts";
export type { GeneratorOptions } from "./build/generators.ts";
export type { AccessOptions, AllocaOptions, GepFlags } from "./build/memory.ts";
export { Module, type ModuleOptions } from "./build/module.ts";
export type { CleanupTime } from "./build/scopes/cleanups.ts";
export type { Destination, Label } from "./build/scopes/labels.ts";
export { stringConstant } from "./build/strings.ts";
export { TaggedUnion, type UnionArms, type UnionVariant } from "./build/tagged-union.ts";
export type { TemplateResults, TemplateValue } from "./build/template.ts";
export { assertValid, verify } from "./interop/verify.ts";
export { type ParseOptions, parseModule } from "./io/parse.ts";
export { parseConstant, parseInto, parseType } from "./io/pieces.ts";
export { ModuleStream, type StreamOptions } from "./io/stream.ts";
export {
  type Attribute,
  AttributeList,
  AttributeSet,
  type Attributes,
  type AttributeValue,
  type IntegerRange,
  type SignatureAttributes,
} from "./ir/attributes.ts";
export { Block } from "./ir/block.ts";
export type { OperandBundle } from "./ir/call-site.ts";
export type { CallingConvention } from "./ir/calling-conventions.ts";
export { arrayType, functionType, namedStruct, structType, targetType, vectorType } from "./ir/compound-types.ts";
export {
  blockAddress,
  ConstantExpression,
  dsoLocalEquivalent,
  type ExpressionOpcode,
  noCfi,
} from "./ir/constant-expression.ts";
export {
  ConstantAggregate,
  ConstantData,
  ConstantFloat,
  type ConstantInput,
  ConstantInt,
  ConstantSplat,
} from "./ir/constants.ts";
export { DataLayout } from "./ir/data-layout.ts";
export type { DebugNodeKind } from "./ir/debug-nodes.ts";
export { Argument, IRFunction } from "./ir/function.ts";
export {
  type CodeModel,
  type Comdat,
  type ComdatSelection,
  type DllStorage,
  GlobalAlias,
  GlobalIFunc,
  GlobalObject,
  GlobalValue,
  GlobalVariable,
  type Linkage,
  type SanitizerFlag,
  type TlsModel,
  type UnnamedAddr,
  type Visibility,
} from "./ir/globals.ts";
export { InlineAsm, type InlineAsmOptions, inlineAsm } from "./ir/inline-asm.ts";
export { Instruction } from "./ir/instruction.ts";
export {
  type Attachment,
  type DebugRecord,
  type Metadata,
  type MetadataField,
  MetadataNode,
  MetadataValue,
  metadataArgument,
  metadataTuple,
  ValueMetadata,
} from "./ir/metadata.ts";
export type { FlagBehavior, IRModule } from "./ir/module.ts";
export type { AtomicOperation, Flag, FloatPredicate, IntPredicate, Opcode, Ordering, TailKind } from "./ir/opcodes.ts";
export type {
  ArrayType,
  FloatType,
  FunctionType,
  IntegerType,
  PointerType,
  SpecialType,
  StructOptions,
  StructType,
  TargetType,
  Type,
  VectorType,
} from "./ir/types.ts";
export {
  bfloat,
  double,
  float,
  fp128,
  half,
  i1,
  i8,
  i16,
  i32,
  i64,
  i128,
  intType,
  labelType,
  metadataType,
  pointerType,
  ppc_fp128,
  ptr,
  tokenType,
  voidType,
  x86_amx,
  x86_fp80,
} from "./ir/types.ts";
export { hasUses, replaceAllUses, type Usable, type Use, usesOf } from "./ir/uses.ts";
export { Constant, type User, Value, type ValueKind, type ValueOf } from "./ir/value.ts";
export { cloneModule } from "./link/clone.ts";
export { LinkError } from "./link/errors.ts";
export { type LinkOptions, type LinkResult, link } from "./link/link.ts";
export type { ByteSink } from "./support/byte-writer.ts";
export { IrsmithError, SourceError, type SourcePosition, UnsupportedError, UsageError } from "./support/errors.ts";
export type { FloatFormat } from "./support/floats.ts";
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
export { controlFlowDot } from "./text/print/dot.ts";
export { formatValue, type PrintOptions, printModule, type SinkOptions } from "./text/print/print.ts";
export { type Diagnostic, VerifyError } from "./verify/diagnostic.ts";
