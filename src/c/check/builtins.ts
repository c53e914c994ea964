// Checks the calls of builtins against their signatures, and rewrites those that are other spellings of one.
import { c } from "../constructors.ts";
import { requireInteger } from "../parse/constants.ts";
import { FunctionDeclaration } from "../parse/entities.ts";
import type { Parser } from "../parse/parser.ts";
import { STANDARD_INTEGERS } from "../resolve.ts";
import type { Expression } from "../syntax/tree.ts";
import { type CType, isInteger } from "../types.ts";
import { atomicBuiltin } from "./atomic-builtins.ts";
import { intrinsicSignature, librarySignature, withoutSize } from "./builtin-signatures.ts";
import { argument, call, checkArgumentCount } from "./calls.ts";
import {
  cast,
  convert,
  folded,
  integer,
  isReal,
  pointerTo,
  quoted,
  rvalue,
  sizeType,
  valueTypeOf,
} from "./conversions.ts";
import { complexPart } from "./objects.ts";
import { unary, usualType } from "./operators.ts";

const NAMED_TYPES: Record<string, CType> = {
  void: c.void,
  never: c.void,
  bool: c.bool,
  char: c.char,
  "unsigned char": c.unsignedChar,
  "unsigned short": c.unsignedShort,
  int: c.int,
  unsigned: c.unsignedInt,
  long: c.long,
  "unsigned long": c.unsignedLong,
  "long long": c.longLong,
  "unsigned long long": c.unsignedLongLong,
  float: c.float,
  double: c.double,
  "long double": c.longDouble,
  va_list: c.va_list,
};

const KINDS: Record<string, ((type: CType) => boolean) | undefined> = {
  integer: isInteger,
  floating: (type) => type.kind === "float",
  real: isReal,
  pointer: (type) => type.kind === "pointer",
  object: (type) => type.kind === "pointer" && type.pointee.kind !== "void",
};

function split(signature: string): { result: string; params: string[] } {
  const [result, list] = signature.slice(0, -1).split("(");
  return { result, params: list === "" ? [] : list.split(", ") };
}

/** The type that a word of a signature names. `value` is that of an atomic builtin's object. */
function typeNamed(p: Parser, word: string, value: CType = c.void): CType {
  const model = p.target.dataModel;
  if (word.endsWith("*")) return pointerTo(p, typeNamed(p, word.slice(0, -1), value));
  if (word.startsWith("_Complex ")) return c.complex(typeNamed(p, word.slice("_Complex ".length)));
  if (word === "size_t") return sizeType(p);
  if (word === "ptrdiff_t" || (word === "operand" && value.kind === "pointer"))
    return STANDARD_INTEGERS[model.ptrdiffType];
  if (word === "uint64_t") return model.int64Type === "long" ? c.unsignedLong : c.unsignedLongLong;
  return word === "value" || word === "operand" ? value : NAMED_TYPES[word];
}

/** A function of the C library, as the compiler knows it without a header. */
export function libraryFunction(p: Parser, name: string, offset: number): FunctionDeclaration | undefined {
  const known = p.scope.libraryFunctions.get(name);
  const signature = known ? undefined : librarySignature(name);
  if (!signature) return known;
  const { result, params } = split(signature);
  const fixed = params.filter((word) => word !== "...").map((word) => typeNamed(p, word));
  const options = { variadic: params.includes("..."), noreturn: result === "never" };
  const declaration = new FunctionDeclaration(name, c.function(typeNamed(p, result), fixed, options), p.source, offset);
  p.scope.libraryFunctions.set(name, declaration);
  return declaration;
}

export function checkBuiltinCall(p: Parser, written: string, given: readonly Expression[], offset: number): Expression {
  const name = withoutSize(written);
  const signature = intrinsicSignature(name);
  if (!signature) return libraryCall(p, name.slice("__builtin_".length), given, offset);

  p.function?.foreignCallees.add(name.slice("__builtin_".length));
  const { result, params } = split(signature);
  const required = params.filter((word) => !word.endsWith("?")).length;
  const wanted = Math.max(required, Math.min(given.length, params.length));
  // The `__sync` builtins take a list of variables to protect, which means nothing.
  checkArgumentCount(p, name, given.length, wanted, name.startsWith("__sync_"), offset);
  const objects = params.includes("object") ? rvalue(p, given[params.indexOf("object")]).type : undefined;
  const site = { name, value: objects?.kind === "pointer" ? valueTypeOf(objects.pointee) : undefined };
  let args = given.slice(0, wanted).map((e, index) => checkArgument(p, site, params[index].replace("?", ""), e, index));
  if (params[0] === "real") {
    const common = usualType(p, args[0], args[1]);
    args = args.map((operand) => convert(p, operand, common.kind === "float" ? common : c.double));
  }
  const type = typeNamed(p, result, site.value);
  return (name.startsWith("__builtin_") ? plainBuiltin : atomicBuiltin)(p, name, args, type, offset);
}

/** A call of a builtin. For an atomic one, `value` is the type of its object. */
interface Site {
  readonly name: string;
  readonly value: CType | undefined;
}

/** An argument, as the word for its parameter in the signature demands. */
function checkArgument(p: Parser, { name, value }: Site, word: string, e: Expression, index: number): Expression {
  const own = rvalue(p, e);
  if (word === "constant") return integer(requireInteger(p, own), c.longLong, e.offset);
  const isOfKind = KINDS[word];
  if (isOfKind?.(own.type)) return own;
  if (isOfKind) throw p.error(`argument ${index + 1} of '${name}' cannot be ${quoted(own)}`, e.offset);
  const type = typeNamed(p, word, value);
  // These add to a pointer a value that has the pointer's type.
  if (name.startsWith("__sync_") && word === "operand") return cast(p, own, type, e.offset);
  return argument(p, own, type, name, index);
}

function libraryCall(p: Parser, name: string, args: readonly Expression[], offset: number): Expression {
  const declaration = libraryFunction(p, name, offset) as FunctionDeclaration;
  p.function?.foreignCallees.add(name);
  return call(p, { kind: "function", type: declaration.type, offset, declaration }, args, offset);
}

function plainBuiltin(p: Parser, name: string, args: Expression[], type: CType, offset: number): Expression {
  const [first] = args;
  if (/^__builtin_c(?:real|imag)/.test(name)) return complexPart(p, first, name.includes("imag"), offset);
  if (name.startsWith("__builtin_conj")) return unary(p, "~", first, offset);
  if (name === "__builtin_unpredictable" || name === "__builtin_extract_return_addr") return first;
  const generic = name.startsWith("__builtin_signbit") ? "__builtin_signbit" : name;
  const node: Expression = { kind: "builtin", type, offset, name: generic, args };
  return args.length > 0 && args.every(({ kind }) => kind === "integer") ? folded(p, node) : node;
}
