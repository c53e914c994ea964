// The `c` namespace, which describes C types in code and refuses those that C does not allow.
import { UsageError } from "../support/errors.ts";
import { checkChoice, checkOptions } from "../support/options.ts";
import { isAlignment, problemWith, problemWithFields } from "./constraints.ts";
import {
  C_CALLING_CONVENTIONS,
  type CArrayType,
  type CAtomicType,
  type CBitIntType,
  type CBoolType,
  type CComplexType,
  type CEnumDefinition,
  type CEnumType,
  type CField,
  type CFloatName,
  type CFloatType,
  type CFunctionType,
  type CIntegerRank,
  type CIntegerType,
  type CParameter,
  type CPointerType,
  type CRecordDefinition,
  type CRecordType,
  type CType,
  type CVaListType,
  type CVectorType,
  type CVoidType,
  decay,
} from "./types.ts";

/** A member given as an object: its type, and optionally a name, bit width, alignment or packing. */
export type CFieldSpec = Omit<CField, "name"> & { readonly name?: string };

/** A record's members: by name, or as a list where some have no name. */
export type CFields = Readonly<Record<string, CType | Omit<CField, "name">>> | readonly CFieldSpec[];

/** The attributes of a struct or union. */
export type CRecordOptions = Pick<CRecordDefinition, "packed" | "align" | "pack" | "rules" | "transparent">;

/** A function's parameters: by name, or as a list. */
export type CParameters =
  | Readonly<Record<string, CType | Omit<CParameter, "name">>>
  | readonly (CType | (Omit<CParameter, "name"> & { readonly name?: string }))[];

/** The attributes of a function. */
export type CFunctionOptions = Partial<Pick<CFunctionType, (typeof FUNCTION_OPTIONS)[number]>>;

type RecordBody = CFields | ((self: CRecordType) => CFields);

const FUNCTION_OPTIONS = [
  "variadic",
  "noPrototype",
  "callingConvention",
  "regparm",
  "noreturn",
  "returnsTwice",
  "naked",
  "returnsNonnull",
] as const;

const VOID: CVoidType = { kind: "void" };
const BOOL: CBoolType = { kind: "bool" };
const VA_LIST: CVaListType = { kind: "va_list" };
const VOID_POINTER: CPointerType = { kind: "pointer", pointee: VOID };
const STRING: CPointerType = { kind: "pointer", pointee: { ...integer("char", undefined), const: true } };

function integer(rank: CIntegerRank, signed: boolean | undefined, typedefName?: string): CIntegerType {
  return typedefName ? { kind: "integer", rank, signed, typedefName } : { kind: "integer", rank, signed };
}

function float(name: CFloatName): CFloatType {
  return { kind: "float", name };
}

/**
 * Describes C types in code. The descriptions are target-independent.
 *
 * @example
 * const point = c.struct("point", { x: c.double, y: c.double });
 * const node = c.struct("node", (self) => ({ at: point, next: c.pointer(self) }));
 * const length = c.function(c.double, { list: c.pointer(node) });
 */
