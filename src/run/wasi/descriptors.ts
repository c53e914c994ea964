// The open files of a WASI program, and WASI's forms of errors and file status.
// The numbers and layouts are those of wasi_snapshot_preview1, as in wasi-libc's <wasi/api.h>.
import type { BigIntStats, Dirent } from "node:fs";
import { resolve } from "node:path";
import { errorCode } from "../system-error.ts";
import type { Syscalls, WasiMemory } from "../wasm/wasi-memory.ts";

const ERRNO: Readonly<Record<string, number>> = {
  ...{ EACCES: 2, EAGAIN: 6, EBADF: 8, EBUSY: 10, EDQUOT: 19, EEXIST: 20, EFBIG: 22, EINTR: 27, EINVAL: 28, EIO: 29 },
  ...{ EISDIR: 31, ELOOP: 32, EMFILE: 33, EMLINK: 34, ENAMETOOLONG: 37, ENFILE: 41, ENODEV: 43, ENOENT: 44 },
  ...{ ENOMEM: 48, ENOSPC: 51, ENOTDIR: 54, ENOTEMPTY: 55, ENOTSUP: 58, ENXIO: 60, EPERM: 63, EPIPE: 64, EROFS: 69 },
  ...{ ESPIPE: 70, ETXTBSY: 74, EXDEV: 75 },
};
const FILE_TYPES = [
  ["isBlockDevice", 1],
  ["isCharacterDevice", 2],
  ["isDirectory", 3],
  ["isFile", 4],
  ["isSocket", 6],
  ["isSymbolicLink", 7],
] as const;
const FILESTAT_SIZE = 64;

/** The one folder that the C library is told of. It reaches every file through it. */
export const ROOT = 3;

export interface OpenFile {
  /** The system's descriptor. A folder has none, since Windows cannot open one. */
  readonly descriptor?: number;
  readonly path?: string;
  /** Node cannot seek, so the offset is kept here. Null leaves it to the system, as for a pipe or a shared stream. */
  position: number | null;
  appends?: boolean;
  /** What the program asked to be allowed, which the C library reads back as the access mode. */
  readonly rights?: bigint;
  /** A folder's entries, as they were when the program began to read them. */
  entries?: readonly string[];
}

export function fail(code: string): never {
  throw Object.assign(new Error(code), { code });
}

/** Turns functions that throw as Node's do into calls that give WASI's error numbers. */
export function withErrorNumbers(calls: Record<string, (...args: never[]) => unknown>): Syscalls {
  const guarded = Object.entries(calls).map(([name, call]) => [
    name,
    (...args: never[]) => {
      try {
        call(...args);
        return 0;
      } catch (error) {
        const code = errorCode(error);
        if (code === undefined) throw error;
        return ERRNO[code] ?? (code.startsWith("ERR_") ? ERRNO.EINVAL : ERRNO.EIO);
      }
    },
  ]);
  return Object.fromEntries(guarded);
}

export function fileTypeOf(status: BigIntStats | Dirent): number {
  return FILE_TYPES.find(([test]) => status[test]())?.[1] ?? 0;
}

export function storeStatus({ store64 }: WasiMemory, address: number, status: BigIntStats): void {
  const { dev, ino, nlink, size, atimeNs, mtimeNs, ctimeNs } = status;
  const fields = [dev, ino, fileTypeOf(status), nlink, size, atimeNs, mtimeNs, ctimeNs];
  for (const [index, field] of fields.entries()) store64(address + (index * FILESTAT_SIZE) / fields.length, field);
}

/**
 * The part of a program's path from which Windows can take it. wasi-libc knows only "/" as a root, so it puts its
 * current folder before "C:\tmp" or "\\server\share" as it would before any relative path.
 */
export function windowsPath(path: string): string {
  const roots = [...path.matchAll(/(?<=^|\/)(?:[A-Za-z]:[\\/]|\\\\)/g)];
  return path.slice(roots.at(-1)?.index ?? 0);
}

export class OpenFiles {
  readonly #files: (OpenFile | undefined)[] = [
    ...[0, 1, 2].map((descriptor) => ({ descriptor, position: null })),
    { path: "/", position: null },
  ];

  get(number: number): OpenFile {
    return this.#files[number] ?? fail("EBADF");
  }

  /** The system's descriptor of a file that is no folder. */
  descriptorOf(number: number): number {
    return this.get(number).descriptor ?? fail("EISDIR");
  }

  /** Gives the lowest free number, as POSIX does. */
  add(file: OpenFile): number {
    const free = this.#files.indexOf(undefined);
    const number = free < 0 ? this.#files.length : free;
    this.#files[number] = file;
    return number;
  }

  set(number: number, file: OpenFile | undefined): void {
    this.#files[number] = file;
  }

  /** The system's path for one that is relative to an open folder. */
  resolve(folder: number, relative: string): string {
    const { path, descriptor } = this.get(folder);
    if (path === undefined || descriptor !== undefined) fail("ENOTDIR");
    if (relative === "") fail("ENOENT");
    // Elsewhere ".." is left to the system, which follows links before it goes up.
    return process.platform === "win32"
      ? resolve(path, windowsPath(relative))
      : `${path === "/" ? "" : path}/${relative}`;
  }
}
