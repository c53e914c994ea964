import { UsageError } from "../support/errors.ts";
import { areSameItems } from "../support/lists.ts";
import { checkOptions } from "../support/options.ts";
import { describeForeignObject, markClass } from "../support/package-copy.ts";
import { didYouMean } from "../support/suggest.ts";
import { describeArgument } from "./arguments.ts";
import { formatPacked, parsePacked } from "./attribute-codecs.ts";
import { type AttributeInfo, attributeNames, findAttribute } from "./attribute-table.ts";
import { attributeSince } from "./since.ts";
import { quote } from "./spelling.ts";
import { IntegerType, type Type, TypeBase } from "./types.ts";
import { isRecent } from "./versions.ts";

/** The integers from `lower` up to but not including `upper`, each held as a signed value. It may wrap around. */
export interface IntegerRange {
  /** The type of the integers; `i64` in `initializes`. */
  readonly type: IntegerType;
  /** The lower bound, inclusive. */
  readonly lower: bigint;
  /** The upper bound, exclusive. */
  readonly upper: bigint;
}

/**
 * An attribute's value. Attributes with their own syntax, such as `memory`, hold their integer encoding from bitcode.
 */
export type AttributeValue = true | number | bigint | string | Type | IntegerRange | readonly IntegerRange[];

/** One attribute of a function, parameter, result or global variable. */
export interface Attribute {
  /** Its keyword, or the key of a string attribute. */
  readonly name: string;
  /** @internal Undefined for a string attribute. */
  readonly info: AttributeInfo | undefined;
  /** Its value. Only string attributes have a string value. */
  readonly value: AttributeValue;
}

/**
 * Attributes, as a set or a plain object. A key that is not an LLVM keyword is a string attribute, and needs a string
 * value.
 * @example { nounwind: true, memory: "argmem: read", "target-cpu": "x86-64" }
 * @example { byval: pointType, align: 8 }
 */
export type Attributes = AttributeSet | Readonly<Record<string, AttributeValue | false | undefined>>;

function compareAttributes(a: Attribute, b: Attribute): number {
  if (a.info !== undefined && b.info !== undefined) return a.info.order - b.info.order;
  if (a.info !== b.info) return a.info === undefined ? 1 : -1;
  return a.name < b.name ? -1 : a.name > b.name ? 1 : 0;
}

/**
 * The attributes of one function, result, parameter or variable. The set is immutable: `with` and `without` return new
 * sets.
 */
export class AttributeSet {
  static {
    markClass(AttributeSet, "a set of attributes");
  }

  /** The empty set. */
  static readonly empty: AttributeSet = new AttributeSet([]);
  /** The attributes, in LLVM's order. */
  readonly entries: readonly Attribute[];
  /** @internal Whether the default LLVM lacks any of them. */
  readonly isRecent: boolean;

  private constructor(entries: readonly Attribute[]) {
    this.entries = entries;
    this.isRecent = entries.some((entry) => isRecent(attributeSince(entry)));
  }

  /** @internal Takes entries in any order, unchecked. Of two with one name, the later stays. */
  static of(entries: readonly Attribute[]): AttributeSet {
    if (entries.length === 0) return AttributeSet.empty;
    const sorted = entries.toSorted(compareAttributes);
    const isLast = (entry: Attribute, index: number): boolean =>
      index + 1 === sorted.length || compareAttributes(entry, sorted[index + 1]) !== 0;
    return new AttributeSet(sorted.filter(isLast));
  }

  /** Validates attributes given as a plain object, and returns them as a set. */
  static from(attributes: Attributes | undefined): AttributeSet {
    if (attributes === undefined) return AttributeSet.empty;
    if (attributes instanceof AttributeSet) return attributes;
    if (typeof attributes !== "object" || Array.isArray(attributes) || describeForeignObject(attributes)) {
      throw new UsageError(`Attributes are an object such as { nounwind: true }, not ${describeArgument(attributes)}.`);
    }
    const entries: Attribute[] = [];
    for (const [name, value] of Object.entries(attributes)) {
      if (value !== undefined && value !== false) entries.push(makeAttribute(name, value));
    }
    return AttributeSet.of(entries);
  }

