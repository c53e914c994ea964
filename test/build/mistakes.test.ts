import { arrayType, double, i1, i8, i32, i64, namedStruct, ptr, structType, vectorType, verify } from "irsmith";
import { expect, test } from "vitest";
import { define, x86Module } from "../support/building.ts";

const point = namedStruct("Point", [i32, i32]);
const params = { n: i32, wide: i64, real: double, p: ptr };

const MISTAKES = [
  [({ b, n }) => b.icmp("slt", b.trunc(n, i8), 200), /200 does not fit a signed i8/],
  [({ b, n }) => b.sdiv(n, 2 ** 31), /2147483648 does not fit a signed i32/],
  [
    ({ b, n, wide }) => b.add(n, wide),
    /^add: .* are i32 and i64\. Convert the i32 with sext or zext\. \(in function @f, block %entry\)$/,
  ],
  [({ b, real }) => b.add(real, real), /takes integers, not double\. Use fadd/],
  [({ b, n }) => b.fcmp("oeq", n, n), /Use icmp/],
  [({ b, n }) => b.icmp("lt", n, n), /one of eq, ne, ugt/],
  [({ b, n }) => b.add(1, n), /Give it a type, as in i32.const\(1\)/],
  [({ b, n }) => b.add(n, undefined), /was given undefined/],
  [({ b, n }) => b.add(n, 2 ** 40), /does not fit in i32.*block %entry/],
  [({ b, n }) => b.add(n, n, { nws: true }), /no option "nws"\. Did you mean "nsw"\?/],
  [({ b, n }) => b.add(n, n, n), /last argument is a name or options/],
  [({ b, n }) => b.add(b.alloca(i32), n), /address: load it first/],
  [({ b, n }) => b.add(b.variable(n), n), /call its get\(\)/],
  [({ b, n }) => b.trunc(n, i64), /cannot turn i32 into i64\. Use sext or zext/],
  [({ b, p }) => b.bitcast(p, i64), /Use ptrtoint/],
  [({ b, n }) => b.intCast(n, i64), /signed: true/],
  [({ b, p }) => b.gep(ptr, p, [0, 1]), /type of the value that is pointed to.*not the pointer's type/],
  [({ b, p }) => b.structGep(ptr, p, 1), /needs the struct's type/],
  [({ b, p, n }) => b.gep(point, p, [0, n]), /must be a constant i32, but is a computed i32.*structGep/],
  [({ b, p }) => b.gep(point, p, [0, i64.const(1)]), /must be a constant i32, but is a constant i64/],
  [({ b, p }) => b.structGep(point, p, 2), /has 2 fields, so there is no field 2/],
  [({ b, p }) => b.load(namedStruct("Hidden"), p), /setBody/],
  [({ b, p }) => b.load(p), /needs a type/],
  [({ b, p, n }) => b.store(p, n), /The value comes first/],
  [({ b, p }) => b.load(i32, p, { align: 3 }), /power of two/],
  [({ b, p }) => b.load(i32, p, { ordering: "release" }), /cannot have the ordering release/],
  [({ b, p, n }) => b.atomicrmw("fadd", p, n), /fadd cannot take i32/],
  [({ b, p }) => b.cmpxchg(p, i1.const(0), 1), /power of two in whole bytes/],
  [({ b, n }) => b.condBr(n, b.block, b.block), /must be i1, but is i32\. Compare it first/],
  [({ b, n }) => b.br(n), /needs a block/],
  [({ b, n }) => b.ret(n), /returns void/],
  [({ b, n }) => [b.ret(), b.add(n, n)], /already ends in ret/],
  [({ b, n }) => [b.add(n, n), b.phi(i32)], /only phis may come before it/],
  [({ b, wide }) => b.phi(i32).addIncoming(wide, b.block), /has type i32, so it cannot take a value of type i64/],
  [
    ({ b, n }) =>
      b.switch(n, b.block, [
        [1, b.block],
        [1, b.block],
      ]),
    /case 1 appears twice/,
  ],
  [({ b, n }) => b.call(b.function, [n]), /for @f, .* takes 4 arguments, but was given 1/],
  [({ b, n, p }) => b.call(b.function, [n, n, 1, p]), /argument 2 must be i64, but is i32/],
  [({ b, p }) => b.call(p), /Give the option "type"/],
  [({ b }) => b.call(x86Module().declare("g")), /in another module/],
  [({ b, n }) => b.intrinsic("ctpopp", [n]), /Did you mean "ctpop"/],
  [
    ({ b, n }) => b.intrinsic("ctlz", [n, b.icmp("eq", n, 0)]),
    /argument 2 of llvm.ctlz.i32 must be a literal constant/,
  ],
  [({ b }) => b.extractValue(structType([i8]).poison(), 1), /has no element 1/],
  [({ b }) => b.extractElement(vectorType(i8, 2).poison(), 2), /has no lane 2/],
  [({ b, n }) => b.aggregate(arrayType(i64, 1), [n]), /element 0 must be i64/],
  [({ b }) => b.landingPad(ptr, { cleanup: true }), /personality/],
  [({ b }) => b.break(), /not inside a loop/],
  [({ b, n }) => b.if(b.icmp("eq", n, 0), b.add(n, 1)), /needs a function that emits the code/],
  [
    ({ b, n, real }) =>
      b.ifValue(
        b.icmp("eq", n, 0),
        () => n,
        () => real,
      ),
    /must be i32, but is double/,
  ],
  [({ b, n, real }) => b.variable(n, "count").set(real), /"count" must be i32, but is double/],
  [({ b, n }) => b.add(n, 1, null), /last argument is a name or options, but is null/],
  [({ b, p }) => b.icmp("eq", p, null), /use ptr\.null\(\)/],
  [({ b }) => b.br("entry"), /Make a block with addBlock/],
  [({ b }) => b.call("f"), /Use module\.getFunction/],
  [({ b }) => b.call(b.module.declare("g"), [], { callingConvention: "fastcc" }), /a fastcc call is undefined/],
  [({ b }) => b.call(b.module.declare("g"), [], { bundles: [{ tag: "deopt" }] }), /a bundle is \{ tag, operands \}/],
  [({ b, n }) => b.intrinsic(undefined, [n]), /needs a name/],
  [({ b, n }) => b.match(n, [1, () => undefined]), /list of pairs/],
  [({ b, n }) => b.switch(n, b.addBlock(), [1, b.block]), /list of pairs/],
  [({ b, n }) => b.phi(i32, [n, b.block]), /list of pairs/],
  [({ b, n }) => b.variable(i32, n), /an initial value or a type, not both/],
  [({ b, p }) => b.structGep(point, p, -1), /no field -1/],
  [({ b }) => b.forRange(i8.const(0), 200, () => undefined), /200 does not fit a signed i8/],
  [({ b, n }) => b.forRange(n, -1, () => undefined, { step: -1, unsigned: true }), /-1 does not fit an unsigned i32/],
  [async () => undefined, /cannot be async/],
];

test.each(MISTAKES)("mistake %# is explained", (mistake, message) => {
  expect(() => define({ params }, (b, n, wide, real, p) => mistake({ b, n, wide, real, p }))).toThrow(message);
});

test("the stack starts at the user's line", () => {
  const attempt = () => define({ params }, (b, n, wide) => b.add(n, wide));
  expect(attempt).toThrow(
    expect.objectContaining({ stack: expect.stringMatching(/\)\n\s+at [^\n]*mistakes\.test\.ts/) }),
  );
});

test("a body that fails leaves nothing behind", () => {
  const module = x86Module();
  expect(() => module.define("f", { returns: i32 }, () => undefined)).toThrow("ends without returning its i32");
  expect(module.functions).toEqual([]);
  module.define("f", { returns: i32 }, (b) => b.ret(1));
  expect(() => module.define("f", { returns: i32 }, (b) => b.ret(2))).toThrow("has a body already");
  expect(verify(module)).toEqual([]);
});

test("declarations are checked", () => {
  const module = x86Module();
  module.declare("g", { params: [i32] });
  expect(() => module.declare("g")).toThrow("already has a function named @g");
  expect(() => module.getOrDeclare("g")).toThrow("the module has it as void (i32)");
  expect(() => module.declare("h", { return: i32 })).toThrow('Did you mean "returns"?');
  expect(() => module.declare("h", { attributes: { function: { nounwnd: true } } })).toThrow(
    'Did you mean "nounwind"?',
  );
  expect(() => module.declare("h", { params: { b: i32, 1: i64 } })).toThrow("starts with a digit");
  expect(() => module.variable("v", i32, { initializer: i64.const(1) })).toThrow("must be a constant of type i32");
});
