// What the two sets of record layout rules take and give. Everything here is in bits.
import type { CField } from "./types.ts";

/** A member, measured. */
export interface Member {
  readonly field: CField;
  /** The size of its type, which for a bit-field is the storage unit. */
  readonly size: number;
  /** The alignment of its type. */
  readonly align: number;
  /** That alignment without any typedef's. */
  readonly naturalAlign: number;
  /** The alignment that attributes on its type, or within it, demand; 0 if there are none. */
  readonly requiredAlign: number;
  /** The size of its innermost array element if that is an arithmetic type, or else 0. */
  readonly scalarSize: number;
}

/** Where the members went. */
export interface Placement {
  readonly offsets: readonly number[];
  readonly size: number;
  readonly align: number;
  readonly unadjustedAlign: number;
  readonly requiredAlign: number;
}

/** An optional number of bytes as bits, with 0 for none. */
export function bitsOf(bytes: number | undefined): number {
  return (bytes ?? 0) * 8;
}
