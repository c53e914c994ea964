// Finds the symbols that a module needs, in the order that docs/guides/jit.md gives.
import { unmarkedName, VERBATIM } from "../../../ir/verbatim.ts";
import { UnsupportedError } from "../../../support/errors.ts";
import type { Target } from "../../../target/target.ts";
import { findSymbol, loadKoffi } from "../../native/koffi.ts";
import { type ElfObject, isDefinedGlobal } from "../elf/object.ts";
import type { LoadRequest } from "../machine.ts";
import { EXIT_HANDLER_SYMBOLS } from "../runtime/exit-handlers.ts";
import { DESCRIPTOR_FIELDS, DESCRIPTOR_PREFIX } from "../runtime/thread-locals.ts";
import { findSystemSymbol, isSystemSymbol, systemArchives, systemFunction } from "./c-library.ts";
import { cString, pointerArray } from "./foreign.ts";
import { type Archive, openArchive, openLibraries, type SharedLibrary, type UserLibrary } from "./user-libraries.ts";

const RTLD_NOW = 2;
/** Libraries that are searched in any case, and that on some systems have no file of their own. */
const ALWAYS_LINKED = ["c", "m", "gcc", "gcc_s"];

/** An address in memory already, an object file to link, or the module's own copy of `exitHandlersIR`. */
export type Found = bigint | ElfObject | "exit handlers";

let archivesOfSystem: Archive[] | undefined;

/** A library's own symbol. The system also searches what it depends on, which must not hide a later library's. */
function findOwn({ library }: SharedLibrary, name: string): bigint | undefined {
  const address = findSymbol(library, name);
  return address === undefined || isSystemSymbol(name, address) ? undefined : address;
}

export class SymbolSearch {
  /** The object files among the libraries, which are linked whether they are needed or not. */
  readonly objects: readonly ElfObject[];
  /** The descriptors of the thread-local variables that were found in shared libraries. */
  readonly descriptors = new Map<string, ReturnType<typeof pointerArray>>();
  /** The members of the system's archives that were found. */
  readonly systemObjects = new Set<ElfObject>();
  readonly #target: Target;
  readonly #linksObjects: boolean;
  readonly #given: LoadRequest["lookUp"];
  readonly #libraries: readonly UserLibrary[];
  readonly #findInRuntime: (name: string) => bigint | undefined;
  #definedByObjects: Set<string> | undefined;

  constructor(
    request: Pick<LoadRequest, "lookUp" | "libraries">,
    system: { target: Target; linksObjects: boolean; findInRuntime(name: string): bigint | undefined },
  ) {
    this.#target = system.target;
    this.#linksObjects = system.linksObjects;
    this.#findInRuntime = (name) => system.findInRuntime(name);
    this.#given = request.lookUp;
    const libraries = openLibraries(
      request.libraries.filter((name) => !ALWAYS_LINKED.includes(name)),
      system.linksObjects,
    );
    this.#libraries = libraries;
    this.objects = libraries.flatMap((library) => (library.kind === "object" ? [library.object] : []));
  }

  /** What `imports` or `uses` has for a symbol. Its name in IR may ask for it to be left as it is. */
  findGiven(name: string): bigint | undefined {
    return this.#given(name) ?? this.#given(VERBATIM + this.#target.platform.symbolPrefix + name);
  }

  /** Whether something other than the system provides a symbol. */
  isFromUser(name: string): boolean {
    this.#definedByObjects ??= new Set(
      this.objects.flatMap(({ symbols }) => symbols.filter(isDefinedGlobal).map((symbol) => symbol.name)),
    );
    const hasIt = (library: UserLibrary) =>
      library.kind === "shared"
        ? findOwn(library, name) !== undefined
        : library.kind === "archive" && library.defines(name);
    return this.findGiven(name) !== undefined || this.#definedByObjects.has(name) || this.#libraries.some(hasIt);
  }

  /** As in a system linker, a weak reference takes nothing out of an archive. */
  find(irName: string, isWeak = false): Found | undefined {
    const given = this.findGiven(irName);
    if (given !== undefined) return given;
    const name = unmarkedName(irName);
    if (EXIT_HANDLER_SYMBOLS.includes(name)) return "exit handlers";
    if (name.startsWith(DESCRIPTOR_PREFIX))
      return this.#findThreadLocal(unmarkedName(name.slice(DESCRIPTOR_PREFIX.length)));
    for (const library of this.#libraries) {
      if (library.kind === "object" || (library.kind === "archive" && isWeak)) continue;
      const found = library.kind === "shared" ? findOwn(library, name) : library.memberWith(name);
      if (found !== undefined) return found;
    }
    const address = findSystemSymbol(name) ?? this.#findInRuntime(name);
    return address !== undefined || isWeak ? address : this.#findInSystemArchives(name);
  }

  #findInSystemArchives(name: string): ElfObject | undefined {
    if (!this.#linksObjects) return undefined;
    archivesOfSystem ??= systemArchives(this.#target.arch).map(openArchive);
    const object = archivesOfSystem.find((archive) => archive.defines(name))?.memberWith(name);
    if (object) this.systemObjects.add(object);
    return object;
  }

  /** For such a variable, `dlsym` gives the address of the calling thread's copy. */
  #findThreadLocal(name: string): Found | undefined {
    const known = this.descriptors.get(name);
    if (known) return known.address;
    const holder = this.#libraries.find((library) =>
      library.kind === "shared"
        ? findOwn(library, name) !== undefined
        : library.kind === "archive" && library.defines(name),
    );
    if (holder?.kind === "archive") return holder.memberWith(name);
    if (holder === undefined && findSystemSymbol(name) === undefined) return undefined;
    if (this.#target.objectFormat !== "elf") {
      throw new UnsupportedError(
        `On this system the JIT cannot reach "${name}", a thread-local variable of a library.`,
      );
    }
    const dlopen = systemFunction("dlopen", { returns: "pointer", params: ["pointer", "int32"] });
    const file = holder?.kind === "shared" ? cString(holder.file) : undefined;
    const library = BigInt(dlopen?.(file ? loadKoffi().address(file) : 0n, RTLD_NOW) ?? 0);
    const fields: Record<string, string | bigint | undefined> = { find: findSystemSymbol("dlsym"), library, name };
    const descriptor = pointerArray(DESCRIPTOR_FIELDS.map((field) => fields[field] ?? 0n));
    this.descriptors.set(name, descriptor);
    return descriptor.address;
  }
}
