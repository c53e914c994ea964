// Compiles and links IR in this process with ORC. Each load has an LLJIT of its own, so freeing it leaves nothing.
import { UnsupportedError } from "../../support/errors.ts";
import { concatBytes, encodeText } from "../../support/text.ts";
import { ToolError } from "../errors.ts";
import {
  type Code,
  type LoadRequest,
  type RawFunction,
  type RawSignature,
  symbolName,
  unresolved,
} from "../jit/machine.ts";
import { type ForeignFunction, findSymbol, type Koffi, loadKoffi } from "./koffi.ts";
import { findLibLLVM, type LibLLVM, openLibrary } from "./libraries.ts";
import { bindLLVM, type LLVM } from "./llvm-api.ts";

type Handle = number | bigint;

const BACK_ENDS: Record<string, string> = { x64: "X86", ia32: "X86", arm64: "AArch64", arm: "ARM", riscv64: "RISCV" };
const BACK_END_PARTS = ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];
const EXTERNAL_LINKAGE = 0;
const SEVERITY_ERROR = 0;
const EXPORTED_SYMBOL = 1;
const CODEGEN_DEFAULT = 2;
/** LLJIT has its own of these, so that the handlers can run before their code is freed. */
const AT_EXIT = ["atexit", "__cxa_atexit"];
const PROCEDURE: RawSignature = { returns: "void", params: [] };

const cString = (text: string) => concatBytes([encodeText(text), Uint8Array.of(0)]);

/** LLVM, set up to compile for this machine. Every machine that koffi runs on is little-endian. */
export class Orc {
  readonly llvm: number;
  readonly triple: string;
  readonly #koffi: Koffi = loadKoffi();
  readonly #api: LLVM;
  readonly #pointerSize = process.arch === "ia32" || process.arch === "arm" ? 4 : 8;
  readonly #targetMachine: Handle;
  readonly #passOptions: Handle;
  readonly #onDiagnostic: bigint;
  readonly #onSessionError: bigint;
  /** koffi never frees a type, so each is made once. */
  readonly #types = new Map<string, { prototype: object; pointer: object }>();
  /** What LLVM has reported through the handlers during this load. Without them it would print, or end the process. */
  #faults: string[] = [];

