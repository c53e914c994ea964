// The one emitter of calls. It follows a classification, and knows no target.

import { nonCopyableTest } from "../../abi/classify.ts";
import { inMemory, join, type Operand, split } from "../../abi/emit/coerce.ts";
import { type Place, refuse, store, targetOf, temporary, withoutAtomic } from "../../abi/emit/memory.ts";
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import type { InallocaPassing, IndirectPassing, Passing } from "../../abi/passing.ts";
import type { IrRange } from "../../abi/prototype.ts";
import type { Builder } from "../../build/builder.ts";
import { c } from "../../c/constructors.ts";
import { resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import type { Block } from "../../ir/block.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { ptr, type StructType } from "../../ir/types.ts";
import { Value } from "../../ir/value.ts";
import {
  type CInput,
  CTypedValue,
  existingPlace,
  initialize,
  isObjectType,
  toPlace,
  toScalar,
  typeOfExtra,
} from "../objects/inputs.ts";
import { CObject, privateValue } from "../objects/object.ts";
import { beginWriteBack, CWriteBack, retainAutoreleased, type WriteBackArgument } from "./arc.ts";
import { checkNotNull, type NullChecks } from "./null-checks.ts";
import { objectSizeArgument } from "./object-size.ts";

/** What a call takes for an argument. */
export type CArgument = CInput | CWriteBack;

/** Options of a call to C. */
export interface CCallOptions {
  /** The signature, or a pointer to it. A call through a plain pointer needs it. */
  readonly type?: CType | string;
  /** Makes it an `invoke`, which goes to this block if the function throws. */
  readonly unwind?: Block;
  /** The object that receives the result. The function may build it there, so must not reach it in any other way. */
  readonly into?: CObject;
  /** The name of the result. */
  readonly name?: string;
  /** What to do about null for a `nonnull` parameter; as `importC` was told unless given. */
  readonly nullChecks?: NullChecks;
  /** The result is an autoreleased Objective-C object, and the caller takes ownership of it. */
  readonly retainResult?: boolean;
}

export interface CallRequest {
  readonly callee: Value;
  /** The C name, unless the call is through a pointer. */
  readonly name: string | undefined;
  readonly type: CFunctionType;
  readonly nonCopyable: readonly CType[];
  readonly args: readonly CArgument[];
  readonly options: CCallOptions;
}

/** Every argument on the stack of 32-bit x86 is aligned to this. */
const FRAME_ALIGN = 4;

export function frameField(
  b: Builder,
  type: StructType,
  frame: Value,
  { field }: InallocaPassing,
  name?: string,
): Place {
  return { address: b.structGep(type, frame, field, name), align: FRAME_ALIGN };
}

/** Refuses to copy an object of a type that must be built where it is needed. */
export function checkBuiltInPlace(b: Builder, input: CInput, type: CType, subject: string): void {
  if (input instanceof CTypedValue) checkBuiltInPlace(b, input.input, type, subject);
  if (!(input instanceof CObject || input instanceof Value)) return;
  refuse(b, `${subject} is '${spell(type)}', which cannot be copied. Give a function that builds it: (object) => …`);
}

export function emitCall(b: Builder, request: CallRequest): Value | CObject {
  return new CallEmitter(b, request).emit();
}

class CallEmitter {
  private readonly b: Builder;
  private readonly request: CallRequest;
  private readonly isNonCopyable: (type: CType) => boolean;
  private readonly label: string;
  /** The type of each argument as it is written, before decay and promotion. */
  private readonly types: readonly CType[];
  private readonly lowered: Lowered;
  private readonly irArguments: Value[] = [];
  private readonly writeBacks: WriteBackArgument[] = [];
  private frame: Value | undefined;

  constructor(b: Builder, request: CallRequest) {
    const { type, args, name, nonCopyable } = request;
    this.b = b;
    this.request = request;
    this.isNonCopyable = nonCopyableTest(nonCopyable);
    this.label = name === undefined ? "the function" : `'${name}'`;
    this.checkRequest();
    const extras = args.slice(type.params.length).map((arg, index) => {
      return arg instanceof CWriteBack ? c.voidPointer : typeOfExtra(b, arg, this.subject(type.params.length + index));
    });
    this.types = [...type.params.map((param) => param.type), ...extras];
    this.lowered = lower(type, targetOf(b), nonCopyable, type.variadic || type.noPrototype ? extras : undefined);
  }

  private subject(index: number): string {
    const name = this.request.type.params[index]?.name;
    return `call: argument ${index + 1}${name === undefined ? "" : ` (${name})`} of ${this.label}`;
  }

  private checkRequest(): void {
    const { type, args, name, options } = this.request;
    const count = type.params.length;
    const isOpen = type.variadic || (type.noPrototype === true && count === 0);
    if (args.length < count || (args.length > count && !isOpen)) {
      const wanted = `${isOpen ? "at least " : ""}${count} argument${count === 1 ? "" : "s"}`;
      refuse(this.b, `call: '${spell(type, name)}' takes ${wanted}, but was given ${args.length}`);
    }
    const returns = `${this.label} returns '${spell(type.returns)}'`;
    if (options.retainResult && type.returns.kind !== "pointer") {
      refuse(this.b, `call: "retainResult" needs a pointer to an object, but ${returns}`);
    }
    const { into } = options;
    if (into !== undefined && !existingPlace(this.b, into, withoutAtomic(type.returns))) {
      refuse(this.b, `call: "into" must be an object of the result's type, and ${returns}`);
    }
  }

  emit(): Value | CObject {
    const { b } = this;
    const { classification, prototype } = this.lowered;
    let stack: Value | undefined;
    if (classification.inallocaFrame && prototype.inalloca !== undefined) {
      stack = b.intrinsic("stacksave", [], { name: "inalloca.save", returns: ptr });
      this.frame = b.alloca(classification.inallocaFrame, { inalloca: true, align: FRAME_ALIGN, name: "argmem" });
      this.irArguments[prototype.inalloca] = this.frame;
    }
    for (const [index, passing] of classification.args.entries()) this.addArgument(index, passing);
    const resultPlace = this.addResultAddress(classification.result);

    const call = this.transfer();
    const returned = this.request.options.retainResult ? retainAutoreleased(b, call) : call;
    if (stack) b.intrinsic("stackrestore", [stack]);
    for (const writeBack of this.writeBacks) writeBack.finish();
    if (this.request.type.noreturn && b.position.before === undefined) {
      // The caller may go on adding code, as it may in C.
      b.unreachable();
      const dead = b.addBlock("noreturn.cont");
      dead.moveAfter(b.block);
      b.positionAtEnd(dead);
    }
    return this.result(returned, resultPlace);
  }

  private transfer(): Instruction {
    const { callee, options } = this.request;
    const { prototype, attributes } = this.lowered;
    const site = { type: prototype.type, callingConvention: prototype.callingConvention, name: options.name };
    const { unwind } = options;
    const call =
      unwind === undefined
        ? this.b.call(callee, this.irArguments, site)
        : this.b.invoke(callee, this.irArguments, { ...site, unwind });
    call.attributes = attributes;
    return call;
  }

  private addArgument(index: number, passing: Passing): void {
    const { b } = this;
    const { type, args, name, options } = this.request;
    const subject = this.subject(index);
    const range = this.lowered.prototype.ranges[index];
    const input = this.inputFor(index, passing, subject);
    const param = type.params[index];
    if (input instanceof Value && input.type.kind === "pointer" && param?.nonnull) {
      checkNotNull(b, options.nullChecks, input, name, index);
    }
    if (this.isNonCopyable(passing.type)) checkBuiltInPlace(b, input, passing.type, subject);
    this.pass(passing, range, input, subject);
    if (passing.objectSize && range.objectSize && input instanceof Value) {
      this.pass(passing.objectSize, range.objectSize, objectSizeArgument(b, param, args[index], input), subject);
    }
  }

  /** An input of the type that travels. A scalar has become an IR value. */
  private inputFor(index: number, passing: Passing, subject: string): CInput {
    const { b } = this;
    const { type, args } = this.request;
    const [arg, written] = [args[index], this.types[index]];
    const isPromoted = type.noPrototype || index >= type.params.length;
    if (arg instanceof CWriteBack) {
      if (written.kind !== "pointer") refuse(b, `${subject} is '${spell(written)}', so it cannot be written back`);
      const writeBack = beginWriteBack(b, arg);
      this.writeBacks.push(writeBack);
      return writeBack.argument;
    }
    if (written.kind === "va_list") {
      const list = toPlace(b, arg, written, subject);
      const own = resolveType(written, targetOf(b));
      return own.kind === "array" ? list.address : privateValue(b, own, list);
    }
    if (isObjectType(passing.type)) return arg;
    return toScalar(b, isPromoted ? new CTypedValue(written, arg) : arg, passing.type, subject);
  }

  private pass(passing: Passing, range: IrRange, input: CInput, subject: string): void {
    const { b, irArguments } = this;
    const { type } = passing;
    switch (passing.kind) {
      case "ignore":
        toPlace(b, input, type, subject);
        return;
      case "indirect":
        irArguments[range.first] = this.argumentCopy(passing, input, subject).address;
        return;
      case "inalloca": {
        const place = passing.indirect ? temporary(b, type) : this.field(passing);
        initialize(b, place, type, input, subject);
        if (passing.indirect) store(b, place.address, this.field(passing));
        return;
      }
      default: {
        if (passing.kind === "expand" && passing.padding && range.padding !== undefined) {
          irArguments[range.padding] = passing.padding.poison();
        }
        const operand = isObjectType(type) ? toPlace(b, input, type, subject) : toScalar(b, input, type, subject);
        for (const [index, value] of split(b, passing, operand).entries()) irArguments[range.first + index] = value;
      }
    }
  }

  private field(passing: InallocaPassing): Place {
    return frameField(this.b, this.lowered.classification.inallocaFrame as StructType, this.frame as Value, passing);
  }

  /** The callee may write to an indirect argument, so it gets a copy, unless `byval` makes one. */
  private argumentCopy({ type, byval, align }: IndirectPassing, input: CInput, subject: string): Place {
    const existing = byval ? existingPlace(this.b, input, type) : undefined;
    // A later argument that is built in place could change the object before the call copies it.
    const isStable = !this.request.args.some((arg) => typeof arg === "function");
    if (existing && existing.align >= align && !existing.volatile && isStable) return existing;
    const copy = temporary(this.b, type, "argument", align);
    initialize(this.b, copy, type, input, subject);
    return copy;
  }

  private addResultAddress(result: Passing): Place | undefined {
    if (result.kind !== "indirect" && result.kind !== "inalloca") return undefined;
    const { b } = this;
    const { into, name } = this.request.options;
    const align = result.kind === "indirect" ? result.align : 1;
    const isFit = into !== undefined && into.align >= align && !into.place.volatile;
    const isWhole = isFit && result.type.kind !== "atomic";
    if (into && !isWhole && this.isNonCopyable(result.type)) {
      refuse(b, `call: '${spell(result.type)}' cannot be copied, so "into" must be fully aligned and not volatile`);
    }
    const place = isWhole ? into.place : temporary(b, result.type, name ?? "result", align);
    if (result.kind === "inalloca") store(b, place.address, this.field(result));
    else this.irArguments[0] = place.address;
    return place;
  }

  private result(call: Value, resultPlace: Place | undefined): Value | CObject {
    const { b } = this;
    const { result } = this.lowered.classification;
    const { type, options } = this.request;
    if (result.type.kind === "void") return call;
    let operand: Operand;
    if (result.kind === "ignore") operand = temporary(b, result.type, options.name);
    else if (result.kind === "indirect" || result.kind === "inalloca") operand = resultPlace as Place;
    else operand = join(b, result, returnedParts(b, result, call), options.name ?? "result");

    const value = received(b, type.returns, operand);
    if (!options.into) return value;
    options.into.write(value, "call: the result");
    return value instanceof CObject ? options.into : value;
  }
}

function returnedParts(b: Builder, passing: Passing, call: Value): Value[] {
  if (passing.kind !== "coerce-and-expand" || passing.parts.length === 1) return [call];
  return passing.parts.map((_, index) => b.extractValue(call, index));
}

/** What users are given for a value that has arrived. */
export function received(b: Builder, type: CType, operand: Operand): Value | CObject {
  if (operand instanceof Value && type.kind !== "va_list") return operand;
  return privateValue(b, type, inMemory(b, operand, type));
}
