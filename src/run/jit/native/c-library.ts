// The system's own libraries, which every linked program has without asking.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../../../support/text.ts";
import { findSymbol, type Library, loadKoffi } from "../../native/koffi.ts";
import { libraryFolders } from "../../native/libraries.ts";
import { namesIn } from "../../places.ts";
import type { RawFunction, RawSignature } from "../machine.ts";
import { functionAt, viewAt } from "./foreign.ts";

/** Node has loaded all of these, but Bun and Deno have not. Those that a system lacks are passed over. */
const SHARED_LIBRARIES: Partial<Record<NodeJS.Platform, readonly string[]>> = {
  linux: ["libc.so.6", "libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"],
  darwin: ["/usr/lib/libSystem.B.dylib", "/usr/lib/libc++.1.dylib"],
  win32: ["ucrtbase.dll", "vcruntime140.dll", "kernel32.dll", "ntdll.dll"],
};

let opened: Library[] | undefined;
let wholeProcess: Library | undefined;

function systemLibraries(): Library[] {
  opened ??= (SHARED_LIBRARIES[process.platform] ?? []).flatMap((name) => {
    try {
      return [loadKoffi().load(name)];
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
  wholeProcess ??= loadKoffi().load(null);
  let address = findSymbol(wholeProcess, name);
  if (address === undefined) for (const library of systemLibraries()) address ??= findSymbol(library, name);
  return address;
}

export function systemFunction(name: string, signature: RawSignature): RawFunction | undefined {
  const address = findSystemSymbol(name);
  return address === undefined ? undefined : functionAt(address, signature);
}

let strlen: RawFunction | undefined;

export function stringLength(address: bigint): number {
  strlen ??= systemFunction("strlen", { returns: "pointer", params: ["pointer"] }) as RawFunction;
  return Number(strlen(address));
}

/** The string at an address, which need not be UTF-8. */
export function textAt(address: bigint): string {
  return decodeText(new Uint8Array(viewAt(address, stringLength(address) + 1).buffer).subarray(0, -1));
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