export const c = {
  /** `void` */
  void: VOID,
  /** `_Bool` */
  bool: BOOL,
  /** Plain `char`, which is unsigned on some targets. */
  char: integer("char", undefined),
  /** `signed char` */
  signedChar: integer("char", true),
  /** `unsigned char` */
  unsignedChar: integer("char", false),
  /** `short` */
  short: integer("short", true),
  /** `unsigned short` */
  unsignedShort: integer("short", false),
  /** `int` */
  int: integer("int", true),
  /** `unsigned int` */
  unsignedInt: integer("int", false),
  /** `long` */
  long: integer("long", true),
  /** `unsigned long` */
  unsignedLong: integer("long", false),
  /** `long long` */
  longLong: integer("long long", true),
  /** `unsigned long long` */
  unsignedLongLong: integer("long long", false),
  /** `__int128` */
  int128: integer("__int128", true),
  /** `unsigned __int128` */
  unsignedInt128: integer("__int128", false),
  /** `int8_t` */
  int8_t: integer("char", true, "int8_t"),
  /** `uint8_t` */
  uint8_t: integer("char", false, "uint8_t"),
  /** `int16_t` */
  int16_t: integer("short", true, "int16_t"),
  /** `uint16_t` */
  uint16_t: integer("short", false, "uint16_t"),
  /** `int32_t` */
  int32_t: integer("int", true, "int32_t"),
  /** `uint32_t` */
  uint32_t: integer("int", false, "uint32_t"),
  /** `int64_t` */
  int64_t: integer("long long", true, "int64_t"),
  /** `uint64_t` */
  uint64_t: integer("long long", false, "uint64_t"),
  /** `size_t` */
  size_t: integer("intptr", false, "size_t"),
  /** `ssize_t` */
  ssize_t: integer("intptr", true, "ssize_t"),
  /** `ptrdiff_t` */
  ptrdiff_t: integer("intptr", true, "ptrdiff_t"),
  /** `intptr_t` */
  intptr_t: integer("intptr", true, "intptr_t"),
  /** `uintptr_t` */
  uintptr_t: integer("intptr", false, "uintptr_t"),
  /** `wchar_t` */
  wchar_t: integer("wchar", undefined, "wchar_t"),
  /** `_Float16` */
  float16: float("_Float16"),
  /** `__bf16` */
  bfloat16: float("__bf16"),
  /** `float` */
  float: float("float"),
  /** `double` */
  double: float("double"),
  /** `long double` */
  longDouble: float("long double"),
  /** `__float128` */
  float128: float("__float128"),
  /** `va_list` */
  va_list: VA_LIST,
  /** `void *` */
  voidPointer: VOID_POINTER,
  /** `const char *` */
  string: STRING,

  /** `_BitInt(bits)` */
  bitInt(bits: number): CBitIntType {
    return checked("c.bitInt", { kind: "bitint", bits, signed: true });
  },

  /** `unsigned _BitInt(bits)` */
  unsignedBitInt(bits: number): CBitIntType {
    return checked("c.unsignedBitInt", { kind: "bitint", bits, signed: false });
  },

  /** `pointee *` */
  pointer(pointee: CType): CPointerType {
    return { kind: "pointer", pointee: checkCType("c.pointer", pointee) };
  },

  /** `element[length]`, or with no length a flexible array. */
  array(element: CType, length?: number): CArrayType {
    return checked("c.array", { kind: "array", element: checkCType("c.array", element), length });
  },

  /** A vector of `length` elements. */
  vector(element: CType, length: number): CVectorType {
    return checked("c.vector", { kind: "vector", element: checkCType("c.vector", element), length });
  },

  /** `_Complex element` */
  complex(element: CType): CComplexType {
    return checked("c.complex", { kind: "complex", element: checkCType("c.complex", element) });
  },

  /** `_Atomic(value)` */
  atomic(value: CType): CAtomicType {
    return checked("c.atomic", { kind: "atomic", value: checkCType("c.atomic", value) });
  },

  /** `const type` */
  const<T extends CType>(type: T): T {
    return qualify(checkCType("c.const", type), { const: true });
  },

  /** `volatile type` */
  volatile<T extends CType>(type: T): T {
    return qualify(checkCType("c.volatile", type), { volatile: true });
  },

  /** `type` under another name, and perhaps another alignment. */
  typedef<T extends CType>(name: string, type: T, options: { readonly align?: number } = {}): T {
    checkOptions("c.typedef", options, ["align"]);
    checkAlignment("c.typedef", options.align);
    const named = { ...checkCType("c.typedef", type), typedefName: name };
    return options.align === undefined ? named : { ...named, typedefAlign: options.align };
  },

  /** An enum. Constants given as a list count from 0. */
  enum(
    tag: string | undefined,
    constants: readonly string[] | Readonly<Record<string, number | bigint>>,
    options: Pick<CEnumDefinition, "underlying" | "packed"> = {},
  ): CEnumType {
    checkOptions("c.enum", options, ["underlying", "packed"]);
    const entries = isList(constants)
      ? constants.map((name, at) => [name, at] as const)
      : entriesInOrder("c.enum", constants);
    const values = new Map<string, bigint>();
    for (const [name, value] of entries) {
      if (typeof value !== "bigint" && !Number.isSafeInteger(value)) {
        throw new UsageError(`c.enum: ${name} is ${value}, which is not a safe integer or a bigint.`);
      }
      values.set(name, BigInt(value));
    }
    return checked("c.enum", { kind: "enum", definition: { tag, constants: values, ...options } });
  },

  /**
   * A struct. With no `fields` it is incomplete. For a self-referential struct, pass a function that receives the
   * struct and returns its fields.
   */
  struct(tag: string | undefined, fields?: RecordBody, options: CRecordOptions = {}): CRecordType {
    return record("struct", tag, fields, options);
  },

  /** A union, described as a struct is. */
  union(tag: string | undefined, fields?: RecordBody, options: CRecordOptions = {}): CRecordType {
    return record("union", tag, fields, options);
  },

  /** Gives an incomplete struct or union its members, for records that point to each other. */
  complete(type: CRecordType, fields: CFields): CRecordType {
    const operation = `${type.kind} ${type.definition.tag ?? "(unnamed)"}`;
    if (type.definition.fields) throw new UsageError(`c.complete: ${operation} already has its members.`);
    const list = namedList(operation, fields, ["name", "type", "bits", "align", "packed"]);
    for (const field of list) checkAlignment(operation, field.align);
    const problem = problemWithFields(type.kind, list);
    if (problem) throw new UsageError(`${operation}: ${problem.reason}.`);
    Object.assign(type.definition, { fields: list });
    return type;
  },

  /** A function's signature, as in `c.function(c.int, [c.string], { variadic: true })`. */
  function(returns: CType, params: CParameters = [], options: CFunctionOptions = {}): CFunctionType {
    checkOptions("c.function", options, FUNCTION_OPTIONS);
    if (options.callingConvention) checkChoice("calling convention", options.callingConvention, C_CALLING_CONVENTIONS);
    const list = namedList("c.function", params, ["name", "type", "nonnull", "passObjectSize", "dynamicObjectSize"]);
    return checked("c.function", {
      kind: "function",
      returns: checkCType("c.function", returns),
      params: list.map((param) => ({ ...param, type: decay(param.type) })),
      ...options,
      variadic: options.variadic ?? false,
    });
  },
} as const;

