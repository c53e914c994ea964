import {
  alignAfter,
  copyBytes,
  loadScalar,
  offsetPlace,
  type Place,
  refuse,
  storeScalar,
  targetOf,
  temporary,
  withoutAtomic,
} from "../../abi/emit/memory.ts";
import { memoryType } from "../../abi/ir-types.ts";
import type { Builder } from "../../build/builder.ts";
import { qualify } from "../../c/constructors.ts";
import { type CFieldLayout, sizeOf } from "../../c/layout.ts";
import { findMember } from "../../c/members.ts";
import { spell } from "../../c/spell.ts";
import type { CType } from "../../c/types.ts";
import { describeArgument } from "../../ir/arguments.ts";
import type { IntegerType, PointerType } from "../../ir/types.ts";
import { Value, type ValueOf } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { type BitRange, bytesOf, containerOf, loadAtomic, loadBitField, storeAtomic, storeBitField } from "./access.ts";
import { type CInput, checkBitFieldInput, initialize, isObjectType, toPlace, toScalar } from "./inputs.ts";

/**
 * What C gives back: an IR value for a scalar or vector, and a {@link CObject} for a struct, union, array, complex
 * number or `va_list`. Only the header knows which, so TypeScript lets it be used as either.
 */
export type CValue = Value & CObject;

/** A path such as `"origin.x"` or `"points[2].y"`, or an index into an array. */
export type CMember = string | number | ValueOf<IntegerType>;

/**
 * A C object in memory. Its methods add code where its builder stands at the time.
 * @example
 * const stream = zlib.alloca(b, "z_stream", { avail_in: length });
 * stream.set("next_in", buffer);
 * zlib.call(b, "deflate", [stream.address, zlib.constant("Z_FINISH")]);
 * const written = stream.get("total_out");
 */
export class CObject {
  /** Its C type. */
  readonly type: CType;
  /** @internal */
  readonly place: Place;
  /** @internal */
  readonly builder: Builder;
  /** @internal */
  readonly bitRange: BitRange | undefined;

  /** @internal */
  constructor(b: Builder, type: CType, place: Place, bitRange?: BitRange) {
    this.type = type;
    this.place = isVolatile(type) ? { ...place, volatile: true } : place;
    this.builder = b;
    this.bitRange = bitRange;
  }

  /** Its address. A bit-field has none. */
  get address(): Value<PointerType> {
    return this.bitRange ? refuse(this.builder, "address: a bit-field has none. Use get and set") : this.place.address;
  }

  /** The alignment that its address is known to have. */
  get align(): number {
    return this.place.align;
  }

  /**
   * A member or an element, as an object within this one. A complex number has `real` and `imag`. An index that is an
   * IR value counts as signed, and must be as wide as an `int` or wider.
   */
  at(member: CMember): CObject {
    if (typeof member !== "string") return this.element(member);
    const b = this.builder;
    const field = this.find(member);
    if (field.bits === undefined) return new CObject(b, field.type, offsetPlace(b, this.place, field.offset));
    const dot = member.lastIndexOf(".");
    if (dot >= 0) return this.at(member.slice(0, dot)).at(member.slice(dot + 1));
    const isDevice = this.place.volatile || field.type.volatile;
    const { offset, size } = (isDevice && containerOf(this.type, field, targetOf(b))) || bytesOf(field);
    const range = { size, start: field.offsetBits - offset * 8, bits: field.bits };
    return new CObject(b, field.type, offsetPlace(b, this.place, offset), range);
  }

  /** Reads a member, or with no argument the object itself. A member that is no scalar comes as `at` gives it. */
  get(member?: CMember): CValue {
    return (member === undefined ? this : this.at(member)).read() as CValue;
  }

  /** Writes the whole object. */
  set(value: CInput): void;
  /** Writes a member. */
  set(member: CMember, value: CInput): void;
  set(...args: [CInput] | [CMember, CInput]): void {
    if (args.length === 1) this.write(args[0], "set: the value");
    else this.at(args[0]).write(args[1], `set: ${typeof args[0] === "string" ? `'${args[0]}'` : "the element"}`);
  }

  /** @internal */
  read(): Value | CObject {
    const { builder: b, type, bitRange } = this;
    if (bitRange) return loadBitField(b, this.place, type, bitRange);
    if (type.kind !== "atomic") return isObjectType(type) ? this : loadScalar(b, this.place, type);
    return new CObject(b, type.value, loadAtomic(b, this.place, type)).read();
  }

  /** @internal */
  write(input: CInput, subject: string): void {
    const { builder: b, type, place, bitRange } = this;
    if (bitRange) {
      checkBitFieldInput(b, input, type, bitRange.bits, subject);
      storeBitField(b, place, bitRange, toScalar(b, input, type, subject));
    } else if (type.kind === "atomic") {
      const copy = temporary(b, type, "atomic");
      initialize(b, copy, type, input, subject);
      storeAtomic(b, place, type, copy);
    } else if (typeof input === "function") {
      initialize(b, place, type, input, subject);
    } else if (isObjectType(type)) {
      // Through a copy, since an initialiser may read the object that it replaces.
      copyBytes(b, place, toPlace(b, input, type, subject), sizeOf(type, targetOf(b)));
    } else {
      storeScalar(b, place, type, toScalar(b, input, type, subject));
    }
  }

  private find(path: string): CFieldLayout {
    const target = targetOf(this.builder);
    try {
      const [, outer, part] = /^(?:(.+)\.)?(real|imag)$/.exec(path) ?? [];
      const whole = outer === undefined ? { type: this.type, offset: 0 } : findMember(this.type, outer, target);
      if (part === undefined || whole.type.kind !== "complex") return findMember(this.type, path, target);
      const type = whole.type.volatile ? qualify(whole.type.element, { volatile: true }) : whole.type.element;
      const size = sizeOf(type, target);
      const offset = whole.offset + (part === "imag" ? size : 0);
      return { name: part, type, offset, offsetBits: offset * 8, sizeBits: size * 8 };
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return refuse(this.builder, error.message.replace(/\.$/, ""));
    }
  }

  private element(index: number | Value): CObject {
    const { builder: b, type, place } = this;
    if (type.kind !== "array") refuse(b, `'${spell(type)}' is not an array, so it has no elements`);
    if (typeof index === "number" && Number.isSafeInteger(index) && index >= 0) return this.at(`[${index}]`);
    if (!(index instanceof Value) || index.type.kind !== "integer") {
      refuse(b, `A member is named by a string or by an index from 0 up, not by ${describeArgument(index)}`);
    }
    if (index.type.bits < 32) refuse(b, `An index of type ${index.type} has no sign. Widen it with zext or sext`);
    const target = targetOf(b);
    const address = b.gep(memoryType(type.element, target), place.address, [index], { inbounds: true });
    const align = alignAfter(place.align, sizeOf(type.element, target));
    return new CObject(b, type.element, { address, align, volatile: place.volatile });
  }
}

function isVolatile(type: CType): boolean {
  return type.kind === "array" ? isVolatile(type.element) : type.volatile === true;
}

/** The value of an object that no one else can see, so that even an `_Atomic` one is read plainly. */
export function privateValue(b: Builder, type: CType, place: Place): Value | CObject {
  const plain = withoutAtomic(type);
  return isObjectType(plain) ? new CObject(b, plain, place) : loadScalar(b, place, plain);
}
