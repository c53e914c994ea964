// Random C types, each both as a description and as C source, for comparisons with Clang and GCC.
import { type CFieldSpec, type CRecordOptions, c } from "../../src/c/constructors.ts";
import { alignOf, sizeOf } from "../../src/c/layout.ts";
import { integerBits, unavailable } from "../../src/c/resolve.ts";
import { spell } from "../../src/c/spell.ts";
import { type CField, type CRecordType, type CType, isInteger, isRecord } from "../../src/c/types.ts";
import { getTarget, type Target, targetNames } from "../../src/target/target.ts";

/** The 18 targets that can call C. */
export const C_TARGETS = targetNames.filter((name) => getTarget(name).supportsC);

/** What a generator can be told to leave out. */
export type TypeFeature =
  | "int128"
  | "bitint"
  | "float16"
  | "bfloat16"
  | "long double"
  | "float128"
  | "complex"
  | "complex integer"
  | "vector"
  | "wide vector"
  | "odd vector"
  | "atomic"
  | "enum"
  | "union"
  | "anonymous"
  | "bit-field"
  | "unnamed bit-field"
  | "packed"
  | "aligned"
  | "pragma pack"
  | "ms_struct"
  | "empty"
  | "flexible";

const INTEGERS = [
  ...[c.bool, c.char, c.signedChar, c.unsignedChar, c.short, c.unsignedShort],
  ...[c.int, c.unsignedInt, c.long, c.unsignedLong, c.longLong, c.unsignedLongLong],
];
const RARE_SCALARS: [TypeFeature, CType][] = [
  ["int128", c.int128],
  ["int128", c.unsignedInt128],
  ["float16", c.float16],
  ["bfloat16", c.bfloat16],
  ["long double", c.longDouble],
  ["float128", c.float128],
  ["complex", c.complex(c.float)],
  ["complex", c.complex(c.double)],
  ["complex integer", c.complex(c.int)],
  ["complex integer", c.complex(c.signedChar)],
];
const ENUM_VALUES = [1n, -1n, 200n, -200n, 70_000n, 2n ** 31n, -(2n ** 31n), 2n ** 40n, -(2n ** 40n)];
const MAX_DEPTH = 3;

/**
 * Makes types that exist on one target. `spell(type, name)` declares any of them, given `source` first.
 * Most records are small, because that is where calling conventions have their rules.
 */
export class TypeGenerator {
  /** The definitions of all types made so far. */
  source = "";
  readonly target: Target;
  private state: number;
  private names = 0;
  private readonly without: readonly TypeFeature[];

  constructor(seed: number, target: string | Target, options: { without?: readonly TypeFeature[] } = {}) {
    this.state = seed;
    this.target = getTarget(target);
    this.without = options.without ?? [];
  }

  /** A whole number from 0 up to but not including `limit`. */
  below(limit: number): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % limit;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  /** True `percent` times in a hundred, and never for a feature that is left out. */
  chance(percent: number, feature?: TypeFeature): boolean {
    return this.below(100) < percent && !(feature && this.without.includes(feature));
  }

  /** A type fit for a parameter or a result. */
  value(): CType {
    return this.chance(55) ? this.record() : this.scalar();
  }

  /** Anything but a struct, union or array. */
  scalar(): CType {
    if (this.chance(30)) return this.pick([c.float, c.double]);
    if (this.chance(10)) return this.pick([c.voidPointer, c.string, c.pointer(c.function(c.int, [c.int]))]);
    if (this.chance(12, "vector")) return this.vector();
    if (this.chance(3, "atomic")) return c.atomic(this.pick([c.char, c.int, c.longLong, c.float, c.double]));
    if (this.chance(2, "complex") && this.chance(100, "long double")) return c.complex(c.longDouble);
    const [feature, rare] = this.pick(RARE_SCALARS);
    if (this.chance(25, feature) && !unavailable(rare, this.target)) return rare;
    return this.integer();
  }

  /** A struct or union with a tag. */
  record(depth = 0, mayBeFlexible = true): CRecordType {
    const pack = this.chance(8, "pragma pack") ? 2 ** this.below(5) : undefined;
    const record = this.body(this.name("s"), depth, pack, mayBeFlexible);
    const definition = `${define(record)};\n`;
    this.source += pack ? `#pragma pack(push, ${pack})\n${definition}#pragma pack(pop)\n` : definition;
    return record;
  }

  private name(prefix: string): string {
    return `${prefix}${this.names++}`;
  }

  private integer(): CType {
    if (this.chance(6, "enum")) return this.enum();
    if (this.chance(6, "bitint")) {
      const bits = 2 + this.below(this.pick([7, 31, 63, 127, 200]));
      const type = this.chance(50) ? c.bitInt(bits) : c.unsignedBitInt(bits);
      if (!unavailable(type, this.target)) return type;
    }
    return this.pick(INTEGERS);
  }

