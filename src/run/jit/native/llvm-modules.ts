// Reads IR into libLLVM, and runs passes on it.
import { ToolError } from "../../errors.ts";
import { findSymbol, loadKoffi } from "../../native/koffi.ts";
import type { LibLLVM } from "../../native/libraries.ts";
import { GUARDED_ARGUMENTS } from "../runtime/fatal-errors.ts";
import { cString, functionAt, pointers, pointerTo, viewAt } from "./foreign.ts";
import { bindLLVM, type Handle, type LLVM, missingFunction, takeError, takeMessage } from "./llvm-api.ts";

const BACK_END_PARTS = ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];
const SEVERITY_ERROR = 0;
const OBJECT_FILE = 1;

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
  readonly #libLLVM: LibLLVM;
  readonly #action: string;
  readonly #onDiagnostic: bigint;
  readonly #passOptions: Handle;
  /** The errors that LLVM has reported. Without a handler for them it would end the process. */
  #errors: string[] = [];
  /** Whether the current module was left in the middle of a change, so that freeing it would crash. */
  #isAbandoned = false;
  /** The address of `GUARD`, once there is one. */
  guard: bigint | undefined;

  /** `backEnds` are LLVM's names, such as "X86". `action` reads on from "could not". */
  constructor(libLLVM: LibLLVM, backEnds: readonly string[], action: string) {
    const { library } = libLLVM;
    for (const name of backEnds.flatMap((backEnd) => BACK_END_PARTS.map((part) => `LLVMInitialize${backEnd}${part}`))) {
      if (findSymbol(library, name) !== undefined) library.func(name, "void", [])();
    }
    const api = bindLLVM(libLLVM);
    this.api = api;
    this.llvm = libLLVM.llvm;
    this.#libLLVM = libLLVM;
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
    this.#isAbandoned = false;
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
      if (!this.#isAbandoned) api.ContextDispose(context);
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
    const error = this.#callGuarded("RunPasses", [module, cString(pipeline), machine, this.#passOptions]);
    return error ? takeError(this.api, error) : undefined;
  }

  /** Generates machine code, and gives the object file. */
  emit(module: Handle, machine: Handle): Uint8Array {
    const { api } = this;
    const [buffer, message] = [new BigUint64Array(1), new BigUint64Array(1)];
    const status = this.#callGuarded("TargetMachineEmitToMemoryBuffer", [
      machine,
      module,
      OBJECT_FILE,
      message,
      buffer,
    ]);
    if (BigInt.asUintN(32, status) !== 0n) this.fail(takeMessage(api, message[0]));
    const view = viewAt(BigInt(api.GetBufferStart(buffer[0])), Number(api.GetBufferSize(buffer[0])));
    const bytes = new Uint8Array(view.buffer).slice();
    api.DisposeMemoryBuffer(buffer[0]);
    return bytes;
  }

  /** Calls one of the functions in which LLVM may have a fatal error. */
  #callGuarded(name: string, args: readonly (Handle | ArrayBufferView)[]): bigint {
    const address = findSymbol(this.#libLLVM.library, `LLVM${name}`);
    if (address === undefined) throw missingFunction(this.#libLLVM, name);
    const call = (target: bigint, all: typeof args) => {
      const raws = all.map((arg) => (typeof arg === "object" ? loadKoffi().address(arg) : arg));
      return BigInt(functionAt(target, { returns: "pointer", params: pointers(all.length) })(...raws));
    };
    if (this.guard === undefined) return call(address, args);
    const result = new BigUint64Array(1);
    const fatal = call(this.guard, [address, result, ...args, ...Array(GUARDED_ARGUMENTS - args.length).fill(0)]);
    if (fatal === 0n) return result[0];
    this.#isAbandoned = true;
    return this.fail(takeMessage(this.api, fatal));
  }

  fail(said: string): never {
    throw new ToolError(`LLVM ${this.llvm} could not ${this.#action}`, said);
  }
}
