// Moves an object file's thread-local variables to the JIT's runtime. Position-independent code for x86-64 asks a function
// for their addresses (the psABI's general and local dynamic models), and that call is redirected. Any other
// model reaches into storage that only the system's loader can set up.
import { alignTo } from "../../../support/alignment.ts";
import { UnsupportedError } from "../../../support/errors.ts";
import { ADDRESS_FUNCTION, DESCRIPTOR_FIELDS, DESCRIPTOR_PREFIX, MEMBER_FUNCTION } from "../runtime/thread-locals.ts";
import { addSection, type ElfObject, type ElfSection, type ElfSymbol, EM, isLoaded, SHF, STB, STT } from "./object.ts";
import { R_X86_64 } from "./x86-64.ts";

/** Its first descriptor is that of a block with all the object's variables. One for each of those follows. */
export const DESCRIPTOR_SECTION = ".irsmith.thread_locals";

const WORD_SIZE = 8;
const DESCRIPTOR_SIZE = DESCRIPTOR_FIELDS.length * WORD_SIZE;

type Fields = Partial<Record<(typeof DESCRIPTOR_FIELDS)[number], number | ElfSymbol>>;

const localSymbol = (section: ElfSection): ElfSymbol => ({
  name: "",
  binding: STB.LOCAL,
  type: STT.SECTION,
  section,
  value: 0,
  size: 0,
});

export function refuseThreadLocal(object: ElfObject, name: string): never {
  const advice =
    object.machine === EM.X86_64 ? "Compile it with -fPIC, or make it a shared library" : "Make it a shared library";
  throw new UnsupportedError(
    `${object.name} reaches the thread-local variable "${name}" in a way that only the system's loader can set up. ${advice}.`,
  );
}

/** Replaces the object's thread-local sections by one template, and gives each one's offset in that. */
function gatherBlock(object: ElfObject) {
  const offsets = new Map<ElfSymbol["section"], number>();
  const parts = object.sections.filter(({ flags }) => flags & SHF.TLS);
  let size = 0;
  for (const part of parts) {
    offsets.set(part, alignTo(size, part.align));
    size = alignTo(size, part.align) + part.size;
  }
  const hasData = parts.some(({ data }) => data !== undefined);
  const template = hasData ? addSection(object, ".data", SHF.ALLOC | SHF.WRITE, new Uint8Array(size)) : undefined;
  for (const part of parts) {
    const start = offsets.get(part) as number;
    if (part.data) template?.data?.set(part.data, start);
    for (const relocation of part.relocations)
      template?.relocations.push({ ...relocation, offset: start + relocation.offset });
    object.sections.splice(object.sections.indexOf(part), 1);
  }
  return { offsets, template, size, align: Math.max(1, ...parts.map(({ align }) => align)) };
}

function writeDescriptor(section: ElfSection, index: number, fields: Fields): void {
  const view = new DataView((section.data as Uint8Array).buffer);
  for (const [place, name] of DESCRIPTOR_FIELDS.entries()) {
    const [offset, value = 0] = [index * DESCRIPTOR_SIZE + place * WORD_SIZE, fields[name]];
    if (typeof value === "number") view.setBigUint64(offset, BigInt(value), true);
    else section.relocations.push({ offset, type: R_X86_64.ABSOLUTE_64, symbol: value, addend: 0n });
  }
}

/** `offsetOf` gives a variable's offset in the block, if the object defines it. */
function redirectCode(
  object: ElfObject,
  section: ElfSection,
  block: ElfSymbol,
  offsetOf: (symbol: ElfSymbol) => number | undefined,
) {
  const { data, relocations } = section;
  for (const relocation of relocations.splice(0)) {
    const { type, symbol, offset, addend } = relocation;
    const inBlock = symbol && offsetOf(symbol);
    if (type === R_X86_64.TLSGD) {
      relocations.push({ ...relocation, type: R_X86_64.PC32 });
    } else if (type === R_X86_64.TLSLD) {
      relocations.push({ ...relocation, type: R_X86_64.PC32, symbol: block });
    } else if ((type === R_X86_64.DTPOFF32 || type === R_X86_64.DTPOFF64) && data && inBlock !== undefined) {
      new DataView(data.buffer, data.byteOffset).setInt32(offset, inBlock + Number(addend), true);
    } else if (symbol?.type !== STT.TLS && inBlock === undefined) {
      relocations.push(relocation);
    } else if (isLoaded(section)) {
      refuseThreadLocal(object, symbol?.name ?? "");
    }
  }
}

/** Edits an object that was just read. Its thread-local symbols become those of descriptors, as a module's do. */
export function redirectThreadLocals(object: ElfObject): ElfObject {
  const variables = object.symbols.filter(({ type }) => type === STT.TLS);
  if (variables.length === 0 || object.machine !== EM.X86_64) return object;
  const { offsets, template, size, align } = gatherBlock(object);
  const offsetOf = ({ section, value }: ElfSymbol) =>
    offsets.has(section) ? (offsets.get(section) as number) + value : undefined;
  const defined = variables.filter(({ section }) => offsets.has(section));
  const descriptors = addSection(
    object,
    DESCRIPTOR_SECTION,
    SHF.ALLOC | SHF.WRITE,
    new Uint8Array((defined.length + 1) * DESCRIPTOR_SIZE),
  );
  const block = localSymbol(descriptors);
  const find: ElfSymbol = {
    name: MEMBER_FUNCTION,
    binding: STB.GLOBAL,
    type: STT.NOTYPE,
    section: "undefined",
    value: 0,
    size: 0,
  };
  const templateSymbol = template && localSymbol(template);
  for (const section of object.sections) redirectCode(object, section, block, offsetOf);

  writeDescriptor(descriptors, 0, { size, align, template: templateSymbol });
  for (const [index, variable] of defined.entries()) {
    writeDescriptor(descriptors, index + 1, { find, library: block, name: offsetOf(variable) });
    const isInComdat = (variable.section as ElfSection).group !== undefined && variable.binding !== STB.LOCAL;
    Object.assign(variable, { section: descriptors, value: (index + 1) * DESCRIPTOR_SIZE, size: DESCRIPTOR_SIZE });
    if (isInComdat) variable.binding = STB.WEAK;
  }
  for (const variable of variables)
    Object.assign(variable, { name: DESCRIPTOR_PREFIX + variable.name, type: STT.NOTYPE });
  for (const symbol of object.symbols) if (symbol.name === "__tls_get_addr") symbol.name = ADDRESS_FUNCTION;
  object.symbols.push(block, find, ...(templateSymbol ? [templateSymbol] : []));
  return object;
}
