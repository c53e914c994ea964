// System V ABI, Intel386 supplement, 2.2.3 "Parameter Passing and Returning Values"; Microsoft's "Argument Passing and
// Naming Conventions"; and GCC's regparm attribute.
import { recordLayout, sizeOf } from "../../c/layout.ts";
import { resolveType } from "../../c/resolve.ts";
import { type CType, isInteger, isRecord } from "../../c/types.ts";
import { arrayType, structType, vectorType } from "../../ir/compound-types.ts";
import { half, i8, i32, i64, intType, ptr, type Type } from "../../ir/types.ts";
import { alignTo } from "../../support/alignment.ts";
import type { Target } from "../../target/target.ts";
import { memoryType, valueType } from "../ir-types.ts";
import type { Passing, PassingPart } from "../passing.ts";
import { type Call, type Classified, classifyResult, NON_COPYABLE, Subject } from "../rules.ts";
import {
  fieldsOf,
  hasFlexibleArray,
  isAggregate,
  isBitIntOver,
  isEmptyField,
  isEmptyRecord,
  isRegisterSize,
  RecordMemo,
  singleElement,
} from "../shapes.ts";
import { inVectorRegisters, VECTORCALL_REGISTERS, vectorRegisterCount } from "./vectorcall.ts";

const SLOT = 4;

const knownResults = new RecordMemo<boolean>();

/** The convention's traits, and the registers that are left. */
interface State {
  readonly isMsvc: boolean;
  readonly isVectorcall: boolean;
  /** fastcall or vectorcall: only integers and pointers of one word go in the integer registers. */
  readonly isFast: boolean;
  integer: number;
  vector: number;
}

export function classifyI386(call: Call): Classified {
  const { target } = call;
  const state = initialState(call);
  let result = classifyResult(call, (value) => classifyReturned(value, state));
  if (result.kind === "indirect" && (result.inPlace || !state.isFast) && takeRegisters(state, 1)) {
    result = { ...result, inreg: true };
  }

  const values = call.args.map((type) => new Subject(type, target, "argument"));
  // Under vectorcall, floats and vectors choose their registers before aggregates do.
  const early = values.map((value) => {
    if (!state.isVectorcall || isAggregate(value.declared) || state.vector === 0) return undefined;
    if (vectorRegisterCount(value) === 0) return undefined;
    state.vector--;
    return value.direct("float or vector", { inreg: true });
  });
  const args = values.map((value, index): Passing => {
    if (!call.isNonCopyable(value.type)) return early[index] ?? argument(value, state, index < call.fixedCount);
    const hasAlignedAttribute = isRecord(value.type) && value.type.definition.align !== undefined;
    if (!state.isMsvc || hasAlignedAttribute) return value.nonCopyable(takeRegisters(state, 1));
    return { kind: "inalloca", type: value.declared, field: 0, offset: 0, indirect: false, reason: NON_COPYABLE };
  });
  return args.some((arg) => arg.kind === "inalloca") ? moveToFrame(call, result, args) : { result, args };
}

function initialState({ target, convention, regparm }: Call): State {
  const isMsvc = target.abi.variant === "win32";
  const isVectorcall = convention === "x86_vectorcallcc";
  const isFast = isVectorcall || convention === "x86_fastcallcc";
  const plainVectors = isFast || regparm === undefined ? 3 : 0;
  const vector = isVectorcall ? VECTORCALL_REGISTERS : plainVectors;
  return { isMsvc, isVectorcall, isFast, integer: isFast ? 2 : (regparm ?? 0), vector };
}

/** Takes integer registers. A value that does not fit uses up the rest. */
function takeRegisters(state: State, count: number): boolean {
  const fits = count <= state.integer;
  state.integer = fits ? state.integer - count : 0;
  return fits && count > 0;
}

function takeRegistersFor({ type, target }: Subject, state: State): boolean {
  const inner = singleElement(type, target) ?? type;
  const isFloat = inner.kind === "float" && (inner.name === "float" || inner.name === "double");
  return !isFloat && takeRegisters(state, Math.ceil(sizeOf(type, target) / SLOT));
}

function classifyReturned(value: Subject, state: State): Passing {
  const { type, target } = value;
  if (state.isVectorcall && vectorRegisterCount(value) > 0) return value.direct("floats or vectors");
  if (isBitIntOver(type, 64)) return value.indirect("wider than 64 bits");
  if (!isAggregate(type)) return value.scalar();
  if (hasFlexibleArray(type)) return value.indirect("has a flexible array member");
  if (!target.abi.returnsSmallRecords && type.kind !== "complex") return value.indirect("records return in memory");
  if (isEmptyRecord(type)) return value.ignore("empty record");
  if (type.kind === "complex" && valueType(type.element, target) === half) {
    return value.coerce(vectorType(half, 2), "complex half returns as a vector");
  }
  if (!fitsResultRegisters(type, target)) return value.indirect("it or a member is not of 1, 2, 4 or 8 bytes");
  const element = singleElement(type, target);
  if (element?.kind === "float" && !state.isMsvc)
    return value.coerce(valueType(element, target), "holds a single float");
  return value.coerce(
    element?.kind === "pointer" ? ptr : intType(sizeOf(type, target) * 8),
    "aggregate of 1, 2, 4 or 8 bytes",
  );
}

function fitsResultRegisters(written: CType, target: Target): boolean {
  const type = resolveType(written, target);
  const size = sizeOf(type, target);
  if (!isRegisterSize(size) || type.kind === "bitint" || type.kind === "atomic") return false;
  if (type.kind === "vector") return size < 8;
  if (type.kind === "array") return fitsResultRegisters(type.element, target);
  if (!isRecord(type)) return true;
  return knownResults.get(type, target, 0, () =>
    fieldsOf(type).every((field) => isEmptyField(field) || fitsResultRegisters(field.type, target)),
  );
}

