import { decodeText } from "../../../support/text.ts";
import { ToolError } from "../../errors.ts";
import {
  type ElfObject,
  type ElfSection,
  type ElfSymbol,
  ENTRY_SIZE,
  HEADER_SIZE,
  SECTION_HEADER_SIZE,
  SHF,
  SHN,
  SHT,
  STT,
} from "./object.ts";

/** The magic number, then ELFCLASS64 and ELFDATA2LSB. */
const IDENTITY = [0x7f, 0x45, 0x4c, 0x46, 2, 1];
const ET_REL = 1;
const GRP_COMDAT = 1;
const SPECIAL_SECTIONS: Record<number, ElfSymbol["section"]> = {
  [SHN.UNDEF]: "undefined",
  [SHN.ABS]: "absolute",
  [SHN.COMMON]: "common",
};

export function isElfObject(bytes: Uint8Array): boolean {
  return IDENTITY.every((byte, index) => bytes[index] === byte) && bytes[16] === ET_REL;
}

/** Nothing real is larger, or more widely aligned, and LLVM's linker trusts what it is given. */
const MOST_BYTES = 2 ** 40;

function checkConsistent({ sections, symbols }: ElfObject): void {
  const isPowerOfTwo = (number: number) => number <= MOST_BYTES && Number.isInteger(Math.log2(number));
  const isSound = ({ size, align, data, relocations }: ElfSection) =>
    size <= MOST_BYTES && isPowerOfTwo(align) && relocations.every(({ offset }) => offset < (data?.length ?? 0));
  const isInPlace = ({ section, value }: ElfSymbol) => typeof section === "string" || value <= section.size;
  // The relocations of a compressed section count in its uncompressed bytes.
  const plain = sections.filter(({ flags }) => !(flags & SHF.COMPRESSED));
  if (!plain.every(isSound) || !symbols.filter(({ type }) => type === STT.FUNC).every(isInPlace))
    throw new RangeError();
}

function parse(name: string, bytes: Uint8Array): ElfObject {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const u16 = (at: number) => view.getUint16(at, true);
  const u32 = (at: number) => view.getUint32(at, true);
  const u64 = (at: number) => u32(at) + u32(at + 4) * 2 ** 32;
  const text = (at: number) => decodeText(bytes, at, bytes.indexOf(0, at));
  const element = <T>(list: readonly T[], index: number): T => {
    if (index >= list.length) throw new RangeError();
    return list[index];
  };

  // A count or index that does not fit the file's header is in that of section 0.
  const table = u64(40);
  const count = u16(60) || u64(table + 32);
  if (table + count * SECTION_HEADER_SIZE > bytes.length) throw new RangeError();
  const headers = Array.from({ length: count }, (_, index) => {
    const at = table + index * SECTION_HEADER_SIZE;
    const [type, offset, size] = [u32(at + 4), u64(at + 24), index === 0 ? 0 : u64(at + 32)];
    if (type !== SHT.NOBITS && offset + size > bytes.length) throw new RangeError();
    return { at, type, offset, size, link: u32(at + 40), info: u32(at + 44) };
  });
  const sectionNames = element(headers, u16(62) === SHN.XINDEX ? u32(table + 40) : u16(62)).offset;
  const sections = headers.map(
    ({ at, type, offset, size }): ElfSection => ({
      name: text(sectionNames + u32(at)),
      type,
      flags: u32(at + 8),
      align: Math.max(u64(at + 48), 1),
      size,
      data: type === SHT.NOBITS ? undefined : bytes.subarray(offset, offset + size),
      relocations: [],
    }),
  );

  const symbols: ElfSymbol[] = [];
  const symbolTable = headers.find(({ type }) => type === SHT.SYMTAB);
  const wideIndices = headers.find(({ type }) => type === SHT.SYMTAB_SHNDX)?.offset ?? 0;
  for (let index = 0; symbolTable && index < symbolTable.size / ENTRY_SIZE; index++) {
    const at = symbolTable.offset + index * ENTRY_SIZE;
    const place = u16(at + 6);
    symbols.push({
      name: text(element(headers, symbolTable.link).offset + u32(at)),
      binding: bytes[at + 4] >> 4,
      type: bytes[at + 4] & 0xf,
      section:
        SPECIAL_SECTIONS[place] ?? element(sections, place === SHN.XINDEX ? u32(wideIndices + 4 * index) : place),
      value: u64(at + 8),
      size: u64(at + 16),
    });
  }

  for (const { type, offset, size, info } of headers) {
    if (type === SHT.RELA) {
      const { relocations } = element(sections, info);
      for (let at = offset; at < offset + size; at += ENTRY_SIZE) {
        const symbol = u32(at + 12) === 0 ? undefined : element(symbols, u32(at + 12));
        relocations.push({ offset: u64(at), type: u32(at + 8), symbol, addend: view.getBigInt64(at + 16, true) });
      }
    } else if (type === SHT.GROUP && u32(offset) === GRP_COMDAT) {
      const { name: signature, section } = element(symbols, info);
      const group = signature || (section as ElfSection).name;
      for (let at = offset + 4; at < offset + size; at += 4) element(sections, u32(at)).group = group;
    }
  }
  const header = bytes.subarray(0, HEADER_SIZE);
  return { name, header, machine: u16(18), sections: sections.slice(1), symbols: symbols.slice(1) };
}

/** Reads a file for which `isElfObject` holds. The result shares its bytes. */
export function readElf(name: string, bytes: Uint8Array): ElfObject {
  try {
    const object = parse(name, bytes);
    checkConsistent(object);
    return object;
  } catch (error) {
    // By name, since under Jest the runtime's own errors come from another realm.
    if ((error as Error).name !== "RangeError") throw error;
    throw new ToolError(`The object file ${name} is cut short or damaged.`);
  }
}
