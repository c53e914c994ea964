import {
  alignAfter,
  copyBytes,
  load,
  loadScalar,
  offsetPlace,
  type Place,
  refuse,
  storeScalar,
  targetOf,
  temporary,
  withoutAtomic,
} from "../../abi/emit/memory.ts";
import { keepAlive, reopen, sharedTemporary } from "../../abi/emit/temporaries.ts";
import { memoryType } from "../../abi/ir-types.ts";
import type { Builder } from "../../build/builder.ts";
import { checkHome, type Home, homeOf } from "../../build/home.ts";
import { isComplete } from "../../c/constraints.ts";
import { alignOf, sizeOf } from "../../c/layout.ts";
import { spell } from "../../c/spell.ts";
import type { CType } from "../../c/types.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { type IntegerType, type PointerType, type Type, TypeBase } from "../../ir/types.ts";
import { Value, type ValueOf } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { type BitRange, bytesOf, containerOf, loadAtomic, loadBitField, storeAtomic, storeBitField } from "./access.ts";
import { buildsInPlace, initialize, toPlace } from "./initializers.ts";
import { type CInput, checkBitFieldInput, isObjectType, type Subject, toScalar } from "./inputs.ts";
import { layoutDifference } from "./ir-structs.ts";
import { withKnownType } from "./known-types.ts";
import { leavesObject, type Route, routeTo, type Step, stepTo } from "./paths.ts";

/**
 * A value that comes from C: an IR value for a scalar or vector, and a {@link CObject} for a struct, union, array,
 * complex number or `va_list`. Only the header knows which, so TypeScript lets it be used as either.
 */
export type CValue = Value & CObject;

/** A path such as `"points[2].y"` or `"next->value"`, or an index into an array. */
export type CMember = string | number | ValueOf<IntegerType>;

/** What the parts of an object share with it. */
export interface Origin {
  /** The function and scope in which it can be used. */
  readonly home: Home;
  /** Set if it is a value rather than a place: what it is, and what to do in order to write. */
  readonly readOnly?: string;
}

const COPY_FROM_GET = "this is a read-only copy from get(). For the member itself, use at() instead of get()";

