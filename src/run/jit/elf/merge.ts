// Joins object files into one, as `ld -r` does. ORC links each object by itself and knows nothing of what a system
// linker does with sections, so that is done here.
import { alignTo } from "../../../support/alignment.ts";
import { UnsupportedError } from "../../../support/errors.ts";
import { ToolError } from "../../errors.ts";
import { type ElfObject, type ElfSection, type ElfSymbol, isLoaded, SHF, SHT, STB, STT } from "./object.ts";
import { refuseThreadLocal } from "./thread-locals.ts";

/** With `-ffunction-sections`, and for comdats, each symbol has a section of its own under one of these. */
const FAMILY = /^\.(text|rodata|data\.rel\.ro|data|bss|gcc_except_table|init_array|fini_array|ctors|dtors)(?=\.|$)/;
const KEPT_FLAGS = SHF.WRITE | SHF.ALLOC | SHF.EXECINSTR;
/** Sections of pointers to constructors or destructors. */
export const STRUCTOR_SECTION = /^\.(preinit_array|init_array|fini_array|ctors|dtors)(?:\.(\d+))?$/;

/** Where a section of an input has gone. */
export interface Piece {
  readonly input: ElfSection;
  /** The index of its object among the inputs. */
  readonly objectIndex: number;
  readonly output: ElfSection;
  readonly offset: number;
}

export interface Merged {
  readonly object: ElfObject;
  readonly pieces: readonly Piece[];
}

function keptSections(object: ElfObject, seenGroups: Set<string>): ElfSection[] {
  const hasPlainDebugInfo = !object.sections.some(({ flags }) => flags & SHF.COMPRESSED);
  const kept = object.sections.filter((section) => {
    const { name, group } = section;
    if (!isLoaded(section)) return hasPlainDebugInfo && name.startsWith(".debug_");
    // A comdat's second copy stays, with nothing leading to it, but its constructors must not run again.
    if (group !== undefined && seenGroups.has(group) && STRUCTOR_SECTION.test(name)) return false;
    return !name.startsWith(".note.gnu");
  });
  for (const { group } of object.sections) if (group !== undefined) seenGroups.add(group);
  return kept;
}

function refuseUnloadable(object: ElfObject, machine: number): void {
  if (object.machine !== machine) throw new ToolError(`${object.name} was compiled for another kind of processor.`);
  const threadLocal = object.symbols.find(({ type, name }) => type === STT.TLS && name !== "");
  if (threadLocal !== undefined) refuseThreadLocal(object, threadLocal.name);
  const legacy = object.sections.find(({ name, size }) => (name === ".init" || name === ".fini") && size > 0);
  if (legacy !== undefined) {
    throw new UnsupportedError(`${object.name} has code in the section ${legacy.name}, which the JIT does not run.`);
  }
  if (object.symbols.some(({ name }) => name === "__gnu_lto_slim")) {
    throw new UnsupportedError(`${object.name} holds no machine code. Compile it without -flto.`);
  }
}

function layOut(inputs: readonly ElfObject[]): { sections: ElfSection[]; pieces: Piece[] } {
  const outputs = new Map<string, ElfSection>();
  const pieces: Piece[] = [];
  const seenGroups = new Set<string>();
  for (const [objectIndex, object] of inputs.entries()) {
    for (const input of keptSections(object, seenGroups)) {
      // LLVM's linkers give some of the names of structor sections a meaning of their own.
      const name = STRUCTOR_SECTION.test(input.name) ? ".data.rel.ro" : (FAMILY.exec(input.name)?.[0] ?? input.name);
      const output = outputs.get(name) ?? {
        name,
        type: SHT.NOBITS,
        flags: 0,
        align: 1,
        size: 0,
        data: undefined,
        relocations: [],
      };
      outputs.set(name, output);
      // Padding between the records of .eh_frame would read as its end.
      const offset = name === ".eh_frame" ? output.size : alignTo(output.size, input.align);
      output.size = offset + input.size;
      output.align = Math.max(output.align, input.align);
      output.flags |= input.flags & KEPT_FLAGS;
      if (input.data !== undefined) output.type = SHT.PROGBITS;
      pieces.push({ input, objectIndex, output, offset });
    }
  }
  for (const { input, output, offset } of pieces) {
    if (input.data === undefined) continue;
    output.data ??= new Uint8Array(output.size);
    output.data.set(input.data, offset);
  }
  return { sections: [...outputs.values()], pieces };
}

