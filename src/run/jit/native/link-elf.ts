// Makes one object file of a module and what it needs from static libraries, with nothing left that ORC would ignore.
import { reachFarSymbols, refuseFixedAddresses } from "../elf/far-symbols.ts";
import { mergeObjects, type Piece } from "../elf/merge.ts";
import { defineSymbol, type ElfObject, type ElfSection, isDefinedGlobal, isLoaded, STB } from "../elf/object.ts";
import {
  defineSectionBounds,
  type IndirectFunction,
  replaceIndirectFunctions,
  type StructorSlot,
  structorSlots,
} from "../elf/start-up.ts";
import { DESCRIPTOR_SECTION } from "../elf/thread-locals.ts";
import { unresolved } from "../machine.ts";
import { DESCRIPTOR_PREFIX } from "../runtime/thread-locals.ts";
import { readPointer } from "./foreign.ts";
import type { SymbolSearch } from "./search.ts";

/** ORC's linkers define this one themselves. */
const OFFSET_TABLE = "_GLOBAL_OFFSET_TABLE_";
const SECTION_BOUND = /^__(start|stop)_/;

export interface ElfProgram {
  readonly object: ElfObject;
  /** The address of each symbol that it takes from outside. */
  readonly imported: ReadonlyMap<string, bigint>;
  /** The global symbols that later modules may use. */
  readonly exported: ReadonlySet<string>;
  /** A symbol at the start of each section, which also keeps ORC from dropping the section as unused. */
  readonly markers: ReadonlyMap<ElfSection, string>;
  readonly structors: readonly StructorSlot[];
  readonly ifuncs: readonly IndirectFunction[];
  /** Where the descriptors are of the object files' blocks of thread-local variables. */
  readonly threadLocalBlocks: readonly Piece[];
  readonly hasExitHandlers: boolean;
}

/** Follows undefined symbols until each is defined by one of the inputs, has an address, or is found nowhere. */
function gatherInputs(units: readonly ElfObject[], search: SymbolSearch, exitHandlers: () => ElfObject) {
  const inputs = new Set<ElfObject>();
  const defined = new Set<string>();
  const imported = new Map<string, bigint>();
  let handlers: ElfObject | undefined;
  const add = (object: ElfObject) => {
    inputs.add(object);
    for (const symbol of object.symbols) if (isDefinedGlobal(symbol)) defined.add(symbol.name);
  };
  for (const object of [...units, ...search.objects]) add(object);
  for (const object of inputs) {
    for (const { name, section, binding } of object.symbols) {
      if (section !== "undefined" || name === OFFSET_TABLE || defined.has(name) || imported.has(name)) continue;
      const bounded = name.replace(SECTION_BOUND, "");
      if (bounded !== name && [...inputs].some(({ sections }) => sections.some((each) => each.name === bounded)))
        continue;
      const found = search.find(name, binding === STB.WEAK);
      if (typeof found === "bigint") imported.set(name, found);
      else if (found === "exit handlers") {
        handlers = exitHandlers();
        add(handlers);
      } else if (found !== undefined) add(found);
    }
  }
  return { inputs: [...inputs], imported, handlers };
}

export function linkElf(units: readonly ElfObject[], search: SymbolSearch, exitHandlers: () => ElfObject): ElfProgram {
  const { inputs, imported, handlers } = gatherInputs(units, search, exitHandlers);
  for (const input of inputs) refuseFixedAddresses(input);
  const { object, pieces } = mergeObjects(inputs, (name, index) => {
    const given = index < units.length ? undefined : search.findGiven(name);
    if (given !== undefined) imported.set(name, given);
    return given !== undefined;
  });
  defineSectionBounds(object);
  const missing = object.symbols.filter(
    ({ name, section, binding }) =>
      section === "undefined" && binding !== STB.WEAK && name !== OFFSET_TABLE && !imported.has(name),
  );
  if (missing.length > 0) throw unresolved(missing.map(({ name }) => name));

  const ifuncs = replaceIndirectFunctions(object);
  reachFarSymbols(object, (name) => {
    const address = imported.get(name);
    return address === undefined ? undefined : readPointer(address);
  });
  const markers = new Map<ElfSection, string>();
  for (const section of object.sections) {
    if (!isLoaded(section) || section.size === 0 || section.name === ".eh_frame") continue;
    markers.set(section, defineSymbol(object, `irsmith.section.${markers.size}`, section).name);
  }
  const own = inputs.filter((input) => input !== handlers && !search.systemObjects.has(input));
  const names = own.flatMap(({ symbols }) => symbols.filter(isDefinedGlobal).map(({ name }) => name));
  const isUsers = (name: string) => !name.startsWith("irsmith.") || name.startsWith(DESCRIPTOR_PREFIX);
  const exported = new Set(names.filter((name) => isUsers(name) && !imported.has(name)));
  const threadLocalBlocks = pieces.filter(({ input }) => input.name === DESCRIPTOR_SECTION);
  const structors = structorSlots(pieces);
  return {
    object,
    imported,
    exported,
    markers,
    structors,
    ifuncs,
    threadLocalBlocks,
    hasExitHandlers: handlers !== undefined,
  };
}
