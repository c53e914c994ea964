// Random C prototypes, with one call of each, for comparison with Clang.
import type { ClassifyOptions } from "../../src/abi/classify.ts";
import { isNarrowInteger } from "../../src/abi/shapes.ts";
import { type CFunctionOptions, c } from "../../src/c/constructors.ts";
import { alignOf, sizeOf } from "../../src/c/layout.ts";
import { unavailable } from "../../src/c/resolve.ts";
import { spell } from "../../src/c/spell.ts";
import { type CCallingConvention, type CFunctionType, type CType, isRecord } from "../../src/c/types.ts";
import type { Target } from "../../src/target/target.ts";
import { type TypeFeature, TypeGenerator } from "./c-types.ts";

/** A function, and the options that classify one call of it. */
export interface Sample {
  readonly name: string;
  readonly type: CFunctionType;
  readonly options: ClassifyOptions;
  readonly asmLabel?: string;
}

/** What C++ lacks, or lays out and passes otherwise than C. */
const NOT_IN_CPP: TypeFeature[] = ["empty", "bit-field", "flexible", "atomic", "enum", "anonymous", "bitint"];

const HALF: CType = { kind: "float", name: "__fp16" };

const CONVENTIONS: CCallingConvention[] = ["stdcall", "fastcall", "thiscall", "vectorcall", "ms_abi", "sysv_abi"];

export class PrototypeGenerator extends TypeGenerator {
  /** Whether the source is C++, where some records have a copy constructor. */
  readonly isCpp: boolean;
  private readonly pool: CType[] = [];
  private readonly nonCopyable: CType[] = [];
  private count = 0;

  constructor(seed: number, target: Target, isCpp: boolean) {
    super(seed, target, { without: isCpp ? NOT_IN_CPP : [] });
    this.isCpp = isCpp;
  }

  /** Adds the scalars that matter to calls but hardly to layout. */
  override scalar(): CType {
    if (!this.chance(6)) return super.scalar();
    if (this.chance(6)) return HALF;
    const element = this.pick([c.float16, c.bfloat16, c.int128, c.float128, c.longDouble, c.short, c.long, c.float]);
    if (unavailable(element, this.target)) return c.voidPointer;
    if (this.chance(25) && element !== c.int128 && element !== c.bfloat16) return c.complex(element);
    if (this.chance(10) && !this.isCpp) return c.atomic(this.pick([c.bool, element, c.complex(c.float)]));
    const [name, length] = [`w${this.count++}`, this.pick([1, 2, 3, 4, 4, 8])];
    const lane = element === c.longDouble ? c.double : element;
    this.source += `typedef ${spell(lane, name)} __attribute__((ext_vector_type(${length})));\n`;
    return c.typedef(name, c.vector(lane, length));
  }

  /** Declares a function in `source`. */
  prototype(): Sample {
    const name = `f${this.count++}`;
    const returns = this.chance(15) ? c.void : this.chance(2) && !this.isCpp ? this.transparentUnion() : this.passed();
    const params = this.arguments();
    const options = this.functionOptions(params);
    const sized = params.map((type) => {
      const hasSize = type.kind === "pointer" && !this.isCpp && !options.callingConvention && this.chance(3);
      return hasSize ? { type: c.const(c.voidPointer), passObjectSize: 0 } : { type };
    });
    const type = c.function(returns, options.noPrototype ? [] : sized, options);
    const extra = options.noPrototype ? params : options.variadic ? this.arguments() : undefined;

    const list = type.params.map(({ type, passObjectSize }, index) =>
      passObjectSize === undefined ? spell(type) : `${spell(type, `p${index}`)} __attribute__((pass_object_size(0)))`,
    );
    if (options.variadic) list.push("...");
    if (list.length === 0 && !options.noPrototype) list.push("void");
    const attribute = options.regparm === undefined ? options.callingConvention : `regparm(${options.regparm})`;
    const asmLabel = this.chance(1) ? `label_${name}` : undefined;
    this.source += `typedef ${spell(returns, `${name}_result`)};\n${attribute ? `__attribute__((${attribute})) ` : ""}`;
    this.source += `${name}_result ${name}(${list.join(", ")})${asmLabel ? ` __asm__("${asmLabel}")` : ""};\n`;

    // Beside an inalloca frame, Clang swaps a variadic argument that is in a register with the frame's address.
    const mayHaveFrame = this.isCpp && this.target.name === "i686-pc-windows-msvc";
    const isSwapped = (item: CType) => mayHaveFrame && (item.kind === "vector" || options.regparm !== undefined);
    const isLeftOut = (item: CType) => item.kind === "va_list" || this.nonCopyable.includes(item) || isSwapped(item);
    const variadicArguments = extra?.filter((item) => !isLeftOut(item));
    return { name, type, asmLabel, options: { variadicArguments, nonCopyable: this.nonCopyable } };
  }

