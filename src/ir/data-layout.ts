import { alignTo } from "../support/alignment.ts";
import { UsageError } from "../support/errors.ts";
import { checkType, type IntegerType, intType, type StructType, type Type } from "./types.ts";

interface Alignments {
  readonly abi: number;
  readonly preferred: number;
}

interface PointerSpec extends Alignments {
  readonly bits: number;
  readonly indexBits: number;
}

interface StructLayout {
  readonly size: number;
  readonly align: number;
  readonly offsets: readonly number[];
}

/** What holds where a layout is silent (LangRef, "Data Layout"). */
const DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-a:0:64";

const SPEC = {
  primitive: /^([ifv])(\d+):(\d+)(?::(\d+))?$/,
  pointer: /^p[uezo]*(\d*)(?:\(([^()]+)\))?:(\d+):(\d+)(?::(\d+)(?::(\d+))?)?$/,
  aggregate: /^a0*:(\d+)(?::(\d+))?$/,
  addressSpace: /^([APG])(\d+)$/,
  stack: /^(?:S|F[in])(\d+)$/,
  other: /^(?:m:[eloamxw]|n0*[1-9]\d*(?::0*[1-9]\d*)*|ni(?::0*[1-9]\d*)+|s.*)$/,
};
const MAX_FIELD = 2 ** 24 - 1;

const powerOfTwoAbove = (size: number): number => 2 ** Math.ceil(Math.log2(Math.max(size, 1)));

/** Whether values of a type have a size, and so can be in memory. A scalable size counts. */
export function isSized(type: Type): boolean {
  switch (type.kind) {
    case "integer":
    case "float":
    case "pointer":
    case "vector":
    case "x86_amx":
      return true;
    case "array":
      return isSized(type.element);
    case "struct":
      return isSizedStruct(type);
    case "target":
      return targetTypeStorage(type.name) !== undefined;
    default:
      return false;
  }
}

const sizedStructs = new WeakSet<StructType>();

function isSizedStruct(type: StructType): boolean {
  if (sizedStructs.has(type)) return true;
  if (type.opaque || !type.fields.every(isSized)) return false;
  // Scalable vectors have a size in a struct only when the fields are all alike.
  if (type.fields.some(isScalable) && type.fields.some((field) => field !== type.fields[0])) return false;
  sizedStructs.add(type);
  return true;
}

const scalableStructs = new WeakMap<StructType, boolean>();

/** Whether the size of a type is multiplied by `vscale` at run time. */
export function isScalable(type: Type): boolean {
  if (type.kind === "vector") return type.scalable;
  if (type.kind === "target") return targetTypeStorage(type.name) === "scalable";
  if (type.kind === "array") return isScalable(type.element);
  if (type.kind !== "struct" || type.opaque) return false;
  return scalableStructs.get(type) ?? learnIfScalable(type);
}

function learnIfScalable(type: StructType): boolean {
  const scalable = type.fields.some(isScalable);
  scalableStructs.set(type, scalable);
  return scalable;
}

/** How the target types that have a size are stored (LLVM's pages for each target). */
function targetTypeStorage(name: string): "pointer" | "scalable" | "barrier" | undefined {
  if (name.startsWith("spirv.") || name.startsWith("dx.")) return "pointer";
  if (name === "aarch64.svcount" || name === "riscv.vector.tuple") return "scalable";
  return name === "amdgcn.named.barrier" ? "barrier" : undefined;
}

/**
 * Sizes, alignments and offsets on a target, in bytes.
 * @example module.dataLayout.offsetOf(structType([i8, i64]), 1) // 8 on x86-64
 */
export class DataLayout {
  /** The address space of allocas. */
  readonly allocaAddressSpace: number = 0;
  /** The address space of functions. */
  readonly programAddressSpace: number = 0;
  /** The address space of global variables. */
  readonly globalsAddressSpace: number = 0;
  /** @internal The address spaces that the layout names, as in `p2(global):32:32`. */
  readonly addressSpaceNames = new Map<string, number>();
  private readonly text: string;
  private readonly alignsVectorsAsElements: boolean = false;
  private readonly isBigEndian: boolean = false;
  private readonly primitives = {
    i: new Map<number, Alignments>(),
    f: new Map<number, Alignments>(),
    v: new Map<number, Alignments>(),
  };
  private readonly pointers = new Map<number, PointerSpec>();
  private aggregate: Alignments = { abi: 1, preferred: 8 };
  private readonly structs = new WeakMap<StructType, StructLayout>();
  private readonly scalarAlignments = new Map<Type, Alignments>();

