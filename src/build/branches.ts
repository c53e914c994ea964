import type { Block } from "../ir/block.ts";
import type { ConstantInt } from "../ir/constants.ts";
import { Instruction } from "../ir/instruction.ts";
import { FLAG_BITS, OPCODES, type OpcodeInfo } from "../ir/opcodes.ts";
import {
  type IntegerType,
  i1,
  type PointerType,
  ptr,
  type SpecialType,
  type Type,
  tokenType,
  voidType,
} from "../ir/types.ts";
import { branchViolation, phiViolation, returnViolation } from "../ir/typing/control.ts";
import { instructionViolation } from "../ir/typing/rules.ts";
import type { Constant, Value, ValueOf } from "../ir/value.ts";
import type { FastMathFlags } from "./arithmetic.ts";
import { type Immediate, type Named, optionsOf } from "./builder-base.ts";
import { CallBuilder } from "./calls.ts";
import { CORE, type Core, NEVER, typeBeside } from "./core.ts";
import { returnThroughCleanups } from "./scopes/exits.ts";
import { blockOf, type Destination, insertBranch, jump } from "./scopes/labels.ts";

const NO_ENTRIES: readonly never[] = [];

/** A value that a switch tests for. */
export type CaseValue = ConstantInt | number | bigint;

export function branchOn(
  core: Core,
  operation: string,
  condition: Value,
  ifTrue: Destination,
  ifFalse: Destination,
): Instruction {
  const test = condition === NEVER ? i1.poison() : core.value(operation, condition);
  const then = core.value(operation, blockOf(ifTrue));
  const otherwise = core.value(operation, blockOf(ifFalse));
  const branch = new Instruction(OPCODES.br, voidType, test, then, otherwise, null, 0);
  core.check(operation, branchViolation(branch));
  return insertBranch(core, operation, branch, [ifTrue, ifFalse]);
}

export function switchOn(
  core: Core,
  operation: string,
  value: Value,
  otherwise: Destination,
  cases: readonly (readonly [CaseValue, Destination])[],
): Instruction {
  // Dead code has no type to check the cases against, so they choose it.
  const subject = core.valueOr(operation, value, typeBeside(cases?.[0]?.[0]));
  const operands = [subject, core.value(operation, blockOf(otherwise))];
  const destinations = [otherwise];
  for (const [test, destination] of core.pairs(operation, cases, "[value, block]")) {
    operands.push(core.valueAs(operation, test, subject.type), core.value(operation, blockOf(destination)));
    destinations.push(destination);
  }
  const branch = Instruction.of(OPCODES.switch, voidType, operands);
  core.check(operation, instructionViolation(branch));
  return insertBranch(core, operation, branch, destinations);
}

/** The builder's terminators, phis and exception pads. */
export abstract class BranchBuilder extends CallBuilder {
  /** Returns from the function, with a value unless it returns void. The cleanups of all open scopes run first. */
  ret(value?: Value | Immediate): Instruction<SpecialType> {
    const core: Core = this[CORE];
    const { scopes } = core;
    scopes.onReturn?.();
    if (scopes.generator !== undefined) {
      if (value !== undefined) core.fail("ret", "a generator returns no value. Use yield");
      return jump(core, "ret", scopes.generator.finish);
    }
    const { returns } = this.function.functionType;
    let result: Value | null = null;
    if (returns === voidType) result = value === undefined || value === NEVER ? null : core.value("ret", value);
    else if (value !== undefined) result = core.valueAs("ret", value, returns);
    core.check("ret", returnViolation(result, returns));
    if (scopes.top?.guard !== undefined) return returnThroughCleanups(core, result);
    return core.insert("ret", new Instruction(OPCODES.ret, voidType, result, null, null, null, 0), undefined);
  }

  /** Jumps to a block or a label. */
  br(target: Destination): Instruction<SpecialType> {
    return jump(this[CORE], "br", target);
  }

