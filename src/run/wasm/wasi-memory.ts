import type { WasmMemory } from "./web-assembly.ts";

/** WASI's calls by name. Each gives an error number, which is 0 for success. */
export type Syscalls = Record<string, (...args: never[]) => number>;

/** Reads and writes a program's memory. Addresses arrive as signed numbers, and the buffer changes when it grows. */
export class WasiMemory {
  readonly #memory: () => WasmMemory;

  constructor(memory: () => WasmMemory) {
    this.#memory = memory;
  }

  readonly bytes = (address: number, length: number) =>
    new Uint8Array(this.#memory().buffer, address >>> 0, length >>> 0);
  readonly record = (address: number, length: number) => new DataView(this.#memory().buffer, address >>> 0, length);
  readonly load = (address: number) => this.record(address, 4).getUint32(0, true);
  readonly store = (address: number, value: number) => this.record(address, 4).setUint32(0, value, true);
  readonly store64 = (address: number, value: number | bigint) =>
    this.record(address, 8).setBigUint64(0, BigInt(value), true);

  /** The buffers of an array of `iovec`. */
  readonly buffers = (list: number, count: number) =>
    Array.from({ length: count }, (_, index) =>
      this.bytes(this.load(list + 8 * index), this.load(list + 8 * index + 4)),
    );
}