function argument(value: Subject, state: State, isFixed: boolean): Passing {
  const { type, target } = value;
  const vectors = state.isVectorcall ? vectorRegisterCount(value) : 0;
  if (vectors > state.vector) {
    return type.kind === "float" ? value.scalar() : byAddress(value, state, "too few vector registers are left");
  }
  if (vectors > 0) {
    state.vector -= vectors;
    return inVectorRegisters(value);
  }
  if (isAggregate(type)) return aggregate(value, state, isFixed);

  const size = sizeOf(type, target);
  if (type.kind === "vector" && state.isMsvc) {
    if (size > 64) return byAddress(value, state, "vector larger than 64 bytes");
    if (state.vector === 0) return byAddress(value, state, "no vector register is left");
    state.vector--;
    return value.direct("vector", { inreg: true });
  }
  if (type.kind === "vector") {
    const isMmx = size === 8 && isInteger(type.element) && type.length > 1 && type.length % 2 === 0;
    return isMmx ? value.coerce(i64, "8-byte vector of integers") : value.scalar();
  }
  const isWord = size <= SLOT && (isInteger(type) || type.kind === "pointer");
  const inreg = (isWord || !state.isFast) && takeRegistersFor(value, state);
  return isBitIntOver(type, 64) ? byAddress(value, state, "wider than 64 bits") : value.scalar(32, inreg);
}

function aggregate(value: Subject, state: State, isFixed: boolean): Passing {
  const { type, target } = value;
  const size = sizeOf(type, target);
  if (hasFlexibleArray(type)) return onStack(value, "has a flexible array member");
  if (size === 0 || (!state.isMsvc && isEmptyRecord(type))) return value.ignore("empty record");

  const tookRegisters = !state.isMsvc && takeRegistersFor(value, state);
  if (tookRegisters && !state.isFast) {
    const words = structType(new Array(Math.ceil(size / SLOT)).fill(i32));
    return value.coerce(words, "fits the regparm registers", { inreg: true });
  }
  if (state.isMsvc && isFixed && isOveraligned(value)) return byAddress(value, state, "aligned to over 4 bytes");

  const parts = size <= 16 ? stackSlots(type, target) : undefined;
  if (!parts) return onStack(value, "aggregate");
  // GCC's fastcall lets a small record use up a register, though the record goes on the stack.
  const padding = tookRegisters && size <= SLOT && state.integer > 0 ? i32 : undefined;
  return { kind: "expand", type: value.declared, parts, padding, reason: "small record of 4- and 8-byte scalars" };
}

function isOveraligned({ type, target }: Subject): boolean {
  return isRecord(type) && recordLayout(type, target).requiredAlign > SLOT;
}

function byAddress(value: Subject, state: State, reason: string): Passing {
  return value.indirect(reason, { inreg: takeRegisters(state, 1) });
}

function onStack(value: Subject, reason: string): Passing {
  return value.indirect(reason, { byval: true, align: SLOT, realign: value.align > SLOT });
}

/** A record's scalars, if passing them one by one puts the same bytes on the stack as a copy of the record would. */
function stackSlots(record: CType, target: Target): PassingPart[] | undefined {
  if (!isRecord(record)) return undefined;
  let parts: PassingPart[] = [];
  let total = 0;
  let largest = 0;
  for (const field of fieldsOf(record)) {
    const type = resolveType(field.type, target);
    const scalar = type.kind === "complex" ? type.element : type;
    if (field.bits !== undefined || !["integer", "float", "pointer"].includes(scalar.kind)) return undefined;
    const step = sizeOf(scalar, target);
    if (step !== 4 && step !== 8) return undefined;

    const start = record.kind === "union" ? 0 : total;
    const offsets = type.kind === "complex" ? [start, start + step] : [start];
    const own = offsets.map((offset) => ({ irType: valueType(scalar, target), offset }));
    const size = step * offsets.length;
    // Clang adds up the members of a union too, and then passes only the largest.
    if (record.kind === "struct") parts.push(...own);
    else if (size > largest) [parts, largest] = [own, size];
    total += size;
  }
  return total === sizeOf(record, target) ? parts : undefined;
}

/** Once one argument is built in place, everything else that goes on the stack joins it in one frame. */
function moveToFrame({ target, convention, fixedCount }: Call, result: Passing, args: readonly Passing[]): Classified {
  const fields: Type[] = [];
  let end = 0;
  const move = (passing: Passing, isFixed: boolean): Passing => {
    // The frame has to be the last IR argument, so nothing variadic may stay outside it.
    if (passing.kind === "ignore" || (isFixed && "inreg" in passing && passing.inreg)) return passing;
    const indirect = passing.kind === "indirect" && !passing.byval;
    const size = indirect ? SLOT : sizeOf(passing.type, target);
    const offset = end;
    const field = fields.push(indirect ? ptr : memoryType(passing.type, target)) - 1;
    if (size % SLOT !== 0) fields.push(arrayType(i8, SLOT - (size % SLOT)));
    end += alignTo(size, SLOT);
    const reason = passing.kind === "inalloca" ? passing.reason : "shares the stack with an argument built in place";
    return { kind: "inalloca", type: passing.type, field, offset, indirect, reason };
  };
  const movedResult = result.kind === "indirect" ? move(result, true) : result;
  const keepsFirst = convention === "x86_thiscallcc" && args[0].kind !== "inalloca";
  const movedArgs = args.map((arg, index) => (keepsFirst && index === 0 ? arg : move(arg, index < fixedCount)));
  return { result: movedResult, args: movedArgs, inallocaFrame: structType(fields, { packed: true }) };
}
