// A call to C: checks and converts what the user gave, and hands it to the lowering in abi/.

import { nonCopyableTest } from "../../abi/classify.ts";
import { inMemory, type Operand } from "../../abi/emit/coerce.ts";
import { LoweredCall, type Outgoing } from "../../abi/emit/lowered-call.ts";
import { type Place, refuse, targetOf, withoutAtomic } from "../../abi/emit/memory.ts";
import { isSameType } from "../../abi/emit/same-type.ts";
import { type Lowered, lower } from "../../abi/emit/signature.ts";
import type { Passing } from "../../abi/passing.ts";
import type { Builder } from "../../build/builder.ts";
import { coreOf } from "../../build/core.ts";
import { c } from "../../c/constructors.ts";
import { resolveType } from "../../c/resolve.ts";
import { spell } from "../../c/spell.ts";
import type { CFunctionType, CType } from "../../c/types.ts";
import type { Block } from "../../ir/block.ts";
import type { TailKind } from "../../ir/opcodes.ts";
import { Value } from "../../ir/value.ts";
import { existingPlace, hasCustomCode, initialize, toPlace } from "../objects/initializers.ts";
import {
  type CInput,
  CTypedValue,
  isObjectType,
  named,
  type Subject,
  toScalar,
  typeOfExtra,
} from "../objects/inputs.ts";
import { CObject, privateValue } from "../objects/object.ts";
import { beginWriteBack, CWriteBack, retainAutoreleased, type WriteBackArgument } from "./arc.ts";
import { checkNotNull, type NullChecks } from "./null-checks.ts";
import { objectSizeArgument } from "./object-size.ts";
import { withHiddenFrame } from "./setjmp.ts";
import { checkMustTail, noteTailCall } from "./tail-calls.ts";

/** An argument of a call to C. */
export type CArgument = CInput | CWriteBack;

/** Options of a call to C. */
export interface CCallOptions {
  /** The signature, or a pointer to it. A call through a plain pointer needs it. */
  readonly type?: CType | string;
  /** Makes it an `invoke`, which goes to this block if the function throws. */
  readonly unwind?: Block;
  /** The object that receives the result, as in `x = f()`. A record that cannot be copied is built there. */
  readonly into?: CObject;
  /** `"musttail"` guarantees a tail call, whose result you then return. `"tail"` allows one, and `"notail"` forbids it. */
  readonly tail?: TailKind;
  /** The name of the result. */
  readonly name?: string;
  /** How to check for null passed to a `nonnull` parameter. Defaults to the `nullChecks` option of `importC`. */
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

/** Refuses to copy an object of a type that must be built where it is needed. */
export function checkBuiltInPlace(b: Builder, input: CInput, type: CType, subject: Subject): void {
  if (input instanceof CTypedValue) checkBuiltInPlace(b, input.input, type, subject);
  if (!(input instanceof CObject || input instanceof Value)) return;
  const fix = "Give a function that builds it: (object) => …";
  refuse(b, `${named(subject)} is '${spell(type)}', which cannot be copied. ${fix}`);
}

export function emitCall(b: Builder, request: CallRequest): Value | CObject {
  return new CallEmitter(b, withHiddenFrame(b, request)).emit();
}

const NO_TYPES: readonly CType[] = [];

class CallEmitter {
  private readonly b: Builder;
  private readonly request: CallRequest;
  private readonly isNonCopyable: (type: CType) => boolean;
  /** The types of the arguments that have no parameter, before decay and promotion. */
  private readonly extras: readonly CType[];
  private readonly lowered: Lowered;
  private readonly writeBacks: WriteBackArgument[] = [];

  constructor(b: Builder, request: CallRequest) {
    const { type, args, nonCopyable } = request;
    this.b = b;
    this.request = request;
    this.isNonCopyable = nonCopyableTest(nonCopyable);
    this.checkArgumentCount();
    this.checkOptions();
    const count = type.params.length;
    const typeOf = (arg: CArgument, index: number) =>
      arg instanceof CWriteBack ? c.voidPointer : typeOfExtra(b, arg, this.subject(count + index));
    this.extras = args.length === count ? NO_TYPES : args.slice(count).map(typeOf);
    this.lowered = lower(type, targetOf(b), nonCopyable, type.variadic || type.noPrototype ? this.extras : undefined);
    if (request.options.tail === "musttail") checkMustTail(b, this.lowered, request.options);
  }

  private get label(): string {
    const { name } = this.request;
    return name === undefined ? "the function" : `'${name}'`;
  }

  private subject(index: number): Subject {
    return () => {
      const name = this.request.type.params[index]?.name;
      return `call: argument ${index + 1}${name === undefined ? "" : ` (${name})`} of ${this.label}`;
    };
  }

  private checkArgumentCount(): void {
    const { type, args, name } = this.request;
    const count = type.params.length;
    const isOpen = type.variadic || (type.noPrototype === true && count === 0);
    if (args.length === count || (args.length > count && isOpen)) return;
    const wanted = `${isOpen ? "at least " : ""}${count} argument${count === 1 ? "" : "s"}`;
    refuse(this.b, `call: '${spell(type, name)}' takes ${wanted}, but was given ${args.length}`);
  }