  private enum(): CType {
    const [tag, constant, value] = [this.name("e"), this.name("K"), this.pick(ENUM_VALUES)];
    const packed = this.chance(25, "packed");
    this.source += `enum ${attributes({ packed })}${tag} { ${constant} = ${value}LL };\n`;
    return c.enum(tag, { [constant]: value }, { packed });
  }

  private vector(): CType {
    const element = this.pick([c.signedChar, c.short, c.int, c.longLong, c.float, c.float, c.double]);
    const size = sizeOf(element, this.target);
    let length = (this.chance(15, "wide vector") ? this.pick([32, 64]) : this.pick([8, 16, 16])) / size;
    if (this.chance(15, "odd vector")) length = 1 + this.below(3);
    const name = this.name("v");
    this.source += `typedef ${spell(element, name)} __attribute__((vector_size(${length * size})));\n`;
    return c.typedef(name, c.vector(element, length));
  }

  private realigned(type: CType): CType {
    const [name, align] = [this.name("t"), 2 ** this.below(6)];
    this.source += `typedef ${spell(type, name)} __attribute__((aligned(${align})));\n`;
    return c.typedef(name, type, { align });
  }

  private body(tag: string | undefined, depth: number, pack: number | undefined, mayBeFlexible: boolean): CRecordType {
    const isUnion = this.chance(15, "union");
    const count = this.chance(5, "empty") ? 0 : 1 + this.below(this.pick([2, 2, 4, 4, 8]));
    // Members of one type make the homogeneous aggregates that many targets treat apart.
    const uniform = this.chance(25) ? this.scalar() : undefined;
    const bitFieldPercent = this.pick([0, 0, 0, 15, 70]);
    const fields: CFieldSpec[] = [];
    for (let index = 0; index < count; index++) {
      const isBitField = this.chance(bitFieldPercent, "bit-field");
      fields.push(isBitField ? this.bitField() : this.member(depth, pack, uniform));
    }
    if (mayBeFlexible && !isUnion && fields.some((field) => field.name) && this.chance(3, "flexible")) {
      fields.push({ name: this.name("m"), type: c.array(uniform ?? this.scalar()) });
    }
    // Clang refuses ms_struct around a 12-byte long double, and both attributes under Microsoft's own rules.
    const mayChooseRules = this.target.arch !== "i686" && this.target.dataModel.recordLayout !== "microsoft";
    const options: CRecordOptions = {
      packed: this.chance(10, "packed"),
      align: this.chance(7, "aligned") ? 2 ** this.below(7) : undefined,
      rules: mayChooseRules && this.chance(4, "ms_struct") ? this.pick(["ms", "gcc"] as const) : undefined,
      pack,
    };
    return isUnion ? c.union(tag, fields, options) : c.struct(tag, fields, options);
  }

  private member(depth: number, pack: number | undefined, uniform: CType | undefined): CFieldSpec {
    const mayNest = depth < MAX_DEPTH;
    if (mayNest && this.chance(4, "anonymous")) return { type: this.body(undefined, depth + 1, pack, false) };
    let type = mayNest && this.chance(15) ? this.record(depth + 1, false) : (uniform ?? this.scalar());
    if (isRecord(type) && this.chance(4, "atomic")) type = c.atomic(type);
    if (this.chance(3, "aligned")) type = this.realigned(type);
    while (this.chance(14) && sizeOf(type, this.target) % alignOf(type, this.target) === 0) {
      type = c.array(type, this.chance(8, "empty") ? 0 : 1 + this.below(4));
    }
    return { name: this.name("m"), type, ...this.memberAttributes() };
  }

  private bitField(): CFieldSpec {
    let type = this.integer();
    if (this.chance(3, "int128") && !unavailable(c.int128, this.target)) type = c.int128;
    const most = isInteger(type) ? integerBits(type, this.target) : 1;
    if (this.chance(3, "aligned")) type = this.realigned(type);
    const bits = 1 + this.below(this.chance(50) ? most : Math.min(most, 7));
    if (this.chance(20, "unnamed bit-field")) return { type, bits: this.pick([0, bits]), ...this.memberAttributes() };
    return { name: this.name("m"), type, bits, ...this.memberAttributes() };
  }

  private memberAttributes(): Pick<CField, "packed" | "align"> {
    return { packed: this.chance(3, "packed"), align: this.chance(4, "aligned") ? 2 ** this.below(6) : undefined };
  }
}

function attributes({ packed, align, rules }: CRecordOptions): string {
  const list = [packed && "packed", align && `aligned(${align})`, rules && `${rules}_struct`].filter(Boolean);
  return list.length > 0 ? `__attribute__((${list.join(", ")})) ` : "";
}

function define({ kind, definition }: CRecordType): string {
  const members = (definition.fields ?? []).map((field) => {
    const { name, type, bits } = field;
    if (name === undefined && isRecord(type)) return `${define(type)}; `;
    return `${`${spell(type, name)}${bits === undefined ? "" : ` : ${bits}`} ${attributes(field)}`.trimEnd()}; `;
  });
  return `${kind} ${attributes(definition)}${definition.tag ?? ""} { ${members.join("")}}`;
}
