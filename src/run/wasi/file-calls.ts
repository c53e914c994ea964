// WASI's calls on open files.
import fs from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { errorCode } from "../system-error.ts";
import type { WasiMemory } from "../wasm/wasi-memory.ts";
import { whenReady } from "../when-ready.ts";
import { fail, fileTypeOf, type OpenFile, type OpenFiles, ROOT, storeStatus } from "./descriptors.ts";

export const APPEND = 1;
const ALL_RIGHTS = 2n ** 30n - 1n;
/** `isatty` takes a character device that lacks these for a terminal. */
const SEEK_RIGHTS = (1n << 2n) | (1n << 5n);
const [FROM_START, FROM_CURRENT] = [0, 1];
const DIRENT_SIZE = 24;
const TIME_FLAGS = { accessed: 1, accessedNow: 2, modified: 4, modifiedNow: 8 };

/** The access and modification times, in seconds, that a call asks for. */
export function timesFor(status: fs.BigIntStats, accessed: bigint, modified: bigint, flags: number): [number, number] {
  const choose = (given: bigint, old: bigint, useGiven: number, useNow: number) =>
    flags & useNow ? Date.now() / 1e3 : Number(flags & useGiven ? given : old) / 1e9;
  return [
    choose(accessed, status.atimeNs, TIME_FLAGS.accessed, TIME_FLAGS.accessedNow),
    choose(modified, status.mtimeNs, TIME_FLAGS.modified, TIME_FLAGS.modifiedNow),
  ];
}

function statusOf({ descriptor, path = "" }: OpenFile): fs.BigIntStats {
  return descriptor === undefined ? fs.statSync(path, { bigint: true }) : fs.fstatSync(descriptor, { bigint: true });
}

function read(descriptor: number, buffer: Uint8Array, position: number | null): number {
  try {
    return whenReady(() => fs.readSync(descriptor, buffer, 0, buffer.length, position));
  } catch (error) {
    // Windows reports the end of a pipe as an error.
    if (errorCode(error) === "EOF") return 0;
    throw error;
  }
}

function write(descriptor: number, buffer: Uint8Array, position: number | null): number {
  return whenReady(() => fs.writeSync(descriptor, buffer, 0, buffer.length, position));
}

/** A folder's entry as `fd_readdir` gives it. `next` is the place of the one after it. */
function folderEntry(folder: string, name: string, next: number): Buffer {
  const status = fs.lstatSync(join(folder, name), { bigint: true, throwIfNoEntry: false });
  const header = Buffer.alloc(DIRENT_SIZE);
  header.writeBigUInt64LE(BigInt(next), 0);
  header.writeBigUInt64LE(BigInt.asUintN(64, status?.ino ?? 0n), 8);
  header.writeUInt32LE(Buffer.byteLength(name), 16);
  header.writeUInt8(status ? fileTypeOf(status) : 0, 20);
  return Buffer.concat([header, Buffer.from(name)]);
}

