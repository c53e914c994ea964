// What attributes do to the types that they are written on.
import { SourceError } from "../../support/errors.ts";
import { isComplete, problemWith } from "../constraints.ts";
import { c } from "../constructors.ts";
import { sizeOf } from "../layout.ts";
import { isSigned, unavailable } from "../resolve.ts";
import { spell } from "../spell.ts";
import { type CFunctionType, type CType, isInteger } from "../types.ts";
import type { Attributes, CallAttributes } from "./attributes.ts";
import { measured } from "./constants.ts";
import { MAX_NESTING, type Parser, unsupportedType } from "./parser.ts";

/** Refuses a type that C does not allow, and turns one that the target lacks into an error for later. */
export function formed(p: Parser, type: CType, offset: number): CType {
  const isMadeOfScalars = type.kind === "vector" || type.kind === "complex";
  if (isMadeOfScalars && type.element.kind === "unsupported") return type.element;
  const problem = problemWith(type);
  if (problem) throw p.error(problem, offset);
  const missing = unavailable(type, p.target);
  return missing ? unsupportedType(spell(type), p.error(missing, offset)) : type;
}

/** Applies `mode`, the vector attributes, and any that are not supported. */
export function applyTypeAttributes(p: Parser, written: CType, attributes: Attributes): CType {
  const { mode, vectorSize, vectorLength, error, offset } = attributes;
  if (written.kind === "unsupported") return written;
  if (error && written.kind !== "function") return unsupportedType(spell(written), error);
  const element = mode === undefined ? written : applyMode(p, written, mode, offset);
  if (vectorSize === undefined && vectorLength === undefined) return element;

  const elementSize = measured(p, offset, () => sizeOf(element, p.target));
  if (elementSize instanceof SourceError) return unsupportedType("a vector", elementSize);
  if (element.kind === "bool" || element.kind === "bitint" || element.kind === "enum") {
    return unsupportedType("a vector", p.error(`a vector of '${spell(element)}' is not supported`, offset));
  }
  const length = vectorLength ?? (vectorSize ?? 0) / elementSize;
  const extended = attributes.isExtendedVector && { isExtended: true };
  const qualifiers = { const: element.const, volatile: element.volatile };
  const plain = { ...element, const: undefined, volatile: undefined, typedefAlign: undefined };
  return formed(p, { kind: "vector", element: plain, length, ...qualifiers, ...extended }, offset);
}

/** GCC's machine modes ("Machine Modes", in its internals manual). */
function applyMode(p: Parser, type: CType, mode: string, offset: number): CType {
  const model = p.target.dataModel;
  const int64 = model.longSize === 8 && p.target.family !== "wasm" ? c.long : c.longLong;
  const word = model.pointerSize === 8 ? int64 : c.int;
  const quad = model.longDoubleSize === 16 && model.longDoubleFormat !== "x86_fp80" ? c.longDouble : c.float128;
  const scalars = new Map<string, CType | undefined>([
    ["QI", c.char],
    ["byte", c.char],
    ["HI", c.short],
    ["SI", c.int],
    ["DI", int64],
    ["TI", c.int128],
    ["word", word],
    ["pointer", word],
    ["unwind_word", word],
    ["HF", c.float16],
    ["SF", c.float],
    ["DF", c.double],
    ["XF", model.longDoubleFormat === "x86_fp80" ? c.longDouble : undefined],
    ["TF", quad],
    ["KF", c.float128],
  ]);
  const [, lanes, name] = /^(?:V(\d+))?(.*)$/.exec(mode) ?? [];
  const isComplex = /^.C$/.test(name);
  const found = scalars.get(isComplex ? `${name[0]}F` : name);
  const suits =
    found?.kind === "integer" ? isInteger(type) && isComplete(type) : type.kind === (isComplex ? "complex" : "float");
  if (!found || !suits) {
    return unsupportedType(spell(type), p.error(`the mode ${mode} is not supported on '${spell(type)}'`, offset));
  }
  const element = formed(p, found.kind === "integer" ? { ...found, signed: isSigned(type, p.target) } : found, offset);
  if (lanes) return formed(p, { kind: "vector", element, length: Number(lanes) }, offset);
  return isComplex ? formed(p, { kind: "complex", element }, offset) : element;
}

/** Applies attributes to the function that `type` is, or leads to by pointers and arrays. Nothing, if it has none. */
export function applyCallAttributes(type: CType, attributes: CallAttributes, depth = 0): CType | undefined {
  if (type.kind === "function") return withCallAttributes(type, attributes);
  if ((type.kind !== "pointer" && type.kind !== "array") || depth > MAX_NESTING) return undefined;
  const inner = applyCallAttributes(type.kind === "pointer" ? type.pointee : type.element, attributes, depth + 1);
  if (!inner) return undefined;
  return type.kind === "pointer" ? { ...type, pointee: inner } : { ...type, element: inner };
}

export function withCallAttributes(type: CFunctionType, { nonnull, error, ...flags }: CallAttributes): CFunctionType {
  const params = nonnull
    ? type.params.map((param, index) => {
        const isListed = nonnull.includes(0) || nonnull.includes(index + 1);
        return isListed && param.type.kind === "pointer" ? { ...param, nonnull: true } : param;
      })
    : type.params;
  // Every use of a signature looks at its result, so that is where a function that cannot be called keeps its error.
  const returns = error ? unsupportedType(spell(type.returns), error) : type.returns;
  return { ...type, ...flags, params, returns };
}