const STRONG = 3;

/** Of the symbols of one name, the first with the highest rank is the definition. */
function rankOf({ section, binding }: ElfSymbol): number {
  if (section === "undefined") return 0;
  if (section === "common") return 2;
  return binding === STB.GLOBAL && (section === "absolute" || section.group === undefined) ? STRONG : 1;
}

/** LLVM's older linker looks even local symbols up by name, and each object has its own ".LC0". */
function makeNamesUnique(locals: readonly ElfSymbol[], globalNames: Iterable<string>): void {
  const taken = new Set(globalNames);
  for (const [index, symbol] of locals.entries()) {
    while (symbol.name !== "" && taken.has(symbol.name)) symbol.name += `.${index}`;
    taken.add(symbol.name);
  }
}

/** `isOverridden` tells the definitions, by their object's index, that give way to one outside these objects. */
export function mergeObjects(
  inputs: readonly ElfObject[],
  isOverridden: (name: string, index: number) => boolean,
): Merged {
  const [{ header, machine }] = inputs;
  for (const object of inputs) refuseUnloadable(object, machine);
  const { sections, pieces } = layOut(inputs);
  const pieceOf = new Map<ElfSymbol["section"], Piece>(pieces.map((piece) => [piece.input, piece]));
  const sectionSymbols = new Map<ElfSection, ElfSymbol>(
    sections.map((section) => [
      section,
      { name: "", binding: STB.LOCAL, type: STT.SECTION, section, value: 0, size: 0 },
    ]),
  );
  const locals = [...sectionSymbols.values()];
  const globals = new Map<string, { symbol: ElfSymbol; rank: number; source: string }>();
  const counterparts = new Map<ElfSymbol | undefined, ElfSymbol | undefined>();

  const moved = (symbol: ElfSymbol): ElfSymbol | undefined => {
    const piece = pieceOf.get(symbol.section);
    if (piece === undefined) return typeof symbol.section === "string" ? { ...symbol } : undefined;
    return { ...symbol, section: piece.output, value: piece.offset + symbol.value };
  };
  const addGlobal = (symbol: ElfSymbol, index: number): ElfSymbol => {
    const { name } = symbol;
    const own = symbol.section !== "undefined" && isOverridden(name, index) ? undefined : moved(symbol);
    const rank = own === undefined ? 0 : rankOf(symbol);
    const reference: ElfSymbol = { name, binding: STB.WEAK, type: STT.NOTYPE, section: "undefined", value: 0, size: 0 };
    const known = globals.get(name) ?? { symbol: reference, rank: 0, source: "" };
    globals.set(name, known);
    if (rank === STRONG && known.rank === STRONG) {
      throw new ToolError(`"${name}" is defined twice: in ${known.source}, and in ${inputs[index].name}.`);
    }
    const isLargerCommon = symbol.section === "common" && rank === known.rank && symbol.size > known.symbol.size;
    if (rank > known.rank || isLargerCommon) {
      Object.assign(known.symbol, own);
      Object.assign(known, { rank, source: inputs[index].name });
    }
    // Only a reference that is weak everywhere may stay unresolved.
    if (known.rank > 0 || symbol.binding !== STB.WEAK) known.symbol.binding = STB.GLOBAL;
    return known.symbol;
  };

  for (const [index, object] of inputs.entries()) {
    for (const symbol of object.symbols) {
      if (symbol.binding !== STB.LOCAL) counterparts.set(symbol, addGlobal(symbol, index));
      else if (symbol.type !== STT.SECTION && symbol.type !== STT.FILE) {
        const local = moved(symbol);
        counterparts.set(symbol, local);
        if (local !== undefined) locals.push(local);
      }
    }
  }
  for (const { input, output, offset: start } of pieces) {
    for (const { offset, type, symbol, addend } of input.relocations) {
      const piece = symbol?.type === STT.SECTION ? pieceOf.get(symbol.section) : undefined;
      output.relocations.push({
        offset: start + offset,
        type,
        symbol: piece ? sectionSymbols.get(piece.output) : counterparts.get(symbol),
        addend: piece ? addend + BigInt(piece.offset) : addend,
      });
    }
  }
  makeNamesUnique(locals, globals.keys());
  const symbols = [...locals, ...[...globals.values()].map(({ symbol }) => symbol)];
  return { object: { name: inputs[0].name, header, machine, sections, symbols }, pieces };
}