  /** Whether there are no attributes. */
  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Whether an attribute is present. */
  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  /** The value of an attribute, or undefined if it is absent. */
  get(name: string): AttributeValue | undefined {
    for (const entry of this.entries) {
      if (entry.name === name) return entry.value;
    }
    return undefined;
  }

  /** Returns this set with the given attributes added. They replace any of the same name. */
  with(attributes: Attributes | undefined): AttributeSet {
    const added = AttributeSet.from(attributes);
    if (added.isEmpty) return this;
    const isReplaced = this.entries.every((entry) => added.entries.includes(entry));
    return isReplaced ? added : AttributeSet.of([...this.entries, ...added.entries]);
  }

  /** Returns this set with the named attributes removed. */
  without(...names: readonly string[]): AttributeSet {
    const kept = this.entries.filter((entry) => !names.includes(entry.name));
    return kept.length === this.entries.length ? this : AttributeSet.of(kept);
  }

  /** The attributes as LLVM writes them on a parameter. */
  toString(): string {
    return this.entries.map((entry) => spellAttribute(entry, String, false)).join(" ");
  }
}

function makeAttribute(name: string, value: AttributeValue): Attribute {
  const info = findAttribute(name);
  if (info !== undefined) return { name, info, value: checkedValue(info, value) };
  if (typeof value === "string") return { name, info, value };
  const hint = didYouMean(name, attributeNames()) || " For a string attribute, give a string as its value.";
  throw new UsageError(`LLVM has no attribute "${name}".${hint}`);
}

function isRange(value: unknown): value is IntegerRange {
  const range = value as Partial<IntegerRange> | null;
  return range?.type instanceof IntegerType && typeof range.lower === "bigint" && typeof range.upper === "bigint";
}

function signedRange({ type, lower, upper }: IntegerRange): IntegerRange {
  return { type, lower: type.const(lower).signed, upper: type.const(upper).signed };
}

function checkedValue({ name, form }: AttributeInfo, value: AttributeValue): AttributeValue {
  const refuse = (wanted: string): never => {
    throw new UsageError(`The attribute ${name} takes ${wanted}, not ${describeArgument(value)}.`);
  };
  const isCount = typeof value === "bigint" ? value >= 0n : Number.isSafeInteger(value) && (value as number) >= 0;
  switch (form) {
    case "flag":
      return value === true ? value : refuse("true");
    case "type":
      return value instanceof TypeBase ? value : refuse("a type");
    case "integer":
      if (name.startsWith("align")) checkAlignment(value as number);
      return isCount && Number(value) > 0 ? value : refuse("a positive whole number");
    case "packed":
      if (typeof value === "string" || value === true) return parsePacked(name, value === true ? "" : value);
      return isCount ? value : refuse("the text that LLVM has between its parentheses");
    case "range":
      return isRange(value) ? signedRange(value) : refuse("{ type, lower, upper }, with bigint bounds");
    case "ranges":
      return Array.isArray(value) && value.every(isRange) ? value.map(signedRange) : refuse("an array of ranges");
  }
}

const MAX_ALIGNMENT = 2 ** 32;

export function isValidAlignment(align: number): boolean {
  return align === MAX_ALIGNMENT || (align > 0 && align >>> 0 === align && (align & (align - 1)) === 0);
}

/** Refuses an alignment that LLVM does not have. */
export function checkAlignment(align: number): void {
  if (isValidAlignment(align)) return;
  throw new UsageError(`An alignment must be a power of two up to 2^32, but is ${describeArgument(align)}.`);
}

