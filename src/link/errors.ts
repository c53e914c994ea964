import { GlobalValue } from "../ir/globals.ts";
import type { IRModule } from "../ir/module.ts";
import { spellName } from "../ir/spelling.ts";
import type { Value } from "../ir/value.ts";
import { IrsmithError } from "../support/errors.ts";
import { formatValue } from "../text/print/print.ts";

/**
 * Thrown when a source module cannot be linked. The message shows the conflict in both modules. No part of that source
 * has been linked.
 */
export class LinkError extends IrsmithError {
  override name = "LinkError";
}

/** The two modules of a link. */
export interface Sides {
  readonly destination: IRModule;
  readonly source: IRModule;
}

/** Says what each module has. */
export function contrast({ destination, source }: Sides, inDestination: string, inSource: string): string {
  return `${inDestination} in "${destination.name}", and ${inSource} in "${source.name}"`;
}

export function clash({ destination, source }: Sides, reason: string): LinkError {
  return new LinkError(`Cannot link "${source.name}" into "${destination.name}": ${reason}`);
}

export function spellGlobal(global: GlobalValue): string {
  return `@${spellName(global.name)}`;
}

/** Two constants, from any modules, are equal if this text is. */
export function spellConstant(value: Value): string {
  return value instanceof GlobalValue ? spellGlobal(value) : formatValue(value);
}
