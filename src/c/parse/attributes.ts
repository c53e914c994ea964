// Reads GNU, Microsoft and C23 attributes, keeping those that bear on layout, calls or symbols.
import { SourceError } from "../../support/errors.ts";
import type { ProcessorFamily } from "../../target/features.ts";
import { isAlignment } from "../constraints.ts";
import { alignOf } from "../layout.ts";
import { C_CALLING_CONVENTIONS, type CCallingConvention } from "../types.ts";
import { measured, parseInteger } from "./constants.ts";
import { parseTypeName } from "./declarators.ts";
import { parseText } from "./expressions.ts";
import type { Parser } from "./parser.ts";
import { startsType } from "./specifiers.ts";
import { isWord } from "./tokens.ts";

/** The attributes found in one place. */
export interface Attributes extends SymbolAttributes {
  /** Where the first of them starts. */
  readonly offset: number;
  align?: number;
  /** From `__declspec(align)`, which before `struct` belongs to the struct. */
  declspecAlign?: number;
  packed?: boolean;
  rules?: "ms" | "gcc";
  transparent?: boolean;
  mode?: string;
  vectorSize?: number;
  vectorLength?: number;
  isExtendedVector?: boolean;
  /** The function that is called when a local variable goes out of scope. */
  cleanup?: string;
  mustTail?: boolean;
  overloadable?: boolean;
  /** These two keywords are allowed in fewer places than the attributes that mean the same. */
  hasAlignas?: boolean;
  hasNoreturnKeyword?: boolean;
  /** The attributes that belong to a function type, wherever in the declarator that is. */
  call?: CallAttributes;
  passObjectSize?: number;
  dynamicObjectSize?: boolean;
  weak?: boolean;
  dllimport?: boolean;
  threadLocal?: boolean;
  importModule?: string;
  importName?: string;
  /** Why what they apply to cannot be described. */
  error?: SourceError;
}

/** Those that concern only a function's or a variable's symbol and code. */
export interface SymbolAttributes {
  section?: string;
  visibility?: string;
  /** The symbol that it is another name for. */
  alias?: string;
  /** The function that chooses it when the program is loaded. */
  resolver?: string;
  exportName?: string;
  tlsModel?: string;
  /** The CPU and features that a function is compiled for, as in "avx2,no-fma". */
  target?: string;
  constructorPriority?: number;
  destructorPriority?: number;
  used?: boolean;
  dllexport?: boolean;
  selectAny?: boolean;
  common?: boolean;
  gnuInline?: boolean;
  alwaysInline?: boolean;
  noInline?: boolean;
  cold?: boolean;
  realignsStack?: boolean;
  /** What memory a function may read: none for `const`, and any for `pure`. It writes none. */
  reads?: "none" | "any";
  malloc?: boolean;
  weakImport?: boolean;
  unavailable?: boolean;
  availability?: Availability[];
}

/** One of Apple's `availability` attributes. The versions are as written, such as "10.15". */
export interface Availability {
  readonly platform: string;
  introduced?: string;
  obsoleted?: string;
  unavailable?: boolean;
  /** Whether it is an error, and not a weak symbol, on a system older than `introduced`. */
  strict?: boolean;
}

export interface CallAttributes {
  callingConvention?: CCallingConvention;
  regparm?: number;
  noreturn?: boolean;
  returnsTwice?: boolean;
  naked?: boolean;
  returnsNonnull?: boolean;
  /** The parameters that are never null, counted from 1. A 0 stands for all. */
  nonnull?: number[];
  /** Why the function cannot be called. */
  error?: SourceError;
}

const DEFAULT_PRIORITY = 65535;

/** The attributes whose one argument is a string. */
const TEXTS = new Map<string, keyof Attributes>([
  ["import_module", "importModule"],
  ["import_name", "importName"],
  ["export_name", "exportName"],
  ["section", "section"],
  ["__declspec allocate", "section"],
  ["visibility", "visibility"],
  ["alias", "alias"],
  ["ifunc", "resolver"],
  ["tls_model", "tlsModel"],
  ["target", "target"],
]);

