import { Block } from "../ir/block.ts";
import type { ConstantInt } from "../ir/constants.ts";
import { Instruction } from "../ir/instruction.ts";
import { FLAG_BITS, OPCODES, type OpcodeInfo } from "../ir/opcodes.ts";
import {
  type IntegerType,
  i1,
  type PointerType,
  type SpecialType,
  type Type,
  tokenType,
  voidType,
} from "../ir/types.ts";
import { branchFault, phiFault, returnFault } from "../ir/typing/control.ts";
import type { Constant, Value, ValueOf } from "../ir/value.ts";
import type { FastMathFlags } from "./arithmetic.ts";
import type { Immediate, Named } from "./builder-base.ts";
import { CallBuilder } from "./calls.ts";
import { optionsOf } from "./memory.ts";

const NO_ENTRIES: readonly never[] = [];

/** A value that a switch tests for. */
export type CaseValue = ConstantInt | number | bigint;

/** The builder's terminators, phis and exception pads. */
export class BranchBuilder extends CallBuilder {
  /** Returns from the function, with a value unless it returns void. */
  ret(value?: Value | Immediate): Instruction<SpecialType> {
    const { returns } = this.function.functionType;
    const result =
      value === undefined
        ? null
        : returns === voidType
          ? this.value("ret", value)
          : this.valueAs("ret", value, returns);
    this.check("ret", returnFault(result, returns));
    return this.insert("ret", new Instruction(OPCODES.ret, voidType, result, null, null, null, 0), undefined);
  }

  /** Jumps to a block. */
  br(target: Block): Instruction<SpecialType> {
    const branch = new Instruction(OPCODES.br, voidType, target, null, null, null, 0);
    if (!(target instanceof Block)) this.checkBranch("br", branch, [target]);
    return this.insert("br", branch, undefined);
  }

  /** Jumps to one of two blocks, by an `i1`. */
  condBr(condition: ValueOf<IntegerType>, ifTrue: Block, ifFalse: Block): Instruction<SpecialType> {
    return this.branchOn("condBr", condition, ifTrue, ifFalse);
  }

  /** @internal */
  protected branchOn(operation: string, condition: Value, ifTrue: Block, ifFalse: Block): Instruction {
    const branch = new Instruction(OPCODES.br, voidType, condition, ifTrue, ifFalse, null, 0);
    const isPlain = this.typeOf(operation, condition) === i1 && ifTrue instanceof Block && ifFalse instanceof Block;
    if (!isPlain) this.checkBranch(operation, branch, [ifTrue, ifFalse]);
    return this.insert(operation, branch, undefined);
  }

  private checkBranch(operation: string, branch: Instruction, targets: readonly Value[]): void {
    for (const target of targets) this.value(operation, target);
    this.check(operation, branchFault(branch));
  }

  /** Jumps by an integer. More cases can be given later, with `addCase`. See also `match`. */
  switch(
    value: ValueOf<IntegerType>,
    otherwise: Block,
    cases: readonly (readonly [CaseValue, Block])[] = [],
  ): Instruction<SpecialType> {
    return this.switchOn("switch", value, otherwise, cases);
  }

  /** @internal */
  protected switchOn(
    operation: string,
    value: Value,
    otherwise: Block,
    cases: readonly (readonly [CaseValue, Block])[],
  ): Instruction {
    const operands = [this.value(operation, value), this.value(operation, otherwise)];
    for (const [test, block] of this.pairs(operation, cases, "[value, block]")) {
      operands.push(this.valueAs(operation, test, value.type), this.value(operation, block));
    }
    return this.emit(operation, Instruction.of(OPCODES.switch, voidType, operands));
  }

  /** Jumps to an address from `blockAddress`, which must be that of one of `targets`. */
  indirectBr(address: ValueOf<PointerType>, targets: readonly Block[]): Instruction<SpecialType> {
    return this.emitPlain("indirectBr", OPCODES.indirectbr, voidType, [address, ...this.list("indirectBr", targets)]);
  }

  /** Says that control never gets here. */
  unreachable(): Instruction<SpecialType> {
    return this.emitPlain("unreachable", OPCODES.unreachable, voidType, []);
  }

  /** A value that depends on the block from which control came. More entries can be given with `addIncoming`. */
  phi<T extends Type>(
    type: T,
    incoming: readonly (readonly [Value | Immediate, Block])[] = NO_ENTRIES,
    options?: Named<FastMathFlags>,
  ): Instruction<T> {
    const bits = this.flags("phi", OPCODES.phi, options);
    const phi = new Instruction(OPCODES.phi, this.type("phi", type), null, null, null, null, bits);
    this.checkAtStart("phi");
    if (!Array.isArray(incoming))
      this.fail("phi", "its second argument is a list of [value, block] pairs, and its name comes third");
    for (let index = 0; index < incoming.length; index++) {
      const entry = incoming[index];
      if (!Array.isArray(entry)) this.pairs("phi", incoming, "[value, block]");
      phi.pushPair(this.valueAs("phi", entry[0], type), this.value("phi", entry[1]));
    }
    this.check("phi", phiFault(phi));
    return this.insert("phi", phi, options);
  }

