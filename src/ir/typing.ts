// The typing rules of instructions, written once for the builder, the readers and the verifier. A rule gives what is
// wrong, with the likely mend, or undefined. Rules see one instruction; what needs the whole function is in verify/.

import { ConstantInt, ConstantSplat, constantElement } from "./constants.ts";
import { isScalable, isSized } from "./data-layout.ts";
import { Instruction, ORDERING_MASK } from "./instruction.ts";
import { ATOMIC_OPERATIONS, FAST_MATH_BITS, FLAG_BITS, type Form, OPCODES, type Opcode } from "./opcodes.ts";
import {
  type FunctionType,
  i1,
  i32,
  isScalar,
  labelType,
  ptr,
  scalarOf,
  type Type,
  tokenType,
  vectorType,
  voidType,
} from "./types.ts";
import { Constant, type Value } from "./value.ts";

export type Fault = string | undefined;

const INTEGER_TWINS: Partial<Record<Opcode, string>> = {
  fadd: "add",
  fsub: "sub",
  fmul: "mul",
  fdiv: "sdiv or udiv",
  frem: "srem or urem",
  fneg: "neg",
  fcmp: "icmp",
};
const FLOAT_TWINS: Partial<Record<Opcode, string>> = {
  add: "fadd",
  sub: "fsub",
  mul: "fmul",
  sdiv: "fdiv",
  udiv: "fdiv",
  srem: "frem",
  urem: "frem",
  icmp: "fcmp",
};

/** A value's type. Most operands are instructions, and V8 reads a property far sooner where it sees only one class. */
export function typeOf(value: Value): Type {
  return value instanceof Instruction ? value.type : value.type;
}

/** As `instanceof Constant`, but soon done with an instruction. */
export function isConstant(value: Value): value is Constant {
  return !(value instanceof Instruction) && value instanceof Constant;
}

const widthOf = (type: Type): number => (type.kind === "integer" || type.kind === "float" ? type.bits : 0);

function sameShape(a: Type, b: Type): boolean {
  if (a.kind !== "vector" || b.kind !== "vector") return a.kind !== "vector" && b.kind !== "vector";
  return a.length === b.length && a.scalable === b.scalable;
}

/** `element`, or a vector of it with as many lanes as `shape`. */
export function shapedLike(shape: Type, element: Type): Type {
  return shape.kind === "vector" ? vectorType(element, shape.length, { scalable: shape.scalable }) : element;
}

/** The casts that turn one type into another, in words. */
function castsBetween(fromType: Type, toType: Type): string | undefined {
  if (!sameShape(fromType, toType)) return undefined;
  const from = scalarOf(fromType);
  const to = scalarOf(toType);
  const change = Math.sign(widthOf(to) - widthOf(from));
  const casts: Record<string, string | undefined> = {
    "integer integer": change < 0 ? "trunc" : from === i1 ? "zext" : "sext or zext",
    "integer float": "sitofp or uitofp",
    "integer pointer": "inttoptr",
    "float integer": "fptosi or fptoui",
    "float float": ["fptrunc", undefined, "fpext"][change + 1],
    "pointer integer": "ptrtoint",
    "pointer pointer": "addrspacecast",
  };
  return casts[`${from.kind} ${to.kind}`];
}

/** How to get a `wanted` from a value, as a sentence that follows a fault. */
export function mendFor(value: Value, wanted: Type): string {
  const type: Type = value.type;
  if (type === voidType) return ". That instruction gives no value";
  const storage = value.kind === "variable" || (value as Instruction).opcode === "alloca";
  if (storage && wanted.kind !== "pointer") return ". That is the variable's address: load it first";
  if (wanted === i1 && type.kind === "integer") return '. Compare it first, as in icmp("ne", value, 0)';
  const casts = castsBetween(type, wanted);
  return casts === undefined ? "" : `. Convert it with ${casts}`;
}

/** The fault of an operand that must have exactly one type. */
export function typeFault(what: string, value: Value, wanted: Type): Fault {
  return value.type === wanted ? undefined : `${what} must be ${wanted}, but is ${value.type}${mendFor(value, wanted)}`;
}

function pointerFault(what: string, value: Value): Fault {
  return typeOf(value).kind === "pointer" ? undefined : `${what} must be a pointer, but is ${value.type}`;
}

