// Random calls with known values. Each case has a caller and a callee, both as C source and as built by irsmith, so
// that either can be paired with the other's.
import { classify, promote } from "../../src/abi/classify.ts";
import { WHOLE_UNION } from "../../src/abi/rules.ts";
import type { Builder } from "../../src/build/builder.ts";
import { Module } from "../../src/build/module.ts";
import { sizeOf } from "../../src/c/layout.ts";
import { integerBits, isSigned } from "../../src/c/resolve.ts";
import { type CField, type CFunctionType, type CType, isInteger, isRecord } from "../../src/c/types.ts";
import { type CFunctionOptions, type CInput, type CLibrary, CObject, c, importC, spell } from "../../src/c.ts";
import { knownDifferences } from "../../src/clib/report/differences.ts";
import { i32, i64, ptr } from "../../src/ir/types.ts";
import type { Value } from "../../src/ir/value.ts";
import type { Target } from "../../src/target/target.ts";
import { type TypeFeature, TypeGenerator } from "./c-types.ts";

/** One scalar or vector within a value. */
export interface Leaf {
  readonly path: string;
  readonly type: CType;
  readonly values: readonly (number | bigint)[];
}

interface Filled {
  readonly type: CType;
  readonly leaves: readonly Leaf[];
}

export interface Case {
  readonly type: CFunctionType;
  readonly result: Filled;
  /** The parameters, and then the variadic arguments. */
  readonly args: readonly Filled[];
}

export interface CaseOptions {
  /** Keep to what GCC 12 has, and is not known to pass otherwise. */
  readonly forGcc: boolean;
  /** The code is to be run. It can then have variadic calls, which LLVM does not fold. */
  readonly runs: boolean;
  /** What else to leave out. */
  readonly without?: readonly TypeFeature[];
  /** Make no variadic functions. */
  readonly isFixed?: boolean;
  /** Keep to the default calling convention. */
  readonly isPlain?: boolean;
}

/** The two halves of a program. Each defines `NAME_fN`, and `NAME_callN`, which calls the other's. */
export type Side = "ours" | "peer";

const LARGEST_VALUE = 160;
const other = (side: Side): Side => (side === "ours" ? "peer" : "ours");

export class CaseGenerator extends TypeGenerator {
  private readonly options: CaseOptions;

  constructor(seed: number, target: Target, options: CaseOptions) {
    const without: TypeFeature[] = ["atomic", ...(options.without ?? [])];
    if (options.forGcc) without.push("bitint", "bfloat16", "ms_struct", "odd vector");
    // Elsewhere there is no library with the conversions that 16-bit floats need.
    const hasConversions = target.family === "aarch64" || (target.arch === "x86_64" && !target.abi.isWindows);
    if (options.runs && !hasConversions) without.push("float16", "bfloat16");
    super(seed, target, { without });
    this.options = options;
  }

  /** A value of a type whose bytes both compilers are expected to keep. */
  filled(): Filled {
    for (;;) {
      const { source } = this;
      const type = this.value();
      const warnings = sizeOf(type, this.target) > LARGEST_VALUE ? undefined : this.warnings(c.function(type, [type]));
      if (warnings?.length === 0) return this.fill(type);
      this.source = source;
    }
  }

  case(): Case {
    const filler = this.pick([c.long, c.int, c.double, c.float]);
    const run = () => Array.from({ length: this.chance(30) ? 3 + this.below(6) : 0 }, () => this.fill(filler));
    const some = () => Array.from({ length: this.below(this.pick([3, 6, 9])) }, () => this.filled());
    const variadic = this.options.runs && !this.options.isFixed && this.chance(40);
    const params = [...run(), ...some(), ...(variadic ? [this.fill(c.int)] : [])];
    const result = this.chance(10) ? { type: c.void, leaves: [] } : this.filled();
    const types = params.map((param) => param.type);
    let type = c.function(result.type, types, { variadic, ...this.convention(variadic) });
    if (this.warnings(type).length > 0) type = c.function(result.type, types, { variadic });
    return { type, result, args: variadic ? [...params, ...run(), ...some()] : params };
  }

  private warnings(type: CFunctionType) {
    if (this.options.forGcc) return knownDifferences(type, this.target);
    const { result, args } = classify(type, this.target);
    return [result, ...args].filter(({ reason }) => reason.includes(WHOLE_UNION));
  }