const NEED_ARGUMENTS = new Set(["vector_size", "ext_vector_type", "mode", "cleanup", "section", "alias", "visibility"]);

const FLAGS = new Map<string, Partial<Attributes>>([
  ["packed", { packed: true }],
  ["ms_struct", { rules: "ms" }],
  ["gcc_struct", { rules: "gcc" }],
  ["transparent_union", { transparent: true }],
  ["weak", { weak: true }],
  ["weak_import", { weak: true, weakImport: true }],
  ["unavailable", { unavailable: true }],
  ["dllexport", { dllexport: true }],
  ["selectany", { selectAny: true }],
  ["common", { common: true }],
  ["used", { used: true }],
  ["gnu_inline", { gnuInline: true }],
  ["always_inline", { alwaysInline: true }],
  ["noinline", { noInline: true }],
  ["optnone", { noInline: true }],
  ["force_align_arg_pointer", { realignsStack: true }],
  ["cold", { cold: true }],
  ["const", { reads: "none" }],
  ["pure", { reads: "any" }],
  ["malloc", { malloc: true }],
  ["musttail", { mustTail: true }],
  ["constructor", { constructorPriority: DEFAULT_PRIORITY }],
  ["destructor", { destructorPriority: DEFAULT_PRIORITY }],
  ["dllimport", { dllimport: true }],
  ["thread", { threadLocal: true }],
  ["noreturn", { call: { noreturn: true } }],
  ["_Noreturn", { call: { noreturn: true } }],
  ["returns_twice", { call: { returnsTwice: true } }],
  ["naked", { call: { naked: true } }],
  ["returns_nonnull", { call: { returnsNonnull: true } }],
  ...C_CALLING_CONVENTIONS.map((name) => [name, { call: { callingConvention: name } }] as const),
]);

/** Conventions that we do not lower, each with the processors on which Clang does not ignore it. */
const UNSUPPORTED_CONVENTIONS = new Map<string, readonly (ProcessorFamily | "i686")[] | "all">([
  ["regcall", ["x86"]],
  ["pascal", ["i686"]],
  ["intel_ocl_bicc", ["x86"]],
  ["interrupt", ["x86"]],
  ["preserve_most", "all"],
  ["preserve_all", "all"],
  ["preserve_none", "all"],
  ["swiftcall", "all"],
  ["swiftasynccall", "all"],
  ["pcs", ["arm"]],
  ["cmse_nonsecure_call", ["arm"]],
  ["aarch64_vector_pcs", ["aarch64"]],
  ["aarch64_sve_pcs", ["aarch64"]],
  ["riscv_vector_cc", ["riscv"]],
  ["riscv_vls_cc", ["riscv"]],
]);

/** Attributes that change only the code of a definition, in ways that we do not follow. A header may have them. */
const UNSUPPORTED_IN_PROGRAMS = new Set([
  ...["interrupt", "cmse_nonsecure_entry", "no_caller_saved_registers", "preserve_access_index", "nvptx_kernel"],
  ...["device_kernel", "internal_linkage", "patchable_function_entry", "zero_call_used_regs", "code_seg"],
]);

/** Attributes that change a type or a symbol in ways that we do not follow. */
const UNSUPPORTED = new Set([
  ...["address_space", "matrix_type", "arm_sve_vector_bits", "riscv_rvv_vector_bits"],
  ...["overloadable", "weakref", "target_clones", "cpu_dispatch", "cpu_specific", "target_version"],
]);

/** Whether attributes start at the cursor. */
export function startsAttributes(p: Parser): boolean {
  const { kind, text } = p.token;
  if (kind !== "attribute") return text === "[" && p.peek().text === "[";
  // In a program, these two are specifiers and nothing else.
  return !p.isStrict || (text !== "_Alignas" && text !== "_Noreturn");
}