function pairFault(left: Value, right: Value): Fault {
  if (left.type === right.type) return undefined;
  const leftIsOdd = left.type.kind === "pointer" || left.type === voidType || widthOf(left.type) < widthOf(right.type);
  const mend = leftIsOdd ? mendFor(left, right.type) : mendFor(right, left.type);
  const which = mend.replace("Convert it", `Convert the ${leftIsOdd ? left.type : right.type}`);
  return `the operands must have the same type, but are ${left.type} and ${right.type}${which}`;
}

function domainFault(instruction: Instruction, type: Type): Fault {
  const { domain, name } = instruction.info;
  const { kind } = scalarOf(type);
  if (kind === domain || (kind === "pointer" && name === "icmp")) return undefined;
  const twin = kind === "float" ? FLOAT_TWINS[name] : kind === "integer" ? INTEGER_TWINS[name] : undefined;
  const mend = twin
    ? `. Use ${twin}`
    : kind === "pointer"
      ? ". Load the value first, or use gep to move a pointer"
      : "";
  return `it takes ${domain === "float" ? "floating-point values" : "integers"}, not ${type}${mend}`;
}

/** The rule of arithmetic and comparisons. */
export function binaryFault(instruction: Instruction): Fault {
  const left = instruction.first as Value;
  const right = instruction.second as Value;
  const type = typeOf(left);
  if (typeOf(right) === type && type.kind === instruction.info.domain) return undefined;
  return pairFault(left, right) ?? domainFault(instruction, type);
}

function valueFault(what: string, type: Type): Fault {
  const isValue = type.kind !== "void" && type.kind !== "function" && type.kind !== "label" && type.kind !== "metadata";
  return isValue ? undefined : `${what} cannot have type ${type}`;
}

type CastRule = readonly [from: Type["kind"], to: Type["kind"], widthChange?: 1 | -1];

const CAST_RULES = new Map<Opcode, CastRule>([
  ["trunc", ["integer", "integer", -1]],
  ["zext", ["integer", "integer", 1]],
  ["sext", ["integer", "integer", 1]],
  ["fptrunc", ["float", "float", -1]],
  ["fpext", ["float", "float", 1]],
  ["fptoui", ["float", "integer"]],
  ["fptosi", ["float", "integer"]],
  ["uitofp", ["integer", "float"]],
  ["sitofp", ["integer", "float"]],
  ["ptrtoint", ["pointer", "integer"]],
  ["ptrtoaddr", ["pointer", "integer"]],
  ["inttoptr", ["integer", "pointer"]],
  ["addrspacecast", ["pointer", "pointer"]],
]);

function canBitcast(from: Type, to: Type): boolean {
  const lanes = (type: Type): number => (type.kind === "vector" ? type.length : 1);
  if (isScalable(from) !== isScalable(to)) return false;
  if (scalarOf(from).kind === "pointer" || scalarOf(to).kind === "pointer") {
    return scalarOf(from) === scalarOf(to) && lanes(from) === lanes(to);
  }
  if (from.kind === "target" || from.kind === "token" || from.kind === "label") return to.kind === from.kind;
  const bits = (type: Type): number => (type.kind === "x86_amx" ? 8192 : lanes(type) * widthOf(scalarOf(type)));
  return bits(from) > 0 && bits(from) === bits(to);
}

function canCast(opcode: Opcode, from: Type, to: Type): boolean {
  const rule = CAST_RULES.get(opcode);
  if (rule === undefined) return canBitcast(from, to);
  if (from.kind === "vector" && to.kind === "vector") {
    return sameShape(from, to) && canCast(opcode, from.element, to.element);
  }
  if (from.kind !== rule[0] || to.kind !== rule[1] || from === to) return false;
  return rule.length === 2 || Math.sign(widthOf(to) - widthOf(from)) === rule[2];
}

/** The rule of casts, for instructions and constant expressions alike. */
export function castFault(opcode: Opcode, from: Type, to: Type): Fault {
  if (canCast(opcode, from, to)) return undefined;
  const casts = castsBetween(from, to);
  const mend = from === to ? ". It has that type already" : casts === undefined ? "" : `. Use ${casts}`;
  return `it cannot turn ${from} into ${to}${mend}`;
}

function unsizedFault(what: string, type: Type): Fault {
  if (isSized(type)) return undefined;
  const mend = type.kind === "struct" && type.opaque ? ". Give it fields with setBody first" : "";
  return `${what} must have a size, which ${type} has not${mend}`;
}