/** Spells an attribute as LLVM does, which differs a little inside an attribute group. */
export function spellAttribute(attribute: Attribute, spell: (type: Type) => string, inGroup: boolean): string {
  const { name, info, value } = attribute;
  switch (info?.form) {
    case undefined:
      return value === "" ? quote(name) : `${quote(name)}=${quote(value as string)}`;
    case "flag":
      return name;
    case "type":
      return `${name}(${spell(value as Type)})`;
    case "integer":
      if (inGroup) return `${name}=${value}`;
      return name === "align" ? `align ${value}` : `${name}(${value})`;
    case "packed": {
      const text = formatPacked(name, value as number | bigint);
      return text === "" ? name : `${name}(${text})`;
    }
    case "range": {
      const { type, lower, upper } = value as IntegerRange;
      return `${name}(${spell(type)} ${lower}, ${upper})`;
    }
    case "ranges":
      return `${name}(${(value as readonly IntegerRange[]).map(({ lower, upper }) => `(${lower}, ${upper})`).join(", ")})`;
  }
}

/** The attributes of a function or a call, given as plain objects or sets. */
export interface SignatureAttributes {
  /** The attributes of the function or call as a whole. */
  readonly function?: Attributes;
  /** The attributes of the return value. */
  readonly result?: Attributes;
  /** The attributes of each parameter or argument. */
  readonly params?: readonly (Attributes | undefined)[];
}

/** The attributes of a function or a call. The list is immutable, so many calls can share one. */
export class AttributeList {
  static {
    markClass(AttributeList, "a list of attributes");
  }

  /** The empty list. */
  static readonly empty: AttributeList = new AttributeList(AttributeSet.empty, AttributeSet.empty, []);
  /** The attributes of the function or call as a whole. */
  readonly function: AttributeSet;
  /** The attributes of the return value. */
  readonly result: AttributeSet;
  /** The attributes of each parameter, up to the last that has any; see {@link param}. */
  readonly params: readonly AttributeSet[];

  /** @internal */
  constructor(ofFunction: AttributeSet, result: AttributeSet, params: readonly AttributeSet[]) {
    this.function = ofFunction;
    this.result = result;
    this.params = params.slice(0, params.findLastIndex((set) => !set.isEmpty) + 1);
  }

  /** Validates attributes given as plain objects, and returns them as a list. */
  static from(attributes: SignatureAttributes | undefined): AttributeList {
    if (attributes === undefined) return AttributeList.empty;
    if (attributes instanceof AttributeList) return attributes;
    checkOptions("attributes", attributes, ["function", "result", "params"]);
    if (attributes.params !== undefined && !Array.isArray(attributes.params)) {
      throw new UsageError("The attributes of parameters are an array, as in params: [{}, { noundef: true }].");
    }
    const params = Array.from(attributes.params ?? [], (set) => AttributeSet.from(set));
    return new AttributeList(AttributeSet.from(attributes.function), AttributeSet.from(attributes.result), params);
  }

  /** Whether there are no attributes anywhere. */
  get isEmpty(): boolean {
    return this.function.isEmpty && this.result.isEmpty && this.params.length === 0;
  }

  /** @internal Whether the default LLVM lacks any of them. It is no field, since a list may be spread into options. */
  get isRecent(): boolean {
    return this.function.isRecent || this.result.isRecent || this.params.some((set) => set.isRecent);
  }

  /** The attributes of the parameter at `index`. */
  param(index: number): AttributeSet {
    return index < this.params.length ? this.params[index] : AttributeSet.empty;
  }

  /** Returns this list with the given attributes added. */
  with(attributes: SignatureAttributes | undefined): AttributeList {
    const added = AttributeList.from(attributes);
    if (this.isEmpty) return added;
    if (added.isEmpty) return this;
    const params = added.params.slice();
    for (let index = 0; index < this.params.length; index++)
      params[index] = this.params[index].with(added.param(index));
    const own = this.function.with(added.function);
    const result = this.result.with(added.result);
    // Calls share a site only if they share a list, so one that has everything already is kept.
    const isAdded = own === added.function && result === added.result && areSameItems(params, added.params);
    return isAdded ? added : new AttributeList(own, result, params);
  }

  /** Returns this list with the named attributes removed from the function, the result and all parameters. */
  without(...names: readonly string[]): AttributeList {
    const params = this.params.map((set) => set.without(...names));
    return new AttributeList(this.function.without(...names), this.result.without(...names), params);
  }
}
