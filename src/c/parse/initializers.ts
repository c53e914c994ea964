// Initialisers (C23 6.7.11). Braces and designators are resolved here, which leaves a flat list of parts.
import { didYouMean } from "../../support/suggest.ts";
import { assignable, concrete, quoted, rvalue, unqualified, valueTypeOf } from "../check/conversions.ts";
import { isComplete } from "../constraints.ts";
import { type CFieldLayout, recordLayout, sizeOf } from "../layout.ts";
import { namedMembers } from "../members.ts";
import { spell } from "../spell.ts";
import { constantParts, evaluate, isStaticConstant } from "../syntax/evaluate.ts";
import { PartList } from "../syntax/part-list.ts";
import { type Expression, hasVariableSize, type Initializer, localVariable } from "../syntax/tree.ts";
import { type CArrayType, type CRecordType, type CType, type CVectorType, isRecord } from "../types.ts";
import { areCompatible } from "./compatible.ts";
import { requireInteger } from "./constants.ts";
import { parseAssignment, parseTernary } from "./expressions.ts";
import type { Parser } from "./parser.ts";

/** The most parts that range designators such as `[0 ... 255]` may make in one initialiser. */
const MAX_REPEATED_PARTS = 1 << 22;

/** Some part of the object that is being initialised. */
interface Slot<T extends CType = CType> {
  readonly type: T;
  /** In bits, from the start of the whole object. */
  readonly start: number;
  /** The width of a bit-field. */
  readonly bits?: number;
}

/** Where the initialisers that follow a nested designator go: into a slot, after one of its children. */
interface Continuation {
  readonly slot: Slot<Aggregate>;
  readonly child: number;
}

type Aggregate = CArrayType | CVectorType | CRecordType;

/**
 * Reads an initialiser, and gives with it the object's type, which it may have completed. `first` is its expression
 * if that has been read already.
 */
export function parseInitializer(
  p: Parser,
  type: CType,
  isStatic: boolean,
  first?: Expression,
): { type: CType; initializer: Initializer } {
  const isOpen = type.kind === "array" && !isComplete(type);
  if (!isOpen && !isComplete(type)) throw p.error(`'${spell(type)}' has no size, so it cannot be initialised`);
  if (hasVariableSize(type)) {
    if (p.accept("{") && p.accept("}")) return { type, initializer: [] };
    throw p.error("the only initialiser that an array of variable length can have is {}");
  }
  const reader = new InitializerReader(p, type, isStatic, first);
  const initializer = reader.read();
  return { type: isOpen ? { ...type, typedefName: undefined, length: reader.length } : type, initializer };
}

function isAggregate(slot: Slot): slot is Slot<Aggregate> {
  return slot.type.kind === "array" || slot.type.kind === "vector" || isRecord(slot.type);
}

class InitializerReader {
  /** How many elements of the whole object have been reached, if it is an array. */
  length = 0;
  private readonly p: Parser;
  private readonly whole: Slot;
  private readonly isStatic: boolean;
  /** Whether it is worth knowing the constant values: a plain local scalar gets the same code either way. */
  private readonly isConstant: boolean;
  private readonly parts = new PartList();
  /** An expression that was read to see what it initialises, and belongs to something further in. */
  private waiting: Expression | undefined;
  private repeated = 0;
  private measured: { type: CType; bits: number } | undefined = undefined;

  constructor(p: Parser, type: CType, isStatic: boolean, first: Expression | undefined) {
    this.p = p;
    this.whole = this.slot(type, 0);
    this.isStatic = isStatic;
    this.isConstant = isStatic || type.const === true || isAggregate(this.whole);
    this.waiting = first;
  }

  read(): Initializer {
    this.initialize(this.whole);
    return this.parts.all;
  }

  private slot(type: CType, start: number, bits?: number): Slot {
    return { type: concrete(type.kind === "atomic" ? type.value : type, this.p.target), start, bits };
  }

  private bitsOf({ type, bits }: Slot): number {
    return bits ?? this.bitsOfType(type);
  }

  /** The elements of a long table all ask about one type. */
  private bitsOfType(type: CType): number {
    if (this.measured?.type !== type) {
      this.measured = { type, bits: isComplete(type) ? sizeOf(type, this.p.target) * 8 : Number.POSITIVE_INFINITY };
    }
    return this.measured.bits;
  }