/** The type that the second and later indices of a `getelementptr` reach, or the fault as a string. */
export function gepReach(elementType: Type, indices: readonly Value[]): Type | string {
  let reached = elementType;
  for (let at = 1; at < indices.length; at++) {
    if (reached.kind === "array" || reached.kind === "vector") {
      reached = reached.element;
      continue;
    }
    if (reached.kind !== "struct") {
      if (at > 1 || reached.kind !== "pointer") return `index ${at} steps into ${reached}, which has no elements`;
      return `index 1 steps into ${reached}, which has no elements. Give the type of the value that is pointed to, such as the struct or array, not the pointer's type`;
    }
    const field = fieldNumber(indices[at]);
    if (field === undefined) {
      const found = `${indices[at] instanceof Constant ? "a constant" : "a computed"} ${indices[at].type}`;
      return `index ${at} picks a field of ${reached}, so it must be a constant i32, but is ${found}. Pass a plain number or i32.const(n), or use structGep`;
    }
    if (field >= reached.fields.length)
      return `${reached} has ${reached.fields.length} fields, so there is no field ${field}`;
    reached = reached.fields[field];
  }
  return reached;
}

function fieldNumber(index: Value): number | undefined {
  const type: Type = index.type;
  if (scalarOf(type) !== i32) return undefined;
  if (index instanceof ConstantInt) return Number(index.unsigned);
  if (type.kind !== "vector" || type.scalable) return undefined;
  const count = index instanceof ConstantSplat || index.kind === "zero" ? 1 : type.length;
  let field: number | undefined;
  for (let lane = 0; lane < count; lane++) {
    const element = constantElement(index, lane);
    if (!(element instanceof ConstantInt) || (lane > 0 && Number(element.unsigned) !== field)) return undefined;
    field = Number(element.unsigned);
  }
  return field;
}

/** The type of a `getelementptr`: a vector of pointers if any operand is a vector. */
export function gepType(pointer: Value, indices: readonly Value[]): Type {
  const type: Type = pointer.type;
  if (type.kind !== "pointer") return type;
  for (const index of indices) if (index.type.kind === "vector") return shapedLike(index.type, type);
  return type;
}

/** The rule of `getelementptr`, for instructions and constant expressions alike. */
export function gepFault(elementType: Type, pointer: Value, indices: readonly Value[]): Fault {
  if (scalarOf(pointer.type).kind !== "pointer") {
    const mend =
      pointer.type.kind === "struct" || pointer.type.kind === "array" ? ". For a value, use extractValue" : "";
    return `the base must be a pointer, but is ${pointer.type}${mend}`;
  }
  if (indices.length === 0) return undefined;
  for (const index of indices) {
    const type: Type = index.type;
    if (type.kind === "integer") continue;
    if (scalarOf(type).kind !== "integer") return `an index must be an integer, but one is ${type}`;
    if (!sameShape(type, gepType(pointer, indices))) return "the vector operands must have the same number of lanes";
  }
  const reach = gepReach(elementType, indices);
  if (typeof reach === "string") return reach;
  if (elementType.kind === "struct" && isScalable(elementType))
    return `it cannot step over ${elementType}, which is scalable`;
  return unsizedFault("the type that it steps over", elementType);
}

/** Whether a `getelementptr` with one index is surely right. That is the commonest form, and needs no list of indices. */
export function isPlainGep(elementType: Type, pointer: Value, index: Value): boolean {
  return isScalar(elementType) && typeOf(pointer) === ptr && typeOf(index).kind === "integer";
}

/** The type that an `extractvalue` or `insertvalue` reaches, or the fault as a string. */
export function aggregateReach(aggregate: Type, indices: readonly number[]): Type | string {
  if (indices.length === 0) return "it needs at least one index";
  let reached = aggregate;
  for (const index of indices) {
    if (reached.kind !== "struct" && reached.kind !== "array") {
      const mend = reached.kind === "vector" ? ". Use extractElement or insertElement" : "";
      return `${reached} is not a struct or an array${reached.kind === "pointer" ? ". For memory, use gep" : mend}`;
    }
    const length = reached.kind === "struct" ? reached.fields.length : reached.length;
    if (!Number.isInteger(index) || index < 0 || index >= length) return `${reached} has no element ${index}`;
    reached = reached.kind === "struct" ? reached.fields[index] : reached.element;
  }
  return reached;
}

