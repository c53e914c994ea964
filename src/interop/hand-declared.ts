// Finds external functions that are declared with an IR struct where C would pass something else. LLVM gives each
// field of such a struct a register of its own, so `declare {i32, i32} @div(i32, i32)` reads a wrong remainder.
import { classify } from "../abi/classify.ts";
import { obviousCType } from "../abi/from-ir.ts";
import { dataLayoutOf } from "../abi/ir-types.ts";
import type { Passing, PassingPart } from "../abi/passing.ts";
import { c } from "../c/constructors.ts";
import type { CType } from "../c/types.ts";
import type { DataLayout } from "../ir/data-layout.ts";
import type { IRFunction } from "../ir/function.ts";
import type { IRModule } from "../ir/module.ts";
import type { Type } from "../ir/types.ts";
import { IrsmithError } from "../support/errors.ts";
import type { Target } from "../target/target.ts";

export interface HandDeclared {
  readonly fn: IRFunction;
  readonly message: string;
}

/** An identifier, but not the mangled name of a C++ or Rust function. */
const C_NAME = /^(?!_[ZR])[A-Za-z_]\w*$/;
/** No convention passes more scalars than this one by one. */
const MOST_SCALARS = 64;

function scalarsOf(type: Type, layout: DataLayout, offset = 0, found: PassingPart[] = []): PassingPart[] {
  if (type.kind === "struct") {
    for (let index = 0; index < type.fields.length && found.length <= MOST_SCALARS; index++) {
      scalarsOf(type.fields[index], layout, offset + layout.offsetOf(type, index), found);
    }
  } else if (type.kind === "array") {
    for (let index = 0; index < Math.min(type.length, MOST_SCALARS) && found.length <= MOST_SCALARS; index++) {
      scalarsOf(type.element, layout, offset + index * layout.sizeOf(type.element), found);
    }
  } else {
    found.push({ irType: type, offset });
  }
  return found;
}

function scalarsPassed(passing: Passing, layout: DataLayout): readonly PassingPart[] | undefined {
  if (passing.kind === "ignore") return [];
  if ("parts" in passing) return passing.parts;
  return passing.kind === "direct" ? scalarsOf(passing.irType, layout, passing.offset) : undefined;
}

const isInteger = (type: Type): boolean => type.kind === "integer" || type.kind === "pointer";

/** Whether each field has the register that C gives it. An integer may have a wider one to itself. */
function travelsAlike(type: Type, passing: Passing, target: Target): boolean {
  const layout = dataLayoutOf(target);
  const [ours, theirs] = [scalarsOf(type, layout), scalarsPassed(passing, layout)];
  if (theirs?.length !== ours.length) return false;
  return ours.every(({ irType, offset }, index) => {
    const other = theirs[index];
    if (isInteger(irType) !== isInteger(other.irType) || offset !== other.offset) return false;
    return layout.sizeOf(irType) === layout.sizeOf(other.irType) || (isInteger(irType) && !layout.bigEndian);
  });
}

/** The C types that a result may stand for. Clang itself returns a `_Complex long double` as a struct of two. */
function readingsOf(type: Type, obvious: CType, target: Target): CType[] {
  const [first, second, third] = type.kind === "struct" ? type.fields : [];
  const part = first?.kind === "float" && first === second && !third ? obviousCType(first, target) : undefined;
  return part && first.kind === "float" && first.bits > 64 ? [obvious, c.complex(part)] : [obvious];
}

/** The result or parameter that C passes differently, in words. */
function findMismatch(fn: IRFunction, target: Target): string | undefined {
  const { returns, params, variadic } = fn.functionType;
  const result = obviousCType(returns, target);
  const cParams = params.map((param) => obviousCType(param, target));
  if (result === undefined || result.kind === "array" || !cParams.every((param) => param !== undefined))
    return undefined;
  // An IR array is passed by value, where C's would become a pointer.
  const passed = cParams.map((param) => (param.kind === "array" ? c.struct(undefined, { elements: param }) : param));
  const readings = readingsOf(returns, result, target).map((type) =>
    classify(c.function(type, passed, { variadic }), target),
  );
  const reading = readings.find(({ result }) => returns.kind !== "struct" || travelsAlike(returns, result, target));
  if (reading === undefined) return `returns ${returns}`;
  const index = params.findIndex((type, at) => type.kind === "struct" && !travelsAlike(type, reading.args[at], target));
  return index < 0 ? undefined : `takes ${params[index]} as parameter ${index + 1}`;
}

function mayBeC(fn: IRFunction): boolean {
  if (!fn.isDeclaration || fn.callingConvention !== "ccc") return false;
  const { returns, params } = fn.functionType;
  return (returns.kind === "struct" || params.some(({ kind }) => kind === "struct")) && C_NAME.test(fn.name);
}

/** The module's declarations that a C function on `target` would not agree with. */
export function findHandDeclared(module: IRModule, target: Target | undefined): HandDeclared[] {
  if (!target?.supportsC) return [];
  return module.functions.filter(mayBeC).flatMap((fn) => {
    try {
      const mismatch = findMismatch(fn, target);
      const advice = "If it is a C function, call it through importC, or run the lower-c-calls pass";
      return mismatch
        ? [{ fn, message: `it ${mismatch}, which C passes differently on ${target.name}. ${advice}` }]
        : [];
    } catch (error) {
      // C has no such type on this target, so it is not a C function.
      if (error instanceof IrsmithError) return [];
      throw error;
    }
  });
}