  /** Branches to one of two blocks or labels, on an `i1` condition. */
  condBr(condition: ValueOf<IntegerType>, ifTrue: Destination, ifFalse: Destination): Instruction<SpecialType> {
    return branchOn(this[CORE], "condBr", condition, ifTrue, ifFalse);
  }

  /**
   * Branches on an integer, to blocks or labels. Cases that go to blocks can be added later, with `addCase`. See also
   * `match`.
   */
  switch(
    value: ValueOf<IntegerType>,
    otherwise: Destination,
    cases: readonly (readonly [CaseValue, Destination])[] = [],
  ): Instruction<SpecialType> {
    return switchOn(this[CORE], "switch", value, otherwise, cases);
  }

  /** Jumps to an address from `blockAddress`, which must be that of one of `targets`. */
  indirectBr(address: ValueOf<PointerType>, targets: readonly Destination[]): Instruction<SpecialType> {
    const core: Core = this[CORE];
    const operands = [address, ...core.list("indirectBr", targets).map(blockOf)];
    const values = operands.map((operand) => core.valueOr("indirectBr", operand, ptr));
    const branch = Instruction.of(OPCODES.indirectbr, voidType, values);
    core.check("indirectBr", instructionViolation(branch));
    return insertBranch(core, "indirectBr", branch, targets);
  }

  /** Marks this point as unreachable. */
  unreachable(): Instruction<SpecialType> {
    return this.#emitPlain("unreachable", OPCODES.unreachable, voidType, []);
  }

  /** A value that depends on the block from which control came. More entries can be given with `addIncoming`. */
  phi<T extends Type>(
    type: T,
    incoming: readonly (readonly [Value | Immediate, Block])[] = NO_ENTRIES,
    options?: Named<FastMathFlags>,
  ): Instruction<T> {
    const core: Core = this[CORE];
    const bits = core.flags("phi", OPCODES.phi, options);
    const phi = new Instruction(OPCODES.phi, core.type("phi", type), null, null, null, null, bits);
    this.#checkAtStart("phi");
    if (!Array.isArray(incoming))
      core.fail("phi", "its second argument is a list of [value, block] pairs, and its name comes third");
    for (let index = 0; index < incoming.length; index++) {
      const entry = incoming[index];
      if (!Array.isArray(entry)) core.pairs("phi", incoming, "[value, block]");
      phi.pushPair(core.valueAs("phi", entry[0], type), core.value("phi", entry[1]));
    }
    core.check("phi", phiViolation(phi));
    return core.insert("phi", phi, options);
  }

