import { describeArgument } from "../../ir/arguments.ts";
import { vectorType } from "../../ir/compound-types.ts";
import { dwarfEncodings, dwarfTags } from "../../ir/dwarf.ts";
import { MetadataNode, ValueMetadata } from "../../ir/metadata.ts";
import { checkType, i32, i64, intType, ptr, type Type } from "../../ir/types.ts";
import { UsageError } from "../../support/errors.ts";
import type { FloatFormat } from "../../support/floats.ts";
import { checkChoice, checkOptions } from "../../support/options.ts";
import { TaggedUnion } from "../tagged-union.ts";
import { alignOfNode, sizeOfNode } from "./extents.ts";
import {
  type DebugFields,
  type DebugLayoutOptions,
  type DebugRecordOptions,
  LAYOUT_KEYS,
  placeFields,
} from "./fields.ts";
import { checkCount, checkLine, checkName, codeOf, debugFlag, debugNode, type NodeFields, tupleOf } from "./nodes.ts";
import { type DebugTemplateParams, templateParamsOf } from "./templates.ts";
import { checkDebugType, DebugType, type Extent, namedEntries, nodeOrVoid, requireSize } from "./type.ts";
import { addToList, DECLARATION_KEYS, type DebugDeclaration, DebugUnit, declaredAt } from "./unit.ts";
import { type DebugVariants, overlappingMembers, variantPart } from "./variants.ts";

const ENCODINGS = [
  "signed",
  "unsigned",
  "boolean",
  "float",
  "complex_float",
  "signed_char",
  "unsigned_char",
  "UTF",
  "address",
] as const;
/** How a debugger shows the bits of a basic type, by DWARF's names. */
export type DebugEncoding = (typeof ENCODINGS)[number];

const QUALIFIERS = ["const", "volatile", "restrict", "atomic"] as const;
/** What `qualifiedType` can add to a type. */
export type DebugQualifier = (typeof QUALIFIERS)[number];

/** The constants of an enum: values by name, or names that count up from 0. */
export type DebugEnumerators =
  Readonly<Record<string, number | bigint>> | ReadonlyMap<string, number | bigint> | readonly string[];

const TYPE_KINDS = [
  "DIBasicType",
  "DIDerivedType",
  "DICompositeType",
  "DISubroutineType",
  "DIStringType",
  "DISubrangeType",
  "DIFixedPointType",
];
/** gdb takes a float's format from its size, and from these names where two formats have one size. */
const FLOAT_NAMES: Partial<Record<FloatFormat, readonly string[]>> = {
  fp128: ["_Float128", "__float128"],
  bfloat: ["__bf16"],
  ppc_fp128: ["__ibm128"],
};
const UNKNOWN_LENGTH = -1;

function defaultEncoding(type: Type): DebugEncoding {
  if (type.kind === "integer") return type.bits === 1 ? "boolean" : "signed";
  if (type.kind === "float") return "float";
  if (type.kind === "pointer") return "address";
  throw new UsageError(`basicType describes numbers, not ${type}. Use structType or arrayType, or give an encoding.`);
}

/** The names by which a debugger knows a float's format, or that of a complex number's parts, if it needs one. */
function namesForFormat(type: Type, encoding: DebugEncoding): readonly string[] | undefined {
  if (encoding === "float") return type.kind === "float" ? FLOAT_NAMES[type.format] : undefined;
  const part = encoding === "complex_float" ? type.parts[0] : undefined;
  return part && namesForFormat(part, "float")?.map((name) => `complex ${name}`);
}

