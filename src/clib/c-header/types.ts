// Writes the definitions of C types, each once and after those that it needs.

import { promote } from "../../abi/classify.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import { isPowerOfTwo } from "../../abi/shapes.ts";
import type { CHeader } from "../../c/header.ts";
import { sizeOf } from "../../c/layout.ts";
import { underlyingType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import {
  type CEnumType,
  type CField,
  type CFunctionType,
  type CParameter,
  type CRecordDefinition,
  type CRecordType,
  type CType,
  isRecord,
} from "../../c/types.ts";
import { UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";

const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;
/** The typedefs of the standard headers that every generated header includes. */
const STANDARD_TYPEDEF = /^(u?int(_least|_fast)?\d+_t|u?int(ptr|max)_t|size_t|ptrdiff_t|wchar_t|max_align_t)$/;
const C_KEYWORDS = `asm auto bool break case char const continue default do double else enum extern false float for goto
  if inline int long register restrict return short signed sizeof static struct switch true typedef typeof union unsigned
  void volatile while`;
const CPP_KEYWORDS = `and catch class delete explicit export friend mutable namespace new not operator or private
  protected public template this throw try typename using virtual xor`;
const isAmong = (words: string, name: string) => words.split(/\s+/).includes(name);
const isIdentifier = (name: string) => IDENTIFIER.test(name) && !isAmong(C_KEYWORDS, name);

export function checkIdentifier(what: string, name: string): string {
  if (isIdentifier(name)) return name;
  throw new UsageError(`cHeader: the ${what} ${JSON.stringify(name)} has no name that C can write.`);
}

function attributesOf({ packed, align, rules, transparent }: Partial<CRecordDefinition>): string {
  const list = [
    packed && "packed",
    align && `aligned(${align})`,
    rules && `${rules}_struct`,
    transparent && "transparent_union",
  ];
  return list.some(Boolean) ? ` __attribute__((${list.filter(Boolean).join(", ")}))` : "";
}

/** Gives each type a form that `spell` can write, and collects the definitions that the form relies on. */
export class TypeWriter {
  private readonly target: Target;
  private readonly included: CHeader | undefined;
  private readonly lines: string[] = [];
  private readonly sizes: string[] = [];
  private readonly tags = new Map<object, string>();
  private readonly tagged = new Map<string, CType>();
  /** The name of each typedef, by the declaration that was asked for and by the name itself. */
  private readonly typedefs = new Map<string, string>();
  private readonly defined = new Set<string>();
  /** Records that are only pointed to so far. They are defined last, so that a long chain needs no recursion. */
  private readonly pointedTo: CRecordType[] = [];

  constructor(target: Target, included: CHeader | undefined) {
    this.target = target;
    this.included = included;
  }

  finish(): { definitions: string[]; assertions: string[] } {
    for (const record of this.pointedTo) this.defineRecord(record);
    const open = ["/* A compiler that lays these out otherwise cannot call the module. */", "#ifndef __cplusplus"];
    return { definitions: this.lines, assertions: this.sizes.length > 0 ? [...open, ...this.sizes, "#endif"] : [] };
  }

  /** A signature as a prototype. That of a K&R definition has the promoted types. */
  signature(type: CFunctionType, isComplete = true): CFunctionType {
    const params = type.params.map((param): CParameter => {
      if (param.passObjectSize !== undefined) {
        throw new UsageError(`cHeader: '${spell(type)}' has a pass_object_size parameter, which only Clang can pass.`);
      }
      const isUsable = param.name !== undefined && isIdentifier(param.name) && !isAmong(CPP_KEYWORDS, param.name);
      const written = this.type(type.noPrototype ? promote(param.type, this.target) : param.type, isComplete);
      return { name: isUsable && !this.typedefs.has(param.name) ? param.name : undefined, type: written };
    });
    const noPrototype = type.noPrototype && params.length === 0;
    return { ...type, typedefName: undefined, returns: this.type(type.returns, isComplete), params, noPrototype };
  }

  private type(type: CType, isComplete: boolean): CType {
    const { typedefName: name, typedefAlign: align } = type;
    // C++ has no `restrict`, and it changes nothing for a caller.
    if (name !== undefined && (STANDARD_TYPEDEF.test(name) || this.included?.typedefs.has(name))) {
      return { ...type, restrict: false };
    }
    const qualifiers = { const: type.const, volatile: type.volatile };
    const bare = { ...type, const: false, volatile: false, restrict: false, typedefName: undefined };
    // A record with no tag takes one from its typedef.
    if (isRecord(type)) this.tag(type);
    const inner = this.unnamed(bare, isComplete);
    // Names that belong to the system's headers could clash with those.
    const isOwn = name !== undefined && isIdentifier(name) && !/^(_|ssize_t$|va_list$)/.test(name);
    const hasAttribute = inner.kind === "function" && (inner.callingConvention ?? inner.regparm) !== undefined;
    if (!isOwn && align === undefined && inner.kind !== "vector" && !hasAttribute) return { ...inner, ...qualifiers };
    return { ...inner, ...qualifiers, typedefName: this.typedef(isOwn ? name : `irsmith_${inner.kind}`, inner, align) };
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
        return { ...type, value: this.type(type.value, true) };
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
      name = this.typedefs.has(wanted) ? `${wanted}_${this.typedefs.size}` : wanted;
      this.typedefs.set(key, name).set(name, name);
      this.lines.push(declaration(name));
    }
    return name;
  }

  /** The tag of a record or enum, which is made up for one that has none. A new record is declared. */
  private tag(type: CRecordType | CEnumType): string {
    const { definition } = type;
    let tag = this.tags.get(definition);
    if (tag !== undefined) return tag;
    const madeUp = `irsmith_${type.typedefName ?? `${type.kind}_${this.tags.size}`}`;
    tag = checkIdentifier(type.kind, definition.tag ?? madeUp);
    const known = this.tagged.get(tag);
    if (known && !isSameType(known, type, this.target)) {
      throw new UsageError(`cHeader: two different types have the tag '${tag}'.`);
    }
    this.tags.set(definition, tag);
    if (!known) this.tagged.set(tag, type);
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
        ([name, value]) => `  ${checkIdentifier("constant", name)} = ${integerLiteral(value)},`,
      );
      this.lines.push(`enum${attributesOf({ packed, align })} ${tag} {`, ...list, "};");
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
    const body = this.body(type, tag, "");
    this.lines.push(pack ? `#pragma pack(push, ${pack})\n${body};\n#pragma pack(pop)` : `${body};`);
    this.sizes.push(`_Static_assert(sizeof(${type.kind} ${tag}) == ${sizeOf(type, this.target)}, "size of ${tag}");`);
  }

  private body({ kind, definition }: CRecordType, tag: string, indent: string): string {
    const members = (definition.fields ?? []).map(
      (field) => `${indent}  ${this.member(field, definition, `${indent}  `)};\n`,
    );
    return `${kind}${attributesOf(definition)}${tag && ` ${tag}`} {\n${members.join("")}${indent}}`;
  }

  private member(field: CField, { pack }: CRecordDefinition, indent: string): string {
    const { name, type, bits } = field;
    if (name !== undefined || !isRecord(type)) {
      const declaration = spell(this.type(type, true), name === undefined ? "" : checkIdentifier("member", name));
      return `${declaration}${bits === undefined ? "" : ` : ${bits}`}${attributesOf(field)}`;
    }
    if (type.definition.pack !== pack) {
      throw new UsageError("cHeader: an anonymous member cannot have a #pragma pack other than its record's.");
    }
    return `${field.align ? `_Alignas(${field.align}) ` : ""}${this.body(type, "", indent)}`;
  }
}

function integerLiteral(value: bigint): string {
  if (value === -(2n ** 63n)) return `${value + 1n} - 1`;
  return value < 2n ** 63n ? String(value) : `${value}u`;
}