  private checkOptions(): void {
    const { b } = this;
    const { returns } = this.request.type;
    const { retainResult, into } = this.request.options;
    if (retainResult && returns.kind !== "pointer") {
      refuse(b, `call: "retainResult" needs a pointer to an object, but ${this.label} returns '${spell(returns)}'`);
    }
    if (into === undefined) return;
    if (!(into instanceof CObject) || !isSameType(withoutAtomic(into.type), withoutAtomic(returns), targetOf(b))) {
      refuse(b, `call: "into" must be an object of the result's type, and ${this.label} returns '${spell(returns)}'`);
    }
    into.checkUsable("call");
    into.checkWritable('call: "into"');
  }

  emit(): Value | CObject {
    const { b, lowered } = this;
    const { callee, type, args, options } = this.request;
    const site = new LoweredCall(b, lowered, options);
    // An argument that runs a user's code could change an earlier one before the call copies it.
    const mayChange = args.some((arg) => !(arg instanceof CWriteBack) && hasCustomCode(arg));
    for (let index = 0; index < args.length; index++) this.addArgument(site, index, mayChange);

    const call = site.transfer(callee, this.placeToBuildIn());
    const returned = options.retainResult ? retainAutoreleased(b, call) : call;
    site.restoreStack();
    for (const writeBack of this.writeBacks) writeBack.finish();
    if (type.noreturn && b.position.before === undefined && options.tail !== "musttail") {
      // The caller may go on adding code, as it may in C.
      b.unreachable();
      const core = coreOf(b);
      core.enter(core.newBlock("noreturn.cont"));
    }
    if (type.returns.kind === "void") return returned;

    const value = received(b, type.returns, site.result(returned));
    if (options.tail === "musttail") noteTailCall(b, call, value);
    if (!options.into) return value;
    options.into.write(value, "call: the result");
    return value instanceof CObject ? options.into : value;
  }

  private addArgument(site: LoweredCall, index: number, mayChange: boolean): void {
    const { b } = this;
    const { type, args, name, options } = this.request;
    const passing = this.lowered.classification.args[index];
    const range = this.lowered.prototype.ranges[index];
    const param = type.params[index];
    const argument = this.outgoing(index, passing);
    if (param?.nonnull && argument instanceof Value && argument.type.kind === "pointer") {
      checkNotNull(b, options.nullChecks, argument, name, index);
    }
    site.pass(passing, range, argument, mayChange);
    if (passing.objectSize && range.objectSize && argument instanceof Value) {
      site.pass(passing.objectSize, range.objectSize, objectSizeArgument(b, param, args[index], argument));
    }
  }

  /** An argument, converted to the type that is passed. */
  private outgoing(index: number, passing: Passing): Outgoing {
    const { b } = this;
    const { type, args } = this.request;
    const arg = args[index];
    const subject = this.subject(index);
    const written = type.params[index]?.type ?? this.extras[index - type.params.length];
    if (arg instanceof CWriteBack) {
      if (written.kind !== "pointer") {
        refuse(b, `${named(subject)} is '${spell(written)}', so it cannot be written back`);
      }
      const writeBack = beginWriteBack(b, arg);
      this.writeBacks.push(writeBack);
      return writeBack.argument;
    }
    if (written.kind === "va_list") {
      const list = toPlace(b, arg, written, subject);
      return resolveType(written, targetOf(b)).kind === "array" ? list.address : list;
    }
    if (isObjectType(passing.type)) return this.outgoingObject(arg, passing.type, subject);
    const isPromoted = type.noPrototype || index >= type.params.length;
    // Wrapped like this, the array of a value that `get` gave may be passed too: it is most often a string to print.
    return toScalar(b, isPromoted ? new CTypedValue(written, arg) : arg, passing.type, subject);
  }

  private outgoingObject(input: CInput, type: CType, subject: Subject): Outgoing {
    const { b } = this;
    if (this.isNonCopyable(type)) checkBuiltInPlace(b, input, type, subject);
    const build = (place: Place) => initialize(b, place, type, input, subject);
    return existingPlace(b, input, type, subject) ?? { isCustom: hasCustomCode(input), build };
  }

  /**
   * A callee builds its result while it still reads its arguments, so the result goes to a temporary first. LLVM removes
   * the copy where it can prove that safe. Only a record that cannot be copied is built straight in `into`.
   */
  private placeToBuildIn(): Place | undefined {
    const { b } = this;
    const { args, options } = this.request;
    const { result } = this.lowered.classification;
    const { into } = options;
    if (!into || !this.isNonCopyable(result.type)) return undefined;
    const problem = `call: '${spell(result.type)}' cannot be copied, so "into" must`;
    if (into.align < (result.kind === "indirect" ? result.align : 1) || into.place.volatile) {
      refuse(b, `${problem} be fully aligned and not volatile`);
    }
    if (args.includes(into.place.address)) {
      refuse(b, `${problem} be storage that holds no object yet, but its address is also an argument`);
    }
    return into.place;
  }
}

/** What users are given for a value that has arrived. */
export function received(b: Builder, type: CType, operand: Operand): Value | CObject {
  if (operand instanceof Value && type.kind !== "va_list") return operand;
  return privateValue(b, type, inMemory(b, operand, type));
}
