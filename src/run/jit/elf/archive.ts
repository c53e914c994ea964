// Static libraries, in the System V and GNU form of `ar`.
import { decodeText } from "../../../support/text.ts";
import { ToolError } from "../../errors.ts";

const MAGIC = "!<arch>\n";
/** A thin archive holds the paths of its members, and not their bytes. */
const THIN_MAGIC = "!<thin>\n";
const MEMBER_HEADER_SIZE = 60;
/** The size of a number in the index, by the name of the member that holds it. */
const INDEX_WIDTHS: Record<string, number> = { "/": 4, "/SYM64/": 8 };

export interface ArchiveMember {
  readonly name: string;
  /** Undefined in a thin archive, where `name` is a path from the archive's folder. */
  readonly bytes: Uint8Array | undefined;
}

const magicOf = (bytes: Uint8Array) => decodeText(bytes.subarray(0, MAGIC.length));

export function isArchive(bytes: Uint8Array): boolean {
  return [MAGIC, THIN_MAGIC].includes(magicOf(bytes));
}

/** The member that defines each symbol, according to the archive's index. */
export function readArchive(path: string, bytes: Uint8Array): Map<string, ArchiveMember> {
  const damaged = () => new ToolError(`The archive ${path} is cut short or damaged.`);
  const isThin = magicOf(bytes) === THIN_MAGIC;
  const members = new Map<number, ArchiveMember>();
  let index: { width: number; content: Uint8Array } | undefined;
  let longNames: Uint8Array = new Uint8Array(0);
  for (let at = MAGIC.length; at < bytes.length; ) {
    const field = (start: number, end: number) => decodeText(bytes.subarray(at + start, at + end)).trimEnd();
    const name = field(0, 16);
    const isTable = name === "//" || Object.hasOwn(INDEX_WIDTHS, name);
    const size = isThin && !isTable ? 0 : Number(field(48, 58));
    const start = at + MEMBER_HEADER_SIZE;
    if (!Number.isInteger(size) || size < 0 || start + size > bytes.length) throw damaged();
    const content = bytes.subarray(start, start + size);
    if (name === "//") longNames = content;
    else if (isTable) index ??= { width: INDEX_WIDTHS[name], content };
    else {
      const nameAt = /^\/\d+$/.test(name) ? Number(name.slice(1)) : undefined;
      const fullName =
        nameAt === undefined ? name : decodeText(longNames.subarray(nameAt, longNames.indexOf(0x0a, nameAt)));
      members.set(at, { name: fullName.replace(/\/$/, ""), bytes: isThin ? undefined : content });
    }
    at = start + size + (size & 1);
  }

  const definitions = new Map<string, ArchiveMember>();
  if (members.size === 0 && index === undefined) return definitions;
  if (index === undefined) throw new ToolError(`The archive ${path} has no index of its symbols. Run ranlib on it.`);
  const { width, content } = index;
  const numberAt = (place: number) =>
    content.subarray(place * width, (place + 1) * width).reduce((value, byte) => value * 256 + byte, 0);
  const count = numberAt(0);
  const names = decodeText(content.subarray((count + 1) * width)).split("\0");
  if (names.length < count) throw damaged();
  for (let place = 0; place < count; place++) {
    const member = members.get(numberAt(place + 1));
    if (member === undefined) throw damaged();
    if (!definitions.has(names[place])) definitions.set(names[place], member);
  }
  return definitions;
}
