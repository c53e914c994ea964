// Code that GCC compiled for an x86-64 executable takes every symbol to be within 2 GB, and a system linker makes that
// so by copying data into the executable. In the JIT a symbol may be anywhere, so such references are rewritten.
import { UnsupportedError } from "../../../support/errors.ts";
import {
  addSection,
  type ElfObject,
  type ElfRelocation,
  type ElfSymbol,
  EM,
  isLoaded,
  SHF,
  STB,
  STT,
} from "./object.ts";
import { R_X86_64 } from "./x86-64.ts";

const OPCODE = { mov: 0x8b, lea: 0x8d, call: 0xe8, jmp: 0xe9 };
/** A displacement counts from its own end. */
const TO_END = -4n;
/** Variables of the C library that programs read and never set, so that a copy is as good. */
const STREAMS = ["stdin", "stdout", "stderr"];

/** Refuses code that only works at an address below 4 GB. */
export function refuseFixedAddresses(object: ElfObject): void {
  if (object.machine !== EM.X86_64) return;
  const isFixed = ({ type, symbol }: ElfRelocation) =>
    (type === R_X86_64.ABSOLUTE_32 || type === R_X86_64.ABSOLUTE_32S) && symbol?.section !== "absolute";
  if (!object.sections.some((section) => isLoaded(section) && section.relocations.some(isFixed))) return;
  throw new UnsupportedError(`${object.name} is not position-independent, as the JIT needs. Compile it with -fPIC.`);
}

/** `readPointer` gives the current value of a variable outside the object. */
export function reachFarSymbols(object: ElfObject, readPointer: (name: string) => bigint | undefined): void {
  if (object.machine !== EM.X86_64) return;
  /** Instructions that are to load a nearby pointer, which holds a symbol's address and `value`, or `value` alone. */
  const loads: { relocation: ElfRelocation; symbol: ElfSymbol | undefined; value: bigint }[] = [];
  for (const { data, flags, relocations } of object.sections) {
    if (data === undefined || !(flags & SHF.EXECINSTR)) continue;
    for (const relocation of relocations) {
      const { type, symbol, offset, addend } = relocation;
      if (type !== R_X86_64.PC32 || symbol?.section !== "undefined") continue;
      const opcode = (data[offset - 1] & 0xc7) === 0x05 ? data[offset - 2] : data[offset - 1];
      const stream = STREAMS.includes(symbol.name) ? readPointer(symbol.name) : undefined;
      if (data[offset - 1] === OPCODE.call || data[offset - 1] === OPCODE.jmp) {
        relocation.type = R_X86_64.PLT32;
      } else if (opcode === OPCODE.lea) {
        data[offset - 2] = OPCODE.mov;
        loads.push({ relocation, symbol, value: addend - TO_END });
      } else if (stream !== undefined && addend === TO_END && !isStore(opcode)) {
        loads.push({ relocation, symbol: undefined, value: stream });
      }
    }
  }
  if (loads.length === 0) return;

  const values = new BigInt64Array(loads.length);
  const section = addSection(object, ".data.far", SHF.ALLOC | SHF.WRITE, new Uint8Array(values.buffer));
  const start: ElfSymbol = { name: "", binding: STB.LOCAL, type: STT.SECTION, section, value: 0, size: 0 };
  object.symbols.push(start);
  for (const [index, { relocation, symbol, value }] of loads.entries()) {
    const offset = index * values.BYTES_PER_ELEMENT;
    if (symbol === undefined) values[index] = value;
    else section.relocations.push({ offset, type: R_X86_64.ABSOLUTE_64, symbol, addend: value });
    Object.assign(relocation, { symbol: start, addend: BigInt(offset) + TO_END });
  }
}

/** Whether an instruction writes its memory operand: `mov`, `xchg`, `pop`, or an SSE `movq`. */
function isStore(opcode: number): boolean {
  return [0x89, 0x87, 0x8f, 0xd6].includes(opcode);
}