  /** Parses a data layout string. The empty string gives LLVM's defaults. */
  constructor(text = "") {
    this.text = text;
    for (const spec of (text === "" ? DEFAULTS : `${DEFAULTS}-${text}`).split("-")) {
      const space = SPEC.addressSpace.exec(spec);
      if (spec === "e" || spec === "E") this.isBigEndian = spec === "E";
      else if (spec === "ve") this.alignsVectorsAsElements = true;
      else if (space?.[1] === "A") this.allocaAddressSpace = this.field(spec, space[2], 0);
      else if (space?.[1] === "P") this.programAddressSpace = this.field(spec, space[2], 0);
      else if (space?.[1] === "G") this.globalsAddressSpace = this.field(spec, space[2], 0);
      else this.readSpec(spec);
    }
  }

  private readSpec(spec: string): void {
    const primitive = SPEC.primitive.exec(spec);
    const pointer = SPEC.pointer.exec(spec);
    const aggregate = SPEC.aggregate.exec(spec);
    const stack = SPEC.stack.exec(spec);
    if (primitive !== null) {
      const [, letter, size, abi, preferred] = primitive;
      const alignments = this.alignments(spec, abi, preferred);
      if (letter === "i" && size === "8" && alignments.abi !== 1) this.refuse(spec, "i8 must be aligned to 8 bits");
      this.primitives[letter as "i" | "f" | "v"].set(this.field(spec, size, 1), alignments);
    } else if (pointer !== null) {
      const [, space, name, size, abi, preferred, index = size] = pointer;
      if (name !== undefined) this.addressSpaceNames.set(name, this.field(spec, space, 0));
      const bits = this.field(spec, size, 1);
      const indexBits = this.field(spec, index, 1);
      if (indexBits > bits) this.refuse(spec, "the index is wider than the pointer");
      this.pointers.set(this.field(spec, space, 0), { bits, indexBits, ...this.alignments(spec, abi, preferred) });
    } else if (aggregate !== null) {
      this.aggregate = this.alignments(spec, Number(aggregate[1]) === 0 ? "8" : aggregate[1], aggregate[2]);
    } else if (stack !== null) this.alignments(spec, stack[1], undefined);
    else if (!SPEC.other.test(spec)) this.refuse(spec, "it is not a known specification");
  }

  private field(spec: string, digits: string, least: number): number {
    const value = Number(digits);
    return value >= least && value <= MAX_FIELD ? value : this.refuse(spec, `${digits} is out of range`);
  }

  private alignments(spec: string, abiBits: string, preferredBits: string | undefined): Alignments {
    const [abi, preferred] = [abiBits, preferredBits ?? abiBits].map((bits) => Number(bits) / 8);
    if ([abi, preferred].some((bytes) => bytes !== powerOfTwoAbove(bytes) || bytes * 8 > 0xffff)) {
      this.refuse(spec, "an alignment must be 8 bits times a power of two, below 2^16");
    }
    if (preferred < abi) this.refuse(spec, "the preferred alignment is below the required one");
    return { abi, preferred };
  }

  private refuse(spec: string, reason: string): never {
    throw new UsageError(`The data layout has an error at "${spec}": ${reason}.`);
  }

  /** Whether the most significant byte comes first in memory. */
  get bigEndian(): boolean {
    return this.isBigEndian;
  }

  /** The layout string. */
  toString(): string {
    return this.text;
  }

  /** The width of a pointer in bits. */
  pointerBits(addressSpace = 0): number {
    return this.pointerSpec(addressSpace).bits;
  }

  /** The integer type of offsets and sizes, like C's `size_t`. */
  indexType(addressSpace = 0): IntegerType {
    return intType(this.pointerSpec(addressSpace).indexBits);
  }

  /** The distance between elements of an array of the type, like C's `sizeof`. */
  sizeOf(type: Type): number {
    return this.exact(type, this.paddedSize(type));
  }

  /** The bytes that a store of the type can write. */
  storeSizeOf(type: Type): number {
    return this.exact(type, Math.ceil(this.sizeInBits(type) / 8));
  }

