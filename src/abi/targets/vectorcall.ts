// The rules from Microsoft's "__vectorcall" page that apply to both x86 and x64.
import { sizeOf } from "../../c/layout.ts";
import { floatFormat } from "../../c/resolve.ts";
import type { Passing } from "../passing.ts";
import type { Subject } from "../rules.ts";
import { type HomogeneousRules, homogeneous } from "../shapes.ts";

/** How many vector registers carry arguments. */
export const VECTORCALL_REGISTERS = 6;

const HOMOGENEOUS: HomogeneousRules = {
  isBase(type, target) {
    if (type.kind === "float") return type.name !== "__fp16" && floatFormat(type, target) !== "x86_fp80";
    return type.kind === "vector" && [16, 32, 64].includes(sizeOf(type, target));
  },
  limit: () => 4,
  skipsZeroWidthBitFields: false,
};

/** How many vector registers a float, a vector or a homogeneous vector aggregate needs; 0 for any other type. */
export function vectorRegisterCount({ type, target }: Subject): number {
  return homogeneous(type, target, HOMOGENEOUS)?.count ?? 0;
}

/** The back end knows a homogeneous vector aggregate by its being an `inreg` struct. */
export function inVectorRegisters(value: Subject): Passing {
  return value.direct("homogeneous vector aggregate", { inreg: true, flatten: false });
}