/** Nodes hold an integer as a number where that is exact. */
function exact(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function enumeratorsOf(constants: DebugEnumerators): [string, number | bigint][] {
  if (Array.isArray(constants)) return constants.map((name, index) => [name, index]);
  return constants instanceof Map ? [...constants] : Object.entries(constants);
}

function isUnsignedType(type: MetadataNode): boolean {
  let node: MetadataNode | null = type;
  while (node?.kind === "DIDerivedType") node = node.get("baseType") as MetadataNode | null;
  if (node?.kind !== "DIBasicType") throw new UsageError("An enum must be held in a basic integer type.");
  return !["signed", "signed_char"].some((encoding) => node.get("encoding") === codeOf(dwarfEncodings, encoding));
}

/** A tree of the signatures made so far, with a level for each type in them. */
interface Signatures {
  type: DebugType | undefined;
  longer: Map<DebugType | undefined | "...", Signatures>;
}

function branchOf({ longer }: Signatures, key: DebugType | undefined | "..."): Signatures {
  let branch = longer.get(key);
  if (branch === undefined) {
    branch = { type: undefined, longer: new Map() };
    longer.set(key, branch);
  }
  return branch;
}

function subroutineType(returns: DebugType | undefined, params: readonly DebugType[], variadic = false): DebugType {
  const types = [nodeOrVoid("A result type", returns), ...params.map(({ node }) => node), ...(variadic ? [null] : [])];
  return new DebugType(debugNode("DISubroutineType", { types: tupleOf(types) }), { size: undefined, align: 1 });
}

/** The part of `DebugInfo` that describes types. */
export abstract class DebugTypes extends DebugUnit {
  // A code generator asks for these again and again, and a stream would keep every copy until its end.
  readonly #pointers = new Map<DebugType | undefined, DebugType>();
  readonly #signatures: Signatures = { type: undefined, longer: new Map() };

  /**
   * A numeric, character or boolean type that is represented by an IR type. Integers are signed unless `encoding` says
   * otherwise.
   * @example const byte = debug.basicType("byte", i8, { encoding: "unsigned" });
   */
  basicType(name: string, type: Type, options: { encoding?: DebugEncoding } = {}): DebugType {
    checkType("The second argument of basicType", type);
    checkOptions("basicType", options, ["encoding"]);
    const encoding = checkChoice("encoding", options.encoding ?? defaultEncoding(type), ENCODINGS);
    const { size, align } = this.#extentOf(type);
    const hasPadding = type.kind === "integer" && type.bits > 1 && type.bits < size * 8;
    const known = namesForFormat(type, encoding);
    const ownName =
      known === undefined || known.includes(checkName("a type", name)) ? checkName("a type", name) : known[0];
    const fields = { name: ownName, size: size * 8, dataSize: hasPadding ? type.bits : 0, encoding };
    const basic = new DebugType(debugNode("DIBasicType", fields), { size, align });
    return ownName === name ? basic : this.typedef(name, basic);
  }

  /**
   * Uses a node as a type: one from `node`, or from a parsed module. Its size defaults to the node's.
   * @example debug.type(debug.node("DIStringType", { name: "text", size: 80 }))
   */
  type(node: MetadataNode, options: { size?: number; align?: number } = {}): DebugType {
    checkOptions("type", options, ["size", "align"]);
    if (!(node instanceof MetadataNode) || !TYPE_KINDS.includes(node.kind)) {
      const given = node instanceof MetadataNode ? `a ${node.kind}` : describeArgument(node);
      throw new UsageError(`type takes a node that describes a type, not ${given}.`);
    }
    const size = options.size === undefined ? sizeOfNode(node) : checkCount("A size", options.size);
    const align =
      options.align === undefined
        ? alignOfNode(node, this.module.dataLayout)
        : checkCount("An alignment", options.align);
    return new DebugType(node, { size, align: Math.max(1, align) });
  }

  /** A pointer to `pointee`, or to void if that is omitted. */
  pointerType(pointee?: DebugType): DebugType {
    let pointer = this.#pointers.get(pointee);
    if (pointer === undefined) {
      const extent = this.#extentOf(ptr);
      const fields = { tag: "pointer_type", baseType: nodeOrVoid("A pointee", pointee), size: extent.size * 8 };
      pointer = new DebugType(debugNode("DIDerivedType", fields), extent);
      this.#pointers.set(pointee, pointer);
    }
    return pointer;
  }

  /** An array. Without a length its size is zero, like a flexible array at the end of a struct. */
  arrayType(element: DebugType, length?: number): DebugType {
    const size = requireSize("An array's element type", element) * checkCount("An array's length", length ?? 0);
    const ranges = [debugNode("DISubrange", { count: length ?? UNKNOWN_LENGTH })];
    let base = element.node;
    // DWARF has an array of arrays as one type with several ranges.
    if (base.kind === "DICompositeType" && base.get("tag") === codeOf(dwarfTags, "array_type") && !base.get("flags")) {
      ranges.push(...((base.get("elements") as MetadataNode).fields as MetadataNode[]));
      base = base.get("baseType") as MetadataNode;
    }
    const fields = { tag: "array_type", baseType: base, size: size * 8, elements: tupleOf(ranges) };
    return new DebugType(debugNode("DICompositeType", fields), { size, align: element.align });
  }

  /** A SIMD vector, laid out as an IR vector is. */
  vectorType(element: DebugType, length: number): DebugType {
    const bits = requireSize("A vector's element type", element) * 8;
    const extent = this.#extentOf(vectorType(intType(bits), checkCount("A vector's length", length)));
    const elements = tupleOf([debugNode("DISubrange", { count: length })]);
    const fields = { baseType: element.node, size: extent.size * 8, flags: debugFlag("Vector"), elements };
    return new DebugType(debugNode("DICompositeType", { tag: "array_type", ...fields }), extent);
  }

  /**
   * A tagged union, of which a debugger shows only the variant that it holds. For one that refers to itself, give a
   * function that takes the type.
   * @example debug.taggedUnionType("Option", option, { Some: [int] })
   */
  taggedUnionType(
    name: string,
    union: TaggedUnion,
    variants: DebugVariants | ((self: DebugType) => DebugVariants),
    options: DebugDeclaration & { templateParams?: DebugTemplateParams } = {},
  ): DebugType {
    checkOptions("taggedUnionType", options, [...DECLARATION_KEYS, "templateParams"]);
    if (!(union instanceof TaggedUnion))
      throw new UsageError(`taggedUnionType describes a TaggedUnion, not ${describeArgument(union)}.`);
    const { dataLayout } = this.module;
    const type = this.structType(name, [], { ...options, ...this.#extentOf(union.type) });
    const fields = typeof variants === "function" ? variants(type) : variants;
    const tag = this.basicType(`u${union.tagType.bits}`, union.tagType, { encoding: "unsigned" });
    const elements =
      this.module.getFlag("CodeView") === undefined
        ? [variantPart(type.node, union, fields, tag, dataLayout)]
        : overlappingMembers(type.node, union, fields, tag, dataLayout);
    for (const element of elements) addToList(type.node, "elements", element);
    return type;
  }

  /**
   * A struct. For one that refers to itself, give a function that takes the struct; or give no fields now, and call
   * {@link setFields} later. One that never gets fields is opaque.
   * @example const list = debug.structType("List", (self) => ({ value: int, next: debug.pointerType(self) }));
   */
  structType(
    name: string,
    fields?: DebugFields | ((self: DebugType) => DebugFields),
    options: DebugRecordOptions = {},
  ): DebugType {
    return this.#recordType("structure_type", name, fields, options);
  }

  /** A union, described as a struct is. */
  unionType(
    name: string,
    fields?: DebugFields | ((self: DebugType) => DebugFields),
    options: DebugRecordOptions = {},
  ): DebugType {
    return this.#recordType("union_type", name, fields, options);
  }

  #recordType(
    tag: string,
    name: string,
    fields: DebugFields | ((self: DebugType) => DebugFields) | undefined,
    options: DebugRecordOptions,
  ): DebugType {
    checkOptions("A struct or union", options, [...DECLARATION_KEYS, ...LAYOUT_KEYS, "templateParams"]);
    const { file, line, scope, templateParams, ...layout } = options;
    const header = { tag, name: checkName("a struct or union", name), flags: debugFlag("FwdDecl") };
    const node = debugNode("DICompositeType", { ...header, ...declaredAt(this, options) }, true);
    node.set("templateParams", templateParamsOf(templateParams) ?? null);
    const type = new DebugType(node, { size: undefined, align: 1 });
    if (fields !== undefined) this.setFields(type, typeof fields === "function" ? fields(type) : fields, layout);
    else if (Object.keys(layout).length > 0) throw new UsageError(`Give the layout of "${name}" with its fields.`);
    return type;
  }

  /** Completes a struct or union that was made without fields. */
  setFields(type: DebugType, fields: DebugFields, options: DebugLayoutOptions = {}): void {
    const { node, extent } = checkDebugType("The first argument of setFields", type);
    checkOptions("setFields", options, LAYOUT_KEYS);
    if (node.kind !== "DICompositeType" || node.get("flags") !== debugFlag("FwdDecl")) {
      throw new UsageError("setFields completes a struct or union that has no fields yet, and this type is not one.");
    }
    const isUnion = node.get("tag") === codeOf(dwarfTags, "union_type");
    const placement = placeFields(isUnion, namedEntries("field", fields), options, this.module.dataLayout);
    const members = placement.fields.map(({ field, offsetBits, sizeBits }) => {
      const { name = "", type, bits, line } = field;
      const member = { tag: "member", name: checkName("a field", name), scope: node, baseType: type.node };
      const place = { file: node.get("file"), line: checkLine(line), size: sizeBits, offset: offsetBits };
      return debugNode("DIDerivedType", {
        ...member,
        ...place,
        ...(bits !== undefined && bitField(type, offsetBits, bits)),
      });
    });
    node.set("flags", 0);
    node.set("size", placement.size * 8);
    const methods = (node.get("elements") as MetadataNode | null)?.fields ?? [];
    node.set("elements", tupleOf([...members, ...methods]));
    extent.size = placement.size;
    extent.align = placement.align;
  }

  /**
   * An enum, held in a 32-bit integer unless `type` says otherwise.
   * @example const colour = debug.enumType("Colour", ["Red", "Green", "Blue"]);
   */
  enumType(
    name: string,
    constants: DebugEnumerators,
    options: DebugDeclaration & { type?: DebugType } = {},
  ): DebugType {
    checkOptions("enumType", options, [...DECLARATION_KEYS, "type"]);
    const { type = this.basicType("int", i32) } = options;
    const size = requireSize("An enum's type", type);
    const isUnsigned = isUnsignedType(type.node);
    const elements = enumeratorsOf(constants).map(([constant, given]) => {
      const value = typeof given === "bigint" || Number.isSafeInteger(given) ? BigInt(given) : undefined;
      if (value === undefined || value !== (isUnsigned ? BigInt.asUintN : BigInt.asIntN)(size * 8, value)) {
        const holder = `${isUnsigned ? "an unsigned" : "a signed"} integer of ${size * 8} bits`;
        throw new UsageError(`The constant ${constant} is ${describeArgument(given)}, which ${holder} cannot hold.`);
      }
      return debugNode("DIEnumerator", { name: checkName("a constant", constant), value: exact(value), isUnsigned });
    });
    const header = { tag: "enumeration_type", name: checkName("an enum", name), ...declaredAt(this, options) };
    const body = { baseType: type.node, size: size * 8, elements: tupleOf(elements) };
    const node = debugNode("DICompositeType", { ...header, ...body });
    addToList(this.unit, "enums", node);
    return new DebugType(node, { size, align: type.align });
  }

  /** A typedef of `type`, or of void if `type` is undefined. */
  typedef(name: string, type: DebugType | undefined, options: DebugDeclaration = {}): DebugType {
    checkOptions("typedef", options, DECLARATION_KEYS);
    return derivedType(type, { tag: "typedef", name: checkName("a typedef", name), ...declaredAt(this, options) });
  }

  /** A type with a qualifier such as `const`. No type means void. */
  qualifiedType(qualifier: DebugQualifier, type: DebugType | undefined): DebugType {
    return derivedType(type, { tag: `${checkChoice("qualifier", qualifier, QUALIFIERS)}_type` });
  }

  /** A function type, for use in function pointers. No result type means void. */
  functionType(
    returns: DebugType | undefined,
    params: readonly DebugType[],
    options: { variadic?: boolean } = {},
  ): DebugType {
    checkOptions("functionType", options, ["variadic"]);
    let known = branchOf(this.#signatures, returns);
    for (const param of params) known = branchOf(known, checkDebugType("A parameter's type", param));
    if (options.variadic) known = branchOf(known, "...");
    known.type ??= subroutineType(returns, params, options.variadic);
    return known.type;
  }

  #extentOf(type: Type): { size: number; align: number } {
    const { dataLayout } = this.module;
    return { size: dataLayout.sizeOf(type), align: dataLayout.alignOf(type) };
  }
}

function derivedType(base: DebugType | undefined, fields: NodeFields): DebugType {
  const node = debugNode("DIDerivedType", { ...fields, baseType: nodeOrVoid("A base type", base) });
  const extent: Extent = base?.extent ?? { size: undefined, align: 1 };
  return new DebugType(node, extent);
}

/** CodeView places a bit-field within a unit of its type, so LLVM wants to know where that unit starts. */
function bitField(type: DebugType, offsetBits: number, bits: number): NodeFields {
  const unitBits = (type.size ?? 1) * 8;
  const fitsAlignedUnit = (offsetBits % unitBits) + bits <= unitBits;
  const start = offsetBits - (offsetBits % (fitsAlignedUnit ? unitBits : 8));
  return { flags: debugFlag("BitField"), extraData: new ValueMetadata(i64.const(start)) };
}
