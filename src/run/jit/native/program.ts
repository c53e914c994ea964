// Gets a linked module ready to run, and finds what has to be called at its start and its end.
import type { Library } from "../../native/koffi.ts";
import type { ElfSection } from "../elf/object.ts";
import type { RawFunction, RawSignature } from "../machine.ts";
import { MODULE_HANDLE, RUN_EXIT_HANDLERS } from "../runtime/exit-handlers.ts";
import { DESCRIPTOR_PREFIX } from "../runtime/thread-locals.ts";
import { systemFunction } from "./c-library.ts";
import { type Compiled, STRUCTOR_LISTS, type StructorList } from "./code-generator.ts";
import { getPointer, POINTER_SIZE, readPointer, setPointer, TAKES_POINTER, viewAt } from "./foreign.ts";
import type { ElfProgram } from "./link-elf.ts";
import type { Image } from "./orc.ts";
import { isProfiled, showToDebugger, showToProfiler } from "./tools.ts";

export interface Linked {
  readonly image: Image;
  readonly imported: ReadonlySet<string>;
  readonly elf: ElfProgram | undefined;
  readonly hasExitHandlers: boolean;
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

/** Outside x86, a resolver is told of the processor's features. With none, it chooses the most general code. */
const RESOLVER: RawSignature = { returns: "pointer", params: ["pointer", "pointer"] };

interface Structor {
  readonly kind: StructorList;
  readonly priority: number;
  /** Among equal priorities they go by the order of their object files. */
  readonly order: number;
  readonly address: bigint;
}

function listedStructors(listLengths: Compiled["listLengths"], image: Image): Structor[] {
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

interface StartUpOptions {
  readonly defined: readonly string[];
  readonly listLengths: Compiled["listLengths"];
  readonly libLLVM: Library;
  readonly bind: Binder;
}

/** Resolves the ifuncs, and tells gdb and perf. `hide` takes the module away from gdb again. */
function startElf(
  { object, markers, ifuncs, structors: slots, threadLocalBlocks }: ElfProgram,
  image: Image,
  { libLLVM, bind }: StartUpOptions,
) {
  const starts = new Map([...markers].map(([section, marker]) => [section, image.addressOf(marker)]));
  for (const { resolver, pointer } of ifuncs) {
    const chosen = BigInt(bind(image.addressOf(resolver), RESOLVER)(0n, 0n));
    setPointer(viewAt(image.addressOf(pointer), POINTER_SIZE), 0, chosen);
  }
  const addressOf = (section: ElfSection, offset: number) => (starts.get(section) as bigint) + BigInt(offset);
  const blocks = threadLocalBlocks.map(({ output, offset }) => addressOf(output, offset));
  const structors = slots.map(({ kind, priority, objectIndex, section, offset }): Structor => {
    const address = readPointer(addressOf(section, offset));
    return { kind, priority, order: objectIndex, address };
  });
  if (isProfiled()) showToProfiler(object, starts);
  return { structors, blocks, hide: showToDebugger(libLLVM, object, starts) };
}

/** The result holds on to neither the IR nor the object files. */
export function startUp(
  linked: Linked,
  options: StartUpOptions,
  releaseThreadLocals: (descriptors: readonly bigint[]) => void,
): Program {
  const { image, imported, elf, hasExitHandlers } = linked;
  const addresses = new Map(options.defined.map((name) => [name, image.addressOf(name)]));
  const { structors: inSections = [], blocks = [], hide } = elf ? startElf(elf, image, options) : {};
  const structors = [...inSections, ...listedStructors(options.listLengths, image)];
  const destructors = inOrder(structors, "dtors").reverse();
  if (hasExitHandlers) destructors.unshift(image.addressOf(RUN_EXIT_HANDLERS));
  const handle = elf && hasExitHandlers ? image.addressOf(MODULE_HANDLE) : undefined;
  const exported = elf?.exported;

  return {
    addresses,
    imported,
    constructors: inOrder(structors, "ctors"),
    destructors,
    find: (name) => (exported?.has(name) ? image.addressOf(name) : undefined),
    free() {
      // This makes glibc forget the module's handlers for `fork` and `quick_exit`.
      if (handle !== undefined) systemFunction("__cxa_finalize", TAKES_POINTER)?.(handle);
      const own = [...addresses].filter(([name]) => name.startsWith(DESCRIPTOR_PREFIX));
      releaseThreadLocals([...own.map(([, address]) => address), ...blocks]);
      hide?.();
      image.free();
    },
  };
}
