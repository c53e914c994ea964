// Reads IR into libLLVM, and runs passes on it.
import { ToolError } from "../../errors.ts";
import { findSymbol } from "../../native/koffi.ts";
import type { LibLLVM } from "../../native/libraries.ts";
import { pointers, pointerTo } from "./foreign.ts";
import { bindLLVM, type Handle, type LLVM, takeError, takeMessage } from "./llvm-api.ts";

const BACK_END_PARTS = ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];
const SEVERITY_ERROR = 0;

/** The arguments of LLVMCreateTargetMachine. The numbers are those of llvm-c/TargetMachine.h. */
export interface MachineOptions {
  readonly triple: string;
  readonly cpu: string;
  readonly features: string;
  readonly optimization: number;
  readonly relocation: number;
  readonly codeModel: number;
}

export class LLVMModules {
  readonly api: LLVM;
  readonly llvm: number;
  readonly #action: string;
  readonly #onDiagnostic: bigint;
  readonly #passOptions: Handle;
  /** The errors that LLVM has reported. Without a handler for them it would end the process. */
  #errors: string[] = [];

  /** `backEnds` are LLVM's names, such as "X86". `action` reads on from "could not". */
  constructor(libLLVM: LibLLVM, backEnds: readonly string[], action: string) {
    const { library } = libLLVM;
    for (const name of backEnds.flatMap((backEnd) => BACK_END_PARTS.map((part) => `LLVMInitialize${backEnd}${part}`))) {
      if (findSymbol(library, name) !== undefined) library.func(name, "void", [])();
    }
    const api = bindLLVM(libLLVM);
    this.api = api;
    this.llvm = libLLVM.llvm;
    this.#action = action;
    this.#passOptions = api.CreatePassBuilderOptions();
    const onDiagnostic = (info: Handle) => {
      if (api.GetDiagInfoSeverity(info) !== SEVERITY_ERROR) return;
      this.#errors.push(takeMessage(api, api.GetDiagInfoDescription(info)));
    };
    this.#onDiagnostic = pointerTo(onDiagnostic, { returns: "void", params: pointers(2) });
  }

  /** An LLVMTargetMachineRef, or 0 if this libLLVM has no back end for the triple. */
  createMachine({ triple, cpu, features, optimization, relocation, codeModel }: MachineOptions): Handle {
    const target = new BigUint64Array(1);
    if (this.api.GetTargetFromTriple(triple, target, null)) return 0;
    return this.api.CreateTargetMachine(target[0], triple, cpu, features, optimization, relocation, codeModel);
  }

  /** Parses a module, gives it to `use`, and frees it. */
  withModule<T>(text: Uint8Array, use: (module: Handle, context: Handle) => T): T {
    const { api } = this;
    const context = api.ContextCreate();
    this.#errors = [];
    try {
      api.ContextSetDiagnosticHandler(context, this.#onDiagnostic, 0);
      const [module, message] = [new BigUint64Array(1), new BigUint64Array(1)];
      const buffer = api.CreateMemoryBufferWithMemoryRangeCopy(text, text.length, "module");
      // LLVM 22 deprecated the first form, which frees the buffer.
      const failed = (this.llvm < 22 ? api.ParseIRInContext : api.ParseIRInContext2)(context, buffer, module, message);
      if (this.llvm >= 22) api.DisposeMemoryBuffer(buffer);
      if (failed) this.fail(takeMessage(api, message[0]));
      const result = use(module[0], context);
      if (this.#errors.length > 0) this.fail(this.#errors.join("\n"));
      return result;
    } finally {
      api.ContextDispose(context);
    }
  }

  /** Gives a module the triple and the data layout of a machine. */
  retarget(module: Handle, triple: string, machine: Handle): void {
    const layout = this.api.CreateTargetDataLayout(machine);
    this.api.SetTarget(module, triple);
    this.api.SetModuleDataLayout(module, layout);
    this.api.DisposeTargetData(layout);
  }

  /** Gives what is wrong with the pipeline, if anything is. */
  runPasses(module: Handle, pipeline: string, machine: Handle): string | undefined {
    const error = this.api.RunPasses(module, pipeline, machine, this.#passOptions);
    return error ? takeError(this.api, error) : undefined;
  }

  fail(said: string): never {
    throw new ToolError(`LLVM ${this.llvm} could not ${this.#action}`, said);
  }
}
