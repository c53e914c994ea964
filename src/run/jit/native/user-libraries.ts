// What the option `libraries` names: shared libraries, archives and object files.
import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { UnsupportedError } from "../../../support/errors.ts";
import { decodeText } from "../../../support/text.ts";
import { isLibraryPath } from "../../compiler.ts";
import { ToolError } from "../../errors.ts";
import { type Library, openShared } from "../../native/koffi.ts";
import { libraryFolders } from "../../native/libraries.ts";
import { foldersIn, namesIn } from "../../places.ts";
import { fileError } from "../../system-error.ts";
import { type ArchiveMember, isArchive, readArchive } from "../elf/archive.ts";
import type { ElfObject } from "../elf/object.ts";
import { isElfObject, readElf } from "../elf/read.ts";
import { redirectThreadLocals } from "../elf/thread-locals.ts";

export interface SharedLibrary {
  readonly kind: "shared";
  /** What it was opened by. */
  readonly file: string;
  readonly library: Library;
}

export interface Archive {
  readonly kind: "archive";
  /** The member that defines a symbol. It is the same object each time. */
  memberWith(symbol: string): ElfObject | undefined;
  defines(symbol: string): boolean;
}

export type UserLibrary = SharedLibrary | Archive | { readonly kind: "object"; readonly object: ElfObject };

const STATIC_EXTENSION = /\.(a|o|obj|lib)$/;

function read(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw fileError(path, "read", error);
  }
}

function readObject(name: string, bytes: Uint8Array): ElfObject {
  if (isElfObject(bytes)) return redirectThreadLocals(readElf(name, bytes));
  const isBitcode = bytes[0] === 0x42 && bytes[1] === 0x43;
  throw new UnsupportedError(
    isBitcode
      ? `${name} holds LLVM bitcode. Compile it without -flto, or parse it and link it into the module.`
      : `${name} is not a 64-bit ELF object file, the only kind that the JIT links. Give it a shared library.`,
  );
}

export function openArchive(path: string): Archive {
  const definitions = readArchive(path, read(path));
  const objects = new Map<ArchiveMember, ElfObject>();
  return {
    kind: "archive",
    defines: (symbol) => definitions.has(symbol),
    memberWith(symbol) {
      const member = definitions.get(symbol);
      if (member !== undefined && !objects.has(member)) {
        const bytes = member.bytes ?? read(resolve(dirname(path), member.name));
        objects.set(member, readObject(`${path}(${member.name})`, bytes));
      }
      return member && objects.get(member);
    },
  };
}

/** The first bytes of a file, or none if it cannot be read. */
function headOf(path: string): Uint8Array {
  const head = new Uint8Array(32);
  try {
    const descriptor = openSync(path, "r");
    try {
      readSync(descriptor, head);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    // Opening it as a library reports the cause.
  }
  return head;
}

/** The files that a name for `-l` may stand for, in the order in which to try them. */
function* filesFor(name: string): Iterable<string> {
  const file = { win32: `${name}.dll`, darwin: `lib${name}.dylib` }[process.platform as string] ?? `lib${name}.so`;
  const archive = `lib${name}.a`;
  const linkerFolders = foldersIn("LIBRARY_PATH");
  yield* linkerFolders
    .flatMap((folder) => [join(folder, file), join(folder, archive)])
    .filter((path) => existsSync(path));
  yield file;
  // The plain name is often absent, or is a linker script, as libm.so is.
  for (const folder of libraryFolders()) {
    const versions = namesIn(folder).filter((entry) => entry === file || entry.startsWith(`${file}.`));
    for (const entry of versions.sort().reverse()) yield join(folder, entry);
  }
  yield* libraryFolders()
    .map((folder) => join(folder, archive))
    .filter((path) => existsSync(path));
}

/** The versions that have been opened of the file at each path. */
const versionsByPath = new Map<string, string[]>();

/** The system keeps a library by its name, and would give the old code after a rebuild. So each version gets a name. */
function nameOfCurrent(file: string): string {
  const status = isAbsolute(file) ? statSync(file, { throwIfNoEntry: false }) : undefined;
  if (status === undefined) return file;
  const version = `${status.ino} ${status.mtimeMs}`;
  const versions = versionsByPath.get(file) ?? [];
  versionsByPath.set(file, versions);
  if (!versions.includes(version)) versions.push(version);
  return dirname(file) + `${sep}.`.repeat(versions.indexOf(version)) + sep + basename(file);
}

/** The libraries that a linker script such as libm.so stands for, if a path is one. */
function scriptInputs(path: string): string[] | undefined {
  const head = decodeText(headOf(path));
  if (!/^\s*(\/\*|INPUT|GROUP|OUTPUT_FORMAT)/.test(head)) return undefined;
  const commands = decodeText(read(path)).replace(/\/\*.*?\*\/|OUTPUT_FORMAT\s*\(.*?\)/gs, "");
  const words = commands.split(/[\s(),]+/).filter((word) => !["", "INPUT", "GROUP", "AS_NEEDED"].includes(word));
  const beside = (file: string) => resolve(dirname(path), file);
  return words.map((word) => (word.startsWith("-l") ? word.slice(2) : existsSync(beside(word)) ? beside(word) : word));
}

/** Opens libraries named as for `-l`, or by their paths. `linksObjects` says whether static ones will do. */
export function openLibraries(names: readonly string[], linksObjects: boolean): UserLibrary[] {
  const seen = new Set<string>();
  const open = (name: string): UserLibrary[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    const inputs = isLibraryPath(name) ? scriptInputs(name) : undefined;
    return inputs?.flatMap(open) ?? [openLibrary(name, linksObjects)];
  };
  return names.flatMap(open);
}

function openLibrary(name: string, linksObjects: boolean): UserLibrary {
  const path = existsSync(name) ? resolve(name) : name;
  let firstError: string | undefined;
  for (const file of isLibraryPath(name) ? [path] : filesFor(name)) {
    const head = headOf(file);
    if (isArchive(head) || isElfObject(head) || STATIC_EXTENSION.test(file)) {
      if (!linksObjects)
        throw new UnsupportedError(`On this system the JIT takes only shared libraries, and ${file} is not one.`);
      return isArchive(head) ? openArchive(file) : { kind: "object", object: readObject(file, read(file)) };
    }
    try {
      const current = nameOfCurrent(file);
      return { kind: "shared", file: current, library: openShared(current) };
    } catch (error) {
      firstError ??= (error as Error).message;
    }
  }
  throw new ToolError(`Cannot load the library "${name}"`, firstError);
}
