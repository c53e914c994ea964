// The codecs of a function that has no C signature, from its IR types.
import type { AttributeSet } from "../../../ir/attributes.ts";
import { DataLayout } from "../../../ir/data-layout.ts";
import type { IRFunction } from "../../../ir/function.ts";
import type { Type } from "../../../ir/types.ts";
import { UnsupportedError } from "../../../support/errors.ts";
import type { Signature } from "../calls.ts";
import type { Machine } from "../machine.ts";
import { type Codec, floatCodec, integerCodec } from "./codecs.ts";
import { arrayCodec, tupleCodec } from "./compounds.ts";
import { pointerCodec } from "./pointer-codec.ts";

export class IRCodecs {
  readonly #machine: Machine;
  readonly #layout: DataLayout;
  readonly #known = new Map<Type, Codec>();

  constructor(machine: Machine) {
    this.#machine = machine;
    this.#layout = new DataLayout(machine.target.dataLayout);
  }

  signature({ name, functionType, attributes }: IRFunction): Signature {
    const { returns, params, variadic } = functionType;
    if (variadic) throw new UnsupportedError("it is variadic");
    const passed = (type: Type, set: AttributeSet) => (set.has("zeroext") ? this.#make(type, true) : this.#of(type));
    return {
      name,
      params: params.map((type, index) => passed(type, attributes.param(index))),
      returns: returns.kind === "void" ? undefined : passed(returns, attributes.result),
    };
  }

  #of(type: Type): Codec {
    const codec = this.#known.get(type) ?? this.#make(type, false);
    this.#known.set(type, codec);
    return codec;
  }

  #make(type: Type, isUnsigned: boolean): Codec {
    const size = () => this.#layout.sizeOf(type);
    switch (type.kind) {
      case "integer": {
        const as = type.bits === 1 ? "boolean" : type.bits <= 32 ? "number" : "bigint";
        return integerCodec({ bits: type.bits, size: size(), sign: isUnsigned ? "unsigned" : "signless", as });
      }
      case "float":
        return floatCodec(type.format, size());
      case "pointer":
        if (type.addressSpace !== 0) break;
        return pointerCodec(this.#machine, { takesStrings: true });
      case "array":
        return arrayCodec(this.#of(type.element), type.length);
      case "vector": {
        const element = this.#of(type.element);
        // The elements of a vector are packed bit against bit.
        if (type.scalable || this.#layout.sizeInBits(type.element) !== element.size * 8) break;
        return arrayCodec(element, type.length, size());
      }
      case "struct": {
        const part = (field: Type, index: number) => ({
          key: index,
          codec: this.#of(field),
          offset: this.#layout.offsetOf(type, index),
        });
        return tupleCodec(type.fields.map(part), size());
      }
    }
    throw new UnsupportedError(`${type} has no JavaScript form`);
  }
}
