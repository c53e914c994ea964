// The functions of LLVM's C API that the JIT calls.
import type { ForeignFunction, Library } from "./koffi.ts";

/** A handle. As an integer it is cheap to pass, and null is 0. */
const H = "uintptr_t";
/** A typed array, to be read or filled. */
const BUFFER = "void *";
const TEXT = "const char *";

/** The result and the parameters of each function, by its name less "LLVM". */
const SIGNATURES = {
  ContextCreate: [H],
  ContextSetDiagnosticHandler: ["void", H, BUFFER, H],
  CreateMemoryBufferWithMemoryRangeCopy: [H, BUFFER, "size_t", TEXT],
  CreatePassBuilderOptions: [H],
  CreateTargetMachine: [H, H, TEXT, H, H, "int", "int", "int"],
  DisposeErrorMessage: ["void", H],
  DisposeMessage: ["void", H],
  DisposeModule: ["void", H],
  GetArrayLength: ["uint32", H],
  GetDefaultTargetTriple: [TEXT],
  GetDiagInfoDescription: [H, H],
  GetDiagInfoSeverity: ["int", H],
  GetErrorMessage: [H, H],
  GetHostCPUFeatures: [H],
  GetHostCPUName: [H],
  GetNamedGlobal: [H, H, TEXT],
  GetTargetFromTriple: ["int", TEXT, BUFFER, BUFFER],
  GlobalGetValueType: [H, H],
  OrcAbsoluteSymbols: [H, BUFFER, "size_t"],
  OrcCreateDynamicLibrarySearchGeneratorForProcess: [H, BUFFER, "char", H, H],
  OrcCreateLLJIT: [H, BUFFER, H],
  OrcCreateNewThreadSafeContext: [H],
  OrcCreateNewThreadSafeContextFromLLVMContext: [H, H],
  OrcCreateNewThreadSafeModule: [H, H, H],
  OrcDisposeLLJIT: [H, H],
  OrcDisposeMaterializationUnit: ["void", H],
  OrcDisposeThreadSafeContext: ["void", H],
  OrcExecutionSessionSetErrorReporter: ["void", H, BUFFER, H],
  OrcJITDylibAddGenerator: ["void", H, H],
  OrcJITDylibDefine: [H, H, H],
  OrcLLJITAddLLVMIRModule: [H, H, H, H],
  OrcLLJITGetDataLayoutStr: [H, H],
  OrcLLJITGetExecutionSession: [H, H],
  OrcLLJITGetGlobalPrefix: ["char", H],
  OrcLLJITGetMainJITDylib: [H, H],
  OrcLLJITGetTripleString: [H, H],
  OrcLLJITLookup: [H, H, BUFFER, BUFFER],
  OrcLLJITMangleAndIntern: [H, H, BUFFER],
  OrcThreadSafeContextGetContext: [H, H],
  ParseIRInContext: ["int", H, H, BUFFER, BUFFER],
  RunPasses: [H, H, TEXT, H, H],
  SetDataLayout: ["void", H, H],
  SetLinkage: ["void", H, "int"],
  SetTarget: ["void", H, H],
  SetValueName2: ["void", H, TEXT, "size_t"],
} as const satisfies Record<string, readonly string[]>;

export type LLVM = Record<keyof typeof SIGNATURES, ForeignFunction>;

/** Each function is looked up when it is first called, since some exist only in some versions. */
export function bindLLVM(library: Library): LLVM {
  const api: Record<string, ForeignFunction> = {};
  for (const [name, [returns, ...params]] of Object.entries(SIGNATURES)) {
    api[name] = (...args) => {
      api[name] = library.func(`LLVM${name}`, returns, params);
      return api[name](...args);
    };
  }
  return api as LLVM;
}
