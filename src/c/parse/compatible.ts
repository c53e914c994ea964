import type { Target } from "../../target/target.ts";
import { parameterType, resolveType } from "../resolve.ts";
import { type CFunctionType, type CParameter, type CPointerType, type CType, isRecord } from "../types.ts";
import { MAX_NESTING } from "./parser.ts";

/** Typedefs can repeat one signature exponentially often in another, so each pair is compared once. */
const matched = new WeakMap<readonly CParameter[], readonly CParameter[]>();

/** The type of C23's `nullptr`. It acts as a `void *`, but is compatible only with itself. */
export const NULLPTR: CPointerType = { kind: "pointer", pointee: { kind: "void" } };

/** Whether two types are compatible (C23 6.2.7). One that we cannot describe is given the benefit of the doubt. */
export function areCompatible(first: CType, second: CType, target: Target, depth = 0): boolean {
  if (first === second || depth > MAX_NESTING) return true;
  if (first.kind === "unsupported" || second.kind === "unsupported") return true;
  if (first === NULLPTR.pointee || second === NULLPTR.pointee) return false;
  if (!first.const !== !second.const || !first.volatile !== !second.volatile) return false;
  if (first.kind === "enum" && second.kind === "enum") return first.definition === second.definition;

  const [a, b] = [resolveType(first, target), resolveType(second, target)];
  const same = (left: CType, right: CType) => areCompatible(left, right, target, depth + 1);
  switch (a.kind) {
    case "integer":
      return b.kind === a.kind && a.rank === b.rank && a.signed === b.signed;
    case "bitint":
      return b.kind === a.kind && a.bits === b.bits && a.signed === b.signed;
    case "float":
      return b.kind === a.kind && a.name === b.name;
    case "pointer":
      return b.kind === a.kind && same(a.pointee, b.pointee);
    case "atomic":
      return b.kind === a.kind && same(a.value, b.value);
    case "complex":
      return b.kind === a.kind && same(a.element, b.element);
    case "array":
    case "vector":
      return b.kind === a.kind && (a.length ?? b.length) === (b.length ?? a.length) && same(a.element, b.element);
    case "struct":
    case "union":
      return isRecord(b) && a.definition === b.definition;
    case "function":
      return b.kind === a.kind && sameSignature(a, b, target, same);
    default:
      return b.kind === a.kind;
  }
}

function sameSignature(a: CFunctionType, b: CFunctionType, target: Target, same: (a: CType, b: CType) => boolean) {
  const plain = (type: CType): CType => ({ ...type, const: undefined, volatile: undefined });
  if (!same(plain(a.returns), plain(b.returns))) return false;
  if (a.noPrototype || b.noPrototype) return true;
  if (a.variadic !== b.variadic || a.params.length !== b.params.length) return false;
  if (matched.get(a.params) === b.params) return true;

  const passed = ({ type }: CParameter) => plain(type.kind === "va_list" ? parameterType(type, target) : type);
  const isTransparent = ({ type }: CParameter) => type.kind === "union" && type.definition.transparent;
  const agree = a.params.every((param, index) => {
    const other = b.params[index];
    return isTransparent(param) || isTransparent(other) || same(passed(param), passed(other));
  });
  if (agree) matched.set(a.params, b.params);
  return agree;
}
