// Where objects are, and how they are read and written.
import { alignAfter, copyBytes, type Place, temporary } from "../../abi/emit/memory.ts";
import type { AccessOptions } from "../../build/memory.ts";
import type { VariableDeclaration } from "../../c/parse/entities.ts";
import { type Expression, hasVariableSize, isLvalue, type LocalVariable, type Member } from "../../c/syntax/tree.ts";
import type { CPointerType, CType } from "../../c/types.ts";
import { bytesOf, containerOf, loadBitField, storeBitField } from "../../interop/objects/access.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { Constant, Value } from "../../ir/value.ts";
import { emitAdvance, IN_BOUNDS } from "./arithmetic.ts";
import { loadAtomic, storeAtomic } from "./atomics.ts";
import { emit, emitValue } from "./expressions.ts";
import type { Frame, Lvalue, Result } from "./frame.ts";
import { emitInitializer } from "./initializers.ts";
import type { Shape } from "./shapes.ts";

/** Whether the values of a type are held in memory, and not as IR values. */
export function isInMemory({ kind }: CType): boolean {
  return kind === "struct" || kind === "union" || kind === "array";
}

/** The object that an expression designates. A value that is no object is put in one. */
export function emitLvalue(f: Frame, e: Expression): Lvalue {
  switch (e.kind) {
    case "variable":
      return e.variable.kind === "local" ? variablePlace(f, e.variable) : staticPlace(f, e.variable);
    case "member":
      return emitMember(f, e);
    case "dereference":
      return emitPointee(f, e.pointer);
    case "function":
      return { address: f.unit.global(e.declaration), align: 1 };
    case "string":
      return { address: f.unit.data.string(e), align: f.unit.shapes.alignOf(e.type) };
    case "element": {
      const whole = emitLvalue(f, e.object);
      const { memory, size } = f.shape(e.type);
      const address = f.b.gep(memory, whole.address, [emitValue(f, e.index)]);
      return { address, align: alignAfter(whole.align, size) };
    }
    case "compound literal": {
      if (e.variable.kind !== "local") return staticPlace(f, e.variable);
      const place = variablePlace(f, e.variable);
      emitInitializer(f, place, e.type, e.initializer);
      return place;
    }
    default:
      return isLvalue(e) && e.kind === "placeholder"
        ? (f.placeholders.get(e) as Lvalue)
        : inMemory(f, emit(f, e), e.type);
  }
}

/** Reads an lvalue. */
export function emitLoad(f: Frame, e: Expression): Result {
  const held = e.kind === "variable" ? f.values.get(e.variable as LocalVariable) : undefined;
  return held ?? load(f, emitLvalue(f, e), e.type);
}

export function inMemory(f: Frame, value: Result, type: CType): Place {
  if (!(value instanceof Value)) return value as Place;
  const place = temporary(f.b, type);
  store(f, place, type, value);
  return place;
}

/** A variable gets its memory when it is first named, since a jump may have passed its declaration. */
export function variablePlace(f: Frame, variable: LocalVariable): Place {
  let place = f.variables.get(variable);
  if (!place) {
    const align = alignOfLocal(f, variable);
    place = { address: f.b.alloca(f.shape(variable.type).memory, { align, name: variable.name }), align };
    f.variables.set(variable, place);
  }
  return place;
}

/** Gives a variable memory that lasts until the builder's innermost scope ends. */
export function allocateScoped(f: Frame, variable: LocalVariable): void {
  const align = alignOfLocal(f, variable);
  const { address } = f.b.variable(f.shape(variable.type).memory, { align, name: variable.name });
  f.variables.set(variable, { address, align });
}

function alignOfLocal(f: Frame, { align = 1, type }: LocalVariable): number {
  return Math.max(align, f.unit.shapes.alignOfVariable(type));
}

function staticPlace(f: Frame, variable: VariableDeclaration): Place {
  const global = f.unit.global(variable);
  const address = variable.threadLocal ? f.b.intrinsic("threadlocal.address", [global]) : global;
  return { address, align: variable.align ?? f.unit.shapes.alignOf(variable.type) };
}

export function displaced(f: Frame, place: Place, offset: number): Place {
  if (offset === 0) return place;
  // An old `offsetof` macro takes the address of a member at null, which is in the bounds of nothing.
  const address = f.b.ptrAdd(place.address, offset, place.address instanceof Constant ? undefined : IN_BOUNDS);
  return { address, align: alignAfter(place.align, offset), volatile: place.volatile };
}

function emitMember(f: Frame, { object, field, type }: Member): Lvalue {
  const whole = emitLvalue(f, object);
  if (field.bits === undefined) return displaced(f, whole, field.offset);
  const { offset, size } = (type.volatile && containerOf(object.type, field, f.target)) || bytesOf(field);
  const { address, align } = displaced(f, whole, offset);
  return { address, align, bitRange: { size, start: field.offsetBits - offset * 8, bits: field.bits } };
}

/** What a pointer points to. Its alignment is that of its type, unless it visibly lies in a packed record. */
export function emitPointee(f: Frame, pointer: Expression): Place {
  const { pointee } = pointer.type as CPointerType;
  const natural = f.unit.shapes.alignOf(pointee);
  if (pointer.kind === "address") {
    const { address, align } = emitLvalue(f, pointer.operand);
    return { address, align };
  }
  if (pointer.kind === "convert" && pointer.operand.kind === "address") {
    const { address, align } = emitPointee(f, pointer.operand);
    return { address, align: Math.min(align, natural) };
  }
  if (pointer.kind !== "advance" || natural === 1) return { address: emitValue(f, pointer), align: natural };
  const base = emitPointee(f, pointer.pointer);
  const index = emitValue(f, pointer.index);
  const stride = hasVariableSize(pointee) ? natural : f.shape(pointee).size;
  const align = alignAfter(base.align, index instanceof ConstantInt ? Number(index.signed % 4096n) * stride : stride);
  return { address: emitAdvance(f, pointer, base.address, index), align: Math.min(align, natural) };
}

function accessOptions(place: Place, shape: Shape, type: CType): AccessOptions | undefined {
  const volatile = type.volatile === true || place.volatile === true;
  return volatile || place.align < shape.impliedAlign
    ? { align: Math.min(place.align, shape.align), volatile }
    : undefined;
}

function qualified(place: Place, type: CType): Place {
  return type.volatile ? { address: place.address, align: place.align, volatile: true } : place;
}

export function load(f: Frame, from: Lvalue, type: CType): Result {
  const { b } = f;
  const { kind } = type;
  if (kind === "void") return undefined;
  if (kind === "struct" || kind === "union" || kind === "array") return qualified(from, type);
  if (kind === "atomic") return loadAtomic(f, qualified(from, type), type);
  if (from.bitRange) return loadBitField(b, qualified(from, type), type, from.bitRange);
  const shape = f.shape(type);
  const value = b.load(shape.stored, from.address, accessOptions(from, shape, type));
  return shape.stored === shape.value ? value : b.trunc(value, shape.value);
}

export function store(f: Frame, to: Lvalue, type: CType, result: Result): void {
  const { b } = f;
  const shape = f.shape(type);
  if (type.kind === "atomic") {
    storeAtomic(f, qualified(to, type), type, result);
  } else if (!(result instanceof Value)) {
    copyBytes(b, qualified(to, type), result as Place, shape.size);
  } else if (to.bitRange) {
    storeBitField(b, qualified(to, type), to.bitRange, result);
  } else {
    const value = shape.stored === shape.value ? result : b.intCast(result, shape.stored, { signed: shape.signed });
    b.store(value, to.address, accessOptions(to, shape, type));
  }
}
