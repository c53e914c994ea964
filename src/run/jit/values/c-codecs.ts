// The codec of each C type.
import { recordLayout, sizeOf } from "../../../c/layout.ts";
import { floatFormat, integerBits, isSigned, parameterType, resolveType } from "../../../c/resolve.ts";
import { spell } from "../../../c/spell.ts";
import {
  type CFunctionType,
  type CPointerType,
  type CRecordType,
  type CType,
  isInteger,
  isRecord,
} from "../../../c/types.ts";
import { IrsmithError, UnsupportedError } from "../../../support/errors.ts";
import type { Signature } from "../calls.ts";
import type { Machine } from "../machine.ts";
import { bitFieldCodec, type Codec, floatCodec, type IntegerShape, integerCodec } from "./codecs.ts";
import { arrayCodec, charArrayCodec, type Member, recordCodec } from "./compounds.ts";
import { type PointerShape, pointerCodec } from "./pointer-codec.ts";
import type { Extent } from "./unions.ts";

/** In a union, a pointer may be some other member's bytes, so it is never followed. */
type Place = "value" | "union";

const isPlainChar = (type: CType) => type.kind === "integer" && type.rank === "char" && type.signed === undefined;
const isByte = (type: CType) => type.kind === "integer" && type.rank === "char";

export class CCodecs {
  readonly #machine: Machine;
  readonly #functionLender: (type: CFunctionType) => PointerShape["lendFunction"];
  readonly #records = { value: new Map<object, Codec>(), union: new Map<object, Codec>() };

  constructor(machine: Machine, functionLender: (type: CFunctionType) => PointerShape["lendFunction"]) {
    this.#machine = machine;
    this.#functionLender = functionLender;
  }

  signature(name: string, type: CFunctionType): Signature {
    if (type.variadic) throw new UnsupportedError("it is variadic");
    const params = type.params.map((param) => {
      const passed = parameterType(param.type, this.#machine.target);
      // What a callback gets as `char *` is more often a buffer to fill than a string to read.
      return passed.kind === "pointer" ? this.#pointer(passed, passed.pointee.const === true) : this.of(passed);
    });
    return { name, params, returns: type.returns.kind === "void" ? undefined : this.of(type.returns) };
  }

  of(written: CType, place: Place = "value"): Codec {
    const { target } = this.#machine;
    const type = resolveType(written, target);
    if (type.kind === "array" && type.length === undefined) return arrayCodec(this.of(type.element, place), 0);
    const size = sizeOf(type, target);
    switch (type.kind) {
      case "bool":
      case "integer":
      case "bitint":
        return integerCodec(this.#integerShape(written, integerBits(type, target)));
      case "float":
        return floatCodec(floatFormat(type, target), size);
      case "pointer":
        return this.#pointer(type, place === "value");
      case "complex": {
        const codec = this.of(type.element);
        const parts = ["real", "imag"].map((key, index) => ({ key, codec, offset: index * codec.size }));
        return recordCodec(parts, size);
      }
      case "array":
      case "vector": {
        const elements = arrayCodec(this.of(type.element, place), type.length ?? 0, size);
        const isText = type.kind === "array" && isPlainChar(type.element) && place === "value";
        return isText ? charArrayCodec(elements) : elements;
      }
      case "atomic":
        return { ...this.of(type.value, place), size, scalar: undefined };
      case "struct":
      case "union": {
        const codec = this.#records[place].get(type.definition) ?? recordCodec(this.#members(type, 0, place), size);
        this.#records[place].set(type.definition, codec);
        return codec;
      }
      default:
        throw new UnsupportedError(`'${spell(written)}' has no JavaScript form`);
    }
  }

  #integerShape(type: CType, bits: number): IntegerShape {
    const { target } = this.#machine;
    // `long` and `size_t` are bigints even where they have 32 bits, so that the engines agree.
    const followsPointers = type.kind === "integer" && (type.rank === "long" || type.rank === "intptr");
    const as = type.kind === "bool" ? "boolean" : bits > 32 || followsPointers ? "bigint" : "number";
    return { bits, size: sizeOf(type, target), sign: isSigned(type, target) ? "signed" : "unsigned", as };
  }

  #members(record: CRecordType, start: number, outer: Place, outerUnion?: Extent): Member[] {
    const { target } = this.#machine;
    const union = outerUnion ?? (record.kind === "union" ? { offset: start, size: sizeOf(record, target) } : undefined);
    const place = union ? "union" : outer;
    return recordLayout(record, target).fields.flatMap(({ name, type, bits, offset, offsetBits }) => {
      if (name === undefined) return isRecord(type) ? this.#members(type, start + offset, place, union) : [];
      if (type.kind === "array" && type.length === undefined) return [];
      const isBitField = bits !== undefined && isInteger(type);
      const codec = isBitField ? bitFieldCodec(this.#integerShape(type, bits), offsetBits % 8) : this.of(type, place);
      return [{ key: name, codec, offset: start + offset, union }];
    });
  }

  #pointer({ pointee }: CPointerType, charsAreText: boolean): Codec {
    if (pointee.kind === "function")
      return pointerCodec(this.#machine, { lendFunction: this.#functionLender(pointee) });
    let made: { codec?: Codec } | undefined;
    return pointerCodec(this.#machine, {
      takesStrings: isByte(pointee) || pointee.kind === "void",
      givesStrings: charsAreText && isPlainChar(pointee),
      pointee: () => {
        made ??= { codec: this.#ifComplete(pointee) };
        return made.codec;
      },
    });
  }

  #ifComplete(type: CType): Codec | undefined {
    try {
      return this.of(type);
    } catch (error) {
      if (error instanceof IrsmithError) return undefined;
      throw error;
    }
  }
}
