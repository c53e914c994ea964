// Writes the definitions of C types, each once and after those that it needs.

import { promote } from "../../abi/classify.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import { isPowerOfTwo } from "../../abi/shapes.ts";
import type { CHeader } from "../../c/header.ts";
import { alignOf, sizeOf } from "../../c/layout.ts";
import { isIdentifier } from "../../c/preprocess/identifier.ts";
import { underlyingType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import {
  type CAtomicType,
  type CEnumType,
  type CField,
  type CFunctionType,
  type CParameter,
  type CRecordDefinition,
  type CRecordType,
  type CType,
  isRecord,
} from "../../c/types.ts";
import { checksumDigits } from "../../support/checksum.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { isReserved, type Language, Scope, STANDARD_TYPEDEF } from "./names.ts";

function attributesOf({ packed, align, rules, transparent }: Partial<CRecordDefinition>): string {
  const list = [
    packed && "packed",
    align && `aligned(${align})`,
    rules && `${rules}_struct`,
    transparent && "transparent_union",
  ];
  return list.some(Boolean) ? ` __attribute__((${list.filter(Boolean).join(", ")}))` : "";
}

/** Two headers that define a type alike can be included together. */
function once(definition: string): string {
  const guard = `IRSMITH_TYPE_${checksumDigits(definition).toUpperCase()}`;
  return `#ifndef ${guard}\n#define ${guard}\n${definition}\n#endif`;
}

/** The names of a record's members, with those of its anonymous ones. */
function memberNames({ fields = [] }: CRecordDefinition): string[] {
  return fields.flatMap(({ name, type }) => name ?? (isRecord(type) ? memberNames(type.definition) : []));
}

type MemberNamer = (name: string) => string;

export interface HeaderSettings {
  readonly target: Target;
  readonly included: CHeader | undefined;
  readonly language: Language;
  /** Keeps the names that are made up apart from those of other headers. */
  readonly id: string;
}

/** Gives each type a form that `spell` can write, and collects the definitions that the form relies on. */
export class TypeWriter {
  private readonly target: Target;
  private readonly included: CHeader | undefined;
  private readonly language: Language;
  private readonly id: string;
  /** Functions, typedefs and enum constants. */
  private readonly names: Scope;
  private readonly tagNames: Scope;
  private readonly members = new Set<string>();
  private readonly lines: string[] = [];
  private readonly sizes: string[] = [];
  private readonly tags = new Map<object, string>();
  /** By the tag that was asked for. */
  private readonly tagged = new Map<string, { readonly type: CType; readonly tag: string }>();
  /** The name of each typedef, by the declaration that was asked for. */
  private readonly typedefs = new Map<string, string>();
  private readonly typedefNames = new Set<string>();
  private readonly defined = new Set<string>();
  /** Records that are only pointed to so far. They are defined last, so that a long chain needs no recursion. */
  private readonly pointedTo: CRecordType[] = [];

  constructor({ target, included, language, id }: HeaderSettings, names: Scope) {
    this.target = target;
    this.included = included;
    this.language = language;
    this.id = id;
    this.names = names;
    this.tagNames = new Scope(language);
  }

  finish(): { definitions: string[]; sizes: string[] } {
    for (const record of this.pointedTo) this.defineRecord(record);
    return { definitions: this.lines, sizes: this.sizes };
  }

  /** A signature as a prototype. That of a K&R definition has the promoted types. */
  signature(type: CFunctionType, isComplete = true): CFunctionType {
    const returns = this.type(type.returns, isComplete);
    const types = type.params.map((param) => {
      if (param.passObjectSize !== undefined) {
        throw new UsageError(`cHeader: '${spell(type)}' has a pass_object_size parameter, which only Clang can pass.`);
      }
      return this.type(type.noPrototype ? promote(param.type, this.target) : param.type, isComplete);
    });
    // A parameter needs no name, so one that is in the way is left out.
    const params = type.params.map(({ name = "" }, index): CParameter => {
      const isFirst = type.params.findIndex((other) => other.name === name) === index;
      const isUsable = isFirst && isIdentifier(name) && !isReserved(name, "c++") && !this.isTypeName(name);
      return { name: isUsable ? name : undefined, type: types[index] };
    });
    const noPrototype = type.noPrototype && params.length === 0;
    return { ...type, typedefName: undefined, returns, params, noPrototype };
  }

  private isTypeName(name: string): boolean {
    return this.typedefNames.has(name) || this.isIncluded(name) || name === "va_list";
  }

  private isIncluded(typedefName: string): boolean {
    return STANDARD_TYPEDEF.test(typedefName) || this.included?.typedefs.has(typedefName) === true;
  }

  /** In C++ a member hides a typedef of its name. */
  private reference(typedefName: string): string {
    return this.language === "c++" && this.members.has(typedefName) ? `::${typedefName}` : typedefName;
  }

  private type(type: CType, isComplete: boolean): CType {
    const { typedefName: name, typedefAlign: align } = type;
    // C++ has no `restrict`, and it changes nothing for a caller.
    if (name !== undefined && this.isIncluded(name))
      return { ...type, restrict: false, typedefName: this.reference(name) };
    const qualifiers = { const: type.const, volatile: type.volatile };
    const bare = { ...type, const: false, volatile: false, restrict: false, typedefName: undefined };
    // A record with no tag takes one from its typedef.
    if (isRecord(type)) this.tag(type);
    const inner = this.unnamed(bare, isComplete);
    // Names that belong to the system's headers could clash with those.
    const isOwn = name !== undefined && isIdentifier(name) && !/^(_|ssize_t$|va_list$)/.test(name);
    const hasAttribute = inner.kind === "function" && (inner.callingConvention ?? inner.regparm) !== undefined;
    if (!isOwn && align === undefined && inner.kind !== "vector" && !hasAttribute) return { ...inner, ...qualifiers };
    const typedef = this.typedef(isOwn ? name : `irsmith_${inner.kind}_${this.id}`, inner, align);
    return { ...inner, ...qualifiers, typedefName: this.reference(typedef) };
  }

  private unnamed(type: CType, isComplete: boolean): CType {
    switch (type.kind) {
      case "bool":
        return { ...type, typedefName: "bool" };
      case "pointer":
        return { ...type, pointee: this.type(type.pointee, false) };
      case "array":
      case "vector":
        return { ...type, element: this.type(type.element, true) };
      case "complex":
        return { ...type, element: { ...type.element, typedefName: undefined } };
      case "atomic":
        return this.atomic({ ...type, value: this.type(type.value, true) }, type);
      case "function":
        return this.signature(type, false);
      case "enum":
        return this.enum(type);
      case "struct":
      case "union":
        if (isComplete) this.defineRecord(type);
        return { kind: type.kind, definition: { tag: this.tag(type), fields: undefined } };
      case "unsupported":
        return { kind: "void" };
      default:
        return type;
    }
  }

  private typedef(wanted: string, type: CType, align: number | undefined): string {
    const declaration = (name: string) => {
      if (type.kind !== "vector") return `typedef ${spell(type, name)}${attributesOf({ align })};`;
      const shape = isPowerOfTwo(type.length)
        ? `vector_size(${sizeOf(type, this.target)})`
        : `ext_vector_type(${type.length})`;
      return `typedef ${spell(type.element, name)} __attribute__((${shape}))${attributesOf({ align })};`;
    };
    const key = declaration(wanted);
    let name = this.typedefs.get(key);
    if (name === undefined) {
      // In C++ a tag is a type's name too.
      const isOwnTag = (candidate: string) => key === `typedef ${type.kind} ${candidate} ${wanted};`;
      const isOtherTag = (candidate: string) =>
        this.language === "c++" && this.tagNames.has(candidate) && !isOwnTag(candidate);
      name = this.names.claim("type", wanted, isOtherTag);
      this.typedefs.set(key, name);
      this.typedefNames.add(name);
      this.lines.push(declaration(name));
    }
    return name;
  }

  /** G++ has no `_Atomic`. It gets the value's type, aligned as the atomic one is. */
  private atomic(written: CAtomicType, original: CAtomicType): CType {
    if (this.language === "c") return written;
    const name = `irsmith_atomic_${checksumDigits(spell(written))}`;
    const [size, align] = [sizeOf(original, this.target), alignOf(original, this.target)];
    const plain =
      size === sizeOf(original.value, this.target)
        ? `typedef ${spell(written.value, name)}${attributesOf({ align })};`
        : `struct${attributesOf({ align })} ${name} { ${spell(written.value, "value")}; };`;
    if (!this.typedefNames.has(name)) {
      this.lines.push(once(`#ifdef __clang__\ntypedef ${spell(written, name)};\n#else\n${plain}\n#endif`));
    }
    this.typedefNames.add(name);
    return { ...written, typedefName: name };
  }

  /** The tag of a record or enum, which is made up for one that has none. A new record is declared. */
  private tag(type: CRecordType | CEnumType): string {
    const { definition } = type;
    let tag = this.tags.get(definition);
    if (tag !== undefined) return tag;
    const wanted = definition.tag ?? `irsmith_${type.typedefName ?? `${type.kind}_${this.id}_${this.tags.size}`}`;
    const known = this.tagged.get(wanted);
    if (known && !isSameType(known.type, type, this.target)) {
      throw new UsageError(`cHeader: two different types have the tag '${wanted}'.`);
    }
    const isTypeName = (name: string) => this.language === "c++" && this.isTypeName(name);
    tag = known?.tag ?? (this.included?.tags.has(wanted) ? wanted : this.tagNames.claim(type.kind, wanted, isTypeName));
    this.tags.set(definition, tag);
    if (!known) this.tagged.set(wanted, { type, tag });
    if (this.included?.tags.has(tag)) this.defined.add(tag);
    else if (isRecord(type) && !known) this.lines.push(`${type.kind} ${tag};`);
    if (isRecord(type)) this.pointedTo.push(type);
    return tag;
  }

  private enum(type: CEnumType): CType {
    const { constants, underlying, packed, align } = type.definition;
    const integer = underlyingType(type, this.target);
    const tag = this.tag(type);
    if (!this.defined.has(tag) && constants?.size) {
      this.defined.add(tag);
      const list = [...constants].map(
        ([name, value]) => `  ${this.names.claim("constant", name)} = ${integerLiteral(value)},`,
      );
      this.lines.push(once([`enum${attributesOf({ packed, align })} ${tag} {`, ...list, "};"].join("\n")));
    }
    // Only C23 can fix the type of an enum.
    return underlying || !constants?.size
      ? this.type(integer, true)
      : { ...type, definition: { ...type.definition, tag } };
  }

  private defineRecord(type: CRecordType): void {
    const tag = this.tag(type);
    const { fields, error, pack } = type.definition;
    if (this.defined.has(tag) || !fields || error) return;
    this.defined.add(tag);
    for (const name of memberNames(type.definition)) this.members.add(name);
    const body = this.body(type, tag, "", this.memberNamer(type.definition, tag));
    this.lines.push(once(pack ? `#pragma pack(push, ${pack})\n${body};\n#pragma pack(pop)` : `${body};`));
    this.sizes.push(`sizeof(${type.kind} ${tag}) == ${sizeOf(type, this.target)}, "size of ${tag}"`);
  }

  private memberNamer(definition: CRecordDefinition, tag: string): MemberNamer {
    const scope = new Scope(this.language);
    const written = new Set(memberNames(definition));
    // C++ does not let a member of an anonymous record have the name of the record around it.
    const hidesTag = this.language === "c++" && !definition.fields?.some(({ name }) => name === tag);
    return (name) =>
      scope.claim("member", name, (other) => (other !== name && written.has(other)) || (hidesTag && other === tag));
  }

  private body(type: CRecordType, tag: string, indent: string, nameOf: MemberNamer): string {
    const { kind, definition } = type;
    const { fields = [] } = definition;
    const members = fields.map((field) => this.member(field, definition, `${indent}  `, nameOf));
    // C++ would give an empty record one byte.
    if (this.language === "c++" && fields.every(({ bits }) => bits === 0)) {
      members.push(`char ${nameOf("irsmith_empty")}[${sizeOf(type, this.target)}]`);
    }
    const lines = members.map((member) => `${indent}  ${member};\n`);
    return `${kind}${attributesOf(definition)}${tag && ` ${tag}`} {\n${lines.join("")}${indent}}`;
  }

  private member(field: CField, { pack }: CRecordDefinition, indent: string, nameOf: MemberNamer): string {
    const { name, type, bits } = field;
    if (name !== undefined || !isRecord(type)) {
      // C++ reads `enum e : 1` as the start of an enum's definition.
      const shown = name === undefined && type.kind === "enum" ? underlyingType(type, this.target) : type;
      const declaration = spell(this.type(shown, true), name === undefined ? "" : nameOf(name));
      return `${declaration}${bits === undefined ? "" : ` : ${bits}`}${attributesOf(field)}`;
    }
    if (type.definition.pack !== pack) {
      throw new UsageError("cHeader: an anonymous member cannot have a #pragma pack other than its record's.");
    }
    const body = this.body(type, "", indent, nameOf);
    if (!field.align) return body;
    if (this.language === "c") return `_Alignas(${field.align}) ${body}`;
    // G++ ignores the alignment of an anonymous member.
    return `alignas(${field.align}) char ${nameOf("irsmith_align")}[0]; ${body}`;
  }
}

function integerLiteral(value: bigint): string {
  if (value === -(2n ** 63n)) return `${value + 1n} - 1`;
  return value < 2n ** 63n ? String(value) : `${value}u`;
}