  private convention(variadic: boolean): CFunctionOptions {
    const { arch, abi } = this.target;
    if (this.options.isPlain || !this.chance(35)) return {};
    // Without SSE, vectorcall crashes LLVM's back end.
    const vectorcall =
      this.options.forGcc || variadic || !this.target.hasFeature("sse2") ? [] : ["vectorcall" as const];
    if (arch === "x86_64" && !abi.isWindows) return { callingConvention: this.pick(["ms_abi", ...vectorcall]) };
    if (arch === "aarch64" && abi.variant === "aapcs64" && !this.options.forGcc) return { callingConvention: "ms_abi" };
    if (variadic) return {};
    // MinGW's GCC 12 crashes on some calls of sysv_abi functions.
    if (arch === "x86_64" && this.options.forGcc) return {};
    if (arch === "x86_64") return { callingConvention: this.pick(["sysv_abi", ...vectorcall]) };
    if (arch !== "i686") return {};
    if (this.chance(30)) return { regparm: 1 + this.below(3) };
    return { callingConvention: this.pick(["stdcall", "fastcall", ...vectorcall]) };
  }

  private fill(type: CType): Filled {
    return { type, leaves: this.leaves(type, "") };
  }

  private leaves(type: CType, path: string, bits?: number): Leaf[] {
    const dotted = (name: string) => (path === "" ? name : `${path}.${name}`);
    if (isRecord(type)) {
      const hasData = (field: CField) => field.name !== undefined || field.bits === undefined;
      const fields = (type.definition.fields ?? []).filter(hasData);
      const live = type.kind === "union" && fields.length > 0 ? [this.pick(fields)] : fields;
      return live.flatMap((field) => this.leaves(field.type, field.name ? dotted(field.name) : path, field.bits));
    }
    if (type.kind === "array") {
      return Array.from({ length: type.length ?? 0 }, (_, at) => this.leaves(type.element, `${path}[${at}]`)).flat();
    }
    if (type.kind === "complex") return ["real", "imag"].flatMap((part) => this.leaves(type.element, dotted(part)));
    if (type.kind !== "vector") return [{ path, type, values: [this.number(type, bits)] }];
    return [{ path, type, values: Array.from({ length: type.length }, () => this.number(type.element)) }];
  }

  private number(type: CType, width?: number): number | bigint {
    if (type.kind === "float") {
      const value = (this.below(2 ** 30) - 2 ** 29) / 7001;
      return sizeOf(type, this.target) === 2
        ? this.below(200) - 99.5
        : type.name === "float"
          ? Math.fround(value)
          : value;
    }
    const bits = width ?? (isInteger(type) ? integerBits(type, this.target) : this.target.pointerBits);
    let value = 0n;
    for (let done = 0; done < bits; done += 16) value = (value << 16n) | BigInt(this.below(2 ** 16));
    return isSigned(type, this.target) ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
  }
}

function literal(type: CType, value: number | bigint): string {
  if (type.kind === "bitint") return `(${spell(type)})${value}${type.signed ? "wb" : "uwb"}`;
  if (typeof value === "number") return `(${spell(type)})${value.toExponential()}`;
  const [high, low] = [BigInt.asUintN(64, value >> 64n), BigInt.asUintN(64, value)];
  const isWide = type.kind === "integer" && type.rank === "__int128";
  return `(${spell(type)})${isWide ? `((unsigned __int128)${high}ULL << 64 | ${low}ULL)` : `${low}ULL`}`;
}

/** The C expression for each number of a leaf within a variable. */
export function lvalues(variable: string, { path, type, values }: Leaf): string[] {
  const whole = path === "" || path.startsWith("[") ? variable + path : `${variable}.${path}`;
  const lvalue = whole.replace(/^(.*)\.(real|imag)$/, "__$2__ $1");
  return type.kind === "vector" ? values.map((_, at) => `${lvalue}[${at}]`) : [lvalue];
}

function statements(variable: string, { leaves }: Filled, write: (lvalue: string, value: string) => string): string {
  const lines = leaves.flatMap((leaf) => {
    const scalar = leaf.type.kind === "vector" ? leaf.type.element : leaf.type;
    return lvalues(variable, leaf).map((lvalue, at) => write(lvalue, literal(scalar, leaf.values[at])));
  });
  return lines.join(" ");
}

const made = (name: string, value: Filled) =>
  `${spell(value.type, name)}; __builtin_memset(&${name}, 0, sizeof ${name}); ${statements(name, value, (lvalue, to) => `${lvalue} = ${to};`)}\n`;
const checked = (name: string, value: Filled) =>
  `${statements(name, value, (lvalue, to) => `bad |= ${lvalue} != ${to};`)}\n`;

function heading({ type }: Case, name: string, n: number): string {
  const attribute = type.regparm === undefined ? type.callingConvention : `regparm(${type.regparm})`;
  const params = type.params.map((param, at) => spell(param.type, `a${at}`));
  if (type.variadic) params.push("...");
  return `${attribute ? `__attribute__((${attribute})) ` : ""}result${n} ${name}_f${n}(${params.join(", ") || "void"})`;
}

