// Compiles IR and loads it into this process, as a system linker and loader would load a program.
import { encodeText } from "../../../support/text.ts";
import type { Target } from "../../../target/target.ts";
import type { Level } from "../../compiler.ts";
import { findSymbol, type Library } from "../../native/koffi.ts";
import { findLibLLVM, type LibLLVM } from "../../native/libraries.ts";
import { readElf } from "../elf/read.ts";
import { writeElf } from "../elf/write.ts";
import { type LoadRequest, type RawFunction, type RawSignature, symbolName } from "../machine.ts";
import { BFLOAT_HELPERS, bfloatHelpersIR } from "../runtime/bfloat.ts";
import { exitHandlersIR, MODULE_HANDLE, RUN_EXIT_HANDLERS } from "../runtime/exit-handlers.ts";
import { fatalErrorsIR, GUARD } from "../runtime/fatal-errors.ts";
import { MICROSOFT_STDIO, microsoftStdioIR } from "../runtime/microsoft-stdio.ts";
import { ADDRESS_FUNCTION, DESCRIPTOR_PREFIX, RELEASE_FUNCTION, threadLocalsIR } from "../runtime/thread-locals.ts";
import { systemFunction } from "./c-library.ts";
import { CodeGenerator, type Compiled, STRUCTOR_LISTS, type StructorList } from "./code-generator.ts";
import { functionAt, getPointer, POINTER_SIZE, PROCEDURE, readPointer, setPointer, viewAt } from "./foreign.ts";
import { type ElfProgram, linkElf } from "./link-elf.ts";
import { type Image, Orc } from "./orc.ts";
import { SymbolSearch } from "./search.ts";
import { isProfiled, showToDebugger, showToProfiler } from "./tools.ts";

/** A part of the runtime, which is compiled when a module first needs one of its symbols. */
interface RuntimePart {
  readonly symbols: readonly string[];
  readonly level: Level;
  ir(target: Target): string;
  readonly isFor?: (target: Target) => boolean;
}

const RUNTIME_PARTS: readonly RuntimePart[] = [
  { symbols: [ADDRESS_FUNCTION, RELEASE_FUNCTION], level: 1, ir: threadLocalsIR },
  { symbols: BFLOAT_HELPERS, level: 1, ir: bfloatHelpersIR },
  { symbols: MICROSOFT_STDIO, level: 0, ir: microsoftStdioIR, isFor: ({ objectFormat }) => objectFormat === "coff" },
];

/** How to link. Each system has one right choice; tests make the others' here. */
export interface LinkerChoice {
  /** See `Orc`. */
  readonly isContiguous: boolean;
  /** Whether objects are 64-bit ELF, which `linkElf` reads. */
  readonly linksObjects: boolean;
}

/** A module in memory, none of which has run but the resolvers of its ifuncs. */
export interface Program {
  /** The address of each of the request's `defined` symbols. */
  readonly addresses: ReadonlyMap<string, bigint>;
  /** The symbols that it takes from outside. */
  readonly imported: ReadonlySet<string>;
  /** Functions to call, in order. The destructors start with the handlers that were given to `atexit`. */
  readonly constructors: readonly bigint[];
  readonly destructors: readonly bigint[];
  /** The address of any global symbol, such as one that assembly or an object file defines. */
  find(name: string): bigint | undefined;
  /** Frees its code, its data and every thread's copy of its thread-local variables. */
  free(): void;
}

/** Makes a function of the code at an address. */
export type Binder = (address: bigint, signature: RawSignature) => RawFunction;

const TAKES_POINTER: RawSignature = { returns: "void", params: ["pointer"] };
/** Outside x86, a resolver is told of the processor's features. With none, it chooses the most general code. */
const RESOLVER: RawSignature = { returns: "pointer", params: ["pointer", "pointer"] };

interface Structor {
  readonly kind: StructorList;
  readonly priority: number;
  /** Among equal priorities they go by the order of their object files. */
  readonly order: number;
  readonly address: bigint;
}

function listedStructors({ listLengths }: Compiled, image: Image): Structor[] {
  const entrySize = 3 * POINTER_SIZE;
  return STRUCTOR_LISTS.flatMap((kind) => {
    const length = listLengths[kind];
    if (!length) return [];
    const view = viewAt(image.addressOf(`irsmith.${kind}`), length * entrySize);
    return Array.from({ length }, (_, index) => ({
      kind,
      priority: view.getUint32(index * entrySize, true),
      order: 0,
      address: getPointer(view, index * entrySize + POINTER_SIZE),
    }));
  });
}

function inOrder(structors: readonly Structor[], kind: StructorList): bigint[] {
  return structors
    .filter((structor) => structor.kind === kind && structor.address !== 0n)
    .sort((a, b) => a.priority - b.priority || a.order - b.order)
    .map(({ address }) => address);
}

export class Loader {
  readonly target: Target;
  readonly llvm: number;
  readonly linksObjects: boolean;
  readonly #library: Library;
  readonly #generator: CodeGenerator;
  readonly #orc: Orc;
  readonly #runtime = new Map<RuntimePart, Program>();
  #exitHandlers: Uint8Array | undefined;

  constructor(libLLVM: LibLLVM = findLibLLVM(), choice?: LinkerChoice) {
    this.#library = libLLVM.library;
    this.#generator = new CodeGenerator(libLLVM);
    this.target = this.#generator.target;
    this.llvm = libLLVM.llvm;
    const { objectFormat, pointerBits } = this.target;
    this.linksObjects = choice?.linksObjects ?? (objectFormat === "elf" && pointerBits === 64);
    this.#orc = new Orc(this.#generator.modules.api, this.llvm, choice?.isContiguous ?? objectFormat === "coff");
  }

