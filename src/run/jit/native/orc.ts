// Links object files into this process with ORC. Each link has an LLJIT of its own, so freeing it leaves nothing.
import { VERBATIM } from "../../../ir/verbatim.ts";
import { UnsupportedError } from "../../../support/errors.ts";
import { ToolError } from "../../errors.ts";
import { unresolved } from "../machine.ts";
import { cString, getPointer, POINTER_SIZE, pointers, pointerTo, setPointer, viewAt } from "./foreign.ts";
import { type Handle, type LLVM, takeError } from "./llvm-api.ts";
import { textAt } from "./strings.ts";

const EXPORTED_SYMBOL = 1;
/** An LLVMOrcCSymbolMapPair is a name, a 64-bit address and two bytes of flags. Only i386 packs it tighter. */
const PAIR = process.arch === "ia32" ? { address: 4, flags: 12, size: 16 } : { address: 8, flags: 16, size: 24 };
/** An LLVMOrcCLookupSetElement is a name and an enum. */
const LOOKUP_ELEMENT_SIZE = 2 * POINTER_SIZE;

/** Finds a symbol that the objects do not define, by its name in IR. */
export type Resolver = (name: string) => bigint | undefined;

/** Objects in memory. They are linked when the first address is asked for. */
export interface Image {
  addressOf(name: string): bigint;
  free(): void;
}

/** What a link has to hand while LLVM calls back. */
interface Linking {
  readonly resolve: Resolver;
  /** What the object format puts before a name. */
  readonly prefix: string;
  readonly errors: string[];
  thrown?: unknown;
}

export class Orc {
  readonly #api: LLVM;
  readonly #llvm: number;
  readonly #onSessionError: bigint;
  readonly #onMissingSymbols: bigint;
  readonly #createContiguousLinker: bigint | undefined;
  /** Resolving a symbol may link a part of the runtime, so links nest. */
  readonly #active: Linking[] = [];