  private initialize(slot: Slot): void {
    const { p } = this;
    if (!this.waiting && p.is("{")) {
      this.braced(slot);
      return;
    }
    const value = this.waiting ?? parseAssignment(p);
    this.waiting = undefined;
    const isNested = isAggregate(slot);
    if (isNested && this.takesWhole(slot, value)) return;
    if (!isNested || (slot === this.whole && slot.type.kind !== "array")) {
      this.add(slot, assignable(p, value, slot.type, "the initialiser"));
      return;
    }
    if (slot === this.whole || this.count(slot) === 0) {
      throw p.error(`the initialiser of ${quoted(slot)} needs braces`, value.offset);
    }
    this.waiting = value;
    this.initialize(this.child(slot, this.skipUnnamed(slot, 0)));
    this.continueAfter(slot, this.skipUnnamed(slot, 0), false);
  }

  /** Takes a string for an array, or a value of the aggregate's own type. */
  private takesWhole(slot: Slot<Aggregate>, value: Expression): boolean {
    const { p } = this;
    const { type } = slot;
    if (type.kind !== "array") {
      const given = valueTypeOf(value.type);
      const isWhole = isRecord(type) ? areCompatible(unqualified(type), given, p.target) : given.kind === "vector";
      if (!isWhole) return false;
      this.add(slot, assignable(p, value, type, "the initialiser"));
      return true;
    }
    if (value.type.kind !== "array") return false;
    const isString = value.kind === "string" && type.element.kind === "integer";
    if (!isString && !(value.kind === "compound literal" && slot === this.whole)) return false;
    const [own, given] = [unqualified(type.element), unqualified(value.type.element)];
    const isNarrow = isString && sizeOf(own, p.target) === 1 && sizeOf(given, p.target) === 1;
    if (!isNarrow && !areCompatible(own, given, p.target)) {
      if (slot !== this.whole && !isString) return false;
      throw p.error(`${quoted(slot)} cannot be initialised from ${quoted(value)}`, value.offset);
    }
    const length = type.length ?? value.type.length ?? 0;
    this.reach(slot, length);
    const sized = { type: { ...type, length }, start: slot.start };
    this.add(sized, isString ? value : { kind: "load", type: sized.type, offset: value.offset, operand: value });
    return true;
  }

  private add(slot: Slot, value: Expression): void {
    const { p, parts } = this;
    const { type, start } = slot;
    const bits = this.bitsOf(slot);
    const inner =
      this.isStatic && value.kind === "load" && isAggregate(slot) ? constantParts(value, p.target) : undefined;
    if (inner?.every((part) => part.value.kind === "string" || isStaticConstant(part.constant))) {
      parts.clear(start, bits);
      for (const part of inner) if (part.start < bits) parts.add({ ...part, start: start + part.start });
      return;
    }
    const constant = this.isConstant ? evaluate(value, p.target) : undefined;
    if (this.isStatic && value.kind !== "string" && !isStaticConstant(constant)) {
      throw p.error("the initialiser of a static object must be a constant, but this is not", value.offset);
    }
    parts.add({ start, bits, isBitField: slot.bits !== undefined, type, value, constant });
  }

  private braced(slot: Slot): void {
    const { p } = this;
    p.enter();
    p.expect("{");
    this.restart(slot);
    if (p.is("}")) {
      // It stays zero.
    } else if (!isAggregate(slot)) {
      this.bracedScalar(slot);
    } else if (this.startsDesignator(0)) {
      this.continueAfter(slot, this.designation(slot), true);
    } else if (!isRecord(slot.type) && !p.is("{")) {
      // A string, or a whole vector, may have braces around it.
      const value = parseAssignment(p);
      const isWhole = value.kind !== "compound literal" && this.takesWhole(slot, value);
      if (!isWhole) this.waiting = value;
      this.continueAfter(slot, isWhole ? Number.POSITIVE_INFINITY : this.next(slot, 0), true);
    } else {
      this.continueAfter(slot, this.next(slot, 0), true);
    }
    p.accept(",");
    if (!p.accept("}")) throw p.expected("',' or '}'");
    p.leave();
  }