  constructor({ library, llvm }: LibLLVM = findLibLLVM()) {
    const backEnd = BACK_ENDS[process.arch];
    if (!backEnd) throw new UnsupportedError(`The JIT does not run on ${process.arch}. Use the wasm engine.`);
    for (const part of BACK_END_PARTS) library.func(`LLVMInitialize${backEnd}${part}`, "void", [])();
    const api = bindLLVM(library);
    this.#api = api;
    this.llvm = llvm;
    this.triple = api.GetDefaultTargetTriple();

    const target = new BigUint64Array(1);
    if (api.GetTargetFromTriple(this.triple, target, null)) throw new ToolError(`libLLVM lacks ${this.triple}.`);
    const [cpu, features] = [api.GetHostCPUName(), api.GetHostCPUFeatures()];
    this.#targetMachine = api.CreateTargetMachine(target[0], this.triple, cpu, features, CODEGEN_DEFAULT, 0, 0);
    this.#passOptions = api.CreatePassBuilderOptions();

    const handler: RawSignature = { returns: "void", params: ["pointer", "pointer"] };
    this.#onSessionError = this.register((_, error) => this.#faults.push(this.#errorText(error)), handler);
    this.#onDiagnostic = this.register((info) => {
      if (api.GetDiagInfoSeverity(info) !== SEVERITY_ERROR) return;
      this.#faults.push(this.#messageText(api.GetDiagInfoDescription(info)));
    }, handler);
  }

  #typeOf({ returns, params }: RawSignature) {
    const key = `${returns}(${params})`;
    let type = this.#types.get(key);
    if (!type) {
      const [result, ...rest] = [returns, ...params].map((scalar) => (scalar === "pointer" ? "uintptr_t" : scalar));
      const prototype = this.#koffi.proto(result, rest);
      type = { prototype, pointer: this.#koffi.pointer(prototype) };
      this.#types.set(key, type);
    }
    return type;
  }

  bind(address: bigint, signature: RawSignature): RawFunction {
    return this.#koffi.decode(address, this.#typeOf(signature).prototype);
  }

  /** A C function pointer to `body`, until it is given to koffi's `unregister`. */
  register(body: ForeignFunction, signature: RawSignature): bigint {
    return this.#koffi.register(body, this.#typeOf(signature).pointer);
  }

  load(request: Omit<LoadRequest, "signal">): Code & { runDestructors(): void } {
    const api = this.#api;
    const symbols = withLibraries(request);
    this.#faults = [];
    const jit = this.#produce((out) => api.OrcCreateLLJIT(out, 0));
    const dispose = () => this.#check(api.OrcDisposeLLJIT(jit));
    try {
      api.OrcExecutionSessionSetErrorReporter(api.OrcLLJITGetExecutionSession(jit), this.#onSessionError, 0);
      this.#define(jit, symbols);
      const lists = new Map<string, number>();
      for (const unit of request.units) this.#add(jit, unit, `default<O${request.level}>`, lists);
      const addresses = new Map(request.defined.map((name) => [name, this.#lookUp(jit, name)]));
      const constructors = this.#readList(jit, "ctors", lists);
      const destructors = this.#readList(jit, "dtors", lists).reverse();
      const usesAtExit = request.declared.some(({ name }) => AT_EXIT.includes(name));
      if (usesAtExit) destructors.unshift(this.#lookUp(jit, "__lljit_run_atexits"));
      if (this.#faults.length > 0) throw this.#failure("");

      let pending: bigint[] = [];
      const runDestructors = () => {
        for (const address of pending.splice(0)) this.bind(address, PROCEDURE)();
      };
      const runConstructors = () => {
        pending = destructors;
        for (const address of constructors) this.bind(address, PROCEDURE)();
      };
      const free = () => {
        try {
          runDestructors();
        } finally {
          dispose();
        }
      };
      return { addresses, runConstructors, runDestructors, free };
    } catch (error) {
      dispose();
      throw error;
    }
  }

  /** Gives the JIT these symbols, and for any other those of the process. */
  #define(jit: Handle, symbols: ReadonlyMap<string, bigint>): void {
    const api = this.#api;
    const dylib = api.OrcLLJITGetMainJITDylib(jit);
    // From LLVM 17, LLJIT searches the process by itself.
    if (this.llvm < 17) {
      const prefix = api.OrcLLJITGetGlobalPrefix(jit);
      const generator = this.#produce((out) => api.OrcCreateDynamicLibrarySearchGeneratorForProcess(out, prefix, 0, 0));
      api.OrcJITDylibAddGenerator(dylib, generator);
    }
    if (symbols.size === 0) return;

    // An LLVMOrcCSymbolMapPair is a name, a 64-bit address and two bytes of flags. Only i386 Linux packs it tighter.
    const [addressAt, flagsAt, size] =
      process.arch === "ia32" && process.platform !== "win32" ? [4, 12, 16] : [8, 16, 24];
    const pairs = new DataView(new ArrayBuffer(symbols.size * size));
    let offset = 0;
    for (const [name, address] of symbols) {
      pairs.setBigUint64(offset, BigInt(api.OrcLLJITMangleAndIntern(jit, cString(name))), true);
      pairs.setBigUint64(offset + addressAt, address, true);
      pairs.setUint8(offset + flagsAt, EXPORTED_SYMBOL);
      offset += size;
    }
    const unit = api.OrcAbsoluteSymbols(pairs.buffer, symbols.size);
    const error = api.OrcJITDylibDefine(dylib, unit);
    if (error) api.OrcDisposeMaterializationUnit(unit);
    this.#check(error);
  }

  /** Parses and optimises a unit, and hands it to the JIT. `lists` gets the lengths of its constructor lists. */
  #add(jit: Handle, text: Uint8Array, passes: string, lists: Map<string, number>): void {
    const api = this.#api;
    const [context, sharedContext] = this.#createContext();
    let module: Handle = 0;
    try {
      api.ContextSetDiagnosticHandler(context, this.#onDiagnostic, 0);
      const [parsed, message] = [new BigUint64Array(1), new BigUint64Array(1)];
      const buffer = api.CreateMemoryBufferWithMemoryRangeCopy(text, text.length, "module");
      if (api.ParseIRInContext(context, buffer, parsed, message)) throw this.#failure(this.#messageText(message[0]));
      module = parsed[0];
      api.SetTarget(module, api.OrcLLJITGetTripleString(jit));
      api.SetDataLayout(module, api.OrcLLJITGetDataLayoutStr(jit));
      this.#check(api.RunPasses(module, passes, this.#targetMachine, this.#passOptions));
      for (const list of ["ctors", "dtors"]) this.#exposeList(module, list, lists);

      const sharedModule = api.OrcCreateNewThreadSafeModule(module, sharedContext);
      module = 0;
      this.#check(api.OrcLLJITAddLLVMIRModule(jit, api.OrcLLJITGetMainJITDylib(jit), sharedModule));
    } finally {
      if (module) api.DisposeModule(module);
      api.OrcDisposeThreadSafeContext(sharedContext);
    }
  }

  #createContext(): [context: Handle, sharedContext: Handle] {
    const api = this.#api;
    if (this.llvm >= 21) {
      const context = api.ContextCreate();
      return [context, api.OrcCreateNewThreadSafeContextFromLLVMContext(context)];
    }
    const shared = api.OrcCreateNewThreadSafeContext();
    return [api.OrcThreadSafeContextGetContext(shared), shared];
  }

  /** The C API cannot run constructors, so their list becomes an ordinary global that `#readList` can read. */
  #exposeList(module: Handle, list: string, lengths: Map<string, number>): void {
    const api = this.#api;
    const global = api.GetNamedGlobal(module, `llvm.global_${list}`);
    if (!global) return;
    const name = `irsmith.${list}`;
    api.SetValueName2(global, name, name.length);
    api.SetLinkage(global, EXTERNAL_LINKAGE);
    lengths.set(list, api.GetArrayLength(api.GlobalGetValueType(global)));
  }

  /** The functions in a list of `{ i32 priority, ptr function, ptr data }`, by rising priority. */
  #readList(jit: Handle, list: string, lengths: ReadonlyMap<string, number>): bigint[] {
    const length = lengths.get(list);
    if (!length) return [];
    const word = this.#pointerSize;
    const view = new DataView(this.#koffi.view(this.#lookUp(jit, `irsmith.${list}`), length * 3 * word));
    const entries = Array.from({ length }, (_, index) => {
      const at = index * 3 * word;
      const address = word === 8 ? view.getBigUint64(at + word, true) : BigInt(view.getUint32(at + word, true));
      return { priority: view.getUint32(at, true), address };
    });
    return entries.sort((a, b) => a.priority - b.priority).flatMap(({ address }) => (address ? [address] : []));
  }

  #lookUp(jit: Handle, name: string): bigint {
    return this.#produce((out) => this.#api.OrcLLJITLookup(jit, out, cString(name)));
  }

  /** Calls a function that returns an error and gives its result through a pointer. */
  #produce(call: (out: BigUint64Array) => Handle): bigint {
    const out = new BigUint64Array(1);
    this.#check(call(out));
    return out[0];
  }

  #check(error: Handle): void {
    if (error) throw this.#failure(this.#errorText(error));
  }

  #failure(consequence: string): ToolError {
    const said = this.#faults.length > 0 ? this.#faults.join("\n") : consequence;
    const missing = [...said.matchAll(/Symbols not found: \[ (.*) \]/g)].flatMap((match) => match[1].split(", "));
    if (missing.length === 0) return new ToolError(`LLVM ${this.llvm} could not compile the module`, said);
    return unresolved(process.platform === "darwin" ? missing.map((name) => name.replace(/^_/, "")) : missing);
  }

  #errorText(error: Handle): string {
    const message = this.#api.GetErrorMessage(error);
    const text = this.#koffi.decode.string(BigInt(message));
    this.#api.DisposeErrorMessage(message);
    return text;
  }

  #messageText(message: Handle): string {
    const text = this.#koffi.decode.string(BigInt(message));
    this.#api.DisposeMessage(message);
    return text;
  }
}

/** The request's symbols, and those that it declares and one of its libraries has. */
function withLibraries({ symbols, declared, libraries }: Omit<LoadRequest, "signal">): Map<string, bigint> {
  const all = new Map(symbols);
  for (const library of libraries.map(openLibrary)) {
    for (const { name, isFunction } of declared) {
      if (all.has(name) || AT_EXIT.includes(name)) continue;
      // Node may hold the live copy of a library's variable, as it does of `environ` and `std::cout`.
      if (!isFunction && findSymbol(loadKoffi().load(null), symbolName(name)) !== undefined) continue;
      const address = findSymbol(library, symbolName(name));
      if (address !== undefined) all.set(name, address);
    }
  }
  return all;
}
