// Emits every C call. It follows a classification, and has no target-specific code.
import type { Builder } from "../../build/builder.ts";
import { sizeOf } from "../../c/layout.ts";
import type { Block } from "../../ir/block.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { TailKind } from "../../ir/opcodes.ts";
import { ptr, type StructType } from "../../ir/types.ts";
import { Value } from "../../ir/value.ts";
import type { InallocaPassing, IndirectPassing, Passing } from "../passing.ts";
import type { IrRange } from "../prototype.ts";
import { join, type Operand, split } from "./coerce.ts";
import { copyBytes, type Place, refuse, store, storeScalar, targetOf, temporary } from "./memory.ts";
import type { Lowered } from "./signature.ts";
import { baseOf, lend, sharedTemporary } from "./temporaries.ts";

/** An object that does not exist yet. */
export interface Unbuilt {
  /** Whether building it runs a user's code, which may branch or keep its address. */
  readonly isCustom: boolean;
  build(place: Place): void;
}

/** An argument: a scalar, an object in memory, or an object to build wherever the convention wants it. */
export type Outgoing = Operand | Unbuilt;

/** What a call site has beside its callee and arguments. */
export interface SiteOptions {
  readonly name?: string;
  readonly unwind?: Block;
  readonly tail?: TailKind;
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

/** Use it in this order: `pass` for each argument, `transfer`, `restoreStack`, `result`. */
export class LoweredCall {
  private readonly b: Builder;
  private readonly lowered: Lowered;
  private readonly site: SiteOptions;
  private readonly irArguments: Value[] = [];
  /** The temporaries whose addresses the callee gets. */
  private readonly lent: Place[] = [];
  private readonly frame: Value | undefined;
  private readonly savedStack: Value | undefined;
  private resultPlace: Place | undefined;

  constructor(b: Builder, lowered: Lowered, site: SiteOptions) {
    this.b = b;
    this.lowered = lowered;
    this.site = site;
    const { inallocaFrame } = lowered.classification;
    const { inalloca } = lowered.prototype;
    if (!inallocaFrame || inalloca === undefined) return;
    this.savedStack = b.intrinsic("stacksave", [], { name: "inalloca.save", returns: ptr });
    this.frame = b.alloca(inallocaFrame, { inalloca: true, align: FRAME_ALIGN, name: "argmem" });
    this.irArguments[inalloca] = this.frame;
  }

  /** Adds an argument. With `mayChange`, an object is read now, because later code may write to it before the call. */
  pass(passing: Passing, range: IrRange, argument: Outgoing, mayChange = false): void {
    const { b, irArguments } = this;
    switch (passing.kind) {
      case "ignore":
        this.operandOf(passing, argument);
        return;
      case "indirect":
        irArguments[range.first] = this.argumentCopy(passing, argument, mayChange).address;
        return;
      case "inalloca": {
        const place = passing.indirect ? temporary(b, passing.type) : this.field(passing);
        this.fill(place, passing, argument);
        if (passing.indirect) store(b, place.address, this.field(passing));
        return;
      }
      default: {
        if (passing.kind === "expand" && passing.padding && range.padding !== undefined) {
          irArguments[range.padding] = passing.padding.poison();
        }
        const parts = split(b, passing, this.operandOf(passing, argument));
        for (let index = 0; index < parts.length; index++) irArguments[range.first + index] = parts[index];
      }
    }
  }

  /** Emits the call. A result that goes in memory is built at `into`, if given, which the callee must not reach. */
  transfer(callee: Value, into?: Place): Instruction {
    const { b, irArguments } = this;
    const { prototype, attributes } = this.lowered;
    const { name, unwind } = this.site;
    this.addResultAddress(into);
    const tail = this.tailMarker();
    const { type, callingConvention } = prototype;
    const call =
      unwind === undefined
        ? b.call(callee, irArguments, { type, callingConvention, attributes, name, tail })
        : b.invoke(callee, irArguments, { type, callingConvention, attributes, name, unwind });
    // The callee's declaration adds its own, which are wrong if it is called through another type.
    if (call.attributes !== attributes) call.attributes = attributes;
    for (const place of this.lent) lend(place, call);
    return call;
  }

  /** Frees the `inalloca` frame, if there is one. */
  restoreStack(): void {
    if (this.savedStack) this.b.intrinsic("stackrestore", [this.savedStack]);
  }