  /**
   * Windows' unwind tables hold 32-bit offsets from the start of the image. ORC's default linker there allocates each
   * section by itself, and aborts when they come out in the wrong order. `isContiguous` reserves one block for all.
   */
  constructor(api: LLVM, llvm: number, isContiguous: boolean) {
    if (isContiguous && llvm < 22) {
      throw new UnsupportedError(`On this system the JIT needs LLVM 22 or later, since LLVM ${llvm}'s linker aborts.`);
    }
    this.#api = api;
    this.#llvm = llvm;
    const onSessionError = (_: Handle, error: Handle) => this.#active.at(-1)?.errors.push(takeError(api, error));
    this.#onSessionError = pointerTo(onSessionError, { returns: "void", params: pointers(2) });
    this.#onMissingSymbols = pointerTo(
      (_generator, _context, _state, _kind, dylib, _flags, symbols, count) => this.#define(dylib, symbols, count),
      { returns: "pointer", params: [...pointers(3), "int32", "pointer", "int32", ...pointers(2)] },
    );
    const createLinker = (_: Handle, session: Handle) =>
      api.OrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManagerReserveAlloc(session, 1);
    this.#createContiguousLinker = isContiguous
      ? pointerTo(createLinker, { returns: "pointer", params: pointers(2) })
      : undefined;
  }

  /** What `resolve` does not find is looked for among the libraries of the process. */
  link(objects: readonly Uint8Array[], resolve: Resolver): Image {
    const api = this.#api;
    const out = new BigUint64Array(1);
    const builder = api.OrcCreateLLJITBuilder();
    if (this.#createContiguousLinker)
      api.OrcLLJITBuilderSetObjectLinkingLayerCreator(builder, this.#createContiguousLinker, 0);
    const error = api.OrcCreateLLJIT(out, builder);
    if (error) throw new ToolError(`LLVM ${this.#llvm} could not start its JIT`, takeError(api, error));
    const jit = out[0];
    const prefixCode = api.OrcLLJITGetGlobalPrefix(jit);
    const linking: Linking = { resolve, prefix: prefixCode ? String.fromCharCode(prefixCode) : "", errors: [] };
    const attempt = (call: () => Handle) => this.#attempt(linking, call);
    const free = () => attempt(() => api.OrcDisposeLLJIT(jit));

    try {
      api.OrcExecutionSessionSetErrorReporter(api.OrcLLJITGetExecutionSession(jit), this.#onSessionError, 0);
      const dylib = api.OrcLLJITGetMainJITDylib(jit);
      // This removes LLJIT's own `atexit` and `__dso_handle`.
      attempt(() => api.OrcJITDylibClear(dylib));
      api.OrcJITDylibAddGenerator(dylib, api.OrcCreateCustomCAPIDefinitionGenerator(this.#onMissingSymbols, 0, 0));
      // From LLVM 17, LLJIT searches the process by itself.
      if (this.#llvm < 17) {
        attempt(() => api.OrcCreateDynamicLibrarySearchGeneratorForProcess(out, prefixCode, 0, 0));
        api.OrcJITDylibAddGenerator(dylib, out[0]);
      }
      for (const bytes of objects) {
        const buffer = api.CreateMemoryBufferWithMemoryRangeCopy(bytes, bytes.length, "module");
        attempt(() => api.OrcLLJITAddObjectFile(jit, dylib, buffer));
      }
    } catch (thrown) {
      free();
      throw thrown;
    }
    const addressOf = (name: string) => {
      attempt(() => api.OrcLLJITLookup(jit, out, cString(name)));
      return out[0];
    };
    return { addressOf, free };
  }

  /** Makes a call that returns an LLVMErrorRef, and throws whatever went wrong during it. */
  #attempt(linking: Linking, call: () => Handle): void {
    let error: Handle;
    this.#active.push(linking);
    try {
      error = call();
    } finally {
      this.#active.pop();
    }
    const consequence = error ? takeError(this.#api, error) : "";
    const { thrown } = linking;
    const said = linking.errors.splice(0).join("\n") || consequence;
    linking.thrown = undefined;
    if (thrown !== undefined) throw thrown;
    if (said !== "") throw this.#explain(said, linking.prefix);
  }

  #explain(said: string, prefix: string): Error {
    const missing = [...said.matchAll(/Symbols not found: \[ (.*) \]/g)].flatMap((match) => match[1].split(", "));
    if (missing.length > 0)
      return unresolved(missing.map((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : name)));
    const far = /relocation target (?:"([^"]+)"|[^(]*\(([^):\s]+)).* is out of range/.exec(said);
    if (far === null) return new ToolError(`LLVM ${this.#llvm} could not link the module`, said);
    return new UnsupportedError(
      `Machine code in the module or a static library assumes that "${far[1] ?? far[2]}" is nearby, but in the JIT ` +
        "it is out of relocation range. Compile that code with -fPIC.",
    );
  }

  /** Defines those of an LLVMOrcCLookupSet that the current link's resolver finds. Gives an LLVMErrorRef. */
  #define(dylib: Handle, symbols: Handle, size: Handle): Handle {
    const api = this.#api;
    const linking = this.#active.at(-1) as Linking;
    const count = Number(size);
    if (count === 0) return 0;
    const wanted = viewAt(BigInt(symbols), count * LOOKUP_ELEMENT_SIZE);
    const pairs = new DataView(new ArrayBuffer(count * PAIR.size));
    let found = 0;
    for (let index = 0; index < count; index++) {
      const entry = getPointer(wanted, index * LOOKUP_ELEMENT_SIZE);
      const address = this.#resolve(linking, textAt(BigInt(api.OrcSymbolStringPoolEntryStr(entry))));
      if (address === undefined) continue;
      const at = found++ * PAIR.size;
      api.OrcRetainSymbolStringPoolEntry(entry);
      setPointer(pairs, at, entry);
      pairs.setBigUint64(at + PAIR.address, address, true);
      pairs.setUint8(at + PAIR.flags, EXPORTED_SYMBOL);
    }
    return found === 0 ? 0 : api.OrcJITDylibDefine(dylib, api.OrcAbsoluteSymbols(pairs.buffer, found));
  }

  #resolve(linking: Linking, symbol: string): bigint | undefined {
    const { prefix, resolve } = linking;
    try {
      return resolve(symbol.startsWith(prefix) ? symbol.slice(prefix.length) : VERBATIM + symbol);
    } catch (error) {
      // An exception must not pass through LLVM.
      linking.thrown ??= error;
      return undefined;
    }
  }
}