  /** The size of the type in bits, without tail padding. For a scalable type, the minimum size. */
  sizeInBits(type: Type): number {
    this.checkSized(type);
    switch (type.kind) {
      case "integer":
      case "float":
        return type.bits;
      case "pointer":
        return this.pointerBits(type.addressSpace);
      case "vector":
        return type.length * this.sizeInBits(type.element);
      case "array":
        return type.length * this.paddedSize(type.element) * 8;
      case "struct":
        return this.structLayout(type).size * 8;
      case "target":
        return targetTypeStorage(type.name) === "pointer"
          ? this.pointerBits()
          : type.name === "aarch64.svcount"
            ? 16
            : 128;
      default:
        return 8192;
    }
  }

  /** The ABI alignment of the type. */
  alignOf(type: Type): number {
    // Every load and store asks.
    if (type?.alignedBy !== this) {
      const { abi } = this.alignmentsOf(type);
      type.alignment = abi;
      type.alignedBy = this;
    }
    return type.alignment;
  }

  /** The preferred alignment of the type, which allocas and globals get. */
  preferredAlignOf(type: Type): number {
    return this.alignmentsOf(type).preferred;
  }

  /** The offset of a struct's field. */
  offsetOf(type: StructType, index: number): number {
    this.checkSized(type);
    const offset = type.kind === "struct" ? this.structLayout(type).offsets[index] : undefined;
    if (offset === undefined) throw new UsageError(`${type} has no field ${index}.`);
    return this.exact(type, offset);
  }

  private exact(type: Type, size: number): number {
    if (isScalable(type)) throw new UsageError(`The size of ${type} is known only at run time: it depends on vscale.`);
    if (!Number.isSafeInteger(size)) throw new UsageError(`${type} is larger than 2^53 bytes.`);
    return size;
  }

  private checkSized(type: Type): void {
    checkType("What is measured", type);
    if (!isSized(type)) throw new UsageError(`${type} has no size.`);
  }

  private paddedSize(type: Type): number {
    return alignTo(Math.ceil(this.sizeInBits(type) / 8), this.alignOf(type));
  }

  private pointerSpec(addressSpace: number): PointerSpec {
    return this.pointers.get(addressSpace) ?? (this.pointers.get(0) as PointerSpec);
  }

  private alignmentsOf(type: Type): Alignments {
    const known = this.scalarAlignments.get(type);
    if (known !== undefined) return known;
    this.checkSized(type);
    if (type.kind === "array") return this.alignmentsOf(type.element);
    if (type.kind === "struct") {
      const { align } = this.structLayout(type);
      const abi = type.packed ? 1 : Math.max(align, this.aggregate.abi);
      return { abi, preferred: Math.max(align, this.aggregate.preferred) };
    }
    const alignments = this.listedAlignments(type);
    this.scalarAlignments.set(type, alignments);
    return alignments;
  }

  private listedAlignments(type: Type): Alignments {
    if (type.kind === "pointer") return this.pointerSpec(type.addressSpace);
    if (type.kind === "x86_amx") return { abi: 64, preferred: 64 };
    if (type.kind === "target" && targetTypeStorage(type.name) === "pointer") return this.pointerSpec(0);
    const bits = this.sizeInBits(type);
    if (type.kind === "integer") {
      // An unlisted width takes after the next wider one, or else the widest.
      const widths = [...this.primitives.i.keys()].sort((a, b) => a - b);
      return this.primitives.i.get(widths.find((width) => width >= bits) ?? widths[widths.length - 1]) as Alignments;
    }
    if (type.kind === "vector" && this.alignsVectorsAsElements && !this.primitives.v.has(bits)) {
      return this.listedAlignments(type.element);
    }
    const natural = powerOfTwoAbove(Math.ceil(bits / 8));
    return this.primitives[type.kind === "float" ? "f" : "v"].get(bits) ?? { abi: natural, preferred: natural };
  }

  private structLayout(type: StructType): StructLayout {
    let layout = this.structs.get(type);
    if (layout !== undefined) return layout;
    const offsets: number[] = [];
    let size = 0;
    let align = 1;
    for (const field of type.fields) {
      const fieldAlign = type.packed ? 1 : this.alignOf(field);
      size = alignTo(size, fieldAlign);
      offsets.push(size);
      size += this.paddedSize(field);
      align = Math.max(align, fieldAlign);
    }
    layout = { size: alignTo(size, align), align, offsets };
    this.structs.set(type, layout);
    return layout;
  }
}
