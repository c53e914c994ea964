// Statements. Every jump goes to one of the builder's labels, so it runs the cleanups of the scopes that it leaves.
import type { Label } from "../../build/scopes/labels.ts";
import {
  type Block,
  type Call,
  type Cleanup,
  type Declaration,
  type Expression,
  hasVariableSize,
  type If,
  type Loop,
  type Return,
  type Statement,
  type Switch,
} from "../../c/syntax/tree.ts";
import { type ConstantInt, wrappedInt } from "../../ir/constants.ts";
import { type IntegerType, ptr } from "../../ir/types.ts";
import { emitAssembly } from "./assembly.ts";
import { emitCall, emitTailCall } from "./calls.ts";
import { branchOn, knownTruth } from "./conditions.ts";
import { emit, emitEffects, emitValue } from "./expressions.ts";
import type { Frame } from "./frame.ts";
import { emitReturn } from "./functions.ts";
import { emitInitializer } from "./initializers.ts";
import { allocateScoped, variablePlace } from "./lvalues.ts";
import { allocateArray, emitSize } from "./variable-lengths.ts";

/** A case range of more values than this is tested by a comparison, in place of a case for each. */
const MOST_CASES_IN_RANGE = 64n;
/** Smaller variables mostly end up in registers, where lifetime markers would only slow the compiler. */
const LEAST_SCOPED_SIZE = 32;

export function emitStatements(f: Frame, statements: readonly Statement[]): void {
  for (const statement of statements) emitStatement(f, statement);
}

export function emitStatement(f: Frame, s: Statement): void {
  const { b } = f;
  if (s.kind === "label") {
    f.at(s.offset);
    f.place(s.label);
    if (!s.isCase) f.debug?.label(s.label.name);
    return;
  }
  if (b.isTerminated && s.kind !== "block") {
    if (!hasLabel(s, true)) return;
    f.reopen();
  }
  f.at(s.offset);
  switch (s.kind) {
    case "expression":
      if (s.value.kind === "call") emitCall(f, s.value, true);
      else emitEffects(f, s.value);
      break;
    case "block":
      if (f.debug) f.debug.block(s, () => emitBlock(f, s));
      else emitBlock(f, s);
      break;
    case "declaration":
      emitDeclaration(f, s);
      break;
    case "if":
      emitIf(f, s);
      break;
    case "loop":
      emitLoop(f, s);
      break;
    case "switch":
      emitSwitch(f, s);
      break;
    case "goto":
      b.goto(f.label(s.label));
      break;
    case "return":
      emitReturnStatement(f, s);
      break;
    case "static":
      // Other code may rely on one that is never named: through a section, or from assembly.
      if (s.variable.attributes?.used || f.debug) f.unit.global(s.variable);
      break;
    case "cleanup":
      emitCleanup(f, s);
      break;
    case "computed goto":
      emitComputedGoto(f, s.address);
      break;
    case "assembly":
      emitAssembly(f, s);
      break;
  }
}

/** Whether a jump from outside can enter a statement. If not, it can be left out where it cannot be fallen into. */
function hasLabel(s: Statement | undefined, countsCases: boolean): boolean {
  switch (s?.kind) {
    case "label":
      return countsCases || !s.isCase;
    case "block":
      return s.body.some((inner) => hasLabel(inner, countsCases));
    case "if":
      return s.arms.some(({ body }) => hasLabel(body, countsCases)) || hasLabel(s.otherwise, countsCases);
    case "loop":
      return hasLabel(s.body, countsCases);
    case "switch":
      return hasLabel(s.body, false);
    default:
      return false;
  }
}

/** Large variables get a scope of the builder's, so that those of different blocks can share stack. */
function emitBlock(f: Frame, { body }: Block): void {
  if (f.hasTailCall || f.b.isTerminated || !body.some((s) => declaresLarge(f, s))) {
    emitStatements(f, body);
    return;
  }
  f.b.scope(() => {
    for (const s of body) if (declaresLarge(f, s)) allocateScoped(f, s.variable);
    emitStatements(f, body);
  });
}

function declaresLarge(f: Frame, s: Statement): s is Declaration {
  // The unnamed one holds the value of a statement expression, and outlives the block.
  return s.kind === "declaration" && s.variable.name !== "" && f.shape(s.variable.type).size >= LEAST_SCOPED_SIZE;
}

function emitDeclaration(f: Frame, { variable, initializer }: Declaration): void {
  const isVariable = hasVariableSize(variable.type);
  const place = isVariable ? allocateArray(f, variable) : variablePlace(f, variable);
  f.debug?.local(variable, place);
  if (!initializer) return;
  if (isVariable) f.b.memset(place.address, 0, emitSize(f, variable.type), { align: place.align });
  else emitInitializer(f, place, variable.type, initializer);
}

