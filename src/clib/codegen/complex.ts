// Complex arithmetic. A complex value is an IR struct of its real and imaginary parts.
import { c } from "../../c/constructors.ts";
import { floatFormat } from "../../c/resolve.ts";
import type { ArithmeticOperator } from "../../c/syntax/tree.ts";
import type { CComplexType, CFloatType } from "../../c/types.ts";
import { emitCall } from "../../interop/functions/call.ts";
import { declareFunction } from "../../interop/functions/declare.ts";
import type { CObject } from "../../interop/objects/object.ts";
import type { StructType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { apply, negate } from "./arithmetic.ts";
import { convert } from "./conversions.ts";
import type { Frame } from "./frame.ts";
import { load } from "./lvalues.ts";

/** The letter for each format in the names of libgcc's `__mulsc3` and its kin. */
const MODE_LETTERS = { float: "s", double: "d", x86_fp80: "x", fp128: "t", ppc_fp128: "t" };

/** A real operand has no imaginary part, which is not the same as a zero one (C23 G.5). */
function partsOf({ b }: Frame, value: Value): [Value, Value | undefined] {
  return value.type.kind === "struct" ? [b.extractValue(value, 0), b.extractValue(value, 1)] : [value, undefined];
}

/** `-`, or `~` for the conjugate. */
export function complexUnary(f: Frame, operator: string, value: Value): Value {
  const { b } = f;
  const [real, imaginary] = [b.extractValue(value, 0), b.extractValue(value, 1)];
  const parts = [operator === "-" ? negate(b, real, false) : real, negate(b, imaginary, false)];
  return b.aggregate(value.type as StructType, parts);
}

export function complexArithmetic(
  f: Frame,
  operator: ArithmeticOperator,
  left: Value,
  right: Value,
  type: CComplexType,
): Value {
  const { b } = f;
  const { value: pair, signed } = f.shape(type);
  const compute = (sign: ArithmeticOperator, x: Value, y: Value) => apply(b, sign, x, y, signed);
  const complex = (real: Value, imaginary: Value) => b.aggregate(pair as StructType, [real, imaginary]);
  const [p, q] = partsOf(f, left);
  const [r, s] = partsOf(f, right);
  const isAdditive = operator === "+" || operator === "-";
  if (!s) return complex(compute(operator, p, r), isAdditive ? (q as Value) : compute(operator, q as Value, r));
  if (isAdditive) {
    const lone = () => (operator === "-" ? negate(b, s, false) : s);
    return complex(compute(operator, p, r), q ? compute(operator, q, s) : lone());
  }
  if (operator === "*" && !q) return complex(compute("*", p, r), compute("*", p, s));

  const parts = [p, q ?? p.type.zero(), r, s];
  const { element } = type;
  if (operator === "/" && element.kind === "float") return callRuntime(f, "div", parts, element);
  const [pr, ps, qr, qs] = [
    compute("*", p, r),
    compute("*", p, s),
    compute("*", parts[1], r),
    compute("*", parts[1], s),
  ];
  if (operator === "/") {
    const norm = compute("+", compute("*", r, r), compute("*", s, s));
    return complex(compute("/", compute("+", pr, qs), norm), compute("/", compute("-", qr, ps), norm));
  }
  const [real, imaginary] = [compute("-", pr, qs), compute("+", ps, qr)];
  const product = complex(real, imaginary);
  if (element.kind !== "float") return product;
  // Two NaNs may hide an infinite result, which the library recovers (C23 G.5.1).
  const isSuspect = b.and(b.fcmp("uno", real, real), b.fcmp("uno", imaginary, imaginary));
  return b.ifValue(
    isSuspect,
    () => callRuntime(f, "mul", parts, element),
    () => product,
  );
}

function callRuntime(f: Frame, operation: string, parts: Value[], element: CFloatType): Value {
  const { b, target } = f;
  const format = floatFormat(element, target);
  const isNarrow = format === "half" || format === "bfloat";
  const part = isNarrow ? c.float : element;
  // On PowerPC "t" is taken by the pair of doubles.
  const letter = format === "fp128" && target.family === "powerpc" ? "k" : MODE_LETTERS[isNarrow ? "float" : format];
  const name = `__${operation}${letter}c3`;
  const type = c.function(c.complex(part), [part, part, part, part]);
  const callee = declareFunction(b.module, { name, type }, []);
  const args = parts.map((value) => convert(f, value, element, part));
  const result = emitCall(b, { callee, name, type, nonCopyable: [], args, options: {} }) as CObject;
  return convert(f, load(f, result.place, type.returns) as Value, type.returns, c.complex(element));
}