  private functionOptions(params: readonly CType[]): CFunctionOptions {
    const variadic = params.length > 0 && this.chance(20);
    const isX86 = this.target.arch === "i686" || this.target.arch === "x86_64";
    if (!variadic && !this.isCpp && this.chance(4)) return { noPrototype: true };
    if (this.target.arch === "i686" && this.chance(15)) return { variadic, regparm: this.below(4) };
    if (!this.chance(isX86 ? 50 : 10)) return { variadic };
    const callingConvention = this.pick(CONVENTIONS);
    if (callingConvention === "vectorcall" && this.target.arch === "arm64ec") return { variadic };
    // Clang loses a non-copyable record that stands where thiscall expects "this".
    if (callingConvention === "thiscall" && this.nonCopyable.includes(params[0])) return { variadic };
    const needsCount = callingConvention === "thiscall" || callingConvention === "vectorcall";
    return { variadic: variadic && !needsCount, callingConvention };
  }

  /** Sometimes starts with a run of one scalar, to use up the registers of its kind. */
  private arguments(): CType[] {
    const filler = this.pick([c.long, c.int, c.double, c.float]);
    const types: CType[] = new Array(this.chance(25) ? 3 + this.below(6) : 0).fill(filler);
    for (let left = this.below(this.pick([3, 5, 10])); left > 0; left--) {
      types.push(this.chance(1) ? c.va_list : this.chance(3) && !this.isCpp ? this.transparentUnion() : this.passed());
    }
    return types;
  }

  private passed(): CType {
    if (this.pool.length > 0 && this.chance(60)) return this.pick(this.pool);
    const type = !this.isCpp && this.chance(5) ? this.rarity() : this.value();
    if (type === HALF && this.target.family !== "arm" && this.target.family !== "aarch64") return c.float;
    if (this.isCpp && isRecord(type) && this.chance(25)) {
      const { tag } = type.definition;
      const start = this.source.lastIndexOf(`${tag} { `) + `${tag} { `.length;
      this.source = `${this.source.slice(0, start)}${tag}(const ${tag} &); ${this.source.slice(start)}`;
      this.nonCopyable.push(type);
    }
    this.pool.push(type);
    return type;
  }

  /** Types that the generator of layouts makes only as members, or not at all. */
  private rarity(): CType {
    const name = `r${this.count++}`;
    const kind = this.below(4);
    if (kind === 0) return c.atomic(this.record(1, false));
    if (kind === 1) {
      const [inner, align] = [this.record(), 2 ** this.below(6)];
      this.source += `typedef ${spell(inner, name)} __attribute__((aligned(${align})));\n`;
      return c.typedef(name, inner, { align });
    }
    const [first, last] = [this.chance(50) ? this.scalar() : c.va_list, this.scalar()];
    if (kind === 2) {
      this.source += `struct ${name} { ${spell(first, "a")}; };\n`;
      return c.struct(name, { a: first });
    }
    this.source += `struct ${name}_tail { ${spell(last, "a")}; ${spell(last, "b[]")}; };\n`;
    this.source += `struct ${name} { struct ${name}_tail tail; };\n`;
    return c.struct(name, { tail: c.struct(`${name}_tail`, { a: last, b: c.array(last) }) });
  }

  private transparentUnion(): CType {
    const first = this.chance(60) ? this.pick([c.voidPointer, c.int, c.signedChar, c.unsignedShort]) : this.passed();
    const isAllowed = !["float", "vector", "complex", "atomic"].includes(first.kind);
    // Here Clang marks the union itself as extended, in IR that LLVM refuses.
    const { arch } = this.target;
    const brokenBelow = arch === "bpfel" ? 32 : arch === "loongarch64" ? 64 : 0;
    const isBroken = isNarrowInteger(first, this.target, brokenBelow) || (arch === "arm64ec" && first.kind === "bool");
    if (!isAllowed || isBroken) return first;
    const fits = (other: CType) =>
      sizeOf(other, this.target) === sizeOf(first, this.target) &&
      alignOf(other, this.target) <= alignOf(first, this.target);
    const second = [c.unsignedLong, c.float, c.unsignedChar].find(fits) ?? first;
    const tag = `u${this.count++}`;
    this.source += `union __attribute__((transparent_union)) ${tag} { ${spell(first, "a")}; ${spell(second, "b")}; };\n`;
    return c.union(tag, { a: first, b: second }, { transparent: true });
  }
}
