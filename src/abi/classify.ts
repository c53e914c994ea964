import { c, checkCType } from "../c/constructors.ts";
import { measure } from "../c/layout.ts";
import { parameterType, type ResolvedType, resolveType, STANDARD_INTEGERS } from "../c/resolve.ts";
import { spell } from "../c/spell.ts";
import { type CFunctionType, type CType, isRecord } from "../c/types.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import type { AbiVariant } from "../target/abi.ts";
import { getTarget, type Target } from "../target/target.ts";
import { callingConventionOf } from "./conventions.ts";
import { dataLayoutOf } from "./ir-types.ts";
import { withLiteralTypes } from "./literal-types.ts";
import type { Classification, Passing } from "./passing.ts";
import type { Call, Classifier } from "./rules.ts";
import { baseElement, isNarrowInteger, recordTest } from "./shapes.ts";
import { classifyAArch64 } from "./targets/aarch64.ts";
import { classifyArm } from "./targets/arm.ts";
import { classifyBpf } from "./targets/bpf.ts";
import { classifyI386 } from "./targets/i386.ts";
import { classifyNvptx } from "./targets/nvptx.ts";
import { classifyPowerPC64 } from "./targets/powerpc64.ts";
import { classifyRiscv } from "./targets/riscv.ts";
import { classifyS390x } from "./targets/s390x.ts";
import { classifyWasm } from "./targets/wasm.ts";
import { classifyWin64 } from "./targets/win64.ts";
import { classifySysV64 } from "./targets/x86-64.ts";

/** Options of `classify`. */
export interface ClassifyOptions {
  /**
   * The types of one call's arguments beyond the parameters, before default promotions. For a function with no
   * prototype, giving this (even empty) classifies a call and not the declaration.
   */
  readonly variadicArguments?: readonly CType[];
  /**
   * Records that must not be copied bitwise, like C++ classes with a copy constructor. This extends to any record that
   * contains one.
   */
  readonly nonCopyable?: readonly CType[];
}

const NO_OPTIONS: ClassifyOptions = {};

const classifyX86_64: Classifier = (call) => (usesWin64(call) ? classifyWin64(call) : classifySysV64(call));

const CLASSIFIERS: Record<AbiVariant, Classifier> = {
  "sysv-x86-64": classifyX86_64,
  win64: classifyX86_64,
  "sysv-i386": classifyI386,
  win32: classifyI386,
  aapcs64: classifyAArch64,
  "apple-arm64": classifyAArch64,
  "windows-arm64": classifyAArch64,
  arm64ec: classifyAArch64,
  aapcs: classifyArm,
  riscv: classifyRiscv,
  loongarch: classifyRiscv,
  elfv2: classifyPowerPC64,
  s390x: classifyS390x,
  wasm: classifyWasm,
  bpf: classifyBpf,
  nvptx: classifyNvptx,
  spir: ({ target }) => target.refuseC(),
};

/** Whether a call follows Microsoft's rules for a 64-bit processor, by default or through `ms_abi`. */
export function usesWin64({ target, convention }: Pick<Call, "target" | "convention">): boolean {
  return convention === "win64cc" || (target.abi.isWindows && convention !== "x86_64_sysvcc");
}

/**
 * Determines how a C function's result and arguments are passed on a target, as Clang does. It needs no module, and its
 * IR types hold no named struct, so their text can be pasted anywhere.
 *
 * @example
 * const pair = c.struct("pair", { x: c.float, y: c.float });
 * const [first] = classify(c.function(c.void, [pair]), "x86_64-linux-gnu").args;
 * if (first.kind === "direct") console.log(`${first.irType}`); // <2 x float>
 */
export function classify(
  type: CFunctionType,
  target: string | Target,
  options: ClassifyOptions = NO_OPTIONS,
): Classification {
  const machine = getTarget(target);
  checkRequest(type, options);
  return withLiteralTypes(classifyForModule(type, machine, options), machine);
}