export function fileCalls(memory: WasiMemory, files: OpenFiles) {
  const { bytes, buffers, record, store, store64 } = memory;

  /** Moves bytes through each buffer in turn, until one is left short. Gives how many. */
  function transfer(move: typeof read, number: number, parts: Uint8Array[], start: number | null): number {
    const descriptor = files.descriptorOf(number);
    let total = 0;
    for (const part of parts.filter(({ length }) => length > 0)) {
      const moved = move(descriptor, part, start === null ? null : start + total);
      total += moved;
      // A second read of a pipe or terminal could wait for input that the program did not ask for.
      if (moved < part.length || (move === read && start === null)) break;
    }
    return total;
  }

  function advance(move: typeof read, number: number, list: number, count: number, result: number): void {
    const file = files.get(number);
    if (move === write && file.appends && file.position !== null) file.position = Number(statusOf(file).size);
    const moved = transfer(move, number, buffers(list, count), file.position);
    if (file.position !== null) file.position += moved;
    store(result, moved);
  }

  function seek(number: number, offset: bigint, whence: number, result: number): void {
    const file = files.get(number);
    const status = statusOf(file);
    if (!status.isFile()) fail("ESPIPE");
    const base = whence === FROM_START ? 0 : whence === FROM_CURRENT ? file.position : Number(status.size);
    const position = (base ?? fail("ESPIPE")) + Number(offset);
    file.position = position >= 0 ? position : fail("EINVAL");
    store64(result, position);
  }

  function close(number: number): void {
    const { descriptor } = files.get(number);
    files.set(number, undefined);
    // The standard streams are this process's too.
    if (descriptor !== undefined && descriptor > 2) fs.closeSync(descriptor);
  }

  return {
    fd_read: (number: number, list: number, count: number, result: number) =>
      advance(read, number, list, count, result),
    fd_write: (number: number, list: number, count: number, result: number) =>
      advance(write, number, list, count, result),
    fd_pread(number: number, list: number, count: number, offset: bigint, result: number) {
      store(result, transfer(read, number, buffers(list, count), Number(offset)));
    },
    fd_pwrite(number: number, list: number, count: number, offset: bigint, result: number) {
      store(result, transfer(write, number, buffers(list, count), Number(offset)));
    },
    fd_seek: seek,
    fd_tell: (number: number, result: number) => seek(number, 0n, FROM_CURRENT, result),
    fd_close: close,
    fd_renumber(from: number, to: number) {
      const file = files.get(from);
      if (from === to) return;
      close(to);
      files.set(to, file);
      files.set(from, undefined);
    },
    fd_sync: (number: number) => fs.fsyncSync(files.descriptorOf(number)),
    fd_datasync: (number: number) => fs.fdatasyncSync(files.descriptorOf(number)),
    fd_advise: (number: number) => files.get(number),
    fd_allocate(number: number, offset: bigint, length: bigint) {
      if (statusOf(files.get(number)).size < offset + length)
        fs.ftruncateSync(files.descriptorOf(number), Number(offset + length));
    },
    fd_filestat_get: (number: number, result: number) => storeStatus(memory, result, statusOf(files.get(number))),
    fd_filestat_set_size: (number: number, size: bigint) => fs.ftruncateSync(files.descriptorOf(number), Number(size)),
    fd_filestat_set_times(number: number, accessed: bigint, modified: bigint, flags: number) {
      fs.futimesSync(files.descriptorOf(number), ...timesFor(statusOf(files.get(number)), accessed, modified, flags));
    },
    fd_fdstat_get(number: number, result: number) {
      const file = files.get(number);
      const { descriptor, appends, rights = ALL_RIGHTS } = file;
      store64(result, fileTypeOf(statusOf(file)) | (appends ? APPEND << 16 : 0));
      store64(result + 8, descriptor !== undefined && isatty(descriptor) ? rights & ~SEEK_RIGHTS : rights);
      store64(result + 16, ALL_RIGHTS);
    },
    fd_fdstat_set_flags(number: number, flags: number) {
      files.get(number).appends = (flags & APPEND) !== 0;
    },
    fd_prestat_get(number: number, result: number) {
      if (number !== ROOT) fail("EBADF");
      store(result, 0);
      store(result + 4, "/".length);
    },
    fd_prestat_dir_name: (_number: number, name: number) => record(name, 1).setUint8(0, "/".charCodeAt(0)),
    fd_readdir(number: number, buffer: number, length: number, cookie: bigint, result: number) {
      const file = files.get(number);
      const folder = files.resolve(number, ".");
      if (cookie === 0n || file.entries === undefined) file.entries = [".", "..", ...fs.readdirSync(folder)];
      let used = 0;
      // The last entry may be cut short, which tells the C library to ask again.
      for (let index = Number(cookie); index < file.entries.length && used < length; index++) {
        const entry = folderEntry(folder, file.entries[index], index + 1).subarray(0, length - used);
        bytes(buffer + used, entry.length).set(entry);
        used += entry.length;
      }
      store(result, used);
    },
  };
}