function atomicSizeFault(type: Type): Fault {
  if (isScalable(type)) return `an atomic access cannot have the scalable type ${type}`;
  const bits = widthOf(scalarOf(type)) * (type.kind === "vector" ? type.length : 1);
  if (bits === 0 || (bits >= 8 && (bits & (bits - 1)) === 0)) return undefined;
  return `an atomic access must be a power of two of whole bytes, which ${type} is not`;
}

function accessFault(instruction: Instruction, type: Type, refused: "acquire" | "release"): Fault {
  if ((instruction.bits & ORDERING_MASK) === 0) return unsizedFault("the value", type);
  const { ordering } = instruction;
  if (ordering === refused || ordering === "acq_rel") return `it cannot have the ordering ${ordering}`;
  const { kind } = scalarOf(type);
  if (kind !== "integer" && kind !== "float" && kind !== "pointer")
    return `an atomic access takes numbers and pointers, not ${type}`;
  return atomicSizeFault(type);
}

/** The rule of `load`. */
export function loadFault(instruction: Instruction): Fault {
  return (
    pointerFault("the address", instruction.first as Value) ?? accessFault(instruction, instruction.type, "release")
  );
}

/** The rule of `store`. */
export function storeFault(instruction: Instruction): Fault {
  const type = typeOf(instruction.first as Value);
  const address = pointerFault("the address", instruction.second as Value);
  if (address === undefined) return accessFault(instruction, type, "acquire");
  return type.kind === "pointer" ? `${address}. The value comes first, and then the address` : address;
}

function cmpxchgFault(instruction: Instruction): Fault {
  const [pointer, expected, replacement] = instruction.operands;
  const { ordering, failureOrdering } = instruction;
  if (ordering === "unordered") return "it cannot have the ordering unordered";
  if (["unordered", "release", "acq_rel"].includes(failureOrdering))
    return `its failure ordering cannot be ${failureOrdering}`;
  if (expected.type.kind !== "integer" && expected.type.kind !== "pointer")
    return `it takes integers and pointers, not ${expected.type}`;
  return pointerFault("the address", pointer) ?? pairFault(expected, replacement) ?? atomicSizeFault(expected.type);
}

function atomicRmwFault(instruction: Instruction): Fault {
  const type: Type = instruction.operand(1).type;
  const { domain } = ATOMIC_OPERATIONS[instruction.operation];
  const kind = domain === "float" ? scalarOf(type).kind : type.kind;
  const suits = domain === "any" ? kind === "integer" || kind === "float" || kind === "pointer" : kind === domain;
  if (!suits) return `the operation ${instruction.operation} cannot take ${type}`;
  if (instruction.ordering === "unordered") return "it cannot have the ordering unordered";
  return pointerFault("the address", instruction.operand(0)) ?? atomicSizeFault(type);
}

function takesFastMath(type: Type): boolean {
  if (type.kind === "array") return takesFastMath(type.element);
  if (type.kind !== "struct") return scalarOf(type).kind === "float";
  const [first] = type.fields;
  return (
    type.name === undefined &&
    type.fields.every((field) => field === first) &&
    first !== undefined &&
    scalarOf(first).kind === "float"
  );
}

function fastMathFault({ bits, type }: Instruction): Fault {
  if ((bits & FAST_MATH_BITS) === 0 || takesFastMath(type)) return undefined;
  return `fast-math flags need a floating-point result, not ${type}`;
}

/** The rule of `phi`. */
export function phiFault(instruction: Instruction): Fault {
  const { type } = instruction;
  if (type === tokenType) return "a phi cannot have type token";
  for (let index = 0, count = instruction.operandCount; index < count; index += 2) {
    const value = instruction.operandAt(index) as Value;
    if (typeOf(value) !== type) return typeFault("each incoming value", value, type);
    if (instruction.operandAt(index + 1)?.type !== labelType) return blocksFault(instruction, index + 1, index + 2);
  }
  return type === labelType ? undefined : (valueFault("a phi", type) ?? fastMathFault(instruction));
}

function selectFault(instruction: Instruction): Fault {
  const [condition, ifTrue, ifFalse] = instruction.operands;
  if (ifTrue.type === tokenType || ifTrue.type === voidType)
    return `it cannot choose between values of type ${ifTrue.type}`;
  const wanted = condition.type.kind === "vector" ? shapedLike(ifTrue.type, i1) : i1;
  return pairFault(ifTrue, ifFalse) ?? typeFault("the condition", condition, wanted) ?? fastMathFault(instruction);
}

