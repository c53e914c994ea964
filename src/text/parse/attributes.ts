import { OPTIONAL_ARGUMENTS, parsePacked } from "../../ir/attribute-codecs.ts";
import { type AttributeInfo, findAttribute } from "../../ir/attribute-table.ts";
import {
  type Attribute,
  AttributeList,
  AttributeSet,
  type AttributeValue,
  type IntegerRange,
  type SignatureAttributes,
} from "../../ir/attributes.ts";
import {
  type CallingConvention,
  callingConventionName,
  isCallingConvention,
  MAX_CALLING_CONVENTION,
} from "../../ir/calling-conventions.ts";
import { IRFunction } from "../../ir/function.ts";
import { type IntegerType, i64 } from "../../ir/types.ts";
import { ANY_MEMORY, isOldMemoryAttribute, oldMemoryEffects } from "../../versions/upgrade/attributes.ts";
import type { Parser } from "./parser.ts";
import { Trie } from "./trie.ts";
import { parseType } from "./type.ts";

type Place = "function" | "parameter" | "result" | "group";

/** An attribute, a reference to a group, or the name of one of the attributes that `memory` replaced. */
type Item = Attribute | number | string;

/**
 * The attributes written in one place. Those written alike are one object, so a file's many repeats cost a look-up for
 * each attribute, and the model shares the sets.
 */
export class WrittenAttributes {
  private readonly before: WrittenAttributes | null;
  private readonly item: Item | null;
  /** What can follow: by an attribute's name, then by its argument. */
  readonly continuations = new Trie<WrittenAttributes>();
  private resolved: AttributeSet | null = null;

  constructor(before: WrittenAttributes | null, item: Item | null) {
    this.before = before;
    this.item = item;
  }

  get isEmpty(): boolean {
    return this.item === null;
  }

  /** The set that they stand for. Groups are defined last in a file, so this waits until its end. */
  resolve(groups: ReadonlyMap<number, AttributeSet>): AttributeSet {
    if (this.resolved !== null) return this.resolved;
    const items: Item[] = [];
    for (let link: WrittenAttributes | null = this; link?.item != null; link = link.before) items.push(link.item);
    items.reverse();
    const effects = items.reduce<number>(
      (all, item) => (typeof item === "string" ? all & oldMemoryEffects(item) : all),
      ANY_MEMORY,
    );
    const own = items.filter((item) => typeof item === "object");
    if (effects !== ANY_MEMORY) own.push({ name: "memory", info: findAttribute("memory"), value: effects });
    // LLVM takes a group that is never defined for an empty one.
    const sets = items.flatMap((item) => (typeof item === "number" && groups.get(item)) || []);
    const isOneGroup = own.length === 0 && sets.length === 1;
    this.resolved = isOneGroup ? sets[0] : AttributeSet.of(own.concat(sets.flatMap((set) => set.entries)));
    return this.resolved;
  }
}

export interface WrittenSignature {
  readonly function: WrittenAttributes;
  readonly result: WrittenAttributes;
  readonly params: readonly WrittenAttributes[];
}

export class AttributeTables {
  readonly none = new WrittenAttributes(null, null);
  /** Where each group is used, in text that adds to a module. */
  readonly groupUses = new Map<number, number>();
  private readonly groups = new Map<number, AttributeSet>();
  private readonly lists = new Trie<AttributeList>();
  private readonly waiting: (() => void)[] = [];

  defineGroup(id: number, written: WrittenAttributes): void {
    this.groups.set(id, written.resolve(this.groups));
  }

  /** Gives a function or a call its attributes at the end of the file, when every group is known. */
  whenResolved(written: WrittenSignature, holder: { attributes: SignatureAttributes }): void {
    if (written.function.isEmpty && written.result.isEmpty && written.params.every((set) => set.isEmpty)) return;
    this.waiting.push(() => {
      const list = this.listFor(written);
      holder.attributes = list;
      // An alignment among a function's attributes is that of its code.
      const align = list.function.get("align");
      if (align === undefined || !(holder instanceof IRFunction)) return;
      holder.align = Number(align);
      holder.attributes = new AttributeList(list.function.without("align"), list.result, list.params);
    });
  }

