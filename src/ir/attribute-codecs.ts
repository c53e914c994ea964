// Encodes and decodes the attributes whose argument is packed into an integer. The encodings match bitcode's, except
// that `memory` lacks the format version that LLVM 21 and later write in its top byte.

import { UsageError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";

/** A number wherever that is exact. */
export type PackedValue = number | bigint;

interface Codec {
  format(value: PackedValue): string;
  parse(text: string): PackedValue;
}

/** Names for groups of bits. A group comes before the groups that it contains. */
type BitNames = Readonly<Record<string, number>>;

function lookUp(what: string, word: string, names: BitNames): number {
  if (Object.hasOwn(names, word)) return names[word];
  const known = Object.keys(names);
  throw new UsageError(`"${word}" is not ${what}.${didYouMean(word, known) || ` Use one of: ${known.join(", ")}.`}`);
}

function nameBits(bits: number, names: BitNames): string[] {
  const found: string[] = [];
  let left = bits;
  for (const [name, mask] of Object.entries(names)) {
    if (mask === 0 || (left & mask) !== mask) continue;
    found.push(name);
    left &= ~mask;
  }
  return found;
}

function splitTrimmed(text: string, separator: string): string[] {
  return text.split(separator).map((part) => part.trim());
}

/** The position of each location's two bits in `memory`: 1 for reading and 2 for writing. */
export const MEMORY_SHIFTS = { argmem: 0, inaccessiblemem: 2, errnomem: 4, target_mem0: 8, target_mem1: 10 } as const;
/** The position of the bits for all memory that has no name of its own. */
export const OTHER_MEMORY_SHIFT = 6;
/** An access times this is that access to every location. */
export const EVERY_MEMORY_LOCATION = 0b0101_0101_0101;
const ACCESSES = { none: 0, read: 1, write: 2, readwrite: 3 };

const memory: Codec = {
  format(value) {
    const effects = Number(value);
    const accessNames = Object.keys(ACCESSES);
    const other = (effects >> OTHER_MEMORY_SHIFT) & 3;
    const parts = other !== 0 || effects === 0 ? [accessNames[other]] : [];
    for (const [location, shift] of Object.entries(MEMORY_SHIFTS)) {
      const access = (effects >> shift) & 3;
      if (access !== other) parts.push(`${location}: ${accessNames[access]}`);
    }
    return parts.join(", ");
  },
  parse(text) {
    let effects = 0;
    let sawLocation = false;
    for (const part of splitTrimmed(text, ",")) {
      const colon = part.indexOf(":");
      const access = lookUp("a kind of memory access", part.slice(colon + 1).trim(), ACCESSES);
      if (colon >= 0) {
        const location = part.slice(0, colon).trim();
        for (const name of location === "target_mem" ? ["target_mem0", "target_mem1"] : [location]) {
          const shift = lookUp("a memory location", name, MEMORY_SHIFTS);
          effects = (effects & ~(3 << shift)) | (access << shift);
        }
        sawLocation = true;
      } else if (sawLocation) {
        throw new UsageError("The default access of memory(...) must come before the locations.");
      } else {
        effects = access * EVERY_MEMORY_LOCATION;
      }
    }
    return effects;
  },
};

const CAPTURE_COMPONENTS = { none: 0, address: 3, address_is_null: 1, provenance: 12, read_provenance: 4 };

function formatCaptured(components: number): string {
  return nameBits(components, CAPTURE_COMPONENTS).join(", ") || "none";
}

function parseCaptured(text: string): number {
  const words = splitTrimmed(text, ",");
  if (words.length > 1 && words.includes("none")) {
    throw new UsageError('"none" cannot be combined with other components in captures(...).');
  }
  return words.reduce((bits, word) => bits | lookUp("a component of captures", word, CAPTURE_COMPONENTS), 0);
}

/** The low four bits are what the result captures, and the next four what is captured in any other way. */
const captures: Codec = {
  format(value) {
    const other = Number(value) >> 4;
    const returned = Number(value) & 15;
    if (other === returned) return formatCaptured(other);
    return `${other === 0 ? "" : `${formatCaptured(other)}, `}ret: ${formatCaptured(returned)}`;
  },
  parse(text) {
    const marker = /(^|,)\s?ret\s?:/.exec(text.replace(/\s+/g, " "));
    if (marker === null) return parseCaptured(text) * 0x11;
    const other = marker[1] === "" ? 0 : parseCaptured(marker.input.slice(0, marker.index));
    return (other << 4) | parseCaptured(marker.input.slice(marker.index + marker[0].length));
  },
};

const FLOAT_CLASSES = {
  all: 0x3ff,
  nan: 0x003,
  snan: 0x001,
  qnan: 0x002,
  inf: 0x204,
  ninf: 0x004,
  pinf: 0x200,
  zero: 0x060,
  nzero: 0x020,
  pzero: 0x040,
  sub: 0x090,
  nsub: 0x010,
  psub: 0x080,
  norm: 0x108,
  nnorm: 0x008,
  pnorm: 0x100,
};

const nofpclass: Codec = {
  format: (value) => nameBits(Number(value), FLOAT_CLASSES).join(" "),
  parse(text) {
    const words = text.trim().split(/\s+/);
    if (words.length > 1 || !/^\d+$/.test(words[0])) {
      return words.reduce((bits, word) => bits | lookUp("a floating-point class", word, FLOAT_CLASSES), 0);
    }
    const mask = Number(words[0]);
    if (mask === 0 || mask > FLOAT_CLASSES.all) throw new UsageError("The mask of nofpclass must be from 1 to 1023.");
    return mask;
  },
};

export const ALLOCATION_KINDS = { alloc: 1, realloc: 2, free: 4, uninitialized: 8, zeroed: 16, aligned: 32 } as const;

const allockind: Codec = {
  format: (value) => `"${nameBits(Number(value), ALLOCATION_KINDS).join(",")}"`,
  parse(text) {
    const words = splitTrimmed(text.trim().replace(/^"(.*)"$/, "$1"), ",");
    return words.reduce((bits, word) => bits | lookUp("a kind of allocation", word, ALLOCATION_KINDS), 0);
  },
};

/** The second half of `allocsize` when it has one argument. */
export const NO_ALLOCSIZE_COUNT = 0xffff_ffff;

/** The two 32-bit arguments of `allocsize` or `vscale_range`. */
export function unpackPair(value: PackedValue): [first: number, second: number] {
  const bits = BigInt(value);
  return [Number(bits >> 32n), Number(bits & 0xffff_ffffn)];
}

function packPair(first: number, second: number): PackedValue {
  const bits = (BigInt(first) << 32n) | BigInt(second);
  return bits > Number.MAX_SAFE_INTEGER ? bits : Number(bits);
}

function parsePair(name: string, text: string): [first: number, second?: number] {
  const parts = splitTrimmed(text, ",");
  if (parts.length > 2 || !parts.every((part) => /^\d+$/.test(part) && Number(part) <= 0xffff_ffff)) {
    throw new UsageError(`${name} takes one or two 32-bit numbers, not "${text}".`);
  }
  return parts.length === 1 ? [Number(parts[0])] : [Number(parts[0]), Number(parts[1])];
}

const allocsize: Codec = {
  format(value) {
    const [size, count] = unpackPair(value);
    return count === NO_ALLOCSIZE_COUNT ? `${size}` : `${size},${count}`;
  },
  parse(text) {
    const [size, count] = parsePair("allocsize", text);
    if (size === count) throw new UsageError("The two indices of allocsize cannot name the same parameter.");
    return packPair(size, count ?? NO_ALLOCSIZE_COUNT);
  },
};

const vscaleRange: Codec = {
  format: (value) => unpackPair(value).join(","),
  parse(text) {
    const [least, most] = parsePair("vscale_range", text);
    return packPair(least, most ?? least);
  },
};

const UNWIND_TABLES = { sync: 1, async: 2 };

const uwtable: Codec = {
  format: (value) => (Number(value) === UNWIND_TABLES.sync ? "sync" : ""),
  parse: (text) => lookUp("a kind of unwind table", text.trim() || "async", UNWIND_TABLES),
};

/** The value of `dead_on_return` with no number of bytes, which speaks of the whole object. */
export const WHOLE_OBJECT = 0xffff_ffff_ffff_ffffn;

const deadOnReturn: Codec = {
  format: (value) => (value === WHOLE_OBJECT ? "" : String(value)),
  parse(text) {
    if (text === "") return WHOLE_OBJECT;
    const bytes = /^\d+$/.test(text.trim()) ? BigInt(text) : 0n;
    if (bytes === 0n || bytes > WHOLE_OBJECT)
      throw new UsageError(`dead_on_return takes a number of bytes, not "${text}".`);
    return bytes > Number.MAX_SAFE_INTEGER ? bytes : Number(bytes);
  },
};

const DENORMAL_KINDS = { ieee: 0, preservesign: 1, positivezero: 2, dynamic: 3 };

/** A mode is two bits for what happens to denormal results, and above them two for denormal operands. */
function formatDenormalMode(mode: number): string {
  const names = Object.keys(DENORMAL_KINDS);
  return [...new Set([names[mode & 3], names[mode >> 2]])].join("|");
}

function parseDenormalMode(text: string): number {
  const kinds = splitTrimmed(text, "|").map((word) => lookUp("a denormal mode", word, DENORMAL_KINDS));
  if (kinds.length > 2) throw new UsageError("A mode of denormal_fpenv has at most two parts.");
  const [output, input = output] = kinds;
  return output | (input << 2);
}

/** The low four bits are the mode of all types but `float`, whose own mode is in the next four. */
const denormalEnvironment: Codec = {
  format(value) {
    const general = Number(value) & 15;
    const ofFloat = (Number(value) >> 4) & 15;
    if (general === ofFloat) return formatDenormalMode(general);
    return `${general === 0 ? "" : `${formatDenormalMode(general)}, `}float: ${formatDenormalMode(ofFloat)}`;
  },
  parse(text) {
    const marker = /(^|,)\s?float\s?:/.exec(text.replace(/\s+/g, " "));
    if (marker === null) return parseDenormalMode(text) * 0x11;
    const general = marker[1] === "" ? 0 : parseDenormalMode(marker.input.slice(0, marker.index));
    return general | (parseDenormalMode(marker.input.slice(marker.index + marker[0].length)) << 4);
  },
};

const CODECS: Readonly<Record<string, Codec>> = {
  allockind,
  allocsize,
  captures,
  dead_on_return: deadOnReturn,
  denormal_fpenv: denormalEnvironment,
  memory,
  nofpclass,
  uwtable,
  vscale_range: vscaleRange,
};

/** The packed attributes that can be written with no parentheses. */
export const OPTIONAL_ARGUMENTS: readonly string[] = ["uwtable", "dead_on_return"];

/** The text between a packed attribute's parentheses, or "" where it is written without any. */
export function formatPacked(name: string, value: PackedValue): string {
  return CODECS[name].format(value);
}

/** The value that the text between a packed attribute's parentheses stands for. */
export function parsePacked(name: string, text: string): PackedValue {
  return CODECS[name].parse(text);
}
