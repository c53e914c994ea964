import { describeArgument } from "../ir/arguments.ts";
import { AttributeList, AttributeSet, type SignatureAttributes } from "../ir/attributes.ts";
import { Block } from "../ir/block.ts";
import { type CallSite, NO_BUNDLES, type OperandBundle, sharedSite } from "../ir/call-site.ts";
import { type CallingConvention, callingConventionCode } from "../ir/calling-conventions.ts";
import { IRFunction } from "../ir/function.ts";
import { GlobalValue } from "../ir/globals.ts";
import { InlineAsm } from "../ir/inline-asm.ts";
import { Instruction } from "../ir/instruction.ts";
import { OPCODES, type OpcodeInfo, TAIL_KINDS, type TailKind } from "../ir/opcodes.ts";
import { spellName } from "../ir/spelling.ts";
import {
  type FunctionType,
  type IntegerType,
  i1,
  i8,
  type PointerType,
  ptr,
  type SpecialType,
  type Type,
} from "../ir/types.ts";
import { arityViolation, callViolation } from "../ir/typing/control.ts";
import { type AnyType, Value, type ValueOf } from "../ir/value.ts";
import { checkChoice } from "../support/options.ts";
import { AggregateBuilder } from "./aggregates.ts";
import type { FastMathFlags } from "./arithmetic.ts";
import { type Immediate, type Named, optionsOf } from "./builder-base.ts";
import { CORE, type Core, NEVER } from "./core.ts";
import { blockOf, type Destination, insertBranch } from "./scopes/labels.ts";
import { insertCall } from "./scopes/unwinding.ts";

/** A function, inline assembly, or any other pointer together with the option `type`. */
export type Callee<R extends Type = AnyType> = IRFunction<R> | InlineAsm<R> | ValueOf<PointerType>;

/** Options of `call`, `invoke` and `callbr`. */
export interface CallSiteOptions<R extends Type = AnyType> {
  /** The signature. A call through a pointer needs it. */
  type?: FunctionType<R>;
  /** The calling convention. Defaults to the callee's, or to `"ccc"` if the callee is not a known function. */
  callingConvention?: CallingConvention;
  /**
   * Extra call-site attributes. The call already inherits the callee's ABI attributes, such as `byval` and `signext`.
   */
  attributes?: SignatureAttributes;
  /** Its operand bundles. */
  bundles?: readonly OperandBundle[];
}

/** Options of `call`. */
export interface CallOptions<R extends Type = AnyType> extends CallSiteOptions<R>, FastMathFlags {
  /** The tail-call marker: `tail`, `musttail` or `notail`. */
  tail?: TailKind;
}

/** Options of `memcpy`, `memmove` and `memset`. */
export interface TransferOptions {
  /** The alignment that both addresses are known to have. */
  align?: number;
  /** The alignment of the source, where that differs. */
  sourceAlign?: number;
  /** The accesses are volatile. */
  volatile?: boolean;
}

type Arguments = readonly (Value | Immediate)[];
type Size = ValueOf<IntegerType> | number | bigint;

const SITE_KEYS = ["type", "callingConvention", "attributes", "bundles"];
const CALL_KEYS = [...SITE_KEYS, "tail"];
const INTRINSIC_KEYS = ["attributes", "bundles", "tail", "returns"];

/** A call and its callee must agree on these, or arguments arrive in the wrong place. */
const PASSING_ATTRIBUTES = new Set(
  "signext zeroext noext inreg byval byref sret inalloca preallocated nest alignstack swiftself swiftasync swifterror".split(
    " ",
  ),
);
const passingLists = new WeakMap<AttributeList, AttributeList>();

/** The part of a function's attributes that its calls must repeat. */
export function passingAttributes(declared: AttributeList): AttributeList {
  if (declared.params.length === 0 && declared.result.isEmpty) return AttributeList.empty;
  let list = passingLists.get(declared);
  if (list === undefined) {
    const keep = (set: AttributeSet): AttributeSet => {
      const inMemory = set.has("byval") || set.has("sret") || set.has("byref");
      return AttributeSet.of(
        set.entries.filter(({ name }) => PASSING_ATTRIBUTES.has(name) || (name === "align" && inMemory)),
      );
    };
    list = new AttributeList(AttributeSet.empty, keep(declared.result), declared.params.map(keep));
    passingLists.set(declared, list);
  }
  return list;
}

