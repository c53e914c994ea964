import { UsageError } from "../support/errors.ts";
import { describeForeignObject } from "../support/package-copy.ts";
import { decodeText, encodeText, LONE_SURROGATE } from "../support/text.ts";
import { sameNameHint } from "./type-spelling.ts";
import type { Type } from "./types.ts";
import { Value } from "./value.ts";

/** Says what a user passed, for an error message. */
export function describeArgument(argument: unknown): string {
  if (argument instanceof Value) return `a value of type ${argument.type}`;
  const foreign = describeForeignObject(argument);
  if (foreign !== undefined) return foreign;
  if (Array.isArray(argument)) return "an array";
  switch (typeof argument) {
    case "string":
      return `the string ${JSON.stringify(argument)}`;
    case "number":
    case "bigint":
      return `the number ${argument}`;
    case "function":
      return "a JavaScript function";
    case "object":
      if (argument === null) return "null";
      if (argument instanceof Promise) return "a promise (is an await missing?)";
      return "mentionsNamedStruct" in argument ? `the type ${argument}` : "an object";
    default:
      return String(argument);
  }
}

/** As {@link describeArgument}, for what was passed in place of a value of type `wanted`. */
export function describeMismatch(argument: unknown, wanted: Type): string {
  return describeArgument(argument) + (argument instanceof Value ? sameNameHint(argument.type, wanted) : "");
}

/** Throws for an argument of the wrong kind, as in "blockAddress takes a block, not the number 3." */
export function refuseArgument(operation: string, wanted: string, argument: unknown): never {
  throw new UsageError(`${operation} takes ${wanted}, not ${describeArgument(argument)}.`);
}

/** Any string can name an argument, a block or an instruction, since the writers repair what LLVM would refuse. */
export function checkedLocalName(name: string): string {
  if (typeof name === "string") return name;
  throw new UsageError(`A name must be a string, not ${describeArgument(name)}.`);
}

/** Refuses what LLVM cannot take as the name of a global, a struct, a comdat or the like. */
export function checkName(what: string, name: string): void {
  if (typeof name !== "string") throw new UsageError(`${what} must be a string, not ${describeArgument(name)}.`);
  if (name.includes("\0"))
    throw new UsageError(`${what}, ${JSON.stringify(name)}, has a NUL byte, which LLVM refuses.`);
  // Two such names could be different strings and yet the same bytes.
  if (LONE_SURROGATE.test(name) && decodeText(encodeText(name)) !== name) {
    throw new UsageError(`${what}, ${JSON.stringify(name)}, has half of a surrogate pair, which UTF-8 cannot hold.`);
  }
}