/** Reads any attributes at the cursor, or those in one syntax, and gives them joined to `earlier`. */
export function parseAttributes(p: Parser, earlier?: Attributes, only?: "__attribute__"): Attributes | undefined {
  let all = earlier;
  while (only ? p.is(only) : startsAttributes(p)) {
    const { offset } = p;
    const { text } = p.next();
    if (text === "__attribute__" || text === "[") {
      const [open, close] = text === "[" ? ["[", "]"] : ["(", ")"];
      if (text !== "[") p.expect("(");
      p.expect(open);
      do {
        if (isWord(p.token)) all = merge(all, text === "[" ? standardAttribute(p) : attribute(p));
      } while (p.accept(","));
      p.expect(close);
      p.expect(close);
    } else if (text === "__declspec") {
      p.expect("(");
      while (!p.accept(")")) {
        if (isWord(p.token)) all = merge(all, attribute(p, true));
        else p.skip();
      }
    } else if (text === "_Alignas") {
      all = merge(all, parseAlignas(p));
    } else {
      all = merge(all, withoutArguments(p, text.replace(/^__/, ""), offset));
    }
  }
  return all;
}

/** Reads the operand of `_Alignas`. */
export function parseAlignas(p: Parser): Attributes {
  const { offset } = p;
  p.expect("(");
  const type = startsType(p) ? parseTypeName(p) : undefined;
  const align = type ? measured(p, offset, () => alignOf(type, p.target)) : smallInteger(p);
  p.expect(")");
  return { ...(align === 0 ? { offset } : alignment(p, "align", align, offset)), hasAlignas: true };
}

/** Joins two sets of attributes, changing neither. */
export function merge(first: Attributes | undefined, second: Attributes | undefined): Attributes | undefined {
  if (!first || !second) return first ?? second;
  const merged = { ...first, ...second, offset: first.offset };
  if (first.align && second.align) merged.align = Math.max(first.align, second.align);
  if (first.call && second.call) merged.call = mergeCalls(first.call, second.call);
  if (first.availability && second.availability) merged.availability = [...first.availability, ...second.availability];
  return merged;
}

export function mergeCalls(first: CallAttributes | undefined, second: CallAttributes): CallAttributes {
  const merged = { ...first, ...second };
  if (first?.nonnull && second.nonnull) merged.nonnull = [...new Set([...first.nonnull, ...second.nonnull])];
  return merged;
}

/** The alignment that attributes ask for, in any spelling. */
export function requestedAlign(attributes: Attributes | undefined): number | undefined {
  return Math.max(attributes?.align ?? 0, attributes?.declspecAlign ?? 0) || undefined;
}

function bareName(text: string): string {
  return text.startsWith("__") && text.endsWith("__") ? text.slice(2, -2) : text;
}

function standardAttribute(p: Parser): Attributes | undefined {
  let isKnown = /^_*noreturn_*$/i.test(p.token.text);
  if (p.peek().text === "::") {
    isKnown = ["gnu", "clang", "_Clang", "riscv"].includes(bareName(p.next().text));
    p.next();
  }
  if (!isWord(p.token)) throw p.expected("the name of an attribute");
  if (isKnown) return attribute(p);
  p.next();
  if (p.is("(")) p.skip();
  return undefined;
}

function attribute(p: Parser, isDeclspec = false): Attributes | undefined {
  const { offset } = p;
  const name = bareName(p.next().text);
  if (p.is("(") && p.peek().text !== ")") {
    const found = p.attempt(() => {
      p.next();
      return withArguments(p, isDeclspec ? `__declspec ${name}` : name, offset);
    });
    if (found) {
      p.expect(")");
      return found;
    }
  }
  if (p.is("(")) p.skip();
  return withoutArguments(p, name, offset);
}

