// The process that JIT code lives in on WebAssembly: one memory, one table of function pointers, and all of libc.
import { IrsmithError, UsageError } from "../../support/errors.ts";
import type { Compiler } from "../compiler.ts";
import { CrashError, trapped } from "../errors.ts";
import { AddressRing } from "../jit/address-ring.ts";
import {
  type Callback,
  type Raw,
  type RawFunction,
  type RawSignature,
  type Scalar,
  staleCallback,
} from "../jit/machine.ts";
import { LIBC_FLAGS, STACK_FLAGS } from "./flags.ts";
import { minimalWasi, WasiExit, type WasiOptions } from "./minimal-wasi.ts";
import {
  trapOf,
  type WasmFunction,
  type WasmGlobal,
  type WasmMemory,
  type WasmModule,
  type WasmTable,
  wasm,
} from "./web-assembly.ts";

/** The package's own libc.so needs a newer engine than Node 20's, so we link the static library whole. */
const LINK_ARGS = [
  ...["-mexec-model=reactor", "-Wl,--whole-archive", ...LIBC_FLAGS, "-lc", "-lsetjmp", "-lclang_rt.builtins"],
  ...["-Wl,--no-whole-archive,--allow-multiple-definition,--import-undefined,--strip-debug", ...STACK_FLAGS],
  "-Wl,--export-all,--export=__stack_pointer,--export-table,--growable-table",
];
const UNBUFFERED = 2;
const VALUE_TYPES: Partial<Record<Scalar, number>> = { int64: 0x7e, uint64: 0x7e, float: 0x7d, double: 0x7c };
const I32 = 0x7f;

function leb128(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}

/** A module that exports its one import as "f". Only such a function can go in a table. */
function reexporter({ returns, params }: RawSignature): Uint8Array {
  const vector = (items: number[]) => [...leb128(items.length), ...items];
  const types = (scalars: readonly Scalar[]) => vector(scalars.map((scalar) => VALUE_TYPES[scalar] ?? I32));
  const name = vector([0x66]);
  const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const typeSection = [1, ...vector([1, 0x60, ...types(params), ...types(returns === "void" ? [] : [returns])])];
  const importSection = [2, ...vector([1, ...name, ...name, 0, 0])];
  const exportSection = [7, ...vector([1, ...name, 0, 0])];
  return Uint8Array.from([...header, ...typeSection, ...importSection, ...exportSection]);
}