  whenSetResolved(written: WrittenAttributes, holder: { attributes: AttributeSet }): void {
    this.waiting.push(() => {
      holder.attributes = written.resolve(this.groups);
    });
  }

  private listFor({ function: ofFunction, result, params }: WrittenSignature): AttributeList {
    const { groups } = this;
    const node = params.reduce((trie, set) => trie.step(set), this.lists.step(ofFunction).step(result));
    node.value ??= new AttributeList(
      ofFunction.resolve(groups),
      result.resolve(groups),
      params.map((set) => set.resolve(groups)),
    );
    return node.value;
  }

  finish(p: Parser): void {
    // In a piece of a module, a missing group is far more likely to be in another piece than to be meant as empty.
    for (const [id, offset] of this.groupUses) {
      if (!this.groups.has(id)) p.fail(`the attribute group #${id} is not defined in this text`, offset);
    }
    for (const resolve of this.waiting) resolve();
  }
}

/** Parses any number of attributes. */
export function parseAttributes(p: Parser, place: Place): WrittenAttributes {
  const ofFunction = place === "function" || place === "group";
  let written = p.attributes.none;
  for (;;) {
    const token = p.token;
    if (token === "<string>") {
      const name = p.takeString();
      const value = p.accept("=") ? p.takeString() : "";
      const node = written.continuations.step(token).step(name).step(value);
      written = node.value ??= new WrittenAttributes(written, { name, info: undefined, value });
    } else if (!p.atKeyword && (token !== "#0" || place !== "function")) {
      return written;
    } else if (token === "#0" || (ofFunction && isOldMemoryAttribute(token))) {
      const item = token === "#0" ? p.number : token;
      if (token === "#0" && p.host !== undefined) p.attributes.groupUses.set(p.number, p.start);
      const node = written.continuations.step("#0").step(item);
      written = node.value ??= new WrittenAttributes(written, item);
      p.next();
    } else {
      const info = attributeAt(p);
      if (info === null) return written;
      const fits = ofFunction ? info.on.function || token === "align" : info.on[place];
      if (!fits) p.fail(`the attribute ${token} does not apply to a ${ofFunction ? "function" : place}`);
      written = parseKeywordAttribute(p, written, info, place);
    }
  }
}

/** The attribute that the current token, a keyword, names. */
function attributeAt({ word, token }: Parser): AttributeInfo | null {
  if (word.attribute === undefined) word.attribute = findAttribute(token === "nocapture" ? "captures" : token) ?? null;
  return word.attribute;
}

function parseKeywordAttribute(
  p: Parser,
  written: WrittenAttributes,
  info: AttributeInfo,
  place: Place,
): WrittenAttributes {
  const { name } = info;
  const { start, token } = p;
  p.next();
  let node = written.continuations.step(name);
  let value: AttributeValue = true;
  if (info.form === "packed") {
    const text = token === "nocapture" ? "none" : takePackedText(p, name);
    node = node.step(text);
    if (node.value === undefined) value = p.checked(start, () => parsePacked(name, text));
  } else if (info.form !== "flag") {
    value = parseArgument(p, info, place);
    node = node.step(value);
  }
  // LLVM takes vscale_range(0, 0) for no attribute.
  node.value ??=
    name === "vscale_range" && value === 0 ? written : new WrittenAttributes(written, { name, info, value });
  return node.value;
}

/** The text between the parentheses of a packed attribute, without its comments. */
function takePackedText(p: Parser, name: string): string {
  if (p.token !== "(" && OPTIONAL_ARGUMENTS.includes(name)) return "";
  p.expect("(");
  let text = "";
  do {
    if (p.token === "<end>" || p.token === ")") p.expected(text === "" ? `an argument of ${name}` : "')'");
    text += `${text === "" ? "" : " "}${p.atKeyword ? p.token : p.tokenText()}`;
    p.next();
  } while (!p.accept(")"));
  return text;
}

