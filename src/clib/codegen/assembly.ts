// GNU's `asm` statement, as a call of LLVM's inline assembly.
import type { Place } from "../../abi/emit/memory.ts";
import { isPowerOfTwo } from "../../abi/shapes.ts";
import { valueTypeOf } from "../../c/check/conversions.ts";
import { isComplete } from "../../c/constraints.ts";
import { spell } from "../../c/spell.ts";
import { evaluate } from "../../c/syntax/evaluate.ts";
import {
  type Assembly,
  type AssemblyOperand,
  type Expression,
  hasVariableSize,
  isLvalue,
} from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import { functionType, structType } from "../../ir/compound-types.ts";
import { inlineAsm } from "../../ir/inline-asm.ts";
import { i8, intType, type Type, voidType } from "../../ir/types.ts";
import type { Value } from "../../ir/value.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { type Constraint, clobbersFor, readConstraint, translateTemplate } from "./assembly-syntax.ts";
import { emitValue } from "./expressions.ts";
import type { Frame, Lvalue } from "./frame.ts";
import { emitLvalue, isInMemory, load, store } from "./lvalues.ts";

/** An argument of the call. One in memory has the type of what it points to. */
interface Argument {
  readonly constraint: string;
  readonly value: Value;
  readonly pointee?: Type;
}

/** A result of the call, and the object that it goes to. */
interface Output {
  readonly place: Lvalue;
  readonly type: CType;
  register: Type;
}

export function emitAssembly(f: Frame, s: Assembly): void {
  const { b, target } = f;
  const names = [...s.outputs, ...s.inputs].map(({ name }) => name);
  const read = ({ constraint, value }: AssemblyOperand) => readConstraint(constraint, registerOf(value), names, target);
  const outputConstraints: string[] = [];
  /** For each output, what it is if it is in a register. */
  const outputs: (Output | undefined)[] = [];
  const addresses: Argument[] = [];
  const readBack: Argument[] = [];
  for (const [index, operand] of s.outputs.entries()) {
    const { codes, isMemory, isReadToo } = read(operand);
    const { type } = operand.value;
    const place = emitLvalue(f, operand.value);
    outputConstraints.push(isMemory ? `=*${codes}` : `=${codes}`);
    outputs.push(isMemory ? undefined : { place, type, register: registerType(f, type) });
    if (isMemory) addresses.push(inMemory(f, codes, place, type));
    if (isReadToo)
      readBack.push(
        isMemory ? inMemory(f, codes, place, type) : { constraint: `${index}`, value: loadRegister(f, place, type) },
      );
  }
  const inputs = [...s.inputs.map((operand) => emitInput(f, operand.value, read(operand), outputs)), ...readBack];
  const results = outputs.filter((output) => output !== undefined);
  const args = [...addresses, ...inputs];

  const constraints = [
    ...outputConstraints,
    ...inputs.map(({ constraint }) => constraint),
    ...s.labels.map(() => "!i"),
    ...clobbersFor(s.clobbers, target),
  ];
  const operandNames = [...names, ...readBack.map(() => undefined), ...s.labels.map(({ name }) => name)];
  const code = s.isBasic ? s.template.replaceAll("$", "$$$$") : translateTemplate(s.template, operandNames, target);
  const types = results.map(({ register }) => register);
  const returns = types.length > 1 ? structType(types) : (types[0] ?? voidType);
  const values = args.map(({ value }) => value);
  const signature = functionType(
    returns,
    values.map(({ type }) => type),
  );
  const callee = inlineAsm(signature, code, constraints.join(), { sideEffects: s.isVolatile });
  const attributes = {
    function: { nounwind: true },
    params: args.map(({ pointee }) => ({ elementtype: pointee })),
  } as const;
  const storeResults = (call: Value) => {
    for (const [index, output] of results.entries()) {
      storeRegister(f, output, results.length > 1 ? b.extractValue(call, index) : call);
    }
  };
  f.at(s.offset);
  if (s.labels.length === 0) {
    storeResults(b.call(callee, values, { attributes }));
    return;
  }
  // The outputs are stored on each way out, so each label is reached through a block of its own.
  const next = b.label("asm.next");
  const exits = s.labels.map(() => b.label("asm.jump"));
  const call = b.callbr(callee, values, { attributes, normal: next.block, indirect: exits.map(({ block }) => block) });
  for (const [index, exit] of exits.entries()) {
    b.place(exit);
    storeResults(call);
    b.goto(f.label(s.labels[index]));
  }
  b.place(next);
  storeResults(call);
}