  /** The result, which must not be `void`, given what the call returned. */
  result(returned: Value): Operand {
    const { b } = this;
    const { result } = this.lowered.classification;
    const { name } = this.site;
    if (result.kind === "ignore") return temporary(b, result.type, name);
    if (result.kind === "indirect" || result.kind === "inalloca") return this.resultPlace as Place;
    const isSeveral = result.kind === "coerce-and-expand" && result.parts.length > 1;
    const parts = isSeveral ? result.parts.map((_, index) => b.extractValue(returned, index)) : [returned];
    return join(b, result, parts, name ?? "result");
  }

  private operandOf(passing: Passing, argument: Outgoing): Operand {
    if (!isUnbuilt(argument)) return argument;
    const place = temporary(this.b, passing.type);
    argument.build(place);
    return place;
  }

  private fill(place: Place, { type }: Passing, argument: Outgoing): void {
    if (isUnbuilt(argument)) argument.build(place);
    else if (argument instanceof Value) storeScalar(this.b, place, type, argument);
    else copyBytes(this.b, place, argument, sizeOf(type, targetOf(this.b)));
  }

  private field(passing: InallocaPassing): Place {
    return frameField(this.b, this.lowered.classification.inallocaFrame as StructType, this.frame as Value, passing);
  }

  /** The callee may write to an indirect argument, so it gets a copy, unless `byval` makes one. */
  private argumentCopy(passing: IndirectPassing, argument: Outgoing, mayChange: boolean): Place {
    const { type, byval, align, inPlace } = passing;
    const existing = argument instanceof Value || isUnbuilt(argument) ? undefined : argument;
    const isStable = !mayChange && this.site.tail !== "musttail";
    if (byval && isStable && existing && existing.align >= align && !existing.volatile) return existing;
    const isPrivate = !inPlace && !(isUnbuilt(argument) && argument.isCustom);
    const copy = (isPrivate ? sharedTemporary : temporary)(this.b, type, "argument", align);
    this.fill(copy, passing, argument);
    this.lent.push(copy);
    return copy;
  }

  private addResultAddress(into: Place | undefined): void {
    const { b } = this;
    const { result } = this.lowered.classification;
    if (result.kind !== "indirect" && result.kind !== "inalloca") return;
    const align = result.kind === "indirect" ? result.align : 1;
    const isPrivate = result.kind === "indirect" && !result.inPlace;
    const forwarded = this.site.tail === "musttail" ? { address: b.function.params[0], align } : undefined;
    const place =
      into ?? forwarded ?? (isPrivate ? sharedTemporary : temporary)(b, result.type, this.site.name ?? "result", align);
    if (result.kind === "inalloca") store(b, place.address, this.field(result));
    else this.irArguments[0] = place.address;
    if (!into && !forwarded) this.lent.push(place);
    this.resultPlace = place;
  }

  /** "tail" promises that the callee uses nothing in this frame, so it is left out where that is plainly untrue. */
  private tailMarker(): TailKind | undefined {
    const { tail } = this.site;
    if (tail === undefined || tail === "notail") return tail;
    if (tail === "musttail") this.moveArgumentsOut();
    const local = this.irArguments.findIndex((argument, index) => {
      const base = baseOf(argument);
      const isCopied = this.lowered.prototype.params[index].attributes.byval !== undefined;
      return !isCopied && base instanceof Instruction && base.opcode === "alloca";
    });
    if (local < 0) return tail;
    if (tail === "tail") return undefined;
    return refuse(this.b, "call: a musttail call cannot be given a local object's address, since the frame is gone");
  }

  /** A guaranteed tail call passes objects in the memory that the caller's own parameters came in. */
  private moveArgumentsOut(): void {
    const { b, irArguments } = this;
    const { classification, prototype } = this.lowered;
    for (const [index, passing] of classification.args.entries()) {
      if (passing.kind !== "indirect") continue;
      if (passing.inPlace) refuse(b, "call: a musttail call cannot pass a record that cannot be copied");
      const { first } = prototype.ranges[index];
      const { align } = passing;
      const own = b.function.params[first];
      const copy = { address: irArguments[first], align };
      copyBytes(b, { address: own, align }, copy, sizeOf(passing.type, targetOf(b)));
      irArguments[first] = own;
    }
  }
}

function isUnbuilt(argument: Outgoing): argument is Unbuilt {
  return !(argument instanceof Value) && "build" in argument;
}
