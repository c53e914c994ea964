import { describeArgument } from "../ir/arguments.ts";
import { arrayType } from "../ir/compound-types.ts";
import { ConstantData } from "../ir/constants.ts";
import { type ArrayType, i8 } from "../ir/types.ts";
import type { Constant } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { concatBytes, encodeText } from "../support/text.ts";

/**
 * Text or bytes as a constant array of `i8`. Text becomes UTF-8, and a NUL is added unless `terminate` is false.
 * @example stringConstant("é") // [3 x i8] c"\C3\A9\00"
 */
export function stringConstant(text: string | Uint8Array, options: { terminate?: boolean } = {}): Constant<ArrayType> {
  checkOptions("stringConstant", options, ["terminate"]);
  if (typeof text !== "string" && !(text instanceof Uint8Array)) {
    throw new UsageError(`A string constant is made from a string or a Uint8Array, not ${describeArgument(text)}.`);
  }
  const terminator = options.terminate === false ? "" : "\0";
  const bytes = typeof text === "string" ? encodeText(text + terminator) : concatBytes([text, encodeText(terminator)]);
  return new ConstantData(arrayType(i8, bytes.length), bytes) as Constant;
}
