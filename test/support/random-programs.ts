// Random integer programs, each with two readings that share no code: as calls of the builder, and as bigint arithmetic.
import fc from "fast-check";
import { i32, i64, intType, Module, ptr } from "irsmith";

const VARIABLES = 3;
const OPERATIONS = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "urem", "sdiv", "srem"];
const PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

const node = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields }, { noNullPrototype: true });
const index = fc.nat(VARIABLES - 1);
const word = fc.oneof(fc.bigInt(-3n, 9n), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n));

const { block } = fc.letrec((tie) => {
  const [value, condition, body] = [tie("value"), tie("condition"), tie("block")];
  const recursive = (name, ...choices) =>
    fc.oneof({ maxDepth: 3, depthSize: "xlarge", depthIdentifier: name }, ...choices);
  return {
    value: recursive(
      "value",
      fc.oneof(node("constant", { word }), node("variable", { index })),
      {
        weight: 3,
        arbitrary: node("binary", { operation: fc.constantFrom(...OPERATIONS), left: value, right: value }),
      },
      node("cast", { value, bits: fc.constantFrom(1, 8, 17, 32), signed: fc.boolean() }),
      node("choice", { condition, left: value, right: value, lazy: fc.boolean() }),
    ),
    condition: recursive(
      "value",
      node("compare", { predicate: fc.constantFrom(...PREDICATES), index, word }),
      node("logical", { either: fc.boolean(), left: condition, right: condition }),
    ),
    block: fc.array(tie("statement"), { minLength: 1, maxLength: 4 }),
    statement: recursive(
      "statement",
      { weight: 4, arbitrary: node("assign", { index, value }) },
      node("if", { condition, ifTrue: body, ifFalse: body }),
      node("for", { index, count: fc.nat(7), step: fc.constantFrom(1, 2, -1, -3), body }),
      node("while", { count: fc.nat(3), body }),
      node("match", { value, arms: fc.tuple(body, body, body) }),
      node("leave", { condition, how: fc.constantFrom("break", "continue") }),
    ),
  };
});

const wrap = (value) => BigInt.asIntN(64, value);
const unsigned = (value) => BigInt.asUintN(64, value);

/** Shift amounts and divisors are masked into the range in which LLVM defines the result. */
function rightMask(operation) {
  if (["shl", "lshr", "ashr"].includes(operation)) return { and: 63n, or: 0n };
  return /div|rem/.test(operation) ? { and: 0xffffn, or: 1n } : { and: -1n, or: 0n };
}

function interpret(program, inputs) {
  const variables = [...inputs];
  const arithmetic = (a, b) => ({
    add: () => a + b,
    sub: () => a - b,
    mul: () => a * b,
    and: () => a & b,
    or: () => a | b,
    xor: () => a ^ b,
    shl: () => a << b,
    lshr: () => unsigned(a) >> b,
    ashr: () => a >> b,
    udiv: () => unsigned(a) / b,
    urem: () => unsigned(a) % b,
    sdiv: () => a / b,
    srem: () => a % b,
  });
  const run = (it) => meanings[it.kind](it);
  const runBlock = (statements, inLoop) => {
    for (const statement of statements) {
      const jump = run({ ...statement, inLoop });
      if (jump !== undefined) return jump;
    }
  };
  const meanings = {
    constant: (it) => it.word,
    variable: (it) => variables[it.index],
    binary: ({ operation, left, right }) => {
      const mask = rightMask(operation);
      return wrap(arithmetic(run(left), (run(right) & mask.and) | mask.or)[operation]());
    },
    cast: (it) => (it.signed ? BigInt.asIntN : BigInt.asUintN)(it.bits, run(it.value)),
    choice: (it) => run(run(it.condition) ? it.left : it.right),
    compare: (it) => {
      const [a, b] = [variables[it.index], it.word].map(it.predicate[0] === "u" ? unsigned : wrap);
      return { eq: a === b, ne: a !== b, lt: a < b, le: a <= b, gt: a > b, ge: a >= b }[it.predicate.slice(-2)];
    },
    logical: (it) => (it.either ? run(it.left) || run(it.right) : run(it.left) && run(it.right)),
    assign: (it) => {
      variables[it.index] = run(it.value);
    },
    if: (it) => runBlock(run(it.condition) ? it.ifTrue : it.ifFalse, it.inLoop),
    for: (it) => {
      for (let counter = 0; Math.abs(counter) < it.count; counter += it.step) {
        variables[it.index] = wrap(variables[it.index] + BigInt(counter));
        if (runBlock(it.body, true) === "break") break;
      }
    },
    while: (it) => {
      for (let left = it.count; left > 0; left--) if (runBlock(it.body, true) === "break") break;
    },
    match: (it) => runBlock(it.arms[[0, 1, 1, 2][Number(run(it.value) & 3n)]], it.inLoop),
    leave: (it) => (it.inLoop && run(it.condition) ? it.how : undefined),
  };
  runBlock(program, false);
  return wrap(variables.reduce((hash, value) => hash * 31n + value));
}

