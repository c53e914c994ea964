import { alignTo } from "../../../support/alignment.ts";
import { concatBytes, encodeText } from "../../../support/text.ts";
import {
  type ElfObject,
  type ElfSection,
  type ElfSymbol,
  ENTRY_SIZE,
  HEADER_SIZE,
  SECTION_HEADER_SIZE,
  SHN,
  SHT,
  STB,
} from "./object.ts";

const SPECIAL_INDICES = { undefined: SHN.UNDEF, absolute: SHN.ABS, common: SHN.COMMON };
const SHF_INFO_LINK = 0x40;

/** A section as the file lists it. */
interface Listed extends Omit<ElfSection, "relocations"> {
  readonly address?: bigint;
  readonly link?: number;
  readonly info?: number;
}

class StringTable {
  private readonly parts: Uint8Array[] = [Uint8Array.of(0)];
  private size = 1;

  add(text: string): number {
    if (text === "") return 0;
    const bytes = encodeText(`${text}\0`);
    this.parts.push(bytes);
    this.size += bytes.length;
    return this.size - bytes.length;
  }

  get bytes(): Uint8Array {
    return concatBytes(this.parts);
  }
}

function table<T>(entries: readonly T[], write: (view: DataView, at: number, entry: T) => void): Uint8Array {
  const view = new DataView(new ArrayBuffer(entries.length * ENTRY_SIZE));
  for (let index = 0; index < entries.length; index++) write(view, index * ENTRY_SIZE, entries[index]);
  return new Uint8Array(view.buffer);
}

function setUint64(view: DataView, at: number, value: number): void {
  view.setUint32(at, value >>> 0, true);
  view.setUint32(at + 4, Math.floor(value / 2 ** 32), true);
}

function tableSection(name: string, type: number, data: Uint8Array, extra: Partial<Listed> = {}): Listed {
  return { name, type, flags: 0, align: 8, size: data.length, data, ...extra };
}

/** The sections in the file's order: the object's own, the symbols, the relocations. The strings come after them. */
function listSections(object: ElfObject, strings: StringTable, addresses?: ReadonlyMap<ElfSection, bigint>): Listed[] {
  const sectionIndices = new Map(object.sections.map((section, index) => [section, index + 1]));
  const locals = object.symbols.filter(({ binding }) => binding === STB.LOCAL);
  const symbols = [undefined, ...locals, ...object.symbols.filter(({ binding }) => binding !== STB.LOCAL)];
  const symbolIndices = new Map<ElfSymbol | undefined, number>(symbols.map((symbol, index) => [symbol, index]));
  const symbolTable = table(symbols, (view, at, symbol) => {
    if (symbol === undefined) return;
    const { section } = symbol;
    view.setUint32(at, strings.add(symbol.name), true);
    view.setUint8(at + 4, (symbol.binding << 4) | symbol.type);
    view.setUint16(
      at + 6,
      typeof section === "string" ? SPECIAL_INDICES[section] : (sectionIndices.get(section) ?? 0),
      true,
    );
    setUint64(view, at + 8, symbol.value);
    setUint64(view, at + 16, symbol.size);
  });

  const symbolTableIndex = object.sections.length + 1;
  const relocationTables = object.sections
    .filter(({ relocations }) => relocations.length > 0)
    .map((section) => {
      const data = table(section.relocations, (view, at, { offset, type, symbol, addend }) => {
        setUint64(view, at, offset);
        view.setUint32(at + 8, type, true);
        view.setUint32(at + 12, symbolIndices.get(symbol) ?? 0, true);
        view.setBigInt64(at + 16, addend, true);
      });
      const links = { flags: SHF_INFO_LINK, link: symbolTableIndex, info: sectionIndices.get(section) };
      return tableSection(`.rela${section.name}`, SHT.RELA, data, links);
    });
  const stringTableIndex = symbolTableIndex + relocationTables.length + 1;
  return [
    ...object.sections.map((section) => ({ ...section, address: addresses?.get(section) })),
    tableSection(".symtab", SHT.SYMTAB, symbolTable, { link: stringTableIndex, info: locals.length + 1 }),
    ...relocationTables,
  ];
}

/** The file of an object. A debugger wants the `addresses` at which its sections were loaded. */
export function writeElf(object: ElfObject, addresses?: ReadonlyMap<ElfSection, bigint>): Uint8Array {
  const strings = new StringTable();
  const sections = listSections(object, strings, addresses);
  const names = [...sections.map(({ name }) => name), ".strtab"].map((name) => strings.add(name));
  sections.push(tableSection(".strtab", SHT.STRTAB, strings.bytes));

  let end = HEADER_SIZE;
  const offsets = sections.map(({ data }) => {
    const offset = alignTo(end, 16);
    end = offset + (data?.length ?? 0);
    return offset;
  });
  const headers = alignTo(end, 8);
  const bytes = new Uint8Array(headers + (sections.length + 1) * SECTION_HEADER_SIZE);
  const view = new DataView(bytes.buffer);
  bytes.set(object.header);
  setUint64(view, 40, headers);
  view.setUint16(60, sections.length + 1, true);
  view.setUint16(62, sections.length, true);
  for (const [index, section] of sections.entries()) {
    const at = headers + (index + 1) * SECTION_HEADER_SIZE;
    if (section.data) bytes.set(section.data, offsets[index]);
    view.setUint32(at, names[index], true);
    view.setUint32(at + 4, section.type, true);
    view.setUint32(at + 8, section.flags, true);
    view.setBigUint64(at + 16, section.address ?? 0n, true);
    setUint64(view, at + 24, offsets[index]);
    setUint64(view, at + 32, section.size);
    view.setUint32(at + 40, section.link ?? 0, true);
    view.setUint32(at + 44, section.info ?? 0, true);
    setUint64(view, at + 48, section.align);
    if (section.type === SHT.SYMTAB || section.type === SHT.RELA) setUint64(view, at + 56, ENTRY_SIZE);
  }
  return bytes;
}
