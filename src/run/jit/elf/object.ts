// A relocatable ELF file as objects (System V gABI, chapter 4). Only the 64-bit little-endian kind is handled.

export const SHT = { PROGBITS: 1, SYMTAB: 2, STRTAB: 3, RELA: 4, NOBITS: 8, GROUP: 17, SYMTAB_SHNDX: 18 } as const;
export const SHF = { WRITE: 1, ALLOC: 2, EXECINSTR: 4, TLS: 0x400, COMPRESSED: 0x800 } as const;
export const STB = { LOCAL: 0, GLOBAL: 1, WEAK: 2 } as const;
export const STT = { NOTYPE: 0, FUNC: 2, SECTION: 3, FILE: 4, TLS: 6, GNU_IFUNC: 10 } as const;
export const SHN = { UNDEF: 0, ABS: 0xfff1, COMMON: 0xfff2, XINDEX: 0xffff } as const;
export const EM = { X86_64: 62, AARCH64: 183 } as const;

export const HEADER_SIZE = 64;
export const SECTION_HEADER_SIZE = 64;
/** Of a symbol, and of a relocation. */
export const ENTRY_SIZE = 24;

export interface ElfSection {
  readonly name: string;
  type: number;
  flags: number;
  align: number;
  size: number;
  /** Undefined if it is all zeros. */
  data: Uint8Array | undefined;
  readonly relocations: ElfRelocation[];
  /** The name of its comdat. */
  group?: string;
}

export interface ElfSymbol {
  name: string;
  binding: number;
  type: number;
  section: ElfSection | "undefined" | "absolute" | "common";
  /** An offset in its section; for a common symbol, its alignment. */
  value: number;
  size: number;
}

export interface ElfRelocation {
  readonly offset: number;
  type: number;
  symbol: ElfSymbol | undefined;
  addend: bigint;
}

export interface ElfObject {
  /** What to call it in a message. */
  readonly name: string;
  /** The ELF header, which names the machine and its ABI. */
  readonly header: Uint8Array;
  readonly machine: number;
  readonly sections: ElfSection[];
  readonly symbols: ElfSymbol[];
}

export const isDefinedGlobal = ({ binding, section }: ElfSymbol) => binding !== STB.LOCAL && section !== "undefined";
export const isLoaded = ({ flags }: ElfSection) => (flags & SHF.ALLOC) !== 0;

/** Adds a global symbol at an offset in a section. */
export function defineSymbol(object: ElfObject, name: string, section: ElfSection, value = 0): ElfSymbol {
  const symbol = { name, binding: STB.GLOBAL, type: STT.NOTYPE, section, value, size: 0 };
  object.symbols.push(symbol);
  return symbol;
}

export function addSection(object: ElfObject, name: string, flags: number, data: Uint8Array): ElfSection {
  const section = { name, type: SHT.PROGBITS, flags, align: 16, size: data.length, data, relocations: [] };
  object.sections.push(section);
  return section;
}
