// One use of a builtin: reads its arguments, and refuses in its name.

import { refuse, withoutAtomic } from "../abi/emit/memory.ts";
import type { Builder } from "../build/builder.ts";
import { c } from "../c/constructors.ts";
import { spell } from "../c/spell.ts";
import type { CType } from "../c/types.ts";
import { type CInput, CTypedValue, toScalar } from "../interop/objects/inputs.ts";
import { CObject } from "../interop/objects/object.ts";
import { describeArgument } from "../ir/arguments.ts";
import type { SignatureAttributes } from "../ir/attributes.ts";
import { ConstantInt } from "../ir/constants.ts";
import type { Instruction } from "../ir/instruction.ts";
import type { FloatType, IntegerType, PointerType, Type } from "../ir/types.ts";
import { Value } from "../ir/value.ts";
import { UnsupportedError } from "../support/errors.ts";
import { resolveFeatures } from "../target/features.ts";
import type { Target } from "../target/target.ts";
import type { Availability } from "./table.ts";

/** A scalar for a builtin: an IR value; a number; or an object or the result of `as`, which C's rules convert. */
export type BuiltinOperand = Value | CTypedValue | CObject | number | bigint | boolean | null;

/** An integer argument that must be a compile-time constant. */
export type BuiltinConstant = number | bigint | Value;

/** The C type of a parameter. One that is `open` also takes an IR value of any other width, and keeps that width. */
export interface Parameter {
  readonly type?: CType;
  readonly open?: boolean;
}

/** A parameter that takes the type of its argument. */
export const GENERIC: Parameter = { open: true };

/** The C type that an argument comes with, if any. */
export function cTypeOf(input: unknown): CType | undefined {
  return input instanceof CObject || input instanceof CTypedValue ? withoutAtomic(input.type) : undefined;
}

export function describe(input: unknown): string {
  const type = cTypeOf(input);
  return type ? `'${spell(type)}'` : describeArgument(input);
}

export class Site {
  readonly b: Builder;
  readonly target: Target;
  /** As Clang spells it. */
  readonly name: string;

  constructor(b: Builder, target: Target, name: string) {
    this.b = b;
    this.target = target;
    this.name = name;
  }

  fail(problem: string): never {
    return refuse(this.b, `${this.name}: ${problem}`);
  }

  unsupported(reason: string): never {
    throw new UnsupportedError(`${this.name}: ${reason}. (${this.b.block.describePlace()})`);
  }

  checkAvailable({ only, except }: Availability): void {
    const { arch, family = arch, name } = this.target;
    const reason = except?.[arch] ?? except?.[family];
    if (reason) this.unsupported(`it does not exist on ${name}, ${reason}`);
    if (only === undefined) return;
    const features =
      only[arch] ?? only[family] ?? this.unsupported(`it exists on ${Object.keys(only).join(", ")}, not on ${name}`);
    const missing = features.filter((feature) => !this.hasFeature(feature)).map((feature) => `"+${feature}"`);
    if (missing.length === 0) return;
    const list = missing.join(", ");
    const fix = `Choose a CPU that has it, or use getTarget("${name}", { features: [${list}] })`;
    this.unsupported(`it needs the CPU feature${missing.length > 1 ? "s" : ""} ${list}. ${fix}`);
  }

  /** The back end goes by the function's attributes, which may differ from the module's target. */
  hasFeature(feature: string): boolean {
    const { target } = this;
    const attributes = this.b.function.attributes.function;
    const cpu = (attributes.get("target-cpu") as string | undefined) ?? target.cpu;
    const usual = target.features.join();
    const features = String(attributes.get("target-features") ?? usual);
    if (cpu === target.cpu && features === usual) return target.hasFeature(feature);
    return resolveFeatures(target.family, cpu, features.split(",")).has(feature);
  }

