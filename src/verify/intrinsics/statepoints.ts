// The rules of garbage collectors' safepoints (LLVM's guide "Garbage Collection Safepoints").

import { bundleOf, callsIntrinsic } from "../../analysis/calls.ts";
import { isInstruction } from "../../analysis/operands.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type FunctionType, scalarOf, type Type } from "../../ir/types.ts";
import { usesOf } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { signedOf, unsignedOf } from "../queries/constants.ts";
import type { Violation } from "../violation.ts";
import type { IntrinsicCall, RuleTable } from "./rules.ts";

/** The id, the bytes to patch, the callee, the number of its arguments, and flags. */
const FIXED_ARGUMENTS = 5;
const KNOWN_FLAGS = 3;

const isStatepoint = (value: Value | undefined): value is Instruction =>
  callsIntrinsic(value, "experimental.gc.statepoint");
const isUndefined = (value: Value): boolean => value.kind === "undef" || value.kind === "poison";

function wrappedType(statepoint: Instruction): FunctionType | undefined {
  const type = statepoint.attributes.param(2).get("elementtype") as Type | undefined;
  return type?.kind === "function" ? type : undefined;
}

function statepoint({ call, args }: IntrinsicCall): Violation {
  const wrapped = wrappedType(call);
  if (wrapped === undefined) return "its callee needs an elementtype attribute with a function type";
  if (signedOf(args[1]) < 0) return "the number of bytes to patch cannot be negative";
  if (unsignedOf(args[4]) > KNOWN_FLAGS) return "it has unknown flags";
  const count = signedOf(args[3]);
  const { params, variadic, returns } = wrapped;
  const hasCount = variadic ? count >= params.length && returns.kind === "void" : count === params.length;
  if (!hasCount || params.some((param, index) => args[FIXED_ARGUMENTS + index]?.type !== param)) {
    return `its arguments do not fit the callee's type, ${wrapped}`;
  }
  const rest = args.slice(FIXED_ARGUMENTS + count);
  if (rest.length > 2 || rest.some((argument) => signedOf(argument) !== 0)) {
    return 'two zeros must follow the arguments; the rest goes in "gc-transition" and "deopt" bundles';
  }
  const isProjection = (user: Value, index: number): boolean =>
    index === 1 && (callsIntrinsic(user, "experimental.gc.result") || callsIntrinsic(user, "experimental.gc.relocate"));
  return (
    !usesOf(call).every(({ user, index }) => isProjection(user, index)) && "its token is for gc.result and gc.relocate"
  );
}

function result({ call, args: [token] }: IntrinsicCall): Violation {
  if (isUndefined(token)) return undefined;
  if (!isStatepoint(token)) return "it takes the token of a statepoint";
  const returns = wrappedType(token)?.returns ?? call.type;
  return returns !== call.type && `the statepoint's callee returns ${returns}, not ${call.type}`;
}

/** On the path on which a statepoint unwinds, its landingpad stands for it. */
function statepointOf(token: Value): Value | undefined {
  if (!isInstruction(token, "landingpad")) return token;
  const sources = token.block?.predecessors ?? [];
  return sources.length === 1 ? sources[0].last : undefined;
}

function relocate({ call, args: [token, base, derived] }: IntrinsicCall): Violation {
  const pointer = scalarOf(call.type);
  if (pointer.kind !== "pointer") return "it gives a pointer or a vector of them";
  if (isUndefined(token)) return undefined;
  const source = statepointOf(token);
  if (!isStatepoint(source)) return "it takes the token of one statepoint";
  const live = bundleOf(source, "gc-live") ?? source.args;
  if (Math.max(unsignedOf(base), unsignedOf(derived)) >= live.length) return 'an index is outside the "gc-live" bundle';
  const { type } = live[unsignedOf(derived)];
  const fits = call.type.kind === type.kind && scalarOf(type) === pointer;
  return !fits && `it relocates ${type}, so it cannot give ${call.type}`;
}

export const statepointRules = (): RuleTable => [
  [/^experimental\.gc\.statepoint$/, statepoint],
  [/^experimental\.gc\.result$/, result],
  [/^experimental\.gc\.relocate$/, relocate],
];
