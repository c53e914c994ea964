// Run-time checks of `nonnull` arguments and `returns_nonnull` results.

import type { Builder } from "../../build/builder.ts";
import { refuseAsync } from "../../build/core.ts";
import { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import { i8, ptr } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";

/** Describes a failed null check: which `nonnull` or `returns_nonnull` attribute was violated. */
export interface NullFailure {
  /** The C name of the function that has the attribute; absent for a call through a pointer. */
  readonly function: string | undefined;
  /** The index of the argument; absent for the result. */
  readonly argument: number | undefined;
  /** A message that describes the failure. */
  readonly message: string;
}

/**
 * What happens when a pointer that must not be null is null: no check, a trap, or the code that a handler emits, after
 * which execution continues.
 */
export type NullChecks = "off" | "trap" | ((b: Builder, failure: NullFailure) => unknown);

/** The codes by which debuggers tell Clang's checks apart. */
const TRAP_CODES = { argument: 16, result: 17 };

/** A handler's own calls are not checked, since each check would emit the handler again. */
const inHandler = new WeakSet<Builder>();

export function checkNullChecks(operation: string, checks: NullChecks | undefined): void {
  if (checks === undefined || checks === "off" || checks === "trap" || typeof checks === "function") return;
  throw new UsageError(`The "nullChecks" option of ${operation} is "off", "trap" or a function that emits a handler.`);
}

function isNeverNull(pointer: Value): boolean {
  if (pointer instanceof GlobalValue) return pointer.linkage !== "extern_weak";
  return pointer instanceof Instruction && pointer.opcode === "alloca";
}

export function checkNotNull(
  b: Builder,
  checks: NullChecks | undefined,
  pointer: Value,
  name: string | undefined,
  argument?: number,
): void {
  if (checks === undefined || checks === "off" || inHandler.has(b) || isNeverNull(pointer)) return;
  b.if(b.icmp("eq", pointer, ptr.null()), () => {
    if (checks === "trap") {
      b.intrinsic("ubsantrap", [i8.const(argument === undefined ? TRAP_CODES.result : TRAP_CODES.argument)]);
      b.unreachable();
      return;
    }
    const what = argument === undefined ? "the result" : `argument ${argument + 1}`;
    const message = `${what} of ${name ?? "a function called through a pointer"} is null`;
    inHandler.add(b);
    try {
      refuseAsync(b, checks(b, { function: name, argument, message }));
    } finally {
      inHandler.delete(b);
    }
  });
}
