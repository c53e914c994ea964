// The functions of LLVM's C API that irsmith calls.
import { ToolError } from "../../errors.ts";
import { type ForeignFunction, loadKoffi } from "../../native/koffi.ts";
import type { LibLLVM } from "../../native/libraries.ts";

/** A pointer to one of LLVM's objects. Null is 0. */
export type Handle = number | bigint;

/** A handle. As an integer it is cheap to pass. */
const H = "uintptr_t";
/** A typed array, to be read or filled. */
const BUFFER = "void *";
const TEXT = "const char *";

/** The result and the parameters of each function, by its name less "LLVM". */
const SIGNATURES = {
  AddAttributeAtIndex: ["void", H, "int", H],
  AddSymbol: ["void", TEXT, H],
  ContextCreate: [H],
  ContextDispose: ["void", H],
  ContextSetDiagnosticHandler: ["void", H, H, H],
  CreateEnumAttribute: [H, H, "uint32", "uint64"],
  CreateMemoryBufferWithMemoryRangeCopy: [H, BUFFER, "size_t", TEXT],
  CreatePassBuilderOptions: [H],
  CreateTargetDataLayout: [H, H],
  CreateTargetMachine: [H, H, TEXT, TEXT, TEXT, "int", "int", "int"],
  DisposeErrorMessage: ["void", H],
  DisposeMemoryBuffer: ["void", H],
  DisposeMessage: ["void", H],
  DisposeTargetData: ["void", H],
  GetArrayLength: ["uint32", H],
  GetBufferSize: ["size_t", H],
  GetBufferStart: [H, H],
  GetDefaultTargetTriple: [TEXT],
  GetDiagInfoDescription: [H, H],
  GetDiagInfoSeverity: ["int", H],
  GetEnumAttributeKindForName: ["uint32", TEXT, "size_t"],
  GetErrorMessage: [H, H],
  GetHostCPUFeatures: [TEXT],
  GetHostCPUName: [TEXT],
  GetNamedFunction: [H, H, BUFFER],
  GetNamedGlobal: [H, H, TEXT],
  GetTargetFromTriple: ["int", TEXT, BUFFER, BUFFER],
  GlobalGetValueType: [H, H],
  OrcAbsoluteSymbols: [H, BUFFER, "size_t"],
  OrcCreateCustomCAPIDefinitionGenerator: [H, H, H, H],
  OrcCreateDynamicLibrarySearchGeneratorForProcess: [H, BUFFER, "char", H, H],
  OrcCreateLLJIT: [H, BUFFER, H],
  OrcCreateLLJITBuilder: [H],
  OrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManagerReserveAlloc: [H, H, "int"],
  OrcDisposeLLJIT: [H, H],
  OrcExecutionSessionSetErrorReporter: ["void", H, H, H],
  OrcJITDylibAddGenerator: ["void", H, H],
  OrcJITDylibClear: [H, H],
  OrcJITDylibDefine: [H, H, H],
  OrcLLJITAddObjectFile: [H, H, H, H],
  OrcLLJITBuilderSetObjectLinkingLayerCreator: ["void", H, H, H],
  OrcLLJITGetExecutionSession: [H, H],
  OrcLLJITGetGlobalPrefix: ["char", H],
  OrcLLJITGetMainJITDylib: [H, H],
  OrcLLJITLookup: [H, H, BUFFER, BUFFER],
  OrcRetainSymbolStringPoolEntry: ["void", H],
  OrcSymbolStringPoolEntryStr: [H, H],
  ParseIRInContext: ["int", H, H, BUFFER, BUFFER],
  ParseIRInContext2: ["int", H, H, BUFFER, BUFFER],
  PrintModuleToFile: ["int", H, TEXT, BUFFER],
  SearchForAddressOfSymbol: [H, TEXT],
  SetLinkage: ["void", H, "int"],
  SetModuleDataLayout: ["void", H, H],
  SetTarget: ["void", H, TEXT],
  SetValueName2: ["void", H, TEXT, "size_t"],
} as const satisfies Record<string, readonly string[]>;

export type LLVM = Record<keyof typeof SIGNATURES, ForeignFunction>;

export function missingFunction({ llvm, path }: LibLLVM, name: string): ToolError {
  return new ToolError(`LLVM ${llvm} (${path}) lacks LLVM${name}. Set IRSMITH_LIBLLVM to another libLLVM.`);
}

/** Each function is looked up when it is first called, since some exist only in some versions. */
export function bindLLVM(libLLVM: LibLLVM): LLVM {
  const api: Record<string, ForeignFunction> = {};
  for (const [name, [returns, ...params]] of Object.entries(SIGNATURES)) {
    api[name] = (...args) => {
      try {
        api[name] = libLLVM.library.func(`LLVM${name}`, returns, params);
      } catch {
        throw missingFunction(libLLVM, name);
      }
      return api[name](...args);
    };
  }
  return api as LLVM;
}

/** The text of an LLVMErrorRef, which this frees. */
export function takeError(api: LLVM, error: Handle): string {
  const message = api.GetErrorMessage(error);
  const text = loadKoffi().decode.string(BigInt(message));
  api.DisposeErrorMessage(message);
  return text;
}

/** The text of a message that LLVM has allocated, which this frees. */
export function takeMessage(api: LLVM, message: Handle): string {
  const text = loadKoffi().decode.string(BigInt(message));
  api.DisposeMessage(message);
  return text;
}
