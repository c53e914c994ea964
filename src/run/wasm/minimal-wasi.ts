// Enough of WASI preview 1 for a program with no files: arguments, the standard streams, clocks and random bytes.
import { concatBytes, encodeText } from "../../support/text.ts";
import { type WasmImports, type WasmMemory, type WasmModule, wasm } from "./web-assembly.ts";

export interface WasiOptions {
  readonly args: readonly string[];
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
const MAX_RANDOM_BYTES = 65536;

type Syscall = (...args: never[]) => number;

function syscalls(options: WasiOptions): Record<string, Syscall> {
  const view = () => new DataView(options.memory().buffer);
  const bytes = (address: number, length: number) => new Uint8Array(options.memory().buffer, address >>> 0, length);
  const store = (address: number, value: number) => view().setUint32(address >>> 0, value, true);
  const load = (address: number) => view().getUint32(address >>> 0, true);
  const buffers = (list: number, count: number) =>
    Array.from({ length: count }, (_, index) => bytes(load(list + 8 * index), load(list + 8 * index + 4)));
  const args = options.args.map((arg) => encodeText(`${arg}\0`));
  let unread = options.stdin;

  return {
    args_sizes_get(count: number, size: number) {
      store(count, args.length);
      store(size, concatBytes(args).length);
      return ERRNO.success;
    },
    args_get(pointers: number, text: number) {
      let address = text;
      for (const [index, arg] of args.entries()) {
        store(pointers + 4 * index, address);
        bytes(address, arg.length).set(arg);
        address += arg.length;
      }
      return ERRNO.success;
    },
    environ_sizes_get(count: number, size: number) {
      store(count, 0);
      store(size, 0);
      return ERRNO.success;
    },
    environ_get: () => ERRNO.success,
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
      const milliseconds = clock === REALTIME_CLOCK ? Date.now() : performance.now();
      view().setBigUint64(time >>> 0, BigInt(Math.round(milliseconds * 1e6)), true);
      return ERRNO.success;
    },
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

/** The imports for `module`. Every call that is not provided fails with ENOSYS. */
export function minimalWasi(module: WasmModule, options: WasiOptions): WasmImports {
  const provided = syscalls(options);
  const imports: WasmImports = {};
  for (const entry of wasm.Module.imports(module)) {
    imports[entry.module] ??= {};
    imports[entry.module][entry.name] = provided[entry.name] ?? (() => ERRNO.notImplemented);
  }
  return imports;
}