function registerOf(e: Expression): string | undefined {
  return e.kind === "variable" && e.variable.kind === "local" ? e.variable.register : undefined;
}

function inMemory(f: Frame, codes: string, place: Lvalue, type: CType): Argument {
  if (place.bitRange) throw new UsageError("a bit-field cannot be a memory operand");
  const pointee = isComplete(type) && !hasVariableSize(type) ? f.shape(type).memory : i8;
  return { constraint: `*${codes}`, value: place.address, pointee };
}

/** A small struct goes in a register as the integer of its size. */
function registerType(f: Frame, type: CType): Type {
  const { size, stored } = f.shape(valueTypeOf(type));
  if (!isInMemory(type) && type.kind !== "complex") return stored;
  if (isPowerOfTwo(size) && size <= 8) return intType(size * 8);
  throw new UnsupportedError(`'${spell(type)}' does not fit in a register operand`);
}

function loadRegister(f: Frame, place: Lvalue, type: CType): Value {
  const register = registerType(f, type);
  if (isInMemory(type) || type.kind === "complex") return f.b.load(register, place.address, { align: place.align });
  return widen(f, load(f, place, type) as Value, register, type);
}

function storeRegister(f: Frame, { place, type, register }: Output, value: Value): void {
  const { b } = f;
  if (isInMemory(type) || type.kind === "complex") b.store(value, (place as Place).address, { align: place.align });
  else if (type.kind === "bool") store(f, place, type, b.icmp("ne", value, 0));
  else store(f, place, type, register.kind === "integer" ? b.trunc(value, f.shape(valueTypeOf(type)).value) : value);
}

function widen(f: Frame, value: Value, to: Type, type: CType): Value {
  if (value.type === to || to.kind !== "integer") return value;
  if (value.type.kind === "pointer") return f.b.ptrtoint(value, to);
  return value.type.kind === "integer" ? f.b.intCast(value, to, { signed: f.shape(type).signed }) : value;
}

function emitInput(
  f: Frame,
  e: Expression,
  { codes, isMemory }: Constraint,
  outputs: (Output | undefined)[],
): Argument {
  const { type } = e;
  if (isMemory) return inMemory(f, codes, emitLvalue(f, e), type);
  let value: Value;
  if (type.kind === "array" || type.kind === "function") {
    value = emitLvalue(f, e).address;
  } else {
    const known = evaluate(isLvalue(e) ? { kind: "load", type, offset: e.offset, operand: e } : e, f.target);
    const isPlain = !isLvalue(e) && !isInMemory(type) && type.kind !== "complex";
    if (typeof known === "bigint") value = f.unit.data.scalar(known, type);
    else value = isPlain ? emitValue(f, e) : loadRegister(f, emitLvalue(f, e), type);
    value = widen(f, value, registerType(f, type), type);
  }
  if (!/^\d+$/.test(codes)) return { constraint: codes, value };
  const tied = outputs[Number(codes)];
  if (!tied) throw new UsageError(`the constraint "${codes}" names no output in a register`);
  // The two share a register, so both take the wider type.
  if (value.type.kind === "integer" && tied.register.kind === "integer" && value.type.bits > tied.register.bits) {
    tied.register = value.type;
  }
  return { constraint: codes, value: widen(f, value, tied.register, type) };
}
