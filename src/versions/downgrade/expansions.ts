// Plain code for the newer intrinsics that Clang emits for ordinary programs.

import { AttributeList } from "../../ir/attributes.ts";
import { functionType, vectorType } from "../../ir/compound-types.ts";
import { ConstantSplat } from "../../ir/constants.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { alignBits } from "../../ir/instruction-bits.ts";
import { addedIn } from "../../ir/intrinsics/tables/history.ts";
import { double, float, type IntegerType, i1, i32, i64, type Type, type VectorType, x86_fp80 } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { lazy } from "../../support/lazy.ts";
import { Inserter } from "../inserter.ts";
import { olderConstant } from "./constants.ts";
import type { Downgrade } from "./context.ts";

/** Adds code before a call, and gives the value that stands for its result, if it has one. */
type Expansion = (context: Downgrade, call: Instruction) => Value | undefined;

function threeWay(greater: "sgt" | "ugt", less: "slt" | "ult"): Expansion {
  return (_context, call) => {
    const { type, args } = call;
    const inserter = new Inserter(call);
    const mask = type.kind === "vector" ? vectorType(i1, type.length, { scalable: type.scalable }) : i1;
    const signs = [greater, less].map((predicate) =>
      inserter.add("zext", type, [inserter.add("icmp", mask, args, predicate)]),
    );
    return inserter.add("sub", type, signs);
  };
}

/** A lane that is masked off divides by one, which cannot trap. */
function maskedDivision(opcode: "sdiv" | "srem" | "udiv" | "urem"): Expansion {
  return (context, call) => {
    const [dividend, divisor, mask] = call.args;
    const type = call.type as VectorType;
    const inserter = new Inserter(call);
    const ones = new ConstantSplat(type, [(type.element as IntegerType).const(1)]);
    const safe = inserter.add("select", type, [mask, divisor, olderConstant(context, ones)]);
    return inserter.add(opcode, type, [dividend, safe]);
  };
}

/** Older versions have these only as x86's own intrinsics, which Clang's `_pdep_u32` and the like used to be. */
function bitManipulation(name: "pdep" | "pext"): Expansion {
  return (context, call) => {
    const { type } = call;
    const features = String(call.block?.function.attributes.function.get("target-features")).split(",");
    if (!features.includes("+bmi2") || (type !== i32 && type !== i64)) {
      context.require(addedIn(name, type), `llvm.${name}, other than of i32 or i64 with the x86 feature bmi2,`);
    }
    const callee = context.declare(`llvm.x86.bmi.${name}.${type.bits}`, call.functionType);
    return new Inserter(call).call(callee, call.functionType, call.args);
  };
}

const plainExpansions = lazy(
  (): Readonly<Record<string, Expansion>> => ({
    scmp: threeWay("sgt", "slt"),
    ucmp: threeWay("ugt", "ult"),
    "masked.sdiv": maskedDivision("sdiv"),
    "masked.srem": maskedDivision("srem"),
    "masked.udiv": maskedDivision("udiv"),
    "masked.urem": maskedDivision("urem"),
    pdep: bitManipulation("pdep"),
    pext: bitManipulation("pext"),
    "fake.use": () => undefined,
    "coro.dead": () => undefined,
    // Unless a pass that removes checks is asked for, LLVM keeps them all.
    "allow.runtime.check": () => i1.const(true),
    "allow.ubsan.check": () => i1.const(true),
  }),
);

/** Calls functions of C's library for one type of float, as LLVM's back ends do for these intrinsics. */
class MathLibrary {
  private readonly context: Downgrade;
  private readonly inserter: Inserter;
  private readonly type: Type;

  constructor(context: Downgrade, inserter: Inserter, type: Type) {
    this.context = context;
    this.inserter = inserter;
    this.type = type;
  }

  call(name: string, args: readonly Value[]): Value {
    const params = args.map(({ type }) => type);
    const signature = functionType(this.type, params);
    const callee = this.context.declare(name + SUFFIXES.get(this.type), signature);
    const attributes = AttributeList.from({
      function: { nounwind: true },
      params: params.map((type) => ({ signext: type === i32 })),
    });
    return this.inserter.call(callee, signature, args, attributes);
  }

  /** Calls a function that stores a second result through its last argument. */
  callWithOutput(name: string, value: Value, output: Type): Value[] {
    const align = this.context.layout.preferredAlignOf(output);
    const slot = this.inserter.alloca(output, align);
    return [this.call(name, [value, slot]), this.inserter.add("load", output, [slot], null, alignBits(align))];
  }
}

const SUFFIXES = new Map<Type, string>([
  [float, "f"],
  [double, ""],
  [x86_fp80, "l"],
]);

/** Gives each of an intrinsic's results for scalar arguments. */
type Formula = (library: MathLibrary, args: readonly Value[], name: string) => Value[];

const direct: Formula = (library, args, name) => [library.call(name, args)];

const formulas = lazy(
  (): Readonly<Record<string, Formula>> => ({
    acos: direct,
    asin: direct,
    atan: direct,
    atan2: direct,
    cosh: direct,
    exp10: direct,
    ldexp: direct,
    sinh: direct,
    tan: direct,
    tanh: direct,
    frexp: (library, [value], name) => library.callWithOutput(name, value, i32),
    modf: (library, [value], name) => library.callWithOutput(name, value, value.type),
    sincos: (library, args) => [library.call("sin", args), library.call("cos", args)],
  }),
);

function throughLibrary(name: string, element: Type): Expansion {
  return (context, call) => {
    const { type, args } = call;
    const inserter = new Inserter(call);
    const library = new MathLibrary(context, inserter, element);
    const resultTypes: readonly Type[] = type.kind === "struct" ? type.fields : [type];
    for (const each of [...resultTypes, ...args.map((argument): Type => argument.type)]) {
      const scalar = each.kind === "vector" && !each.scalable ? each.element : each;
      if (scalar !== element && scalar !== i32) context.refuse(`it has no llvm.${name} for ${each}`);
    }
    const compute = (values: readonly Value[]): Value[] => formulas()[name](library, values, name);
    const results = args[0].type === element ? compute(args) : byLane(inserter, args, resultTypes, compute);
    if (type.kind !== "struct") return results[0];
    return results.reduce(
      (whole, part, index) => inserter.add("insertvalue", type, [whole, part], [index]),
      type.poison(),
    );
  };
}

function byLane(
  inserter: Inserter,
  args: readonly Value[],
  types: readonly Type[],
  compute: (args: Value[]) => Value[],
): Value[] {
  let vectors: Value[] = types.map((type) => type.poison());
  for (let lane = 0; lane < args[0].type.length; lane++) {
    const index = i32.const(lane);
    const scalars = compute(args.map((each) => inserter.add("extractelement", each.type.element, [each, index])));
    vectors = vectors.map((vector, at) => inserter.add("insertelement", vector.type, [vector, scalars[at], index]));
  }
  return vectors;
}

/** `element` is the scalar type of the first argument. */
export function findExpansion(name: string, element: Type): Expansion | undefined {
  return name in formulas() && SUFFIXES.has(element) ? throughLibrary(name, element) : plainExpansions()[name];
}