  #checkAtStart(operation: string): void {
    const core: Core = this[CORE];
    const previous = core.before === undefined ? this.block.last : core.before.previous;
    if (previous === undefined || previous.info === OPCODES.phi) return;
    core.fail(operation, `only phis may come before it in its block, but here a ${previous.opcode} does`);
  }

  /**
   * Receives an exception, in Itanium-style exception handling (Linux and macOS). A clause is a constant pointer to
   * catch, or a constant array to filter.
   * @example b.landingPad(structType([ptr, i32]), { cleanup: true })
   */
  landingPad<T extends Type>(
    type: T,
    options: { clauses?: readonly Constant[]; cleanup?: boolean; name?: string },
  ): Instruction<T> {
    const core: Core = this[CORE];
    const bits = core.flags("landingPad", OPCODES.landingpad, options, ["clauses"]);
    return this.#emitPad(
      "landingPad",
      OPCODES.landingpad,
      core.type("landingPad", type),
      optionsOf(options).clauses ?? [],
      options,
      bits,
    );
  }

  /** Continues unwinding with what a `landingPad` gave. */
  resume(exception: Value): Instruction<SpecialType> {
    this.#checkPersonality("resume");
    this.#checkLeavesFunction("resume");
    return this.#emitPlain("resume", OPCODES.resume, voidType, [exception]);
  }

  /** Dispatches to catch handlers, in Windows exception handling. `parent` defaults to the current `funclet`. */
  catchSwitch(
    handlers: readonly Block[],
    options: { unwind?: Block; parent?: Value; name?: string } = {},
  ): Instruction<SpecialType> {
    const core: Core = this[CORE];
    core.flags("catchSwitch", OPCODES.catchswitch, options, ["unwind", "parent"]);
    const { unwind, parent = this.funclet ?? tokenType.zero() } = options;
    if (unwind === undefined) this.#checkLeavesFunction("catchSwitch");
    const operands = [parent, ...(unwind ? [unwind] : []), ...core.list("catchSwitch", handlers)];
    return this.#emitPad(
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
    return this.#emitPad(
      "catchPad",
      OPCODES.catchpad,
      tokenType,
      [catchSwitch, ...this[CORE].list("catchPad", args)],
      name,
      0,
    );
  }

  /** Starts a cleanup, in Windows exception handling. `parent` defaults to the current `funclet`. */
  cleanupPad(args: readonly Value[] = [], options: { parent?: Value; name?: string } = {}): Instruction<SpecialType> {
    const core: Core = this[CORE];
    core.flags("cleanupPad", OPCODES.cleanuppad, options, ["parent"]);
    const operands = [options.parent ?? this.funclet ?? tokenType.zero(), ...core.list("cleanupPad", args)];
    return this.#emitPad("cleanupPad", OPCODES.cleanuppad, tokenType, operands, options, 0);
  }

  /** Ends a handler, and continues at `target`. */
  catchRet(pad: Value, target: Block): Instruction<SpecialType> {
    return this.#emitPlain("catchRet", OPCODES.catchret, voidType, [pad, target]);
  }

  /** Ends a cleanup, and continues unwinding to the block `unwind`, or to the caller if that is omitted. */
  cleanupRet(pad: Value, unwind?: Block): Instruction<SpecialType> {
    if (unwind === undefined) this.#checkLeavesFunction("cleanupRet");
    const operands = unwind ? [pad, unwind] : [pad];
    return this.#emitPlain(
      "cleanupRet",
      OPCODES.cleanupret,
      voidType,
      operands,
      undefined,
      unwind ? FLAG_BITS.unwinds : 0,
    );
  }

  /** Runs `emit` with `pad` as the current `funclet`, so that its calls get the `"funclet"` operand bundle. */
  withinFunclet<R>(pad: Instruction, emit: () => R): R {
    const core: Core = this[CORE];
    if (pad?.info?.form !== "pad") core.fail("withinFunclet", "it takes the result of catchPad or cleanupPad");
    const outer = this.funclet;
    this.funclet = pad;
    try {
      return emit();
    } finally {
      this.funclet = outer;
    }
  }

  #checkLeavesFunction(operation: string): void {
    const core: Core = this[CORE];
    if (core.scopes.top?.handler === undefined) return;
    core.fail(
      operation,
      "it would unwind to the caller, past the try or defer around it. Use b.try and b.defer here too",
    );
  }

  #checkPersonality(operation: string): void {
    const core: Core = this[CORE];
    if (this.function.personality !== undefined) return;
    core.fail(operation, 'exception handling needs the function to have a "personality", such as __gxx_personality_v0');
  }

  #emitPad(
    operation: string,
    info: OpcodeInfo,
    type: Type,
    operands: readonly Value[],
    options: Named | undefined,
    bits: number,
  ): Instruction {
    this.#checkPersonality(operation);
    this.#checkAtStart(operation);
    return this.#emitPlain(operation, info, type, operands, options, bits);
  }

  #emitPlain(
    operation: string,
    info: OpcodeInfo,
    type: Type,
    operands: readonly Value[],
    options?: Named,
    bits = 0,
  ): Instruction {
    const core: Core = this[CORE];
    const values = operands.map((operand) => core.value(operation, operand));
    return core.emit(operation, Instruction.of(info, type, values, null, bits), options);
  }
}
