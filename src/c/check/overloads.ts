// Clang's attribute `overloadable`, on static functions. Its <tgmath.h> is written with them.
import { areCompatible } from "../parse/compatible.ts";
import type { FunctionDeclaration } from "../parse/entities.ts";
import type { Parser } from "../parse/parser.ts";
import type { Expression } from "../syntax/tree.ts";
import { call } from "./calls.ts";
import { isArithmetic, promoteArgument, rvalue, tryAssignment, valueType } from "./conversions.ts";

/** How well an argument suits a parameter, best first, as C++ ranks conversions. */
const [EXACT, PROMOTION, CONVERSION, COMPLEX_CONVERSION, VARIADIC] = [0, 1, 2, 3, 4];

function rankOf(p: Parser, value: Expression, { type }: FunctionDeclaration, index: number): number | undefined {
  if (index >= type.params.length) return type.variadic ? VARIADIC : undefined;
  const wanted = valueType(p, type.params[index].type);
  if (areCompatible(value.type, wanted, p.target)) return EXACT;
  if (!tryAssignment(p, value, wanted)) return undefined;
  if (isArithmetic(wanted) && areCompatible(promoteArgument(p, value).type, wanted, p.target)) return PROMOTION;
  return (wanted.kind === "complex") === (value.type.kind === "complex") ? CONVERSION : COMPLEX_CONVERSION;
}

/** Calls the one function that suits every argument at least as well as any other does. */
export function callOverloaded(
  p: Parser,
  overloads: readonly FunctionDeclaration[],
  given: readonly Expression[],
  offset: number,
): Expression {
  const args = given.map((argument) => rvalue(p, argument));
  const viable = overloads.flatMap((declaration) => {
    const ranks = args.map((value, index) => rankOf(p, value, declaration, index));
    const fits = args.length >= declaration.type.params.length && ranks.every((rank) => rank !== undefined);
    return fits ? [{ declaration, ranks }] : [];
  });
  const best = viable.filter(({ ranks }) =>
    viable.every((other) => ranks.every((rank, at) => rank <= other.ranks[at])),
  );
  if (best.length !== 1 || best[0].declaration.attributes?.unavailable) {
    throw p.unsupported(`a call of '${overloads[0].name}' with no single best overload`, offset);
  }
  const [{ declaration }] = best;
  return call(p, { kind: "function", type: declaration.type, offset, declaration }, args, offset);
}
