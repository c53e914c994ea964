// C types as debug info, in the form that Clang gives them.

import type { DebugInfo } from "../build/debug/debug-info.ts";
import type { DebugField } from "../build/debug/fields.ts";
import { debugFlag, debugNode, type NodeFields, tupleOf } from "../build/debug/nodes.ts";
import { DebugType } from "../build/debug/type.ts";
import { UsageError } from "../support/errors.ts";
import type { Target } from "../target/target.ts";
import { checkCType } from "./constructors.ts";
import { alignOf, naturalAlignOf, recordLayout, sizeOf } from "./layout.ts";
import { isSigned, resolveType, underlyingType } from "./resolve.ts";
import { spell } from "./spell.ts";
import type { CEnumType, CRecordType, CType, CVectorType } from "./types.ts";

const QUALIFIERS = ["restrict", "volatile", "const"] as const;
/** `DW_ATE_lo_user`, which GCC and Clang use for a complex integer. */
const COMPLEX_INTEGER = 0x80;

class Converter {
  private readonly debug: DebugInfo;
  private readonly target: Target;
  /** By the C type, by a record's or enum's definition, or by a scalar's spelling. */
  private readonly known = new Map<object | string, DebugType | undefined>();
  /** Records get their fields from this list, since headers chain thousands of them through pointers. */
  private readonly unfinished: [CRecordType, DebugType][] = [];

  constructor(debug: DebugInfo, target: Target) {
    this.debug = debug;
    this.target = target;
  }

  convertWhole(type: CType): DebugType {
    const converted = this.object(type);
    for (let next = this.unfinished.pop(); next !== undefined; next = this.unfinished.pop()) this.finishRecord(...next);
    return converted;
  }

  private remember<T extends DebugType | undefined>(key: object | string, make: () => T): T {
    if (!this.known.has(key)) this.known.set(key, make());
    return this.known.get(key) as T;
  }

  private convert(type: CType): DebugType | undefined {
    return this.remember(type, () => {
      let converted = this.bare(type);
      if (type.typedefName !== undefined) converted = this.debug.typedef(type.typedefName, converted);
      for (const qualifier of QUALIFIERS)
        if (type[qualifier]) converted = this.debug.qualifiedType(qualifier, converted);
      return converted;
    });
  }

  private object(type: CType): DebugType {
    const converted = this.convert(type);
    if (converted === undefined) throw new UsageError("void has no debug type. Leave the type out where it is void.");
    return converted;
  }

  private bare(type: CType): DebugType | undefined {
    const { debug, target } = this;
    switch (type.kind) {
      case "void":
        return undefined;
      case "pointer":
        return debug.pointerType(this.convert(type.pointee));
      case "array":
        return debug.arrayType(this.object(type.element), type.length);
      case "vector":
        return this.vector(type);
      case "atomic":
        return this.sized(type, debug.qualifiedType("atomic", this.object(type.value)).node);
      case "struct":
      case "union":
        return this.remember(type.definition, () => this.startRecord(type));
      case "enum":
        return this.remember(type.definition, () => this.enumeration(type));
      case "function": {
        const params = type.params.map((param) => this.object(param.type));
        return debug.functionType(this.convert(type.returns), params, { variadic: type.variadic || type.noPrototype });
      }
      case "va_list":
        return debug.typedef("__builtin_va_list", this.convert(resolveType(type, target)));
      case "unsupported":
        return debug.structType(type.spelling);
      default:
        return this.scalar(type);
    }
  }

  private sized(type: CType, node: DebugType["node"]): DebugType {
    return new DebugType(node, { size: sizeOf(type, this.target), align: naturalAlignOf(type, this.target) });
  }

  private scalar(type: CType): DebugType {
    const name = spell({ ...type, typedefName: undefined, const: false, volatile: false });
    return this.remember(name, () => {
      const size = sizeOf(type, this.target) * 8;
      const dataSize = type.kind === "bitint" && type.bits < size ? type.bits : 0;
      return this.sized(type, debugNode("DIBasicType", { name, size, dataSize, encoding: this.encoding(type) }));
    });
  }

  private encoding(type: CType): string | number {
    if (type.kind === "bool") return "boolean";
    if (type.kind === "float") return "float";
    if (type.kind === "complex") return type.element.kind === "float" ? "complex_float" : COMPLEX_INTEGER;
    const sign = isSigned(type, this.target) ? "signed" : "unsigned";
    return type.kind === "integer" && type.rank === "char" ? `${sign}_char` : sign;
  }

  private vector(type: CVectorType): DebugType {
    const fields: NodeFields = {
      tag: "array_type",
      baseType: this.object(type.element).node,
      size: sizeOf(type, this.target) * 8,
      flags: debugFlag("Vector"),
      elements: tupleOf([debugNode("DISubrange", { count: type.length })]),
    };
    return this.sized(type, debugNode("DICompositeType", fields));
  }

  private enumeration(type: CEnumType): DebugType {
    const { tag = "", constants, error } = type.definition;
    if (constants === undefined || error !== undefined) {
      const node = debugNode("DICompositeType", { tag: "enumeration_type", name: tag, flags: debugFlag("FwdDecl") });
      return type.definition.underlying ? this.sized(type, node) : new DebugType(node, { size: undefined, align: 1 });
    }
    const holder = underlyingType(type, this.target);
    const bits = sizeOf(holder, this.target) * 8;
    // Microsoft's enums are ints, whatever their constants.
    const wrap = isSigned(holder, this.target) ? BigInt.asIntN : BigInt.asUintN;
    const values = new Map(Array.from(constants, ([name, value]) => [name, wrap(bits, value)]));
    return this.debug.enumType(tag, values, { type: this.object(holder) });
  }

  /** A record that cannot be laid out stays opaque, so that pointers to it can still be described. */
  private startRecord(type: CRecordType): DebugType {
    const { tag = "", fields, error } = type.definition;
    const record = type.kind === "union" ? this.debug.unionType(tag) : this.debug.structType(tag);
    if (fields === undefined || error !== undefined) return record;
    record.extent.size = sizeOf(type, this.target);
    this.unfinished.push([type, record]);
    return record;
  }

  private finishRecord(type: CRecordType, record: DebugType): void {
    const { fields, size } = recordLayout(type, this.target);
    const members = fields
      .filter(({ name, bits }) => name !== undefined || bits === undefined)
      .map(({ name, type, offsetBits, bits }): DebugField => ({ name, type: this.object(type), offsetBits, bits }));
    this.debug.setFields(record, members, { size, align: alignOf({ ...type, typedefAlign: undefined }, this.target) });
  }
}

const converters = new WeakMap<DebugInfo, Converter>();

/**
 * The debug type of a C type, laid out for the module's target. Unnamed bit-fields are left out, as Clang leaves them.
 * @example debug.local(b, "result", debugTypeOf(debug, c.struct("div_t", { quot: c.int, rem: c.int })), { address });
 */
export function debugTypeOf(debug: DebugInfo, type: CType): DebugType {
  let converter = converters.get(debug);
  if (converter === undefined) {
    if (debug?.unit === undefined) throw new UsageError("debugTypeOf takes a DebugInfo, and then a C type.");
    const { target } = debug.module;
    if (target === undefined)
      throw new UsageError("debugTypeOf needs the module to have a target, which sizes C's types.");
    converter = new Converter(debug, target);
    converters.set(debug, converter);
  }
  return converter.convertWhole(checkCType("debugTypeOf", type));
}