  private checkAtStart(operation: string): void {
    const previous = this.before === undefined ? this.block.last : this.before.previous;
    if (previous === undefined || previous.info === OPCODES.phi) return;
    this.fail(operation, `only phis may come before it in its block, but here a ${previous.opcode} does`);
  }

  /**
   * Receives an exception, in the style of Linux and macOS. A clause is a constant pointer to catch, or a constant
   * array to filter.
   * @example b.landingPad(structType([ptr, i32]), { cleanup: true })
   */
  landingPad<T extends Type>(
    type: T,
    options: { clauses?: readonly Constant[]; cleanup?: boolean; name?: string },
  ): Instruction<T> {
    const bits = this.flags("landingPad", OPCODES.landingpad, options, ["clauses"]);
    return this.emitPad(
      "landingPad",
      OPCODES.landingpad,
      this.type("landingPad", type),
      optionsOf(options).clauses ?? [],
      options,
      bits,
    );
  }

  /** Goes on unwinding with what a `landingPad` gave. */
  resume(exception: Value): Instruction<SpecialType> {
    this.checkPersonality("resume");
    return this.emitPlain("resume", OPCODES.resume, voidType, [exception]);
  }

  /** Chooses among handlers, in the style of Windows. `parent` is the current `funclet` unless given. */
  catchSwitch(
    handlers: readonly Block[],
    options: { unwind?: Block; parent?: Value; name?: string } = {},
  ): Instruction<SpecialType> {
    this.flags("catchSwitch", OPCODES.catchswitch, options, ["unwind", "parent"]);
    const { unwind, parent = this.funclet ?? tokenType.zero() } = options;
    const operands = [parent, ...(unwind ? [unwind] : []), ...this.list("catchSwitch", handlers)];
    return this.emitPad(
      "catchSwitch",
      OPCODES.catchswitch,
      tokenType,
      operands,
      options,
      unwind ? FLAG_BITS.unwinds : 0,
    );
  }

  /** Starts a handler of a `catchSwitch`. Emit its body with {@link withinFunclet}. */
  catchPad(catchSwitch: Value, args: readonly Value[] = [], name?: string): Instruction<SpecialType> {
    return this.emitPad(
      "catchPad",
      OPCODES.catchpad,
      tokenType,
      [catchSwitch, ...this.list("catchPad", args)],
      name,
      0,
    );
  }

  /** Starts a cleanup, in the style of Windows. `parent` is the current `funclet` unless given. */
  cleanupPad(args: readonly Value[] = [], options: { parent?: Value; name?: string } = {}): Instruction<SpecialType> {
    this.flags("cleanupPad", OPCODES.cleanuppad, options, ["parent"]);
    const operands = [options.parent ?? this.funclet ?? tokenType.zero(), ...this.list("cleanupPad", args)];
    return this.emitPad("cleanupPad", OPCODES.cleanuppad, tokenType, operands, options, 0);
  }

  /** Ends a handler, and goes on at `target`. */
  catchRet(pad: Value, target: Block): Instruction<SpecialType> {
    return this.emitPlain("catchRet", OPCODES.catchret, voidType, [pad, target]);
  }

  /** Ends a cleanup, and goes on unwinding: to a block, or without one to the caller. */
  cleanupRet(pad: Value, unwind?: Block): Instruction<SpecialType> {
    const operands = unwind ? [pad, unwind] : [pad];
    return this.emitPlain(
      "cleanupRet",
      OPCODES.cleanupret,
      voidType,
      operands,
      undefined,
      unwind ? FLAG_BITS.unwinds : 0,
    );
  }

  /** Runs `emit` with `pad` as the current `funclet`, so that its calls get their bundle. */
  withinFunclet<R>(pad: Instruction, emit: () => R): R {
    if (pad?.info?.form !== "pad") this.fail("withinFunclet", "it takes the result of catchPad or cleanupPad");
    const outer = this.funclet;
    this.funclet = pad;
    try {
      return emit();
    } finally {
      this.funclet = outer;
    }
  }

  private checkPersonality(operation: string): void {
    if (this.function.personality !== undefined) return;
    this.fail(operation, 'exception handling needs the function to have a "personality", such as __gxx_personality_v0');
  }

  private emitPad(
    operation: string,
    info: OpcodeInfo,
    type: Type,
    operands: readonly Value[],
    options: Named | undefined,
    bits: number,
  ): Instruction {
    this.checkPersonality(operation);
    this.checkAtStart(operation);
    return this.emitPlain(operation, info, type, operands, options, bits);
  }

  private emitPlain(
    operation: string,
    info: OpcodeInfo,
    type: Type,
    operands: readonly Value[],
    options?: Named,
    bits = 0,
  ): Instruction {
    const values = operands.map((operand) => this.value(operation, operand));
    return this.emit(operation, Instruction.of(info, type, values, null, bits), options);
  }
}
