// Loads a shared WebAssembly library into the runtime (WebAssembly tool conventions, "Dynamic Linking").
import { unmarkedName, VERBATIM } from "../../ir/verbatim.ts";
import { decodeText } from "../../support/text.ts";
import { ToolError } from "../errors.ts";
import { type Code, GIVEN_PREFIX, type LoadRequest, unresolved } from "../jit/machine.ts";
import type { Runtime } from "./runtime.ts";
import { type WasmFunction, type WasmGlobal, type WasmImports, type WasmModule, wasm } from "./web-assembly.ts";

const MEMORY_INFO = 1;
const IMPORT_INFO = 4;
const WEAK_BINDING = 1;

/** Reads the "dylink.0" section: the room that a library needs, and the imports that it can do without. */
function readNeeds(module: WasmModule) {
  const bytes = new Uint8Array(wasm.Module.customSections(module, "dylink.0")[0]);
  let at = 0;
  const number = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      value += (bytes[at] & 0x7f) * scale;
      if (bytes[at++] < 0x80) return value;
    }
  };
  const text = () => {
    const length = number();
    at += length;
    return decodeText(bytes, at - length, at);
  };

  const needs = { size: 0, align: 1, slots: 0, weak: new Set<string>() };
  while (at < bytes.length) {
    const [kind, length] = [number(), number()];
    const end = at + length;
    if (kind === MEMORY_INFO) Object.assign(needs, { size: number(), align: 2 ** number(), slots: number() });
    for (let count = kind === IMPORT_INFO ? number() : 0; count > 0; count--) {
      const [, name, flags] = [text(), text(), number()];
      if (flags & WEAK_BINDING) needs.weak.add(name);
    }
    at = end;
  }
  return needs;
}

const i32Global = (value: number, mutable: boolean) => new wasm.Global({ value: "i32", mutable }, value);

class SharedLibrary implements Code {
  readonly addresses = new Map<string, bigint>();
  readonly #runtime: Runtime;
  readonly #module: WasmModule;
  readonly #needs: ReturnType<typeof readNeeds>;
  readonly #memoryBase: number;
  readonly #tableBase: number;
  readonly #ownedSlots: number[] = [];
  /** What the code gave to `atexit`, which is also how destructors are lowered. They end with the code. */
  readonly #exitHandlers: [slot: number, ...args: number[]][] = [];
  #exports: Record<string, unknown> = {};

  constructor(runtime: Runtime, module: WasmModule) {
    this.#runtime = runtime;
    this.#module = module;
    this.#needs = readNeeds(module);
    this.#memoryBase = runtime.allocate(this.#needs.size, Math.max(this.#needs.align, 16));
    new Uint8Array(runtime.memory.buffer, this.#memoryBase, this.#needs.size).fill(0);
    this.#tableBase = runtime.allocateSlots(this.#needs.slots);
  }

  async link(request: LoadRequest): Promise<void> {
    const runtime = this.#runtime;
    const findGiven = (name: string) => request.lookUp(name) ?? request.lookUp(VERBATIM + name);
    const env: Record<string, unknown> = Object.assign(Object.create(null), this.#environment());
    const imports: WasmImports = { env, "GOT.mem": Object.create(null), "GOT.func": Object.create(null) };
    const offsetTable: [name: string, given: bigint | undefined, entry: WasmGlobal][] = [];
    const missing: string[] = [];
    const own = new Set(wasm.Module.exports(this.#module).map(({ name }) => name));

    for (const { module, kind, name: field } of wasm.Module.imports(this.#module)) {
      const name = field.startsWith(GIVEN_PREFIX) ? field.slice(GIVEN_PREFIX.length) : field;
      // What the units define comes first, but what they only took from a library does not.
      const isOwn = own.has(name) && (name === field || request.defined.includes(name));
      const address = isOwn ? undefined : findGiven(name);
      if (module === "env" && field in env && (kind !== "function" || address === undefined)) continue;
      const isFound = own.has(name) || address !== undefined || name in runtime.exports;
      if (!isFound && !this.#needs.weak.has(name)) missing.push(name);
      imports[module] ??= {};
      if (module.startsWith("GOT.")) {
        imports[module][field] = i32Global(0, true);
        offsetTable.push([name, address, imports[module][field] as WasmGlobal]);
      } else if (address === undefined && (own.has(name) || !isFound)) {
        imports[module][field] = (...args: number[]) => (this.#exports[name] as WasmFunction)(...args);
      } else {
        imports[module][field] = address === undefined ? runtime.exports[name] : runtime.functionAt(address);
      }
    }
    if (missing.length > 0) throw unresolved(missing);

    const instance = await wasm.instantiate(this.#module, imports).catch((error: Error) => {
      throw new ToolError("A declaration does not match its function's definition", error.message);
    });
    this.#exports = instance.exports;
    runtime.adoptSlots(this.#tableBase, this.#needs.slots);
    for (const [name, given, entry] of offsetTable) entry.value = Number(given ?? this.#own(name) ?? this.#libc(name));
    this.#callExport("__wasm_apply_data_relocs");
    for (const name of request.defined) {
      const address = this.#own(unmarkedName(name));
      if (address !== undefined) this.addresses.set(name, BigInt(address));
    }
  }

  #environment(): Record<string, unknown> {
    const register = (slot: number, ...args: number[]) => {
      this.#exitHandlers.push([slot, ...args]);
      return 0;
    };
    return {
      memory: this.#runtime.memory,
      __indirect_function_table: this.#runtime.table,
      __stack_pointer: this.#runtime.stackPointer,
      __memory_base: i32Global(this.#memoryBase, false),
      __table_base: i32Global(this.#tableBase, false),
      atexit: register,
      __cxa_atexit: register,
    };
  }

  #own(name: string): number | undefined {
    const found = this.#exports[name];
    if (typeof found === "function") return this.#runtime.slotOf(found as WasmFunction, this.#ownedSlots);
    return found === undefined ? undefined : this.#memoryBase + (found as WasmGlobal).value;
  }

  /** An address in libc, or null for a weak symbol that nothing defines. */
  #libc(name: string): number {
    const found = this.#runtime.exports[name];
    if (typeof found === "function") return this.#runtime.slotOf(found as WasmFunction);
    return (found as WasmGlobal | undefined)?.value ?? 0;
  }

  #callExport(name: string): void {
    if (name in this.#exports) this.#runtime.call(this.#exports[name] as WasmFunction, []);
  }

  runConstructors(): void {
    this.#callExport("__wasm_call_ctors");
  }

  free(then: () => void): void {
    const runtime = this.#runtime;
    try {
      // A handler may add others.
      for (let handler = this.#exitHandlers.pop(); handler; handler = this.#exitHandlers.pop()) {
        const [slot, ...args] = handler;
        runtime.call(runtime.functionAt(BigInt(slot)), args);
      }
    } finally {
      for (const slot of this.#ownedSlots) runtime.freeSlots(slot, 1);
      runtime.freeSlots(this.#tableBase, this.#needs.slots);
      runtime.libc("free", this.#memoryBase);
      then();
    }
  }
}

export async function loadSharedLibrary(runtime: Runtime, bytes: Uint8Array, request: LoadRequest): Promise<Code> {
  const library = new SharedLibrary(runtime, await wasm.compile(bytes));
  try {
    await library.link(request);
    return library;
  } catch (error) {
    library.free(() => {});
    throw error;
  }
}
