export type { ClassifyOptions } from "./abi/classify.ts";
export { classify } from "./abi/classify.ts";
export type { CSignature } from "./abi/emit/recorded.ts";
export { cSignatureOf } from "./abi/emit/recorded.ts";
export type {
  Classification,
  CoerceAndExpandPassing,
  DirectPassing,
  ExpandPassing,
  ExtendPassing,
  IgnorePassing,
  InallocaPassing,
  IndirectPassing,
  Passing,
  PassingBase,
  PassingPart,
} from "./abi/passing.ts";
export type { ArmBarrier } from "./builtins/arm.ts";
export type { MemoryOrder } from "./builtins/atomic-access.ts";
export type { BuiltinObject } from "./builtins/cell.ts";
export type { Builtins } from "./builtins/index.ts";
export { builtins, callBuiltin } from "./builtins/index.ts";
export type { OpenCLPipe, OpenCLTypeName } from "./builtins/opencl.ts";
export { openclType } from "./builtins/opencl.ts";
export type { CheckedResult } from "./builtins/overflow.ts";
export type { BuiltinConstant, BuiltinOperand } from "./builtins/site.ts";
export type { CFieldSpec, CFields, CFunctionOptions, CParameters, CRecordOptions } from "./c/constructors.ts";
export { c } from "./c/constructors.ts";
export { debugTypeOf } from "./c/debug-types.ts";
export type {
  CConstant,
  CDeclaration,
  CFloatConstant,
  CFunctionDeclaration,
  CHeader,
  CIntegerConstant,
  CStringConstant,
  CVariableDeclaration,
} from "./c/header.ts";
export type { CFieldLayout, CRecordLayout } from "./c/layout.ts";
export { alignOf, layoutOf, sizeOf } from "./c/layout.ts";
export { offsetOf } from "./c/members.ts";
export type { ParseCOptions } from "./c/parse/index.ts";
export { parseC } from "./c/parse/index.ts";
export type { CStandard } from "./c/preprocess/initial-macros.ts";
export { spell } from "./c/spell.ts";
export type {
  CArrayType,
  CAtomicType,
  CBitIntType,
  CBoolType,
  CCallingConvention,
  CComplexType,
  CEnumDefinition,
  CEnumType,
  CField,
  CFloatName,
  CFloatType,
  CFunctionType,
  CIntegerRank,
  CIntegerType,
  CParameter,
  CPointerType,
  CRecordDefinition,
  CRecordType,
  CType,
  CTypeBase,
  CUnsupportedType,
  CVaListType,
  CVectorType,
  CVoidType,
} from "./c/types.ts";
export type { CHeaderOptions } from "./clib/c-header/header.ts";
export { cHeader } from "./clib/c-header/header.ts";
export type { CompileCOptions } from "./clib/codegen/compile.ts";
export { compileC } from "./clib/codegen/compile.ts";
export type { ImportCOptions } from "./clib/import.ts";
export { importC } from "./clib/import.ts";
export type { CLibrary } from "./clib/library.ts";
export type { CMacroArgument } from "./clib/macro-arguments.ts";
export type { CGlobalOptions } from "./clib/variables.ts";
export type { CWriteBack, WriteBackOptions } from "./interop/functions/arc.ts";
export type { CArgument, CCallOptions } from "./interop/functions/call.ts";
export type { CBody, CDefineOptions } from "./interop/functions/define.ts";
export type { NullChecks, NullFailure } from "./interop/functions/null-checks.ts";
export type { CInitializer, CInput, CTypedValue } from "./interop/objects/inputs.ts";
export type { CMember, CValue } from "./interop/objects/object.ts";
export { CObject } from "./interop/objects/object.ts";
