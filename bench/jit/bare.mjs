// The baseline: LLVM's C API through koffi, with the library's path given and nothing checked. It needs LLVM 21 or later.
import koffi from "koffi";
import { measure } from "./measure.mjs";

const llvm = koffi.load(process.env.BENCH_LIBLLVM);
const call = (declaration, ...args) => llvm.func(declaration)(...args);
const backEnd = process.arch === "arm64" ? "AArch64" : "X86";
for (const part of ["TargetInfo", "Target", "TargetMC", "AsmPrinter"]) call(`void LLVMInitialize${backEnd}${part}()`);

const text = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";
const [module, jit, address] = [[null], [null], [null]];
const context = call("void *LLVMContextCreate()");
const buffer = call("void *LLVMCreateMemoryBufferWithMemoryRangeCopy(str, size_t, str)", text, text.length, "");
call("int LLVMParseIRInContext(void *, void *, _Out_ void **, void *)", context, buffer, module, null);
const [triple, target] = [call("str LLVMGetDefaultTargetTriple()"), [null]];
call("int LLVMGetTargetFromTriple(str, _Out_ void **, void *)", triple, target, null);
const host = [target[0], triple, call("str LLVMGetHostCPUName()"), call("str LLVMGetHostCPUFeatures()")];
const machine = call("void *LLVMCreateTargetMachine(void *, str, str, str, int, int, int)", ...host, 2, 0, 0);
const options = call("void *LLVMCreatePassBuilderOptions()");
call("void *LLVMRunPasses(void *, str, void *, void *)", module[0], "default<O2>", machine, options);
call("void *LLVMOrcCreateLLJIT(_Out_ void **, void *)", jit, null);
const shared = call("void *LLVMOrcCreateNewThreadSafeContextFromLLVMContext(void *)", context);
const unit = call("void *LLVMOrcCreateNewThreadSafeModule(void *, void *)", module[0], shared);
const dylib = call("void *LLVMOrcLLJITGetMainJITDylib(void *)", jit[0]);
call("void *LLVMOrcLLJITAddLLVMIRModule(void *, void *, void *)", jit[0], dylib, unit);
call("void *LLVMOrcLLJITLookup(void *, _Out_ void **, str)", jit[0], address, "add");

measure(koffi.decode(address[0], koffi.proto("int", ["int", "int"])));