function emitCleanup(f: Frame, { declaration, call, body }: Cleanup): void {
  const { b } = f;
  b.scope(() => {
    if (hasVariableSize(declaration.variable.type)) {
      const stack = b.intrinsic("stacksave", [], { returns: ptr });
      b.defer(() => b.intrinsic("stackrestore", [stack]), { on: "exit" });
    }
    emitDeclaration(f, declaration);
    if (call) b.defer(() => emitEffects(f, call), { on: "exit" });
    emitStatements(f, body);
  });
}

/** Ends the current block with a jump that belongs to no line, so that a debugger does not stop at it. */
function fallTo(f: Frame, label: Label): void {
  const { b } = f;
  const { location } = b;
  b.location = undefined;
  if (!b.isTerminated) b.goto(label);
  b.location = location;
}

function emitIf(f: Frame, { arms, otherwise }: If): void {
  const { b } = f;
  const end = b.label("if.end");
  let isEndReached = false;
  let last = otherwise;
  for (const [index, { condition, body }] of arms.entries()) {
    const known = knownTruth(f, condition);
    if (known === false && !hasLabel(body, true)) continue;
    if (known && !hasLabel({ kind: "if", offset: 0, arms: arms.slice(index + 1), otherwise }, true)) {
      last = body;
      break;
    }
    const isLast = index === arms.length - 1 && !otherwise;
    const then = b.label("if.then");
    const rest = isLast ? end : b.label("if.else");
    f.at(condition.offset);
    branchOn(f, condition, then, rest);
    b.place(then);
    emitStatement(f, body);
    isEndReached ||= isLast || !b.isTerminated;
    fallTo(f, end);
    if (!isLast) b.place(rest);
  }
  if (last) emitStatement(f, last);
  if (!isEndReached) return;
  fallTo(f, end);
  b.place(end);
}

function emitLoop(f: Frame, { condition, step, body, testsFirst, exit, next }: Loop): void {
  const { b } = f;
  const known = condition ? knownTruth(f, condition) : true;
  // The `do { ... } while (0)` of macros is no loop.
  if (known === false && !testsFirst) {
    emitStatement(f, body);
    for (const label of [next, exit]) if (f.labels.has(label)) f.place(label);
    return;
  }
  const start = b.label("loop");
  b.place(start);
  if (condition && testsFirst && !known) {
    const inside = b.label("loop.body");
    f.at(condition.offset);
    branchOn(f, condition, inside, f.label(exit));
    b.place(inside);
  }
  emitStatement(f, body);
  if (f.labels.has(next)) f.place(next);
  if (!b.isTerminated) {
    const tail = step ?? condition;
    if (tail) f.at(tail.offset);
    if (step) emitEffects(f, step);
    if (condition && !testsFirst) branchOn(f, condition, start, f.label(exit));
    else b.goto(start);
  }
  if (f.labels.has(exit)) f.place(exit);
}

function emitSwitch(f: Frame, { value, cases, otherwise, body, exit }: Switch): void {
  const { b } = f;
  const subject = emitValue(f, value);
  const constant = (number: bigint) => wrappedInt(subject.type as IntegerType, number);
  const entries: [ConstantInt, Label][] = [];
  for (const { low, high, label } of cases) {
    if (high - low < MOST_CASES_IN_RANGE) {
      for (let number = low; number <= high; number++) entries.push([constant(number), f.label(label)]);
    } else {
      const rest = b.label("switch.range");
      b.condBr(b.icmp("ule", b.sub(subject, constant(low)), constant(high - low)), f.label(label), rest);
      b.place(rest);
    }
  }
  b.switch(subject, f.label(otherwise ?? exit), entries);
  emitStatement(f, body);
  if (f.labels.has(exit)) f.place(exit);
}

/** One indirect branch serves them all, as in Clang: a branch for each would give a number of edges that is squared. */
function emitComputedGoto(f: Frame, address: Expression): void {
  const { b } = f;
  const value = emitValue(f, address);
  const isFirst = !f.dispatch;
  f.dispatch ??= { label: b.label("dispatch"), destination: b.alloca(ptr, "destination") };
  const { label, destination } = f.dispatch;
  b.store(value, destination);
  fallTo(f, label);
  if (!isFirst) return;
  b.place(label);
  b.indirectBr(
    b.load(ptr, destination),
    [...f.addressedLabels].map((target) => f.label(target)),
  );
}

function emitReturnStatement(f: Frame, { value, offset, isTailCall }: Return): void {
  if (isTailCall) {
    emitTailCall(f, value as Call);
    return;
  }
  const result = value && emit(f, value);
  f.at(offset);
  emitReturn(f, result);
}
