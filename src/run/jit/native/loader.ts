// Compiles IR and loads it into this process, as a system linker and loader would load a program.
import { unmarkedName } from "../../../ir/verbatim.ts";
import { encodeText } from "../../../support/text.ts";
import type { Target } from "../../../target/target.ts";
import type { Level } from "../../compiler.ts";
import { findSymbol, type Library } from "../../native/koffi.ts";
import { findLibLLVM, type LibLLVM } from "../../native/libraries.ts";
import { readElf } from "../elf/read.ts";
import { writeElf } from "../elf/write.ts";
import type { LoadRequest } from "../machine.ts";
import { BFLOAT_HELPERS, bfloatHelpersIR } from "../runtime/bfloat.ts";
import { exitHandlersIR } from "../runtime/exit-handlers.ts";
import { fatalErrorsIR, GUARD } from "../runtime/fatal-errors.ts";
import { MICROSOFT_STDIO, microsoftStdioIR } from "../runtime/microsoft-stdio.ts";
import { ADDRESS_FUNCTION, MEMBER_FUNCTION, RELEASE_FUNCTION, threadLocalsIR } from "../runtime/thread-locals.ts";
import { CodeGenerator, type Compiled } from "./code-generator.ts";
import { functionAt, PROCEDURE, TAKES_POINTER } from "./foreign.ts";
import { linkElf } from "./link-elf.ts";
import { Orc } from "./orc.ts";
import { type Binder, type Linked, type Program, startUp } from "./program.ts";
import { SymbolSearch } from "./search.ts";

/** A part of the runtime, which is compiled when a module first needs one of its symbols. */
interface RuntimePart {
  readonly symbols: readonly string[];
  readonly level: Level;
  ir(target: Target): string;
  readonly isFor?: (target: Target) => boolean;
}

const RUNTIME_PARTS: readonly RuntimePart[] = [
  { symbols: [ADDRESS_FUNCTION, MEMBER_FUNCTION, RELEASE_FUNCTION], level: 1, ir: threadLocalsIR },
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

const resolverOf = (addresses: ReadonlyMap<string, bigint>) => (name: string) => addresses.get(name);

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
    const notBuiltin = request.declared.filter((name) => search.isFromUser(unmarkedName(name)));
    const units = request.units.map((text) => this.#generator.compile(text, request.level, notBuiltin));
    const linked = this.#link(units, search, request.declared);
    try {
      const { listLengths } = units[0];
      return startUp(
        linked,
        { defined: request.defined, listLengths, libLLVM: this.#library, bind },
        this.#threadLocals(search),
      );
    } catch (error) {
      linked.image.free();
      throw error;
    }
  }

  /** Loads IR of our own, for good, and runs its constructors. */
  loadRuntime(ir: string, defined: readonly string[], lookUp: LoadRequest["lookUp"], level: Level = 0): Program {
    const program = this.load({ units: [encodeText(ir)], defined, declared: [], lookUp, libraries: [], level });
    for (const address of program.constructors) functionAt(address, PROCEDURE)();
    return program;
  }

  /** Loads IR of our own that defines one function, and gives its address. */
  compileFunction(ir: string, name: string, lookUp: LoadRequest["lookUp"] = () => undefined): bigint {
    return this.loadRuntime(ir, [name], lookUp).addresses.get(name) as bigint;
  }

  /** Makes a fatal error in LLVM an exception. On Windows a `longjmp` cannot pass through JIT code. */
  surviveFatalErrors(): void {
    const { modules } = this.#generator;
    if (modules.guard !== undefined || this.target.objectFormat === "coff") return;
    // LLVM has one handler for the whole process, so workers find the first guard in its table of symbols.
    modules.guard = BigInt(modules.api.SearchForAddressOfSymbol(GUARD)) || undefined;
    if (modules.guard !== undefined) return;
    const lookUp = (name: string) => (name.startsWith("LLVM") ? findSymbol(this.#library, name) : undefined);
    modules.guard = this.compileFunction(fatalErrorsIR(this.target), GUARD, lookUp);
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

  #link(units: readonly Compiled[], search: SymbolSearch, declared: readonly string[]): Linked {
    const exitHandlers = () => {
      this.#exitHandlers ??= this.#generator.compile(encodeText(exitHandlersIR(this.target)), 0).bytes;
      return this.#exitHandlers;
    };
    if (this.linksObjects) {
      const objects = units.map(({ bytes }) => readElf("the module", bytes));
      const elf = linkElf(objects, search, () => readElf("the JIT's runtime", exitHandlers()));
      const image = this.#orc.link([writeElf(elf.object)], resolverOf(elf.imported));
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

  /** Gives the function that frees the storage of a module's own descriptors, and forgets those of libraries. */
  #threadLocals({ descriptors: foreign }: SymbolSearch): (own: readonly bigint[]) => void {
    return (own) => {
      for (const descriptor of [...own, ...[...foreign.values()].map(({ address }) => address)]) {
        functionAt(this.findInRuntime(RELEASE_FUNCTION) as bigint, TAKES_POINTER)(descriptor);
      }
    };
  }
}
