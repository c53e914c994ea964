// What a system linker and loader do for a program before it starts: section bounds, constructors and ifuncs.
import { UnsupportedError } from "../../../support/errors.ts";
import { type Piece, STRUCTOR_SECTION } from "./merge.ts";
import { addSection, defineSymbol, type ElfObject, type ElfSection, EM, SHF, STB, STT } from "./object.ts";

export const DEFAULT_PRIORITY = 65535;
const POINTER_SIZE = 8;

/** Defines `__start_NAME` and `__stop_NAME` where they are used and there is such a section. */
export function defineSectionBounds({ symbols, sections }: ElfObject): void {
  for (const symbol of symbols) {
    if (symbol.section !== "undefined") continue;
    const [, bound, name] = /^__(start|stop)_([A-Za-z_]\w*)$/.exec(symbol.name) ?? [];
    const section = name === undefined ? undefined : sections.find((each) => each.name === name);
    if (section) Object.assign(symbol, { section, value: bound === "start" ? 0 : section.size, binding: STB.GLOBAL });
  }
}

/** A place in an object that holds the address of a constructor or destructor. */
export interface StructorSlot {
  readonly kind: "ctors" | "dtors";
  readonly priority: number;
  readonly objectIndex: number;
  readonly section: ElfSection;
  readonly offset: number;
}

/** In the order of `.init_array` and `.fini_array`, apart from priorities. */
export function structorSlots(pieces: readonly Piece[]): StructorSlot[] {
  return pieces.flatMap(({ input, objectIndex, output, offset }) => {
    const [, family, digits] = STRUCTOR_SECTION.exec(input.name) ?? [];
    if (family === undefined) return [];
    // .ctors and .dtors are the older form, in which both the entries and the priorities run the other way.
    const isReversed = family === "ctors" || family === "dtors";
    const stated = digits === undefined ? undefined : isReversed ? DEFAULT_PRIORITY - Number(digits) : Number(digits);
    const priority = family === "preinit_array" ? -1 : (stated ?? DEFAULT_PRIORITY);
    const kind = family === "fini_array" || family === "dtors" ? "dtors" : "ctors";
    const slots = Array.from({ length: input.size / POINTER_SIZE }, (_, index): StructorSlot => {
      return { kind, priority, objectIndex, section: output, offset: offset + index * POINTER_SIZE };
    });
    return isReversed ? slots.reverse() : slots;
  });
}

/** Code that jumps to the address in a pointer, and the relocations by which it finds that pointer. */
const JUMPS: Record<number, { code: number[]; relocations: [offset: number, type: number, addend: bigint][] }> = {
  // jmp *pointer(%rip), with R_X86_64_PC32
  [EM.X86_64]: { code: [0xff, 0x25, 0, 0, 0, 0], relocations: [[2, 2, -4n]] },
  // adrp x16, pointer; ldr x16, [x16, :lo12:pointer]; br x16, with ADR_PREL_PG_HI21 and LDST64_ABS_LO12_NC
  [EM.AARCH64]: {
    code: [0x10, 0, 0, 0x90, 0x10, 0x02, 0x40, 0xf9, 0x00, 0x02, 0x1f, 0xd6],
    relocations: [
      [0, 275, 0n],
      [4, 286, 0n],
    ],
  },
};
const JUMP_SIZE = 16;

/** An ifunc that now jumps through `pointer`, which is to be set to what `resolver` returns. Both are symbols. */
export interface IndirectFunction {
  readonly resolver: string;
  readonly pointer: string;
}

/** ORC's linkers would take an ifunc's resolver for the function itself. */
export function replaceIndirectFunctions(object: ElfObject): IndirectFunction[] {
  const ifuncs = object.symbols.filter(({ type, section }) => type === STT.GNU_IFUNC && typeof section !== "string");
  if (ifuncs.length === 0) return [];
  const jump = JUMPS[object.machine];
  if (!jump) throw new UnsupportedError(`"${ifuncs[0].name}" is an ifunc, which the JIT cannot run on this processor.`);
  const code = new Uint8Array(ifuncs.length * JUMP_SIZE);
  const jumps = addSection(object, ".text.ifuncs", SHF.ALLOC | SHF.EXECINSTR, code);
  const pointers = addSection(
    object,
    ".data.ifuncs",
    SHF.ALLOC | SHF.WRITE,
    new Uint8Array(ifuncs.length * POINTER_SIZE),
  );
  return ifuncs.map((ifunc, index) => {
    const resolver = defineSymbol(object, `irsmith.resolver.${index}`, ifunc.section as ElfSection, ifunc.value);
    const pointer = defineSymbol(object, `irsmith.resolved.${index}`, pointers, index * POINTER_SIZE);
    const start = index * JUMP_SIZE;
    code.set(jump.code, start);
    for (const [offset, type, addend] of jump.relocations) {
      jumps.relocations.push({ offset: start + offset, type, symbol: pointer, addend });
    }
    Object.assign(ifunc, { type: STT.FUNC, section: jumps, value: start, size: jump.code.length });
    return { resolver: resolver.name, pointer: pointer.name };
  });
}
