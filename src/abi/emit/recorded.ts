// Records the C signatures of a module's functions. It is separate from the lowering code, so that reading a signature
// does not load that code.
import type { CFunctionType, CType } from "../../c/types.ts";
import type { IRFunction } from "../../ir/function.ts";

/** A function's name and type in C. */
export interface CSignature {
  /** Its name in C, which a calling convention or an `asm` label may have changed in the module. */
  readonly name: string;
  /** Its C type. */
  readonly type: CFunctionType;
}

/** A signature with the records that were not to be copied when it was lowered. */
export interface RecordedSignature extends CSignature {
  readonly nonCopyable: readonly CType[];
}

export const signatures = new WeakMap<IRFunction, RecordedSignature>();

/** The C signature of a function that was declared, called or defined through `importC`. */
export function cSignatureOf(fn: IRFunction): CSignature | undefined {
  const signature = signatures.get(fn);
  return signature && { name: signature.name, type: signature.type };
}
