// Whether an IR type can stand for the C type that a header gives, and where its members then lie.
import { dataLayoutOf, valueType } from "../../abi/ir-types.ts";
import { fieldsOf, isAggregate } from "../../abi/shapes.ts";
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { type CType, isRecord } from "../../c/types.ts";
import type { DataLayout } from "../../ir/data-layout.ts";
import { i8, type Type } from "../../ir/types.ts";
import type { Target } from "../../target/target.ts";

/**
 * Where the members of an IR aggregate lie in the C object. "same" is where the IR type has them too; they differ if
 * the header packs or aligns members.
 */
export type Arrangement = "same" | readonly { readonly offset: number; readonly arrangement: Arrangement }[];

interface Member {
  readonly type: CType;
  readonly offset: number;
}

/** An array that is arranged otherwise is copied element by element, so its length is limited. */
const LONGEST_REARRANGED = 256;
/** Beyond this size, only the sizes of two types that are nested differently are compared. */
const LARGEST_COMPARED = 4096;

export const isIrAggregate = (type: Type): boolean => type.kind === "struct" || type.kind === "array";

export class TypeMatcher {
  private readonly target: Target;
  private readonly layout: DataLayout;
  private readonly known = new Map<Type, Map<object, Arrangement | undefined>>();
  /** For each named struct, the C types that it has stood for. */
  readonly meanings = new Map<Type, CType[]>();

  constructor(target: Target) {
    this.target = target;
    this.layout = dataLayoutOf(target);
  }

  /** Undefined if the two types contradict each other. */
  match(irType: Type, written: CType): Arrangement | undefined {
    const resolved = resolveType(written, this.target);
    const type = resolved.kind === "atomic" ? resolveType(resolved.value, this.target) : resolved;
    if (!isAggregate(type)) return this.isSameScalar(irType, type) ? "same" : undefined;
    if (irType.kind === "void" || (irType.kind === "struct" && irType.opaque)) return undefined;

    const answers = this.known.get(irType) ?? new Map<object, Arrangement | undefined>();
    const key = isRecord(type) ? type.definition : type;
    if (!answers.has(key)) {
      const arrangement = this.memberByMember(irType, type) ?? (this.haveSameBytes(irType, type) ? "same" : undefined);
      this.known.set(irType, answers.set(key, arrangement));
      const isNamed = irType.kind === "struct" && irType.name !== undefined;
      if (arrangement && isNamed) this.meanings.set(irType, [...(this.meanings.get(irType) ?? []), type]);
    }
    return answers.get(key);
  }

  private isSameScalar(irType: Type, type: CType): boolean {
    return irType === valueType(type, this.target) || (type.kind === "bool" && irType === i8);
  }

  private memberByMember(irType: Type, type: CType): Arrangement | undefined {
    if (irType.kind === "array" && type.kind === "array")
      return this.elementByElement(irType.element, irType.length, type);
    const members = irType.kind === "struct" && type.kind !== "array" ? this.membersOf(type) : undefined;
    if (irType.kind !== "struct" || members?.length !== irType.fields.length) return undefined;
    const parts = [];
    let isSame = this.layout.sizeOf(irType) <= sizeOf(type, this.target);
    for (const [index, { type: member, offset }] of members.entries()) {
      const arrangement = this.match(irType.fields[index], member);
      if (arrangement === undefined) return undefined;
      isSame &&= arrangement === "same" && offset === this.layout.offsetOf(irType, index);
      parts.push({ offset, arrangement });
    }
    return isSame ? "same" : parts;
  }

  private elementByElement(element: Type, length: number, type: CType & { kind: "array" }): Arrangement | undefined {
    const arrangement = length === (type.length ?? 0) ? this.match(element, type.element) : undefined;
    if (arrangement === undefined) return undefined;
    const stride = sizeOf(type.element, this.target);
    if (arrangement === "same" && stride === this.layout.sizeOf(element)) return "same";
    if (length > LONGEST_REARRANGED) return undefined;
    return Array.from({ length }, (_, index) => ({ offset: index * stride, arrangement }));
  }

  /** Undefined for a union, or a struct with a bit-field. */
  private membersOf(type: CType): readonly Member[] | undefined {
    if (type.kind === "complex" || type.kind === "array") {
      const stride = sizeOf(type.element, this.target);
      const length = type.kind === "array" ? (type.length ?? 0) : 2;
      return Array.from({ length: stride === 0 ? 0 : length }, (_, at) => ({
        type: type.element,
        offset: at * stride,
      }));
    }
    if (type.kind !== "struct" || fieldsOf(type).some(({ bits }) => bits !== undefined)) return undefined;
    return recordLayout(type, this.target).fields;
  }

  /** Whether types that are nested or padded differently still have the same scalars in the same places. */
  private haveSameBytes(irType: Type, type: CType): boolean {
    const size = sizeOf(type, this.target);
    // IR has no unions or bit-fields, so any type of the right size serves for one.
    const isOpaque = isRecord(type) && this.membersOf(type) === undefined;
    if (!isIrAggregate(irType) && !isOpaque) return false;
    if (this.layout.sizeOf(irType) !== size) return false;
    if (size > LARGEST_COMPARED) return true;
    const scalars = new Map<number, Type>();
    this.collectScalars(irType, 0, scalars);
    return this.isCovered({ type, offset: 0 }, scalars);
  }

  private collectScalars(type: Type, offset: number, scalars: Map<number, Type>): void {
    if (this.layout.sizeOf(type) === 0) return;
    if (type.kind === "struct") {
      for (const [index, field] of type.fields.entries()) {
        this.collectScalars(field, offset + this.layout.offsetOf(type, index), scalars);
      }
    } else if (type.kind === "array") {
      const stride = this.layout.sizeOf(type.element);
      for (let index = 0; index < type.length; index++)
        this.collectScalars(type.element, offset + index * stride, scalars);
    } else scalars.set(offset, type);
  }

  /** Whether each scalar of a member has its like among the IR's, or lies in plain bytes. */
  private isCovered({ type: written, offset }: Member, scalars: ReadonlyMap<number, Type>): boolean {
    const type = resolveType(written, this.target);
    if (type.kind === "atomic") return this.isCovered({ type: type.value, offset }, scalars);
    if (isAggregate(type)) {
      const members = this.membersOf(type) ?? [];
      return members.every((member) => this.isCovered({ type: member.type, offset: offset + member.offset }, scalars));
    }
    const found = scalars.get(offset);
    if (found !== undefined && this.isSameScalar(found, type)) return true;
    return Array.from({ length: sizeOf(type, this.target) }).every((_, at) => scalars.get(offset + at) === i8);
  }
}