export class Runtime {
  readonly exports: Record<string, unknown>;
  readonly memory: WasmMemory;
  readonly table: WasmTable;
  readonly stackPointer: WasmGlobal;
  /** A function has one address, so that pointers to it compare equal. */
  readonly #slots = new Map<WasmFunction, number>();
  /** The starts of freed runs of table slots, by their length. */
  readonly #freeSlots = new Map<number, number[]>();
  readonly #reexporters = new Map<string, WasmModule>();
  /** What takes the place of a released callback, by its signature. */
  readonly #staleCallbacks = new Map<string, WasmFunction>();
  readonly #callbackSlots = new AddressRing((count) => {
    const start = this.table.grow(count);
    return (index) => ({ address: BigInt(start + index) });
  });

  static async create(compiler: Compiler, write: WasiOptions["write"]): Promise<Runtime> {
    const job = { action: "link its C library", args: LINK_ARGS, inputs: {}, output: "libc.wasm" };
    const module = await wasm.compile(await compiler.invoke(job));
    const memory = () => instance.exports.memory as WasmMemory;
    const imports = minimalWasi(module, { args: [], stdin: new Uint8Array(0), write, memory });
    const instance = await wasm.instantiate(module, imports);
    return new Runtime(instance.exports);
  }

  private constructor(exports: Record<string, unknown>) {
    this.exports = exports;
    this.memory = exports.memory as WasmMemory;
    this.table = exports.__indirect_function_table as WasmTable;
    this.stackPointer = exports.__stack_pointer as WasmGlobal;
    this.adoptSlots(0, this.table.grow(0));
    this.libc("_initialize");
    // Nothing would flush a buffer, as there is no exit. Node leaves the native stdout unbuffered too.
    const stdout = new DataView(this.memory.buffer).getUint32((exports.stdout as WasmGlobal).value, true);
    this.libc("setvbuf", stdout, 0, UNBUFFERED, 0);
  }

  libc(name: string, ...args: number[]): number {
    return Number((this.exports[name] as WasmFunction)(...args)) >>> 0;
  }

  allocate(size: number, align: number): number {
    const rounded = Math.max(Math.ceil(size / align), 1) * align;
    const address = rounded < 2 ** 31 ? this.libc("aligned_alloc", align, rounded) : 0;
    if (address === 0) throw new IrsmithError(`WebAssembly's memory has no room for ${size} more bytes.`);
    return address;
  }

  allocateSlots(count: number): number {
    return this.#freeSlots.get(count)?.pop() ?? this.table.grow(count);
  }

  /** Notes the functions that an instance has put in the table. */
  adoptSlots(start: number, count: number): void {
    for (let slot = start; slot < start + count; slot++) {
      const func = this.table.get(slot);
      if (func && !this.#slots.has(func)) this.#slots.set(func, slot);
    }
  }

  freeSlots(start: number, count: number): void {
    if (count === 0) return;
    for (let slot = start; slot < start + count; slot++) {
      const func = this.table.get(slot);
      if (func && this.#slots.get(func) === slot) this.#slots.delete(func);
      this.table.set(slot, null);
    }
    const runs = this.#freeSlots.get(count) ?? [];
    this.#freeSlots.set(count, runs);
    runs.push(start);
  }

  /** A function's place in the table. If it needs a new one, that is added to `owned`. */
  slotOf(func: WasmFunction, owned: number[] = []): number {
    let slot = this.#slots.get(func);
    if (slot === undefined) {
      slot = this.allocateSlots(1);
      this.table.set(slot, func);
      this.#slots.set(func, slot);
      owned.push(slot);
    }
    return slot;
  }

  functionAt(address: bigint): WasmFunction {
    const func = address < this.table.grow(0) ? this.table.get(Number(address)) : null;
    if (!func) throw new UsageError(`${address} is not the address of a function.`);
    return func;
  }

  /** Calls into WebAssembly. A trap becomes a CrashError, and leaves the stack as it was. */
  call(func: WasmFunction, args: Raw[]): Raw {
    const stack = this.stackPointer.value;
    try {
      return func(...args) ?? 0;
    } catch (error) {
      this.stackPointer.value = stack;
      if (error instanceof WasiExit) throw new IrsmithError(`The code called exit(${error.status}).`);
      const trap = trapOf(error);
      throw trap === undefined ? error : new CrashError(trapped(trap));
    }
  }

  callback(body: RawFunction, signature: RawSignature): Callback {
    const key = `${signature.returns}(${signature.params})`;
    const module = this.#reexporters.get(key) ?? new wasm.Module(reexporter(signature));
    this.#reexporters.set(key, module);
    const f = signature.returns === "pointer" ? (...args: Raw[]) => Number(body(...args)) : body;
    const func = new wasm.Instance(module, { f: { f } }).exports.f as WasmFunction;
    const stale =
      this.#staleCallbacks.get(key) ??
      (new wasm.Instance(module, { f: { f: staleCallback } }).exports.f as WasmFunction);
    this.#staleCallbacks.set(key, stale);
    return this.#place(func, stale);
  }

  /** Once it is released, a call through it traps. */
  alias(address: bigint): Callback {
    return this.#place(this.functionAt(address), null);
  }

  #place(func: WasmFunction, afterwards: WasmFunction | null): Callback {
    return this.#callbackSlots.take(
      ({ address }) => this.table.set(Number(address), func),
      ({ address }) => this.table.set(Number(address), afterwards),
    );
  }
}
