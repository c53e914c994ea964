// Decides what to lower, and to what, before anything is changed.

import { asmLabelName } from "../../abi/conventions.ts";
import { signatures } from "../../abi/emit/recorded.ts";
import type { Passing } from "../../abi/passing.ts";
import type { Prototype } from "../../abi/prototype.ts";
import type { Module } from "../../build/module.ts";
import type { CHeader } from "../../c/header.ts";
import type { CFunctionType } from "../../c/types.ts";
import { haveSameShape } from "../../interop/functions/declare.ts";
import { takesHiddenFrame } from "../../interop/functions/setjmp.ts";
import type { AttributeList } from "../../ir/attributes.ts";
import type { Block } from "../../ir/block.ts";
import { ConstantExpression } from "../../ir/constant-expression.ts";
import { ConstantInt } from "../../ir/constants.ts";
import { IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { spellName } from "../../ir/spelling.ts";
import type { FunctionType } from "../../ir/types.ts";
import { usesOf } from "../../ir/uses.ts";
import type { Value } from "../../ir/value.ts";
import { unmarkedName } from "../../ir/verbatim.ts";
import { IrsmithError, UsageError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import { loweredAttributes } from "./attributes.ts";
import { keepsItsTypes, type Reading, type ReadValue, SiteReader } from "./reading.ts";
import { LOWERED, type Site, siteOfCall, siteOfFunction, type WrittenValue } from "./site.ts";

export interface Change {
  readonly reading: Reading;
  readonly attributes: AttributeList;
}

const isIntrinsic = (value: Value): boolean => value instanceof IRFunction && value.name.startsWith("llvm.");
const isWrapper = (value: Value): boolean => value instanceof IRFunction && value.name.startsWith("llvm.experimental.");
const isStructValue = ({ type, inMemory }: WrittenValue): boolean => type.kind === "struct" && !inMemory;
const nameOf = (fn: IRFunction): string => `@${spellName(fn.name)}`;

function isAddressTaken(fn: IRFunction): boolean {
  return usesOf(fn).some(({ user, index }) => {
    if (user instanceof Instruction) return !user.isCall || index !== 0;
    return !(user instanceof ConstantExpression && user.opcode === "blockaddress");
  });
}

/** Whether a value is extended alike with either sign. */
function isNonNegative(value: Value): boolean {
  if (value instanceof ConstantInt) return value.signed >= 0n;
  return value.kind === "zero" || (value instanceof Instruction && value.opcode === "zext");
}

export class Plan {
  readonly functions = new Map<IRFunction, Change>();
  readonly calls = new Map<Instruction, Change>();
  /** The symbols that the header's `asm` labels give functions that have their C names. */
  readonly symbols = new Map<IRFunction, string>();
  /** Why the module cannot be lowered. Of the calls of one function that have the same problem, the first is listed. */
  readonly problems = new Map<string, string>();

  private readonly target: Target;
  private readonly reader: SiteReader;
  /** Clang passes small structs as scalars, which must not be promoted or extended as if they were numbers. */
  private readonly isFromClang: boolean;
  private readonly only: ReadonlySet<IRFunction> | undefined;
  /** The C types that the header gives functions, by name or as the callbacks of its own. */
  private readonly declared = new Map<IRFunction, CFunctionType>();
  private readonly chosen = new Set<IRFunction>();
  /** The functions that a call through a pointer may reach, by their type as written. */
  private readonly addressed = new Map<FunctionType, IRFunction[]>();

  constructor(module: Module, target: Target, header: CHeader | undefined, only: ReadonlySet<IRFunction> | undefined) {
    this.target = target;
    this.reader = new SiteReader(target, header);
    this.only = only;
    this.isFromClang =
      module.namedMetadata.get("llvm.ident")?.some(({ fields }) => /clang/.test(String(fields[0]))) ?? false;
    const functions = module.functions.filter((fn) => !isIntrinsic(fn));
    const calls = functions.flatMap((fn) => fn.instructions.filter(({ isCall }) => isCall));
    if (header) this.findDeclarations(functions, calls, header);
    for (const fn of functions) this.choose(fn);
    // The header's functions go first, because they show which C types the named structs stand for.
    const inOrder = [...this.chosen].sort((a, b) => Number(this.declared.has(b)) - Number(this.declared.has(a)));
    for (const fn of inOrder) this.attempt(nameOf(fn), nameOf(fn), () => this.planFunction(fn));
    for (const call of calls) {
      const { callee, block } = call;
      const caller = nameOf((block as Block).function);
      const isDirect = callee instanceof IRFunction;
      const place = `a call ${isDirect ? `of ${nameOf(callee)}` : "through a pointer"} in ${caller}`;
      this.attempt(isDirect ? nameOf(callee) : place, place, () => this.planCall(call));
    }
  }

  private attempt(subject: string, place: string, action: () => void): void {
    try {
      action();
    } catch (error) {
      if (!(error instanceof IrsmithError)) throw error;
      const key = `${subject} ${error.message}`;
      if (!this.problems.has(key)) this.problems.set(key, `${place}: ${error.message.replace(/\.?$/, ".")}`);
    }
  }

  private findDeclarations(functions: readonly IRFunction[], calls: readonly Instruction[], header: CHeader): void {
    const usable = [...header.functions.values()].filter((entry) => !entry.static && !entry.type.noPrototype);
    const bySymbol = new Map(
      usable.flatMap((entry) => [entry.name, entry.asmLabel].map((name) => [name, entry] as const)),
    );
    for (const fn of functions) {
      const entry = fn.isLocal ? undefined : bySymbol.get(unmarkedName(fn.name));
      // The header leaves out the hidden argument, so a declaration that has it is no contradiction.
      if (takesHiddenFrame(fn.name, this.target) && fn.isDeclaration) continue;
      if (entry) this.declared.set(fn, entry.type);
      if (entry?.asmLabel !== undefined && entry.name === fn.name) this.planSymbol(fn, entry.asmLabel);
      if (entry?.error) this.problems.set(nameOf(fn), `${nameOf(fn)}: ${entry.error.message}`);
    }
    for (const call of calls) {
      const params = (call.callee instanceof IRFunction && this.declared.get(call.callee)?.params) || [];
      const args = call.args.slice(call.attributes.param(0).has("sret") ? 1 : 0);
      for (const [index, { type }] of params.entries()) {
        const [argument, callback] = [args[index], type.kind === "pointer" ? type.pointee : undefined];
        if (!(argument instanceof IRFunction) || callback?.kind !== "function" || callback.noPrototype) continue;
        if (!this.declared.has(argument)) this.declared.set(argument, callback);
      }
    }
  }

  private planSymbol(fn: IRFunction, label: string): void {
    const symbol = asmLabelName(label, this.target);
    if (symbol === fn.name || this.only?.has(fn) === false) return;
    const isTaken = fn.module.getGlobal(symbol) !== undefined || [...this.symbols.values()].includes(symbol);
    if (isTaken)
      this.problems.set(nameOf(fn), `${nameOf(fn)}: its symbol is "${label}", which the module declares too.`);
    else this.symbols.set(fn, symbol);
  }

  private choose(fn: IRFunction): void {
    const isAddressed = isAddressTaken(fn);
    if (isAddressed) {
      const alike = this.addressed.get(fn.functionType) ?? [];
      this.addressed.set(fn.functionType, alike);
      alike.push(fn);
    }
    if (this.only ? this.only.has(fn) : !fn.isLocal || isAddressed) this.chosen.add(fn);
  }

  private read(site: Site, declared: CFunctionType | undefined): Reading | undefined {
    if (site.attributes.function.has(LOWERED)) return undefined;
    if (declared) return this.reader.readAs(site, declared);
    return this.isAsClangWrote(site) ? undefined : this.reader.read(site);
  }

  private planFunction(fn: IRFunction): void {
    const reading = signatures.has(fn) ? undefined : this.read(siteOfFunction(fn), this.declared.get(fn));
    if (reading === undefined) return;
    const { args, result } = reading.lowered.classification;
    const unextended = new Set(reading.args.filter((value, index) => this.lacksSign(value, args[index])));
    if (this.lacksSign(reading.result, result)) {
      const returned = fn.instructions.flatMap((instruction) =>
        instruction.opcode === "ret" ? instruction.operands : [],
      );
      if (fn.isDeclaration || !this.target.abi.countsOnExtendedResults) unextended.add(reading.result);
      else if (fn.name !== "main" && !returned.every(isNonNegative)) throw unknownSign("its result", reading.result);
    }
    if (!keepsItsTypes(reading)) checkRewritable(fn);
    this.functions.set(fn, { reading, attributes: loweredAttributes(reading, unextended) });
  }

  private planCall(call: Instruction): void {
    const { callee } = call;
    if (isIntrinsic(callee) || callee.kind === "asm") return;
    const site = siteOfCall(call);
    const calleeChange = callee instanceof IRFunction ? this.functions.get(callee) : undefined;
    const isCalleeKept = calleeChange === undefined || keepsItsTypes(calleeChange.reading);
    const extras = site.args.slice(site.fixedCount);
    if (extras.length > 0 && isCalleeKept && this.isFromClang && !extras.some(isStructValue)) return;
    const reading = callee instanceof IRFunction ? this.readDirect(site, callee) : this.readIndirect(site);
    if (reading === undefined) return;
    if (call.tail === "musttail" && !keepsItsTypes(reading))
      throw new UsageError("a musttail call cannot be rewritten");

    const { args, result } = reading.lowered.classification;
    const unextended = new Set(this.lacksSign(reading.result, result) ? [reading.result] : []);
    const given = call.args.slice(reading.result.inMemory ? 1 : 0);
    // A definition here that cannot be replaced when linking is known to count on no extension.
    const isOwn =
      callee instanceof IRFunction && !callee.isDeclaration && (callee.isLocal || callee.linkage === "external");
    for (const [index, value] of reading.args.entries()) {
      const isVariadic = index >= site.fixedCount;
      if (!this.lacksSign(value, args[index], isVariadic) || isNonNegative(given[index])) continue;
      if (isVariadic || !isOwn) throw unknownSign(`argument ${index + 1}`, value);
      unextended.add(value);
    }
    this.calls.set(call, { reading, attributes: loweredAttributes(reading, unextended) });
  }

  private readDirect(site: Site, callee: IRFunction): Reading | undefined {
    if (!this.chosen.has(callee)) return undefined;
    if (site.args.length === 1 && callee.isDeclaration && takesHiddenFrame(callee.name, this.target)) {
      throw new UsageError("on Windows it takes a hidden argument, which longjmp needs. Call it through importC");
    }
    if (this.functions.has(callee)) return this.read(site, this.declared.get(callee));
    // A function that is lowered already may have gained calls that are not.
    const isLowered = signatures.has(callee) || this.declared.has(callee) || callee.attributes.function.has(LOWERED);
    if (!isLowered || site.functionType === callee.functionType) return undefined;
    const reading = this.read(site, signatures.get(callee)?.type ?? this.declared.get(callee));
    if (reading === undefined || haveSameShape(reading.lowered.prototype.type, callee.functionType)) return reading;
    throw new UsageError(
      `its types do not lower to those of the function, ${callee.functionType}. Declare it in a header`,
    );
  }

  /** A pointer may lead to any function of the same type whose address is taken, so they all have to agree. */
  private readIndirect(site: Site): Reading | undefined {
    const reachable = (this.addressed.get(site.functionType) ?? []).filter(
      (fn) => fn.callingConvention === site.convention,
    );
    const lowered = reachable.filter((fn) => this.functions.has(fn));
    if (this.only && lowered.length === 0) return undefined;
    const declared = lowered.map((fn) => this.declared.get(fn)).find((type) => type !== undefined);
    const reading = this.read(site, declared);
    if (reading === undefined) return undefined;
    const odd = reachable.find((fn) => {
      const own = this.functions.get(fn)?.reading;
      return own ? !passAlike(own, reading) : !this.chosen.has(fn) && !keepsItsTypes(reading);
    });
    if (odd === undefined) return reading;
    const advice = this.chosen.has(odd) ? "Give the two functions different IR types" : "Lower that function too";
    throw new UsageError(`it may reach ${nameOf(odd)}, whose arguments would be passed differently. ${advice}`);
  }

  /** Compilers that paste strings often copy Clang's identification too, so a struct by value still counts. */
  private isAsClangWrote({ args, result }: Site): boolean {
    return this.isFromClang && ![result, ...args].some(isStructValue);
  }

  /** Whether a value has to be extended, and nothing says with which sign. */
  private lacksSign({ isSignKnown, type }: ReadValue, passing: Passing, isVariadic = false): boolean {
    if (isSignKnown || type.kind !== "integer") return false;
    if (isVariadic) return type.bits < 32;
    return passing.kind === "extend" && !(type.bits === 32 && this.target.signExtendsI32);
  }
}

function passAlike(a: Reading, b: Reading): boolean {
  const [first, second] = [a.lowered.prototype, b.lowered.prototype];
  const isByval = ({ params }: Prototype, index: number) => params[index].attributes.byval !== undefined;
  if (!haveSameShape(first.type, second.type)) return false;
  return first.type.params.every((_, index) => isByval(first, index) === isByval(second, index));
}

function unknownSign(what: string, { type }: ReadValue): UsageError {
  return new UsageError(
    `${what} is an ${type}, which C extends by its signedness. Declare it signext or zeroext, or give a header`,
  );
}

function checkRewritable(fn: IRFunction): void {
  if (fn.attributes.function.has("naked")) throw new UsageError("a naked function cannot be rewritten");
  if (fn.instructions.some((instruction) => instruction.isCall && instruction.tail === "musttail")) {
    throw new UsageError("a function with a musttail call cannot be rewritten");
  }
  const wrapper = usesOf(fn).find(({ user }) => user instanceof Instruction && user.isCall && isWrapper(user.callee));
  if (wrapper) throw new UsageError("it is called through a statepoint or patchpoint, which cannot be rewritten");
}