function generate(b, program, inputs) {
  const variables = inputs.map((input) => b.variable(input, "v"));
  const emit = (it) => emitters[it.kind](it);
  const emitBlock = (statements, inLoop) => () => {
    for (const statement of statements) emit({ ...statement, inLoop });
  };
  const emitters = {
    constant: (it) => i64.const(it.word),
    variable: (it) => variables[it.index].get(),
    binary: ({ operation, left, right }) => {
      const mask = rightMask(operation);
      return b[operation](emit(left), b.or(b.and(emit(right), mask.and), mask.or));
    },
    cast: (it) => b.intCast(b.trunc(emit(it.value), intType(it.bits)), i64, { signed: it.signed }),
    choice: (it) =>
      it.lazy
        ? b.ifValue(
            emit(it.condition),
            () => emit(it.left),
            () => emit(it.right),
          )
        : b.select(emit(it.condition), emit(it.left), emit(it.right)),
    compare: (it) => b.icmp(it.predicate, variables[it.index].get(), it.word),
    logical: (it) => b[it.either ? "logicalOr" : "logicalAnd"](emit(it.left), () => emit(it.right)),
    assign: (it) => variables[it.index].set(emit(it.value)),
    if: (it) => b.if(emit(it.condition), emitBlock(it.ifTrue, it.inLoop), emitBlock(it.ifFalse, it.inLoop)),
    for: (it) => {
      const body = (counter) => {
        variables[it.index].set(b.add(variables[it.index].get(), counter));
        emitBlock(it.body, true)();
      };
      b.forRange(0, i64.const(it.count * Math.sign(it.step)), body, { step: it.step });
    },
    while: (it) => {
      const left = b.variable(i32.const(it.count));
      const body = () => [left.set(b.sub(left.get(), 1)), emitBlock(it.body, true)()];
      b.while(() => b.icmp("sgt", left.get(), 0), body);
    },
    match: (it) => {
      const [zero, middle, rest] = it.arms.map((arm) => emitBlock(arm, it.inLoop));
      b.match(
        b.and(emit(it.value), 3),
        [
          [0, zero],
          [[1, 2], middle],
        ],
        rest,
      );
    },
    leave: (it) => it.inLoop && b.if(emit(it.condition), () => b[it.how]()),
  };
  emitBlock(program, false)();
  b.ret(variables.map((variable) => variable.get()).reduce((hash, value) => b.add(b.mul(hash, 31), value)));
}

/** A module of `count` programs whose `main` prints each one's result, and the output that it must give. */
export function randomPrograms(seed, count) {
  const samples = fc.sample(fc.tuple(block, fc.tuple(word, word, word)), { seed, numRuns: count });
  const module = new Module("random");
  const printf = module.declare("printf", { returns: i32, params: [ptr], variadic: true });
  module.define("main", { returns: i32 }, (b) => {
    for (const [number, [program, inputs]] of samples.entries()) {
      const signature = { returns: i64, params: [i64, i64, i64] };
      const fn = module.define(`program${number}`, signature, (inner, ...params) => generate(inner, program, params));
      b.call(printf, [b.cString("%lld\n"), b.call(fn, inputs)]);
    }
    b.ret(0);
  });
  return { module, expected: samples.map(([program, inputs]) => `${interpret(program, inputs)}\n`).join("") };
}
