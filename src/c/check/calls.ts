// Calls of functions (C23 6.5.3.3).
import { isComplete } from "../constraints.ts";
import type { Parser } from "../parse/parser.ts";
import { parameterType } from "../resolve.ts";
import { spell } from "../spell.ts";
import type { Expression } from "../syntax/tree.ts";
import type { CType } from "../types.ts";
import { assignable, promoteArgument, quoted, rvalue, toUnion, tryAssignment, valueType } from "./conversions.ts";

export function call(p: Parser, e: Expression, given: readonly Expression[], offset: number): Expression {
  const callee = rvalue(p, e);
  const signature = callee.type.kind === "pointer" ? callee.type.pointee : callee.type;
  if (signature.kind === "unsupported") throw signature.error;
  if (signature.kind !== "function") throw p.error(`this is ${quoted(callee)}, not a function`, offset);
  const type = valueType(p, signature.returns);
  if (type.kind !== "void" && !isComplete(type)) {
    throw p.error(`the function returns '${spell(type)}', which is only declared`, offset);
  }
  const name = e.kind === "function" ? e.declaration.name : undefined;
  const params = signature.noPrototype ? [] : signature.params;
  checkArgumentCount(p, name, given.length, params.length, signature.variadic || !!signature.noPrototype, offset);
  const args = given.map((value, index) => argument(p, value, params[index]?.type, name, index));
  return { kind: "call", type, offset: e.offset, callee, signature, args };
}

function describe(name: string | undefined): string {
  return name === undefined ? "the function" : `'${name}'`;
}

export function checkArgumentCount(
  p: Parser,
  name: string | undefined,
  given: number,
  wanted: number,
  isOpen: boolean,
  offset: number,
): void {
  if (given === wanted || (given > wanted && isOpen)) return;
  const count = `${isOpen ? "at least " : ""}${wanted} argument${wanted === 1 ? "" : "s"}`;
  throw p.error(`${describe(name)} takes ${count}, but is given ${given}`, offset);
}

/** An argument as its parameter's type, or promoted if there is no parameter. */
export function argument(
  p: Parser,
  e: Expression,
  parameter: CType | undefined,
  name: string | undefined,
  index: number,
): Expression {
  const value = rvalue(p, e);
  if (value.type.kind === "void") throw p.error("an argument cannot be void", e.offset);
  if (!parameter) return promoteArgument(p, value);
  const type = valueType(p, parameter.kind === "va_list" ? parameterType(parameter, p.target) : parameter);
  const converted = tryAssignment(p, value, type);
  if (converted) return converted;
  const isTransparent = type.kind === "union" && type.definition.transparent;
  const wrapped = isTransparent ? toUnion(p, value, type, (member) => tryAssignment(p, value, member)) : undefined;
  return wrapped ?? assignable(p, value, type, `argument ${index + 1} of ${describe(name)}`);
}
