// Enough of WASI preview 1 for a program with no files: arguments, the standard streams, clocks and random bytes.
import { concatBytes, encodeText } from "../../support/text.ts";
import { type Syscalls, WasiMemory } from "./wasi-memory.ts";
import { type WasmImports, type WasmMemory, type WasmModule, wasm } from "./web-assembly.ts";

export interface WasiOptions {
  readonly args: readonly string[];
  /** Each as NAME=VALUE. */
  readonly environment?: readonly string[];
  readonly stdin: Uint8Array;
  /** Takes what is written to descriptor 1 or 2. It may keep the bytes. */
  readonly write: (descriptor: 1 | 2, bytes: Uint8Array) => void;
  /** The instance's memory, which exists only once its imports do. */
  readonly memory: () => WasmMemory;
}

/** Unwinds the program when it calls `exit`. */
export class WasiExit extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`exit(${status})`);
    this.status = status;
  }
}

const ERRNO = { success: 0, badDescriptor: 8, notImplemented: 52, illegalSeek: 70 };
const CHARACTER_DEVICE = 2;
const FDSTAT_SIZE = 24;
const REALTIME_CLOCK = 0;
export const NANOSECONDS_PER_MILLISECOND = 1e6;
const MAX_RANDOM_BYTES = 65536;

export function millisecondsOn(clock: number): number {
  return clock === REALTIME_CLOCK ? Date.now() : performance.now();
}

/** The two calls that give a program a list of strings: one for the sizes, and one that fills its buffers. */
function stringList({ bytes, store }: WasiMemory, strings: readonly string[]) {
  const encoded = strings.map((text) => encodeText(`${text}\0`));
  return {
    sizes(count: number, size: number) {
      store(count, encoded.length);
      store(size, concatBytes(encoded).length);
      return ERRNO.success;
    },
    fill(pointers: number, text: number) {
      let address = text;
      for (const [index, item] of encoded.entries()) {
        store(pointers + 4 * index, address);
        bytes(address, item.length).set(item);
        address += item.length;
      }
      return ERRNO.success;
    },
  };
}

function syscalls(options: WasiOptions): Syscalls {
  const memory = new WasiMemory(options.memory);
  const { bytes, store, store64, buffers } = memory;
  const [args, environment] = [stringList(memory, options.args), stringList(memory, options.environment ?? [])];
  let unread = options.stdin;

  return {
    args_sizes_get: args.sizes,
    args_get: args.fill,
    environ_sizes_get: environment.sizes,
    environ_get: environment.fill,
    fd_write(descriptor: number, list: number, count: number, written: number) {
      if (descriptor !== 1 && descriptor !== 2) return ERRNO.badDescriptor;
      const data = concatBytes(buffers(list, count));
      options.write(descriptor, data);
      store(written, data.length);
      return ERRNO.success;
    },
    fd_read(descriptor: number, list: number, count: number, read: number) {
      if (descriptor !== 0) return ERRNO.badDescriptor;
      const before = unread.length;
      for (const buffer of buffers(list, count)) {
        buffer.set(unread.subarray(0, buffer.length));
        unread = unread.subarray(buffer.length);
      }
      store(read, before - unread.length);
      return ERRNO.success;
    },
    fd_fdstat_get(descriptor: number, status: number) {
      if (descriptor > 2) return ERRNO.badDescriptor;
      bytes(status, FDSTAT_SIZE).fill(0)[0] = CHARACTER_DEVICE;
      return ERRNO.success;
    },
    fd_close: () => ERRNO.success,
    fd_seek: () => ERRNO.illegalSeek,
    // This answer tells libc that there are no folders.
    fd_prestat_get: () => ERRNO.badDescriptor,
    clock_time_get(clock: number, _precision: bigint, time: number) {
      store64(time, Math.round(millisecondsOn(clock) * NANOSECONDS_PER_MILLISECOND));
      return ERRNO.success;
    },
    clock_res_get(_clock: number, resolution: number) {
      store64(resolution, NANOSECONDS_PER_MILLISECOND);
      return ERRNO.success;
    },
    sched_yield: () => ERRNO.success,
    random_get(address: number, length: number) {
      for (let done = 0; done < length; done += MAX_RANDOM_BYTES) {
        crypto.getRandomValues(bytes(address + done, Math.min(MAX_RANDOM_BYTES, length - done)));
      }
      return ERRNO.success;
    },
    proc_exit(status: number) {
      throw new WasiExit(status & 0xff);
    },
  };
}

/** The imports for `module`. `more` adds calls or replaces them, and any that is still missing fails with ENOSYS. */
export function minimalWasi(module: WasmModule, options: WasiOptions, more: Syscalls = {}): WasmImports {
  const provided = { ...syscalls(options), ...more };
  const imports: WasmImports = {};
  for (const entry of wasm.Module.imports(module)) {
    imports[entry.module] ??= {};
    imports[entry.module][entry.name] = provided[entry.name] ?? (() => ERRNO.notImplemented);
  }
  return imports;
}
