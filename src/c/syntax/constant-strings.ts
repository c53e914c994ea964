// The string functions of the C library that may stand in a constant expression, when they are given literals.
import { isAddress } from "./constant-operators.ts";
import type { ConstantValue } from "./tree.ts";

type Result = ConstantValue | undefined;

const FUNCTIONS = new Map<string, (args: readonly Result[]) => Result>([
  ["strlen", ([text]) => lengthOf(text)],
  ["strcmp", ([left, right]) => compare(left, right, Number.POSITIVE_INFINITY, true)],
  ["strncmp", ([left, right, most]) => compare(left, right, countOf(most), true)],
  ["memcmp", ([left, right, most]) => compare(left, right, countOf(most), false)],
]);

/** How to evaluate a call of the library's function of this name. */
export function stringFunction(name: string): ((args: readonly Result[]) => Result) | undefined {
  return FUNCTIONS.get(name);
}

function countOf(value: Result): number | undefined {
  return typeof value === "bigint" ? Number(value) : undefined;
}

/** The bytes from a pointer into a narrow literal up to the literal's end, with its final NUL. */
function bytesAt(pointer: Result): number[] | undefined {
  if (!isAddress(pointer) || pointer.base.kind !== "string") return undefined;
  const { units, type } = pointer.base;
  const start = Number(pointer.offset);
  const isNarrow = type.kind === "array" && type.element.kind === "integer" && type.element.rank === "char";
  if (!isNarrow || start < 0 || start > units.length) return undefined;
  return [...units.slice(start), 0];
}

function lengthOf(pointer: Result): Result {
  const bytes = bytesAt(pointer);
  return bytes && BigInt(bytes.indexOf(0));
}

/** Gives -1, 0 or 1, as Clang does, and nothing if it would have to read beyond a literal. */
function compare(left: Result, right: Result, most: number | undefined, stopsAtNul: boolean): Result {
  const [a, b] = [bytesAt(left), bytesAt(right)];
  if (!a || !b || most === undefined) return undefined;
  for (let index = 0; index < most; index++) {
    if (index >= a.length || index >= b.length) return undefined;
    if (a[index] !== b[index]) return a[index] < b[index] ? -1n : 1n;
    if (stopsAtNul && a[index] === 0) break;
  }
  return 0n;
}