/** The builder's calls and intrinsics. To call C, which has rules of its own for passing values, see `importC`. */
export abstract class CallBuilder extends AggregateBuilder {
  /** The `catchpad` or `cleanuppad` that the builder is within. Calls get a `"funclet"` bundle that names it. */
  get funclet(): Instruction | undefined {
    return this[CORE].funclet;
  }

  set funclet(pad: Instruction | undefined) {
    this[CORE].funclet = pad;
  }

  /**
   * Calls a function. Arguments of fixed parameters may be plain numbers. Inside `try`, or after `defer`, a call that
   * may throw becomes an `invoke`, and the builder continues in a new block.
   * @example b.call(pointer, [x], { type: functionType(i32, [i32]) })
   */
  call<R extends Type = AnyType>(
    callee: Callee<R>,
    args: Arguments = [],
    options?: Named<CallOptions<R>>,
  ): Instruction<R> {
    const call = this.#makeCall("call", OPCODES.call, callee, args, NO_BUNDLES, options, CALL_KEYS);
    return insertCall(this[CORE], "call", call, options);
  }

  /**
   * Calls a function that may throw, going to `unwind` if it does. Without `normal`, the builder continues in a new
   * block, as it does after a call.
   */
  invoke<R extends Type = AnyType>(
    callee: Callee<R>,
    args: Arguments,
    options: CallSiteOptions<R> & { unwind: Block; normal?: Block; name?: string },
  ): Instruction<R> {
    const core: Core = this[CORE];
    if (!(options?.unwind instanceof Block))
      core.fail("invoke", 'it needs the option "unwind": the block that handles exceptions');
    if (core.before !== undefined && options.normal === undefined) {
      core.fail("invoke", "it ends a block, so split the block with splitBefore first");
    }
    const normal = options.normal ?? new Block(this.function, "invoke.cont");
    const keys = [...SITE_KEYS, "normal", "unwind"];
    const invoke = this.#makeCall("invoke", OPCODES.invoke, callee, args, [normal, options.unwind], options, keys);
    insertBranch(core, "invoke", invoke, [normal, options.unwind], options);
    if (options.normal === undefined) core.enter(normal);
    return invoke;
  }

  /** Calls inline assembly that may jump to one of `indirect`, and otherwise goes to `normal`. */
  callbr<R extends Type = AnyType>(
    callee: Callee<R>,
    args: Arguments,
    options: CallSiteOptions<R> & { normal: Destination; indirect: readonly Destination[]; name?: string },
  ): Instruction<R> {
    const core: Core = this[CORE];
    const destinations = [options?.normal, ...(options?.indirect ?? [])];
    const keys = [...SITE_KEYS, "normal", "indirect"];
    const call = this.#makeCall("callbr", OPCODES.callbr, callee, args, destinations.map(blockOf), options, keys);
    return insertBranch(core, "callbr", call, destinations, options);
  }

  /**
   * Calls a target-independent intrinsic, which is declared on first use with its overload worked out. `returns` is
   * needed where the arguments do not determine the result.
   * @example b.intrinsic("ctlz", [x, false])
   */
  intrinsic<R extends Type = AnyType>(
    name: string,
    args: readonly (Value | boolean)[] = [],
    options?: Named<Omit<CallOptions, "type" | "callingConvention"> & { returns?: R }>,
  ): Instruction<R> {
    const core: Core = this[CORE];
    if (typeof name !== "string") core.fail("intrinsic", `it needs a name, but was given ${describeArgument(name)}`);
    const values = core.list("intrinsic", args).map((given) => (typeof given === "boolean" ? i1.const(given) : given));
    return this.#callIntrinsic("intrinsic", name, values, options);
  }