/**
 * A C object in memory. Its methods add code at the current position of the builder that made it.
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
  readonly origin: Origin;

  /** @internal */
  constructor(b: Builder, type: CType, place: Place, bitRange?: BitRange, origin: Origin = { home: homeOf(b) }) {
    this.type = type;
    this.place = isVolatile(type) ? { ...place, volatile: true } : place;
    this.builder = b;
    this.bitRange = bitRange;
    this.origin = origin;
  }

  /** Its address. A bit-field has none, and nor has a value that `get` returned. */
  get address(): Value<PointerType> {
    const { builder: b, place } = this;
    if (this.bitRange) refuse(b, "address: a bit-field has none. Use get and set");
    this.checkWritable("address");
    keepAlive(place.address);
    reopen(this.origin.home.function);
    const pointee = this.type.kind === "array" ? this.type.element : this.type;
    return withKnownType(place.address, { kind: "pointer", pointee }, targetOf(b));
  }

  /** The alignment that its address is known to have. */
  get align(): number {
    return this.place.align;
  }

  /**
   * A member or an element, as an lvalue that can be read and written. A path follows pointers, and a complex number
   * has `real` and `imag`. An index that is an IR value is signed, and must be at least as wide as an `int`.
   */
  at(member: CMember): CObject {
    this.checkUsable("at");
    return this.part(member);
  }

  /**
   * Reads a member, or with no argument the whole object. A struct, union or complex number is returned as a read-only
   * copy of its current value. An array or `va_list` is not copied, and still refers to the original memory, as in C.
   */
  get(member?: CMember): CValue {
    this.checkUsable("get");
    const part = member === undefined ? this : this.part(member);
    const value = part.read();
    if (value instanceof CObject) return value.snapshot() as CValue;
    return withKnownType(value, withoutAtomic(part.type), targetOf(this.builder)) as CValue;
  }

  /** Writes the whole object. */
  set(value: CInput): void;
  /** Writes a member. */
  set(member: CMember, value: CInput): void;
  set(...args: [CInput] | [CMember, CInput]): void {
    this.checkUsable("set");
    const part = args.length === 1 ? this : this.part(args[0]);
    part.checkWritable("set");
    if (args.length === 1) part.write(args[0], "set: the value");
    else part.write(args[1], () => `set: ${typeof args[0] === "string" ? `'${args[0]}'` : "the element"}`);
  }

  /**
   * Reads the whole object as a value of an IR struct or array type that has the same layout.
   * @example libc.call(b, "div", [17, 5]).load(structType([i32, i32]))
   */
  load<T extends Type>(type: T): Value<T> {
    const b = this.builder;
    this.checkUsable("load");
    if (!(type instanceof TypeBase)) refuse(b, `load: it needs an IR type, but was given ${describeArgument(type)}`);
    const object = this.read();
    if (!(object instanceof CObject)) refuse(b, `load: '${spell(this.type)}' is a scalar. Use get`);
    const difference = layoutDifference(type, object.type, targetOf(b));
    if (difference) refuse(b, `load: ${type} is not laid out as '${spell(object.type)}' is: ${difference}`);
    return load(b, type, object.place);
  }

  /** @internal The member that has exactly this name, whatever macros there are. */
  member(name: string): CObject {
    return this.follow(stepTo(this.type, name, targetOf(this.builder)));
  }

  /** @internal A scalar's value, or the place of anything else. */
  read(): Value | CObject {
    const { builder: b, type, bitRange } = this;
    if (bitRange) return loadBitField(b, this.place, type, bitRange);
    if (type.kind !== "atomic") return isObjectType(type) ? this : loadScalar(b, this.place, type);
    return new CObject(b, type.value, loadAtomic(b, this.place, type)).read();
  }

  /** @internal */
  write(input: CInput, subject: Subject): void {
    const { builder: b, type, place, bitRange } = this;
    if (bitRange) {
      checkBitFieldInput(b, input, type, bitRange.bits, subject);
      storeBitField(b, place, bitRange, toScalar(b, input, type, subject));
    } else if (type.kind === "atomic") {
      const copy = temporary(b, type, "atomic");
      initialize(b, copy, type, input, subject);
      storeAtomic(b, place, type, copy);
    } else if (buildsInPlace(input)) {
      initialize(b, place, type, input, subject);
    } else if (isObjectType(type)) {
      // Through a copy, since an initialiser may read the object that it replaces.
      copyBytes(b, place, toPlace(b, input, type, subject), sizeOf(type, targetOf(b)));
    } else {
      storeScalar(b, place, type, toScalar(b, input, type, subject));
    }
  }

  /** @internal Refuses a use in another function, or after the object's scope. */
  checkUsable(operation: string): void {
    checkHome(this.origin.home, operation, "the C object");
    reopen(this.origin.home.function);
  }

  /** @internal */
  checkWritable(operation: string): void {
    if (this.origin.readOnly) refuse(this.builder, `${operation}: ${this.origin.readOnly}`);
  }

  /** @internal The route along a path. Refuses one that leads nowhere. */
  routeTo(path: string): Route {
    try {
      return routeTo(this.type, path, this.builder.module);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return refuse(this.builder, error.message.replace(/\.$/, ""));
    }
  }

  /** @internal */
  follow(step: Step): CObject {
    const { builder: b, origin } = this;
    const { type } = step;
    if (step.kind === "dereference") return this.pointee(type);
    if (origin.readOnly && leavesObject(this.type, step, targetOf(b))) {
      refuse(b, "A copy from get() has no flexible array member. For the member itself, use at() instead of get()");
    }
    if (step.kind === "offset") return new CObject(b, type, offsetPlace(b, this.place, step.offset), undefined, origin);
    const { field } = step;
    const isDevice = this.place.volatile || type.volatile;
    const { offset, size } = (isDevice && containerOf(this.type, field, targetOf(b))) || bytesOf(field);
    const range = { size, start: field.offsetBits - offset * 8, bits: field.bits as number };
    return new CObject(b, type, offsetPlace(b, this.place, offset), range, origin);
  }

  private part(member: CMember): CObject {
    if (typeof member === "number" && Number.isSafeInteger(member) && member >= 0) return this.part(`[${member}]`);
    if (typeof member !== "string") return this.element(member);
    let object: CObject = this;
    for (const step of this.routeTo(member).steps) object = object.follow(step);
    return object;
  }

  private pointee(type: CType): CObject {
    const b = this.builder;
    const align = alignOf(type.kind === "array" ? type.element : type, targetOf(b));
    return new CObject(b, type, { address: this.read() as Value<PointerType>, align });
  }

  private element(index: number | Value): CObject {
    const { builder: b, type, place } = this;
    if (type.kind === "pointer" && isComplete(type.pointee)) {
      return this.pointee({ kind: "array", element: type.pointee, length: undefined }).element(index);
    }
    if (type.kind !== "array") refuse(b, `'${spell(type)}' is not an array, so it has no elements`);
    if (!(index instanceof Value) || index.type.kind !== "integer") {
      refuse(b, `A member is named by a string or by an index from 0 up, not by ${describeArgument(index)}`);
    }
    if (index.type.bits < 32)
      refuse(b, `An index of type ${index.type} has unknown signedness. Widen it with zext or sext`);
    const target = targetOf(b);
    const address = b.gep(memoryType(type.element, target), place.address, [index], { inbounds: true });
    const align = alignAfter(place.align, sizeOf(type.element, target));
    return new CObject(b, type.element, { address, align, volatile: place.volatile }, undefined, this.origin);
  }

  private snapshot(): CObject {
    const { builder: b, type } = this;
    if (this.origin.readOnly || type.kind === "array" || type.kind === "va_list") return this;
    const size = sizeOf(type, targetOf(b));
    const copy = sharedTemporary(b, type, "value");
    copyBytes(b, copy, this.place, size);
    return new CObject(b, type, copy, undefined, { home: homeOf(b), readOnly: COPY_FROM_GET });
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
