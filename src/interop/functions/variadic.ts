// `va_start`, `va_arg`, `va_copy` and `va_end`. Where an argument lies is each target's own matter, in va-arg/.

import { classify, nonCopyableTest, promote } from "../../abi/classify.ts";
import { callingConventionOf } from "../../abi/conventions.ts";
import { copyBytes, refuse, targetOf, temporary, withoutAtomic } from "../../abi/emit/memory.ts";
import { fetchArgument } from "../../abi/emit/va-arg/fetch.ts";
import type { Builder } from "../../build/builder.ts";
import { c } from "../../c/constructors.ts";
import { sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import type { CType } from "../../c/types.ts";
import { describeArgument } from "../../ir/arguments.ts";
import { Value } from "../../ir/value.ts";
import type { Target } from "../../target/target.ts";
import { isObjectType } from "../objects/inputs.ts";
import { CObject, privateValue } from "../objects/object.ts";

const MS_VA_LIST = c.typedef("__builtin_ms_va_list", c.pointer(c.char));
const MS_VARIADIC = c.function(c.void, [], { variadic: true, callingConvention: "ms_abi" });
const VARIADIC = c.function(c.void, [], { variadic: true });

function hasMsAbi(target: Target): boolean {
  return callingConventionOf(MS_VARIADIC, target) === "win64cc";
}

/** Whether a list is that of an `ms_abi` function on another system. Refuses what is no list. */
function isForeignList(b: Builder, operation: string, list: CObject): boolean {
  if (list instanceof CObject && list.type.kind === "va_list") return false;
  const target = targetOf(b);
  const type = list instanceof CObject ? list.type : undefined;
  const isCharPointer = type?.kind === "pointer" && type.pointee.kind === "integer" && type.pointee.rank === "char";
  // Microsoft's headers spell `va_list` as a plain `char *`.
  if (isCharPointer && (hasMsAbi(target) || target.abi.isWindows)) return hasMsAbi(target);
  const given = type ? `'${spell(type)}'` : describeArgument(list);
  return refuse(b, `${operation}: it needs a va_list, from vaStart, a parameter or object, but was given ${given}`);
}

export function vaStart(b: Builder): CObject {
  const { functionType, callingConvention } = b.function;
  if (!functionType.variadic) refuse(b, "vaStart: the function has no '...'");
  if (callingConvention === "x86_64_sysvcc" && targetOf(b).abi.isWindows) {
    refuse(b, "vaStart: Windows has no va_list for a sysv_abi function");
  }
  const type = callingConvention === "win64cc" && hasMsAbi(targetOf(b)) ? MS_VA_LIST : c.va_list;
  const list = new CObject(b, type, temporary(b, type, "list"));
  b.intrinsic("va_start", [list.address]);
  return list;
}

export function vaCopy(b: Builder, list: CObject): CObject {
  const isForeign = isForeignList(b, "vaCopy", list);
  const copy = new CObject(b, list.type, temporary(b, list.type, "list"));
  // The intrinsic copies the kind of list that the function's own convention has.
  const isOwn = !isForeign && b.function.callingConvention !== "win64cc";
  if (isOwn) b.intrinsic("va_copy", [copy.address, list.address]);
  else copyBytes(b, copy.place, list.place, sizeOf(list.type, targetOf(b)));
  return copy;
}

export function vaEnd(b: Builder, list: CObject): void {
  isForeignList(b, "vaEnd", list);
  b.intrinsic("va_end", [list.address]);
}

export function vaArg(b: Builder, list: CObject, written: CType, nonCopyable: readonly CType[]): Value | CObject {
  const target = targetOf(b);
  const isForeign = isForeignList(b, "vaArg", list);
  const type = withoutAtomic(written);
  const size = sizeOf(type, target);
  const promoted = promote(type, target);
  if (resolveType(type, target).kind === "array" || sizeOf(promoted, target) !== size) {
    refuse(b, `vaArg: '${spell(type)}' is passed to '...' as '${spell(promoted)}'. Ask for that, and convert it`);
  }
  if (nonCopyableTest(nonCopyable)(type))
    refuse(b, `vaArg: '${spell(type)}' cannot be copied, so it cannot be passed through '...'`);

  const [passing] = classify(isForeign ? MS_VARIADIC : VARIADIC, target, { variadicArguments: [type] }).args;
  const found = passing.kind === "ignore" ? undefined : fetchArgument(b, list.place, passing, isForeign);
  if (found instanceof Value) return found;
  if (found && !isObjectType(type)) return privateValue(b, type, found);
  // The argument area is not ours to keep, and may be less aligned than the type.
  const copy = temporary(b, type, "vaarg");
  if (found) copyBytes(b, copy, found, size);
  return privateValue(b, type, copy);
}