  /** Makes a slot zero again, even if it lies within a value that was given whole. */
  private restart(slot: Slot): void {
    const { type, start } = slot;
    const bits = this.bitsOf(slot);
    this.parts.clear(start, bits);
    if (!this.parts.isWithinWhole(start, bits) || slot.bits !== undefined) return;
    const { offset } = this.p;
    const variable = localVariable("", type, offset);
    const operand: Expression = { kind: "compound literal", type, offset, variable, initializer: [] };
    this.add(slot, { kind: "load", type, offset, operand });
  }

  /** Clang takes `{ real, imaginary }` for a complex number. */
  private bracedScalar(slot: Slot): void {
    const { p } = this;
    const { type } = slot;
    const hasMore = () => p.is(",") && p.peek().text !== "}" && p.accept(",");
    if (this.startsDesignator(0)) throw p.error(`${quoted(slot)} has no members or elements to designate`);
    const first = p.is("{") ? undefined : parseAssignment(p);
    if (first && type.kind === "complex" && hasMore()) {
      const elements = [first, parseAssignment(p)].map((part) => assignable(p, part, type.element, "the initialiser"));
      this.add(slot, { kind: "elements", type, offset: first.offset, elements });
    } else {
      this.waiting = first;
      this.initialize(slot);
    }
    while (hasMore()) this.skipExcess();
  }

  /** Reads the initialisers that follow that of a slot's child. Without braces, it stops when the slot is full. */
  private continueAfter(slot: Slot<Aggregate>, child: number, isBraced: boolean): void {
    const { p } = this;
    const count = this.count(slot);
    let last = child;
    while (p.is(",") && p.peek().text !== "}") {
      const index = slot.type.kind === "union" ? count : this.skipUnnamed(slot, last + 1);
      const isDesignated = this.startsDesignator(1);
      if (!isBraced && (isDesignated || index >= count)) return;
      p.next();
      last = isDesignated ? this.designation(slot) : this.next(slot, index);
    }
  }

  /** Initialises the first child from `index` on that takes a value, and gives its index. */
  private next(slot: Slot<Aggregate>, from: number): number {
    const index = this.skipUnnamed(slot, from);
    if (index < this.count(slot)) this.initialize(this.child(slot, index));
    else this.skipExcess();
    return index;
  }

  /** Like Clang, it drops initialisers that have nothing left to initialise. */
  private skipExcess(): void {
    if (this.waiting) this.waiting = undefined;
    else if (this.p.is("{")) this.p.skip();
    else parseAssignment(this.p);
  }

  private fields(type: CRecordType): readonly CFieldLayout[] {
    return recordLayout(type, this.p.target).fields;
  }

  private count(slot: Slot<Aggregate>): number {
    const { type } = slot;
    if (!isRecord(type)) return type.length ?? Number.POSITIVE_INFINITY;
    return this.skipUnnamed(slot, 0) < this.fields(type).length ? this.fields(type).length : 0;
  }

  private skipUnnamed({ type }: Slot<Aggregate>, from: number): number {
    if (!isRecord(type)) return from;
    const fields = this.fields(type);
    let index = from;
    while (index < fields.length && fields[index].name === undefined && fields[index].bits !== undefined) index++;
    return index;
  }

  /** Notes that an array has at least `length` elements. */
  private reach(slot: Slot, length: number): void {
    if (slot === this.whole) this.length = Math.max(this.length, length);
    else if (!isComplete(slot.type) && !(this.isStatic && this.isLastOfWhole(slot))) {
      throw this.p.error("a flexible array member can be initialised only at the top level of a static object");
    }
  }

  private isLastOfWhole({ type, start }: Slot): boolean {
    const whole = this.whole.type;
    return isRecord(whole) && this.fields(whole).some((field) => field.type === type && field.offsetBits === start);
  }

  private child(slot: Slot<Aggregate>, index: number): Slot {
    const { type, start } = slot;
    if (!isRecord(type)) {
      this.reach(slot, index + 1);
      return this.slot(type.element, start + index * this.bitsOfType(type.element));
    }
    if (type.kind === "union") this.chooseMember(type, start, index);
    const field = this.fields(type)[index];
    return this.slot(field.type, start + field.offsetBits, field.bits);
  }