/** Adds qualifiers. Those of an array belong to its elements (C17 6.7.3). */
export function qualify<T extends CType>(type: T, qualifiers: Pick<CType, "const" | "volatile" | "restrict">): T {
  if (type.kind === "array") return { ...type, element: qualify(type.element, qualifiers) };
  return { ...type, ...qualifiers };
}

function record(
  kind: CRecordType["kind"],
  tag: string | undefined,
  body: RecordBody | undefined,
  options: CRecordOptions,
): CRecordType {
  const operation = `c.${kind}`;
  if (tag !== undefined && typeof tag !== "string") {
    throw new UsageError(`${operation} takes a tag (or undefined) first, and then the members.`);
  }
  checkOptions(operation, options, ["packed", "align", "pack", "rules", "transparent"]);
  checkAlignment(operation, options.align);
  checkAlignment(operation, options.pack);
  if (options.rules) checkChoice("set of layout rules", options.rules, ["ms", "gcc"]);
  if (options.transparent && kind === "struct") throw new UsageError("c.struct: only a union can be transparent.");
  const type: CRecordType = { kind, definition: { tag, fields: undefined, ...options } };
  return body === undefined ? type : c.complete(type, typeof body === "function" ? body(type) : body);
}

/** Members or parameters, however they were written, as one list. */
function namedList<Spec extends { readonly type: CType; readonly name?: string }>(
  operation: string,
  items: Readonly<Record<string, CType | Spec>> | readonly (CType | Spec)[],
  known: readonly string[],
): (CField & CParameter)[] {
  const entries = isList(items) ? items.map((item) => [undefined, item] as const) : entriesInOrder(operation, items);
  return entries.map(([name, item]) => {
    if (typeof item !== "object" || item === null || "kind" in item) {
      return { name, type: checkCType(operation, item) };
    }
    checkOptions(operation, item, known);
    return { ...item, name: name ?? item.name, type: checkCType(operation, item.type) };
  });
}

/** JavaScript lists keys such as "0" first, wherever they were written, which would reorder members in silence. */
function entriesInOrder<T>(operation: string, items: Readonly<Record<string, T>>): [string, T][] {
  const entries = Object.entries(items);
  const numeric = entries.find(([name]) => /^\d+$/.test(name))?.[0];
  if (numeric === undefined) return entries;
  const problem = `JavaScript moves the key "${numeric}" to the front of its object`;
  throw new UsageError(`${operation}: ${problem}. Use another name, such as "_${numeric}", or give a list.`);
}

function isList(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

/** Refuses what is not a C type. The usual slip is an IR type, which is an instance of a class. */
export function checkCType<T extends CType>(operation: string, type: T): T {
  if (typeof type?.kind === "string" && Object.getPrototypeOf(type) === Object.prototype) return type;
  throw new UsageError(`${operation} needs a C type, such as c.int, but was given ${String(type)}.`);
}

function checked<T extends CType>(operation: string, type: T): T {
  const problem = problemWith(type);
  if (problem) throw new UsageError(`${operation}: ${problem}.`);
  return type;
}

function checkAlignment(operation: string, align: number | undefined): void {
  if (align === undefined || isAlignment(align)) return;
  throw new UsageError(`${operation}: an alignment must be a power of two, at most 2^32, not ${align}.`);
}
