// Composite types (C23 6.2.7): what two compatible types say between them.
import type { CArrayType, CFunctionType, CType } from "../types.ts";
import { MAX_NESTING } from "./parser.ts";

/** `first`, with every array length and prototype that only `second` gives. It keeps its own qualifiers. */
export function compositeType(first: CType, second: CType, depth = 0): CType {
  if (first === second || depth > MAX_NESTING) return first;
  if (first.kind === "pointer" && second.kind === "pointer") {
    const pointee = compositeType(first.pointee, second.pointee, depth + 1);
    return pointee === first.pointee ? first : { ...first, typedefName: undefined, pointee };
  }
  if (first.kind === "atomic" && second.kind === "atomic") {
    const value = compositeType(first.value, second.value, depth + 1);
    return value === first.value ? first : { ...first, typedefName: undefined, value };
  }
  if (first.kind === "array" && second.kind === "array") return compositeArray(first, second, depth);
  if (first.kind === "function" && second.kind === "function") return compositeSignature(first, second, depth);
  return first;
}

function compositeArray(first: CArrayType, second: CArrayType, depth: number): CArrayType {
  const element = compositeType(first.element, second.element, depth + 1);
  const fuller = certaintyOfLength(second) > certaintyOfLength(first) ? second : first;
  if (fuller === first && element === first.element) return first;
  return { ...first, typedefName: undefined, element, length: fuller.length, variableLength: fuller.variableLength };
}

/** A constant length wins over a variable one, which may never have been evaluated. */
function certaintyOfLength({ length, variableLength }: CArrayType): number {
  if (length !== undefined) return 2;
  return variableLength ? 1 : 0;
}

/** The parameters of two prototypes are not merged, since both convert an argument in the same way. */
function compositeSignature(first: CFunctionType, second: CFunctionType, depth: number): CFunctionType {
  const returns = compositeType(first.returns, second.returns, depth + 1);
  const fuller = first.noPrototype && !second.noPrototype ? second : first;
  if (fuller === first && returns === first.returns) return first;
  const { params, variadic, noPrototype } = fuller;
  return { ...first, typedefName: undefined, returns, params, variadic, noPrototype };
}