function parseArgument(p: Parser, { name, form }: AttributeInfo, place: Place): AttributeValue {
  const isAlignment = name === "align" || name === "alignstack";
  if (isAlignment && place === "group") {
    p.expect("=");
    return parseAlignment(p);
  }
  if (name === "align" && p.token !== "(") return parseAlignment(p);
  p.expect("(");
  const start = p.start;
  let value: AttributeValue;
  if (form === "type") value = parseType(p);
  else if (form === "range") value = parseRange(p);
  else if (form === "ranges") value = parseRanges(p);
  else value = isAlignment ? parseAlignment(p) : p.takeUnsigned64();
  if (value === 0) p.fail(`the bytes of ${name} cannot be 0`, start);
  p.expect(")");
  return value;
}

const MAX_ALIGNMENT = 2 ** 32;

/** Parses the number after `align`. */
export function parseAlignment(p: Parser): number {
  const align = p.number;
  if (p.token !== "<integer>") p.expected("an alignment");
  if (align < 1 || align > MAX_ALIGNMENT || (align & (align - 1)) !== 0) {
    p.fail("an alignment must be a power of two up to 2^32");
  }
  p.next();
  return align;
}

/** Parses `lower, upper`. */
export function parseBounds(p: Parser, type: IntegerType): IntegerRange {
  const parseBound = (): bigint => {
    const start = p.start;
    const value = BigInt(p.takeInteger());
    return p.checked(start, () => type.const(value).signed);
  };
  const lower = parseBound();
  p.expect(",");
  return { type, lower, upper: parseBound() };
}

function parseRange(p: Parser): IntegerRange {
  const start = p.start;
  const type = parseType(p);
  if (type.kind !== "integer") p.fail(`a range needs an integer type, not ${type}`, start);
  const range = parseBounds(p, type);
  if (range.lower === range.upper && range.lower !== 0n) p.fail("an empty range must be written 0, 0", start);
  return range;
}

function parseRanges(p: Parser): IntegerRange[] {
  const ranges: IntegerRange[] = [];
  do {
    const start = p.start;
    p.expect("(");
    const range = parseBounds(p, i64);
    p.expect(")");
    if (range.lower >= range.upper || (ranges.length > 0 && range.lower <= ranges[ranges.length - 1].upper)) {
      p.fail("the ranges of initializes must be ascending, non-empty and non-adjacent", start);
    }
    ranges.push(range);
  } while (p.accept(","));
  return ranges;
}

/** Parses `attributes #0 = { … }`. */
export function parseAttributeGroup(p: Parser): void {
  p.expect("attributes");
  const id = p.number;
  p.expect("#0");
  p.expect("=");
  p.expect("{");
  const written = parseAttributes(p, "group");
  if (written.isEmpty || !p.accept("}")) p.expected("an attribute");
  p.attributes.defineGroup(id, written);
}

/** Parses a calling convention if one is there. */
export function parseCallingConvention(p: Parser): CallingConvention {
  if (!p.atKeyword || p.word.type || attributeAt(p) !== null) return "ccc";
  const start = p.start;
  if (p.accept("cc")) return callingConventionName(p.takeCount(MAX_CALLING_CONVENTION));
  if (p.accept("riscv_vls_cc")) {
    const hasLength = p.accept("(");
    const name = `riscv_vls_cc(${hasLength ? p.takeCount() : 128})`;
    if (hasLength) p.expect(")");
    return isCallingConvention(name) ? name : p.fail("riscv_vls_cc takes a power of two from 32 to 65536", start);
  }
  const name = p.token;
  if (!isCallingConvention(name)) return "ccc";
  p.next();
  return /^cc\d/.test(name) ? callingConventionName(Number(name.slice(2))) : name;
}