  load(request: Omit<LoadRequest, "signal">, bind: Binder = functionAt): Program {
    const search = new SymbolSearch(request, this);
    const notBuiltin = request.declared.filter((name) => search.isFromUser(symbolName(name)));
    const units = request.units.map((text) => this.#generator.compile(text, request.level, notBuiltin));
    const { image, imported, elf, hasExitHandlers } = this.#link(units, search, request.declared);
    try {
      const addresses = new Map(request.defined.map((name) => [name, image.addressOf(name)]));
      const started = elf && this.#startElf(elf, image, bind);
      const structors = [...(started?.structors ?? []), ...listedStructors(units[0], image)];
      const destructors = inOrder(structors, "dtors").reverse();
      if (hasExitHandlers) destructors.unshift(image.addressOf(RUN_EXIT_HANDLERS));

      const free = () => {
        // This makes glibc forget the module's handlers for `fork` and `quick_exit`.
        if (elf && hasExitHandlers) systemFunction("__cxa_finalize", TAKES_POINTER)?.(image.addressOf(MODULE_HANDLE));
        const own = [...addresses].flatMap(([name, address]) => (name.startsWith(DESCRIPTOR_PREFIX) ? [address] : []));
        this.#releaseThreadLocals([...own, ...[...search.descriptors.values()].map(({ address }) => address)]);
        started?.hide?.();
        image.free();
      };
      const find = (name: string) => (elf?.exported.has(name) ? image.addressOf(name) : undefined);
      return { addresses, imported, constructors: inOrder(structors, "ctors"), destructors, find, free };
    } catch (error) {
      image.free();
      throw error;
    }
  }

  /** Loads IR of our own, for good, and runs its constructors. */
  loadRuntime(ir: string, defined: readonly string[], lookUp: LoadRequest["lookUp"], level: Level = 0): Program {
    const program = this.load({ units: [encodeText(ir)], defined, declared: [], lookUp, libraries: [], level });
    for (const address of program.constructors) functionAt(address, PROCEDURE)();
    return program;
  }

  /** Makes a fatal error in LLVM an exception. On Windows a `longjmp` cannot pass through JIT code. */
  surviveFatalErrors(): void {
    const { modules } = this.#generator;
    if (modules.guard !== undefined || this.target.objectFormat === "coff") return;
    // LLVM has one handler for the whole process, so workers find the first guard in its table of symbols.
    modules.guard = BigInt(modules.api.SearchForAddressOfSymbol(GUARD)) || undefined;
    if (modules.guard !== undefined) return;
    const lookUp = (name: string) => (name.startsWith("LLVM") ? findSymbol(this.#library, name) : undefined);
    modules.guard = this.loadRuntime(fatalErrorsIR(this.target), [GUARD], lookUp).addresses.get(GUARD);
    modules.api.AddSymbol(GUARD, modules.guard);
  }

  findInRuntime(name: string): bigint | undefined {
    const part = RUNTIME_PARTS.find(({ symbols, isFor }) => symbols.includes(name) && (isFor?.(this.target) ?? true));
    if (part === undefined) return undefined;
    if (!this.#runtime.has(part)) {
      const ir = part.ir(this.target);
      const defined = part.symbols.filter((symbol) => ir.includes(symbol));
      this.#runtime.set(
        part,
        this.loadRuntime(ir, defined, () => undefined, part.level),
      );
    }
    return this.#runtime.get(part)?.addresses.get(name);
  }

  #link(units: readonly Compiled[], search: SymbolSearch, declared: readonly string[]) {
    const exitHandlers = () => {
      this.#exitHandlers ??= this.#generator.compile(encodeText(exitHandlersIR(this.target)), 0).bytes;
      return this.#exitHandlers;
    };
    if (this.linksObjects) {
      const objects = units.map(({ bytes }) => readElf("the module", bytes));
      const elf = linkElf(objects, search, () => readElf("the JIT's runtime", exitHandlers()));
      const image = this.#orc.link([writeElf(elf.object)], (name) => elf.imported.get(name));
      return { image, imported: new Set(elf.imported.keys()), elf, hasExitHandlers: elf.hasExitHandlers };
    }
    const hasExitHandlers = declared.some((name) => search.find(name) === "exit handlers");
    const imported = new Set<string>();
    const objects = [...units.map(({ bytes }) => bytes), ...(hasExitHandlers ? [exitHandlers()] : [])];
    const image = this.#orc.link(objects, (name) => {
      const found = search.find(name);
      imported.add(name);
      return typeof found === "bigint" ? found : undefined;
    });
    return { image, imported, elf: undefined, hasExitHandlers };
  }

  #startElf({ object, markers, ifuncs, structors: slots }: ElfProgram, image: Image, bind: Binder) {
    const starts = new Map([...markers].map(([section, marker]) => [section, image.addressOf(marker)]));
    for (const { resolver, pointer } of ifuncs) {
      const chosen = BigInt(bind(image.addressOf(resolver), RESOLVER)(0n, 0n));
      setPointer(viewAt(image.addressOf(pointer), POINTER_SIZE), 0, chosen);
    }
    const structors = slots.map(({ kind, priority, objectIndex, section, offset }) => {
      const address = readPointer((starts.get(section) as bigint) + BigInt(offset));
      return { kind, priority, order: objectIndex, address };
    });
    if (isProfiled()) showToProfiler(object, starts);
    return { structors, hide: showToDebugger(this.#library, object, starts) };
  }

  #releaseThreadLocals(descriptors: readonly bigint[]): void {
    if (descriptors.length === 0) return;
    const release = functionAt(this.findInRuntime(RELEASE_FUNCTION) as bigint, TAKES_POINTER);
    for (const descriptor of descriptors) release(descriptor);
  }
}