/** `classify` for checked arguments, with records as the named structs that a module holds them in. */
export function classifyForModule(type: CFunctionType, machine: Target, options = NO_OPTIONS): Classification {
  if (!machine.supportsC) machine.refuseC();

  const args: ResolvedType[] = [];
  for (const param of type.params) {
    args.push(type.noPrototype ? promote(param.type, machine) : parameterType(param.type, machine));
    if (param.passObjectSize !== undefined) args.push(STANDARD_INTEGERS[machine.dataModel.sizeType]);
  }
  const declaredCount = args.length;
  if (options.variadicArguments) for (const extra of options.variadicArguments) args.push(promote(extra, machine));
  const result = resultType(type, machine);
  // A type with no size, or one that the target lacks, is refused here whether or not a rule would look at it.
  for (const arg of args) measure(arg, machine);

  const isUnprototypedCall = type.noPrototype === true && options.variadicArguments !== undefined;
  const call: Call = {
    target: machine,
    convention: callingConventionOf(type, machine),
    regparm: type.regparm,
    result,
    args,
    fixedCount: isUnprototypedCall ? args.length : declaredCount,
    variadic: type.noPrototype ? !isUnprototypedCall && declaredCount === 0 : type.variadic,
    isNonCopyable: nonCopyableTest(options.nonCopyable),
  };
  const classified = CLASSIFIERS[machine.abi.variant](call);
  const hiddenCount = declaredCount - type.params.length;
  return {
    type,
    callingConvention: call.convention,
    result: classified.result,
    inallocaFrame: classified.inallocaFrame,
    args: hiddenCount === 0 ? classified.args : attachObjectSizes(type, classified.args),
    fixedCount: call.fixedCount - hiddenCount,
    variadic: call.variadic || (isUnprototypedCall && mustCountVectorRegisters(call, classified.args)),
  };
}

function checkRequest(type: CFunctionType, options: ClassifyOptions): void {
  checkOptions("classify", options, ["variadicArguments", "nonCopyable"]);
  if (checkCType("classify", type).kind !== "function") {
    throw new UsageError(`classify needs a function type, not '${spell(type)}'.`);
  }
  if (options === NO_OPTIONS) return;
  for (const [name, types = []] of Object.entries(options)) {
    if (!Array.isArray(types)) throw new UsageError(`The "${name}" option of classify takes an array of C types.`);
    for (const item of types) checkCType("classify", item);
  }
  if (options.variadicArguments?.length && !type.variadic && !type.noPrototype) {
    throw new UsageError(`'${spell(type)}' is not variadic, so it takes no further arguments.`);
  }
  const scalar = options.nonCopyable?.find((item) => !isRecord(item));
  if (scalar) throw new UsageError(`Only a struct or union can be non-copyable, not '${spell(scalar)}'.`);
}

function resultType(type: CFunctionType, target: Target): ResolvedType {
  const result = resolveType(type.returns, target);
  if (result.kind === "array") throw new UsageError(`'${spell(type)}' returns an array on ${target.name}.`);
  if (result.kind !== "void") measure(result, target);
  return result;
}

/** The default argument promotions (C17 6.5.2.2). `_Float16`, `__bf16` and `_BitInt` have none. */
export function promote(written: CType, target: Target): ResolvedType {
  const type = parameterType(written.kind === "atomic" ? written.value : written, target);
  // Clang looks for a float before it drops the _Atomic, and so leaves an atomic float as it is.
  if (type.kind === "float" && written.kind !== "atomic")
    return type.name === "float" || type.name === "__fp16" ? c.double : type;
  return type.kind !== "bitint" && isNarrowInteger(type, target, 32) ? c.int : type;
}

const never = () => false;

export function nonCopyableTest(marked: readonly CType[] | undefined): (type: CType) => boolean {
  if (!marked?.length) return never;
  const definitions = new Set(marked.filter(isRecord).map((record) => record.definition));
  const holdsOne = recordTest((fields) => fields.some((field) => test(baseElement(field.type))));
  const test = (type: CType): boolean => isRecord(type) && (definitions.has(type.definition) || holdsOne(type));
  return test;
}

function attachObjectSizes(type: CFunctionType, flat: readonly Passing[]): Passing[] {
  let next = 0;
  const params = type.params.map((param) =>
    param.passObjectSize === undefined ? flat[next++] : { ...flat[next++], objectSize: flat[next++] },
  );
  return [...params, ...flat.slice(next)];
}

/**
 * With no prototype the callee may be variadic, so the caller sets %al as for `...`, unless a wide vector rules that
 * out (System V AMD64 ABI, 3.2.3).
 */
function mustCountVectorRegisters({ target, convention }: Call, args: readonly Passing[]): boolean {
  if (target.abi.variant !== "sysv-x86-64" || convention !== "ccc") return false;
  const layout = dataLayoutOf(target);
  return !args.some((arg) => arg.kind === "direct" && arg.irType.kind === "vector" && layout.sizeOf(arg.irType) > 16);
}