/** The fault of a number of arguments. */
export function arityFault(type: FunctionType, count: number): Fault {
  const fixed = type.params.length;
  if (count === fixed || (count > fixed && type.variadic)) return undefined;
  const wanted = `${type.variadic ? "at least " : ""}${fixed} argument${fixed === 1 ? "" : "s"}`;
  return `a function of type ${type} takes ${wanted}, but was given ${count}`;
}

/** The rule of `call`, `invoke` and `callbr`. */
export function callFault(instruction: Instruction): Fault {
  const { functionType, argumentCount, bundles } = instruction.site;
  const fault = pointerFault("the callee", instruction.first as Value) ?? arityFault(functionType, argumentCount);
  if (fault !== undefined) return fault;
  for (let index = 0; index < argumentCount; index++) {
    const argument = instruction.operandAt(index + 1) as Value;
    const type = typeOf(argument);
    const wanted = index < functionType.params.length ? functionType.params[index] : type;
    if (type !== wanted) return typeFault(`argument ${index + 1}`, argument, wanted);
    if (wanted === voidType) return `argument ${index + 1} is an instruction that gives no value`;
  }
  if (!instruction.info.terminator) return fastMathFault(instruction);
  return blocksFault(
    instruction,
    bundles.reduce((total, bundle) => total + bundle.count, 1 + argumentCount),
  );
}

function laneFault(vector: Value, index: Value): Fault {
  if (vector.type.kind !== "vector") return `it takes a vector, not ${vector.type}`;
  return index.type.kind === "integer" ? undefined : `the index must be an integer, but is ${index.type}`;
}

/** The rule of `shufflevector`, for instructions and constant expressions alike. */
export function shuffleFault(left: Value, right: Value, mask: Value): Fault {
  const type: Type = left.type;
  const maskType: Type = mask.type;
  if (type.kind !== "vector") return `it takes vectors, not ${type}`;
  if (maskType.kind !== "vector" || maskType.element !== i32 || maskType.scalable !== type.scalable) {
    return `the mask must be a vector of i32 that is scalable just when the operands are, but is ${maskType}`;
  }
  if (mask.kind === "zero" || mask.kind === "undef" || mask.kind === "poison") return pairFault(left, right);
  if (type.scalable) return "the mask for scalable vectors must be zero or poison";
  const lanes = mask instanceof ConstantSplat ? 1 : maskType.length;
  for (let lane = 0; lane < lanes; lane++) {
    const element = constantElement(mask, lane);
    if (element === undefined || element.kind === "expression") return "the mask must be a plain constant";
    if (element instanceof ConstantInt && element.unsigned >= 2 * type.length) {
      return `the mask picks lane ${element.unsigned}, but the operands have ${2 * type.length} between them`;
    }
  }
  return pairFault(left, right);
}

function aggregateFault(instruction: Instruction): Fault {
  const reach = aggregateReach(instruction.operand(0).type, instruction.indices);
  if (typeof reach === "string") return reach;
  return instruction.second === null ? undefined : typeFault("the element", instruction.second, reach);
}

/** The rule of `ret` in a function with the result type `returns`. */
export function returnFault(value: Value | null, returns: Type): Fault {
  if (value === null) return returns === voidType ? undefined : `the function returns ${returns}, so it needs a value`;
  if (returns === voidType)
    return `the function returns void, but was given ${value.type}. Pass no value, or set "returns"`;
  return typeFault("the function's result", value, returns);
}

function blocksFault(instruction: Instruction, start: number, end = instruction.operandCount): Fault {
  for (let index = start; index < end; index++) {
    const { type } = instruction.operand(index);
    if (type !== labelType) return `it needs a block where it has a value of type ${type}`;
  }
  return undefined;
}

/** The rule of `br`. */
export function branchFault(instruction: Instruction): Fault {
  if (instruction.second === null) return blocksFault(instruction, 0, 1);
  return typeFault("the condition", instruction.first as Value, i1) ?? blocksFault(instruction, 1, 3);
}