function withoutArguments(p: Parser, name: string, offset: number): Attributes | undefined {
  const flags = FLAGS.get(name);
  if (flags) return { offset, ...flags };
  if (name === "aligned") return { offset, align: p.target.dataModel.defaultAttributeAlign };
  if (NEED_ARGUMENTS.has(name)) throw p.error(`the attribute ${name} needs an argument`, offset);
  if (name === "nonnull") return { offset, call: { nonnull: [0] } };
  const processors = UNSUPPORTED_CONVENTIONS.get(name);
  if (processors === "all" || processors?.some((one) => one === p.target.family || one === p.target.arch)) {
    return { offset, call: { error: p.error(`the calling convention ${name} is not supported`, offset) } };
  }
  if (!UNSUPPORTED.has(name) && !(p.isStrict && UNSUPPORTED_IN_PROGRAMS.has(name))) return undefined;
  const error = p.unsupported(`the attribute ${name}`, offset);
  if (name === "address_space") p.scope.outOfReach.add(error);
  return { offset, error, overloadable: name === "overloadable" };
}

function withArguments(p: Parser, name: string, offset: number): Attributes | undefined {
  const numeric = (make: (value: number) => Partial<Attributes>): Attributes => {
    const value = smallInteger(p);
    return value instanceof SourceError ? { offset, error: value } : { offset, ...make(value) };
  };
  const key = TEXTS.get(name);
  if (key) return { offset, [key]: parseText(p) };
  switch (name) {
    case "aligned":
      return alignment(p, "align", smallInteger(p), offset);
    case "__declspec align":
      return alignment(p, "declspecAlign", smallInteger(p), offset);
    case "vector_size":
      return numeric((vectorSize) => ({ vectorSize }));
    case "ext_vector_type":
      return numeric((vectorLength) => ({ vectorLength, isExtendedVector: true }));
    case "neon_vector_type":
    case "neon_polyvector_type":
      return numeric((vectorLength) => ({ vectorLength }));
    case "regparm":
      return numeric((regparm) => ({ call: { regparm } }));
    case "pass_object_size":
      return numeric((passObjectSize) => ({ passObjectSize }));
    case "pass_dynamic_object_size":
      return numeric((passObjectSize) => ({ passObjectSize, dynamicObjectSize: true }));
    case "mode":
      return { offset, mode: bareName(p.expectName("a machine mode")) };
    case "constructor":
      return numeric((constructorPriority) => ({ constructorPriority }));
    case "destructor":
      return numeric((destructorPriority) => ({ destructorPriority }));
    case "cleanup":
      return { offset, cleanup: p.expectName("the name of a function") };
    case "availability":
      return { offset, availability: [parseAvailability(p)] };
    case "nonnull": {
      const nonnull: number[] = [];
      do {
        const position = smallInteger(p);
        if (typeof position === "number" && position > 0) nonnull.push(position);
      } while (p.accept(","));
      return { offset, call: { nonnull } };
    }
    default:
      return undefined;
  }
}

function parseAvailability(p: Parser): Availability {
  const availability: Availability = { platform: p.next().text };
  while (p.accept(",")) {
    const { text } = p.next();
    if (text === "unavailable" || text === "strict") availability[text] = true;
    if (p.accept("=") && (text === "introduced" || text === "obsoleted"))
      availability[text] = p.token.text.replaceAll("_", ".");
    while (!p.is(",") && !p.is(")")) p.skip();
  }
  return availability;
}

function smallInteger(p: Parser): number | SourceError {
  const value = parseInteger(p);
  return value instanceof SourceError ? value : Number(value);
}

function alignment(p: Parser, key: "align" | "declspecAlign", align: number | SourceError, offset: number): Attributes {
  if (align instanceof SourceError) return { offset, error: align };
  if (!isAlignment(align)) throw p.error(`an alignment must be a power of two, at most 2^32, not ${align}`, offset);
  return { offset, [key]: align };
}
