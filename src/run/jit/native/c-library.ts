// The system's own libraries, which every linked program has without asking.
import { constants, existsSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "../../../support/lazy.ts";
import { findSymbol, type Library, openShared } from "../../native/koffi.ts";
import { libraryFolders } from "../../native/libraries.ts";
import { namesIn } from "../../places.ts";
import type { RawFunction, RawSignature } from "../machine.ts";
import { allocate, functionAt, pointers, readPointer } from "./foreign.ts";

/** Node has loaded all of these, but Bun and Deno have not. Those that a system lacks are passed over. */
const SHARED_LIBRARIES: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  linux: ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"],
  darwin: ["/usr/lib/libSystem.B.dylib", "/usr/lib/libc++.1.dylib"],
  win32: ["ucrtbase.dll", "vcruntime140.dll", "kernel32.dll", "ntdll.dll"],
};

let opened: Library[] | undefined;

function systemLibraries(): Library[] {
  opened ??= (SHARED_LIBRARIES[process.platform] ?? []).flatMap((name) => {
    try {
      return [openShared(name)];
    } catch {
      return [];
    }
  });
  return opened;
}

/** Whether a symbol that was found through some library is in truth one of the system's, which it depends on. */
export function isSystemSymbol(name: string, address: bigint): boolean {
  return systemLibraries().some((library) => findSymbol(library, name) === address);
}

/** The process comes first, since the executable may hold the live copy of a variable such as `environ`. */
export function findSystemSymbol(name: string): bigint | undefined {
  let address = findSymbol(openShared(null), name);
  if (address === undefined) for (const library of systemLibraries()) address ??= findSymbol(library, name);
  return address;
}

export function systemFunction(name: string, signature: RawSignature): RawFunction | undefined {
  const address = findSystemSymbol(name);
  return address === undefined ? undefined : functionAt(address, signature);
}

/** Has the C library's `exit` call a function that takes no arguments. glibc's shared library has no `atexit`. */
export function callAtExit(address: bigint): void {
  const name = process.platform === "win32" ? "_crt_atexit" : "__cxa_atexit";
  const register = systemFunction(name, { returns: "int32", params: pointers(3) }) as RawFunction;
  register(address, 0n, 0n);
}

const [F_SETFD, F_GETFL, F_SETFL] = [2, 3, 4];
const systemFcntl = lazy(() => openShared(null).func("fcntl", "int", ["int", "int", "..."]));

function fcntl(descriptor: number, command: number, argument = 0): number {
  return systemFcntl()(descriptor, command, "int", argument);
}

/** Makes writes to a file descriptor wait when it is full. */
export function makeBlocking(descriptor: number): void {
  if (process.platform === "win32") return;
  const flags = fcntl(descriptor, F_GETFL);
  if (flags >= 0) fcntl(descriptor, F_SETFL, flags & ~constants.O_NONBLOCK);
}

/** Node marks the standard streams close-on-exec, so a program that `system` or `exec` starts would lack them. */
export function passOnStandardStreams(): void {
  if (process.platform !== "win32") for (const descriptor of [0, 1, 2]) fcntl(descriptor, F_SETFD);
}

/** The modes of `setvbuf` on Linux and macOS. */
const BUFFERING = { full: 0, line: 1, none: 2 };
const BUFFER_SIZE = 4096;

/** Sets how C's `stdout` is buffered, where the C library has a symbol for it. */
export function bufferStdout(mode: keyof typeof BUFFERING): void {
  const stdout = findSystemSymbol("stdout") ?? findSystemSymbol("__stdoutp");
  const setvbuf = systemFunction("setvbuf", { returns: "int32", params: ["pointer", "pointer", "int32", "pointer"] });
  const buffer = mode === "none" ? 0n : allocate(BUFFER_SIZE);
  if (stdout !== undefined) setvbuf?.(readPointer(stdout), buffer, BUFFERING[mode], BUFFER_SIZE);
}

/** The archives that hold what the shared libraries leave out, such as `pthread_atfork` and `__cpu_model`. */
export function systemArchives(arch: string): string[] {
  const compilers = namesIn("/usr/lib/gcc")
    .filter((triple) => triple.startsWith(`${arch}-`) && triple.includes("-linux"))
    .flatMap((triple) => namesIn(join("/usr/lib/gcc", triple)).map((version) => join("/usr/lib/gcc", triple, version)))
    .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  const firstIn = (folders: readonly string[], file: string) =>
    folders.map((folder) => join(folder, file)).find((path) => existsSync(path)) ?? [];
  return [firstIn(libraryFolders(), "libc_nonshared.a"), firstIn(compilers, "libgcc.a")].flat();
}