  /** A union starts again from zero when another of its members is initialised. */
  private chooseMember(type: CRecordType, from: number, index: number): void {
    this.parts.perform((distance) => {
      const start = from + distance;
      const earlier = this.parts.switchMember(type.definition, start, index);
      // Which member a whole value holds is not known until it runs, so the rest of that value stays.
      const updatesWhole = earlier === undefined && this.parts.isWithinWhole(start, this.bitsOfType(type));
      if (earlier !== index && !updatesWhole) this.restart({ type, start });
    });
  }

  private startsDesignator(distance: number): boolean {
    const { kind, text } = this.p.peek(distance);
    return text === "." || text === "[" || (kind === "name" && this.p.peek(distance + 1).text === ":");
  }

  /** Reads a designation, and all that goes into the child that it names. Gives that child's index. */
  private designation(slot: Slot): number {
    const rest: Continuation[] = [];
    const index = this.designated(slot, rest);
    for (const { slot: inner, child } of rest) this.continueAfter(inner, child, false);
    return index;
  }

  /** Reads designators and their one initialiser. It adds to `rest` the slots that they pass through, innermost first. */
  private designated(slot: Slot, rest: Continuation[]): number {
    const { p } = this;
    const { type } = slot;
    if (!isAggregate(slot) || p.is("[") === isRecord(type)) {
      throw p.error(`${quoted(slot)} has no ${p.is("[") ? "elements" : "members"} to designate`);
    }
    p.enter();
    const index = isRecord(type) ? this.designatedMember(slot, type, rest) : this.designatedElements(slot, rest);
    p.leave();
    return index;
  }

  private designatedMember(slot: Slot<Aggregate>, type: CRecordType, rest: Continuation[]): number {
    const { p } = this;
    const isOldStyle = !p.is(".");
    const name = p.peek(isOldStyle ? 0 : 1).text;
    const holds = (field: CFieldLayout) =>
      field.name === name || (!field.name && isRecord(field.type) && namedMembers(field.type, p.target).has(name));
    const index = this.fields(type).findIndex(holds);
    if (index < 0) {
      throw p.error(`${quoted(slot)} has no member '${name}'.${didYouMean(name, namedMembers(type, p.target).keys())}`);
    }
    // A member of an anonymous struct or union is named again from within that.
    const isAnonymous = this.fields(type)[index].name === undefined;
    if (!isAnonymous) p.advance(2);
    const child = this.child(slot, index);
    if (isOldStyle && !isAnonymous) this.initialize(child);
    else this.afterDesignator(child, isAnonymous, rest);
    return index;
  }

  private designatedElements(slot: Slot<Aggregate>, rest: Continuation[]): number {
    const { p } = this;
    const { offset } = p;
    const bound = () => Number(requireInteger(p, rvalue(p, parseTernary(p))));
    p.expect("[");
    const first = bound();
    const last = p.accept("...") ? bound() : first;
    p.expect("]");
    if (first < 0 || last < first || last >= Math.min(this.count(slot), 2 ** 40)) {
      throw p.error(`this designator is outside ${quoted(slot)}`, offset);
    }
    const child = this.child(slot, first);
    if (last === first) {
      this.afterDesignator(child, false, rest);
      return first;
    }
    const inner: Continuation[] = [];
    const changes = this.parts.record(() => this.afterDesignator(child, false, inner));
    this.repeated += changes.length * (last - first);
    if (this.repeated > MAX_REPEATED_PARTS) {
      throw p.error(`the ranges of this initialiser set more than ${MAX_REPEATED_PARTS} elements`, offset);
    }
    for (let index = first + 1; index <= last; index++) {
      this.parts.replay(changes, this.child(slot, index).start - child.start);
    }
    // What follows `[0 ... 3].x = 1` goes on in the last element alone.
    const distance = this.child(slot, last).start - child.start;
    for (const each of inner) rest.push({ ...each, slot: { ...each.slot, start: each.slot.start + distance } });
    return last;
  }

  private afterDesignator(child: Slot, continues: boolean, rest: Continuation[]): void {
    const { p } = this;
    if (continues || p.is(".") || p.is("[")) {
      const index = this.designated(child, rest);
      rest.push({ slot: child as Slot<Aggregate>, child: index });
      return;
    }
    // GNU C once had no "=" after an index.
    if (!p.accept("=") && p.peek(-1).text !== "]") throw p.expected("'='");
    this.initialize(child);
  }
}