function switchFault(instruction: Instruction): Fault {
  const { type } = instruction.operand(0);
  if (type.kind !== "integer") return `it takes an integer, not ${type}`;
  const seen = new Set<number | bigint>();
  for (const [value, block] of instruction.cases) {
    if (!(value instanceof ConstantInt) || value.type !== type) return `each case must be a constant ${type}`;
    if (block.type !== labelType) return "each case must go to a block";
    if (seen.size === seen.add(value.raw).size) return `the case ${value.raw} is there twice`;
  }
  return blocksFault(instruction, 1, 2);
}

function padFault(what: string, pad: Value, opcodes: readonly Opcode[], mayBeNone: boolean): Fault {
  if (opcodes.includes((pad as Instruction).opcode) || (mayBeNone && pad === tokenType.zero())) return undefined;
  return `${what} must be a ${opcodes.join(" or a ")}${mayBeNone ? ", or none" : ""}`;
}

function catchSwitchFault(instruction: Instruction): Fault {
  if (instruction.operandCount < (instruction.bits & FLAG_BITS.unwinds ? 3 : 2)) return "it needs at least one handler";
  return (
    padFault("the parent", instruction.operand(0), ["catchpad", "cleanuppad"], true) ?? blocksFault(instruction, 1)
  );
}

function landingPadFault(instruction: Instruction): Fault {
  const clauses = instruction.operands;
  if (clauses.length === 0 && !instruction.hasFlag("cleanup")) return "it needs a clause, or to be a cleanup";
  for (const clause of clauses) {
    if (clause instanceof Constant && (clause.type.kind === "pointer" || clause.type.kind === "array")) continue;
    return "a clause must be a constant pointer to catch, or a constant array to filter";
  }
  return undefined;
}

const RULES: Record<Form, (instruction: Instruction) => Fault> = {
  binary: binaryFault,
  compare: binaryFault,
  unary: (it) => (it.info.domain === undefined ? valueFault("the operand", it.type) : domainFault(it, it.type)),
  cast: (it) => castFault(it.info.name, typeOf(it.first as Value), it.type),
  alloca: (it) => {
    const { type } = it.operand(0);
    return type.kind === "integer"
      ? unsizedFault("the type", it.elementType)
      : `the count must be an integer, not ${type}`;
  },
  load: loadFault,
  store: storeFault,
  getelementptr: (it) => gepFault(it.elementType, it.operand(0), it.operands.slice(1)),
  fence: ({ ordering }) =>
    ordering === "unordered" || ordering === "monotonic" ? `it cannot be ${ordering}` : undefined,
  cmpxchg: cmpxchgFault,
  atomicrmw: atomicRmwFault,
  phi: phiFault,
  select: selectFault,
  call: callFault,
  va_arg: (it) => (it.type.kind === "void" || it.type.kind === "function" ? `it cannot give ${it.type}` : undefined),
  extractelement: (it) => laneFault(it.operand(0), it.operand(1)),
  insertelement: (it) =>
    laneFault(it.operand(0), it.operand(2)) ?? typeFault("the element", it.operand(1), scalarOf(it.type)),
  shufflevector: (it) => shuffleFault(it.operand(0), it.operand(1), it.operand(2)),
  extractvalue: aggregateFault,
  insertvalue: aggregateFault,
  ret: (it) => it.block && returnFault(it.first, it.block.function.functionType.returns),
  br: branchFault,
  switch: switchFault,
  indirectbr: (it) => pointerFault("the address", it.operand(0)) ?? blocksFault(it, 1),
  unreachable: () => undefined,
  resume: (it) => valueFault("the exception", it.operand(0).type),
  landingpad: landingPadFault,
  catchswitch: catchSwitchFault,
  pad: (it) =>
    it.opcode === "catchpad"
      ? padFault("the parent", it.operand(0), ["catchswitch"], false)
      : padFault("the parent", it.operand(0), ["catchpad", "cleanuppad"], true),
  catchret: (it) => padFault("what it leaves", it.operand(0), ["catchpad"], false) ?? blocksFault(it, 1),
  cleanupret: (it) => padFault("what it leaves", it.operand(0), ["cleanuppad"], false) ?? blocksFault(it, 1),
};

const OPCODE_RULES = Object.values(OPCODES).map(({ form }) => RULES[form]);

/** What is wrong with an instruction's operands, if anything. Its result type is taken to be the right one for them. */
export function instructionFault(instruction: Instruction): Fault {
  return OPCODE_RULES[instruction.info.index](instruction);
}