  #callIntrinsic(
    operation: string,
    name: string,
    args: readonly Value[],
    options?: Named<CallOptions & { returns?: Type }>,
  ): Instruction {
    const core: Core = this[CORE];
    if (args.includes(NEVER))
      core.fail(operation, "its overload depends on its arguments' types, so give never a type");
    const types = args.map((argument) => core.value(operation, argument).type);
    const callee = core.locating(operation, () =>
      this.module.declareIntrinsic(name, types, optionsOf(options).returns),
    );
    for (const [index, set] of callee.attributes.params.entries()) {
      if (!set.has("immarg") || args[index].kind === "int" || args[index].kind === "float") continue;
      core.fail(operation, `argument ${index + 1} of ${callee.name} must be a literal constant`);
    }
    // LLVM splits only a function with this attribute into a coroutine, and its back ends crash on any other.
    if (callee.name.startsWith("llvm.coro.id"))
      this.function.attributes = this.function.attributes.with({ function: { presplitcoroutine: true } });
    const call = this.#makeCall(operation, OPCODES.call, callee, args, NO_BUNDLES, options, INTRINSIC_KEYS);
    return insertCall(core, operation, call, options);
  }

  /** Copies `size` bytes between regions that are identical or do not overlap. */
  memcpy(
    destination: ValueOf<PointerType>,
    source: ValueOf<PointerType>,
    size: Size,
    options?: TransferOptions,
  ): Instruction<SpecialType> {
    return this.#transfer("memcpy", destination, source, size, options);
  }

  /** Copies `size` bytes between regions that may overlap. */
  memmove(
    destination: ValueOf<PointerType>,
    source: ValueOf<PointerType>,
    size: Size,
    options?: TransferOptions,
  ): Instruction<SpecialType> {
    return this.#transfer("memmove", destination, source, size, options);
  }

  /** Fills `size` bytes with one `i8`. */
  memset(
    destination: ValueOf<PointerType>,
    byte: ValueOf<IntegerType> | number,
    size: Size,
    options?: Omit<TransferOptions, "sourceAlign">,
  ): Instruction<SpecialType> {
    return this.#transfer("memset", destination, this[CORE].valueAs("memset", byte, i8), size, options);
  }

  #transfer(
    operation: string,
    destination: Value,
    source: Value,
    size: Size,
    options: TransferOptions = {},
  ): Instruction {
    const core: Core = this[CORE];
    const hasSource = operation !== "memset";
    core.flags(operation, OPCODES.store, options, hasSource ? ["align", "sourceAlign"] : ["align"]);
    const { align, sourceAlign = hasSource ? align : undefined, volatile = false } = options;
    if (!(size instanceof Value) && size < 0) core.fail(operation, `the size cannot be ${size}`);
    const length = core.valueAs(operation, size, this.module.workingLayout.indexType());
    const attributes = { params: [{ align }, { align: sourceAlign }] };
    const [to, from] = [destination, source].map((operand) => core.valueOr(operation, operand, ptr));
    return this.#callIntrinsic(operation, operation, [to, from, length, i1.const(volatile)], { attributes });
  }

  /** The `va_arg` instruction. Few back ends follow C's rules with it: prefer the `vaArg` of `irsmith/c`. */
  vaArg<T extends Type>(list: ValueOf<PointerType>, type: T, name?: string): Instruction<T> {
    const core: Core = this[CORE];
    const address = core.valueOr("vaArg", list, ptr);
    if (address.type.kind !== "pointer") core.fail("vaArg", `the list must be a pointer, but is ${list.type}`);
    return core.emit("vaArg", Instruction.of(OPCODES.va_arg, core.type("vaArg", type), [address]), name);
  }

  /** A checked call that is in no block yet. */
  #makeCall(
    operation: string,
    info: OpcodeInfo,
    target: Value,
    args: Arguments,
    destinations: readonly Block[],
    options: Named<CallOptions> | undefined,
    keys: readonly string[],
  ): Instruction {
    const core: Core = this[CORE];
    const bits = core.flags(operation, info, options, keys);
    const given = optionsOf(options);
    if (typeof target === "string") core.fail(operation, "it takes a function, not its name. Use module.getFunction");
    const callee = core.valueOr(operation, target, ptr);
    const type = this.#signatureOf(operation, callee, given.type);
    if (given.bundles !== undefined) this.#checkBundles(operation, given.bundles);
    const bundles = this.#bundlesOf(callee, given.bundles ?? NO_BUNDLES);
    const site = this.#siteOf(operation, callee, type, core.list(operation, args).length, bundles, given);
    const arity = arityViolation(type, args.length);
    if (arity !== undefined) this.#failCall(operation, callee, arity);

    const operands = [callee];
    for (let index = 0; index < args.length; index++) {
      const isFixed = index < type.params.length;
      operands.push(
        isFixed ? core.valueAs(operation, args[index], type.params[index]) : core.value(operation, args[index]),
      );
    }
    for (const bundle of bundles) for (const operand of bundle.operands) operands.push(core.value(operation, operand));
    for (const block of destinations) operands.push(core.value(operation, block));
    const call = Instruction.of(info, type.returns, operands, site, bits);
    const problem = callViolation(call);
    if (problem !== undefined) this.#failCall(operation, callee, problem);
    return call;
  }

  #failCall(operation: string, callee: Value, problem: string): never {
    return this[CORE].fail(
      operation,
      callee instanceof GlobalValue ? `for @${spellName(callee.name)}, ${problem}` : problem,
    );
  }

  #signatureOf(operation: string, callee: Value, given: FunctionType | undefined): FunctionType {
    const core: Core = this[CORE];
    const type: Type | undefined =
      given ?? (callee instanceof InlineAsm ? callee.functionType : (callee as GlobalValue).valueType);
    if (type?.kind === "function") return type;
    if (callee.type.kind !== "pointer")
      core.fail(operation, `the callee must be a function or a pointer, but is ${callee.type}`);
    return core.fail(
      operation,
      'a call through a pointer needs a function type. Give the option "type", from functionType',
    );
  }

  #checkBundles(operation: string, bundles: readonly OperandBundle[]): void {
    const core: Core = this[CORE];
    for (const bundle of core.list(operation, bundles)) {
      if (typeof bundle?.tag === "string" && Array.isArray(bundle.operands)) continue;
      core.fail(operation, `a bundle is { tag, operands }, but one is ${describeArgument(bundle)} that lacks either`);
    }
  }

  #bundlesOf(callee: Value, given: readonly OperandBundle[]): readonly OperandBundle[] {
    if (this.funclet === undefined || given.some(({ tag }) => tag === "funclet")) return given;
    // Intrinsics that stay intrinsics need none. Those of Objective-C become calls.
    const isInline =
      callee instanceof IRFunction &&
      /^llvm\.(?!objc\.)/.test(callee.name) &&
      callee.attributes.function.has("nounwind");
    return isInline ? given : [...given, { tag: "funclet", operands: [this.funclet] }];
  }

  #siteOf(
    operation: string,
    callee: Value,
    functionType: FunctionType,
    argumentCount: number,
    bundles: readonly OperandBundle[],
    given: CallOptions,
  ): CallSite {
    const core: Core = this[CORE];
    const known = callee instanceof IRFunction ? callee : undefined;
    const { tail, callingConvention = known?.callingConvention ?? "ccc" } = given;
    let attributes = known?.functionType === functionType ? passingAttributes(known.attributes) : AttributeList.empty;
    if (tail !== undefined || given.callingConvention !== undefined || given.attributes !== undefined) {
      core.locating(operation, () => {
        if (tail !== undefined) checkChoice("tail marker", tail, TAIL_KINDS);
        callingConventionCode(callingConvention);
        attributes = attributes.with(given.attributes);
      });
      // With `type` the caller says that it knows better than the declaration.
      if (known !== undefined && given.type === undefined && callingConvention !== known.callingConvention) {
        const problem = `the convention is ${known.callingConvention}, so a ${callingConvention} call is undefined`;
        this.#failCall(operation, known, `${problem}. Set the convention on the function, and its calls inherit it`);
      }
      if (attributes.params.length > argumentCount)
        core.fail(operation, "there are attributes for more arguments than it has");
    }
    const counts =
      bundles.length === 0 ? NO_BUNDLES : bundles.map(({ tag, operands }) => ({ tag, count: operands.length }));
    return sharedSite({ functionType, argumentCount, callingConvention, attributes, tail, bundles: counts });
  }
}
