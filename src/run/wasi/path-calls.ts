// WASI's calls that take paths. Each path comes as an open folder, an address and a length.
import fs from "node:fs";
import type { WasiMemory } from "../wasm/wasi-memory.ts";
import { fail, type OpenFile, type OpenFiles, storeStatus } from "./descriptors.ts";
import { APPEND, timesFor } from "./file-calls.ts";

const FOLLOW_LINKS = 1;
const OPEN = { create: 1, folder: 2, exclusive: 4, truncate: 8 };
const RIGHTS = { read: 1n << 1n, write: 1n << 6n };

function open(path: string, lookup: number, how: number, rights: bigint, appends: boolean): OpenFile {
  const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW = 0 } = fs.constants;
  const [reads, writes] = [(rights & RIGHTS.read) !== 0n, (rights & RIGHTS.write) !== 0n];
  const existing = (lookup & FOLLOW_LINKS ? fs.statSync : fs.lstatSync)(path, { throwIfNoEntry: false });
  if (existing?.isDirectory() && !writes && !(how & OPEN.create)) return { path, position: null, rights };
  if (how & OPEN.folder && !existing?.isDirectory()) fail(existing ? "ENOTDIR" : "ENOENT");

  let flags = writes ? (reads ? O_RDWR : O_WRONLY) : O_RDONLY;
  if (how & OPEN.create) flags |= O_CREAT;
  if (how & OPEN.exclusive) flags |= O_EXCL;
  if (how & OPEN.truncate) flags |= O_TRUNC;
  if (appends) flags |= O_APPEND;
  if (!(lookup & FOLLOW_LINKS)) flags |= O_NOFOLLOW;
  const position = existing === undefined || existing.isFile() ? 0 : null;
  return { descriptor: fs.openSync(path, flags), path, position, appends, rights };
}

export function pathCalls(memory: WasiMemory, files: OpenFiles) {
  const { bytes, store } = memory;
  const text = (address: number, length: number) => Buffer.from(bytes(address, length)).toString();
  const pathAt = (folder: number, address: number, length: number) => files.resolve(folder, text(address, length));
  const statusOf = (path: string, lookup: number) =>
    (lookup & FOLLOW_LINKS ? fs.statSync : fs.lstatSync)(path, { bigint: true });
  type Path = Parameters<typeof pathAt>;

  return {
    path_open(
      folder: number,
      lookup: number,
      address: number,
      length: number,
      ...rest: [number, bigint, bigint, number, number]
    ) {
      const [how, rights, , flags, result] = rest;
      store(result, files.add(open(pathAt(folder, address, length), lookup, how, rights, (flags & APPEND) !== 0)));
    },
    path_create_directory: (...path: Path) => fs.mkdirSync(pathAt(...path)),
    path_remove_directory: (...path: Path) => fs.rmdirSync(pathAt(...path)),
    path_unlink_file: (...path: Path) => fs.unlinkSync(pathAt(...path)),
    path_rename(folder: number, address: number, length: number, ...to: Path) {
      fs.renameSync(pathAt(folder, address, length), pathAt(...to));
    },
    path_link(folder: number, _lookup: number, address: number, length: number, ...to: Path) {
      fs.linkSync(pathAt(folder, address, length), pathAt(...to));
    },
    path_symlink: (address: number, length: number, ...link: Path) =>
      fs.symlinkSync(text(address, length), pathAt(...link)),
    path_readlink(folder: number, address: number, length: number, buffer: number, room: number, result: number) {
      const target = Buffer.from(fs.readlinkSync(pathAt(folder, address, length))).subarray(0, room);
      bytes(buffer, target.length).set(target);
      store(result, target.length);
    },
    path_filestat_get(folder: number, lookup: number, address: number, length: number, result: number) {
      storeStatus(memory, result, statusOf(pathAt(folder, address, length), lookup));
    },
    path_filestat_set_times(
      folder: number,
      lookup: number,
      address: number,
      length: number,
      ...times: [bigint, bigint, number]
    ) {
      const path = pathAt(folder, address, length);
      (lookup & FOLLOW_LINKS ? fs.utimesSync : fs.lutimesSync)(path, ...timesFor(statusOf(path, lookup), ...times));
    },
  };
}