/** The declarations that both sides share. */
export function headerOf(source: string, cases: readonly Case[]): string {
  const lines = cases.map((item, n) => {
    const extras = item.args.map((arg, at) => `typedef ${spell(arg.type, `arg${n}_${at}`)};`).join(" ");
    const functions = ["ours", "peer"].map((side) => `${heading(item, side, n)}; int ${side}_call${n}(void);`);
    return `typedef ${spell(item.result.type, `result${n}`)}; ${extras}\n${functions.join("\n")}\n`;
  });
  return `${source}extern int bad;\n${lines.join("")}`;
}

/** One side as C, to follow the header. */
export function sideInC(side: Side, cases: readonly Case[], target: Target): string {
  const functions = cases.map((item, n) => {
    const { type, result, args } = item;
    const fixed = type.params.length;
    const va = type.callingConvention === "ms_abi" ? "__builtin_ms_va" : "__builtin_va";
    let callee = type.variadic ? `${va}_list list; ${va}_start(list, a${fixed - 1});\n` : "";
    for (const [at, arg] of args.entries()) {
      if (at >= fixed) callee += `${fetchInC(arg.type, `a${at}`, type, target)}\n`;
      callee += checked(`a${at}`, arg);
    }
    const isVoid = result.type.kind === "void";
    if (!isVoid) callee += `${made("r", result)}return r;`;
    const call = `${other(side)}_f${n}(${args.map((_, at) => `a${at}`).join(", ")});`;
    const caller = `${args.map((arg, at) => made(`a${at}`, arg)).join("")}bad = 0; ${isVoid ? call : `result${n} r = ${call}`}`;
    return `${heading(item, side, n)} {\n${callee}\n}\nint ${side}_call${n}(void) {\n${caller}\n${checked("r", result)}return bad;\n}\n`;
  });
  return functions.join("");
}

/** What `va_arg` has to ask for. An enum stays itself unless it is narrow. */
export function fetchedType(type: CType, target: Target): CType {
  const promoted = promote(type, target);
  return sizeOf(promoted, target) === sizeOf(type, target) ? type : promoted;
}

function fetchInC(written: CType, name: string, { callingConvention }: CFunctionType, target: Target): string {
  const type = fetchedType(written, target);
  // GCC reads an ms_va_list by System V's rules, which pass nothing by address.
  const isByAddress =
    callingConvention === "ms_abi" && target.arch === "x86_64" && ![1, 2, 4, 8].includes(sizeOf(type, target));
  const fetch = isByAddress
    ? `*__builtin_va_arg(list, ${spell(c.pointer(type))})`
    : `__builtin_va_arg(list, ${spell(type)})`;
  return `${spell(written, name)} = ${fetch};`;
}

function inputOf({ type, values }: Leaf, b: Builder): CInput {
  return type.kind === "vector" ? values : type.kind === "pointer" ? b.inttoptr(i64.const(values[0]), ptr) : values[0];
}

export function make(b: Builder, library: CLibrary, typeName: string, { leaves }: Filled): CObject {
  const object = library.alloca(b, typeName);
  b.memset(object.address, 0, library.sizeOf(typeName));
  for (const leaf of leaves) (leaf.path === "" ? object : object.at(leaf.path)).set(inputOf(leaf, b));
  return object;
}

export function check(b: Builder, library: CLibrary, given: Value | CObject, { leaves }: Filled): void {
  const bad = library.variable(b, "bad");
  for (const leaf of leaves) {
    const value: Value = given instanceof CObject ? given.get(leaf.path) : given;
    for (const [at, expected] of leaf.values.entries()) {
      let found = leaf.type.kind === "vector" ? b.extractElement(value, at) : value;
      if (found.type === ptr) found = b.ptrtoint(found, i64);
      const differs =
        found.type.kind === "float" ? b.fcmp("une", found, Number(expected)) : b.icmp("ne", found, expected);
      bad.set(b.or(bad.get(), b.zext(differs, i32)));
    }
  }
}

/** Our side, built through the public API from the header's text. */
export function ourSide(header: string, cases: readonly Case[], target: Target): Module {
  const library = importC(new Module("ours", { target }), header);
  for (const [n, { type, result, args }] of cases.entries()) {
    library.define(`ours_f${n}`, (b, ...params) => {
      for (const [at, param] of params.entries()) check(b, library, param, args[at]);
      if (type.variadic) {
        let list = library.vaStart(b);
        for (const [index, arg] of args.slice(params.length).entries()) {
          if (index === 2) list = library.vaCopy(b, list);
          check(b, library, library.vaArg(b, list, fetchedType(arg.type, target)), arg);
        }
        library.vaEnd(b, list);
      }
      if (result.type.kind !== "void") library.ret(b, make(b, library, `result${n}`, result));
    });
    library.define(`ours_call${n}`, (b) => {
      const objects = args.map((arg, at) => make(b, library, `arg${n}_${at}`, arg));
      library.variable(b, "bad").set(0);
      check(b, library, library.call(b, `peer_f${n}`, objects), result);
      library.ret(b, library.variable(b, "bad"));
    });
  }
  return library.module;
}