  /** The number in NVPTX's newest feature with this prefix, as in "sm_70" or "ptx73", or 0. */
  ptxLevel(prefix: "sm_" | "ptx"): number {
    const { function: attributes } = this.b.function.attributes;
    const { cpu, features } = this.target;
    const chosen = `${attributes.get("target-cpu") ?? cpu} ${attributes.get("target-features") ?? features}`;
    return Math.max(
      0,
      ...[...chosen.matchAll(new RegExp(`(?<!-)${prefix}(\\d+)`, "g"))].map(([, level]) => Number(level)),
    );
  }

  /** An argument as a value of a C type. */
  scalar(input: CInput, what: string, type: CType): Value {
    return toScalar(this.b, input, type, `${this.name}: ${what}`);
  }

  integer(input: BuiltinOperand, what: string, parameter: Parameter): Value<IntegerType> {
    return this.ofKind("integer", input, what, parameter);
  }

  float(input: BuiltinOperand, what: string, parameter: Parameter): Value<FloatType> {
    return this.ofKind("float", input, what, parameter);
  }

  /** A pointer in any address space. */
  pointer(input: BuiltinOperand, what: string): Value<PointerType> {
    return this.ofKind("pointer", input, what, { type: c.voidPointer, open: true });
  }

  private ofKind(kind: Type["kind"], input: BuiltinOperand, what: string, parameter: Parameter): Value {
    const type = parameter.type ?? cTypeOf(input);
    const isKept = input instanceof Value && parameter.open;
    const value = isKept || type === undefined ? input : this.scalar(input, what, type);
    if (value instanceof Value && value.type.kind === kind) return value;
    const example = `${kind === "float" ? "double" : "i32"}.const(${input})`;
    const fix = typeof input === "number" || typeof input === "bigint" ? `. Give it a type, as in ${example}` : "";
    return this.fail(`${what} must be a value of ${kind} type, but is ${describe(input)}${fix}`);
  }

  /** An integer constant from `least` to `most`. */
  constant(input: BuiltinConstant | boolean, what: string, least: number, most: number): number {
    const value = knownInteger(input);
    if (value === undefined) this.fail(`${what} must be an integer constant, but is ${describe(input)}`);
    if (value < least || value > most) this.fail(`${what} must be from ${least} to ${most}, but is ${value}`);
    return Number(value);
  }

  powerOfTwo(input: BuiltinConstant, what: string, least: number, most: number): number {
    const value = this.constant(input, what, least, most);
    return 2 ** Math.round(Math.log2(value)) === value
      ? value
      : this.fail(`${what} must be a power of two, but is ${value}`);
  }

  /** The number of one of `names`, given by name or as C gives it. */
  choice(input: string | BuiltinConstant, what: string, names: readonly string[]): number {
    if (typeof input !== "string") return this.constant(input, what, 0, names.length - 1);
    if (names.includes(input)) return names.indexOf(input);
    return this.fail(`${what} must be one of ${names.filter(Boolean).join(", ")}, but is "${input}"`);
  }

  /** Calls an intrinsic of the target's own, by its whole name after "llvm.". */
  targetIntrinsic<R extends Type>(
    name: string,
    returns: R,
    args: readonly Value[],
    attributes?: SignatureAttributes,
  ): Instruction<R> {
    const params = args.map((argument) => argument.type);
    // LLVM gives a declaration the intrinsic's own attributes when it reads it.
    const signature = { returns, params, attributes: { function: { nounwind: true } } } as const;
    return this.b.call(this.b.module.getOrDeclare<R>(`llvm.${name}`, signature), args, { attributes });
  }
}

/** The integer that an argument is known to be. An IR constant other than an `i1` is read as signed. */
export function knownInteger(input: unknown): bigint | undefined {
  if (input instanceof ConstantInt) return input.type.bits === 1 ? input.unsigned : input.signed;
  if (typeof input === "bigint" || typeof input === "boolean") return BigInt(input);
  return Number.isSafeInteger(input) ? BigInt(input as number) : undefined;
}
