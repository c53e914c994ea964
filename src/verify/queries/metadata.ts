// Questions about what metadata holds.

import { ConstantInt } from "../../ir/constants.ts";
import { isSameMetadata, mayBeSameValue } from "../../ir/equality.ts";
import { type MetadataField, MetadataValue, ValueMetadata } from "../../ir/metadata.ts";
import type { Value } from "../../ir/value.ts";

/** Whether LLVM may take two pieces of metadata for one. The verifier reports only what is surely wrong. */
export function mayBeSameMetadata(first: MetadataField | undefined, second: MetadataField | undefined): boolean {
  return isSameMetadata(first, second, mayBeSameValue);
}

/** The integer constant that a field holds, if it holds one, and one of `bits` bits if that is given. */
export function integerIn(field: MetadataField | undefined, bits?: number): ConstantInt | undefined {
  const value = field instanceof ValueMetadata ? field.value : undefined;
  return value instanceof ConstantInt && (bits === undefined || value.type.bits === bits) ? value : undefined;
}

/** The metadata that an intrinsic's argument wraps. */
export function metadataIn(argument: Value): MetadataField | undefined {
  return argument instanceof MetadataValue ? argument.metadata : undefined;
}
