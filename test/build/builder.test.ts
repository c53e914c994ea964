import {
  Builder,
  double,
  formatValue,
  i1,
  i8,
  i32,
  i64,
  Module,
  ModuleStream,
  namedStruct,
  parseModule,
  ptr,
  verify,
} from "irsmith";
import { describe, expect, test } from "vitest";
import { bodyOf, define, x86Module } from "../support/building.ts";

describe("names", () => {
  test('"42" is not %42, and odd names are quoted', () => {
    const lines = bodyOf({ params: [i32] }, (b, x) => {
      b.add(b.add(b.add(x, 1), 2, "1"), 3, "é");
      const block = b.addBlock('a+=/"b');
      b.br(block);
      b.positionAtEnd(block);
    });
    expect(lines).toEqual([
      "%1 = add i32 %0, 1",
      '%"1" = add i32 %1, 2',
      '%"\\C3\\A9" = add i32 %"1", 3',
      'br label %"a+=/\\22b"',
      '"a+=/\\22b":',
      "ret void",
    ]);
  });

  test("repeats get a suffix that no other value has", () => {
    const fn = define({ params: { x: i32 } }, (b, x) => ["x", "x", "x.1", "entry"].map((name) => b.add(x, 1, name)));
    expect(formatValue(fn).match(/%\S+(?= =)/g)).toEqual(["%x.2", "%x.3", "%x.1", "%entry.1"]);
    expect(fn.instructions.map(({ name }) => name)).toEqual(["x", "x", "x.1", "entry", ""]);
  });

  test("two structs of one name stay two", () => {
    const module = new Module();
    module.variable("a", namedStruct("S", [i8]));
    module.variable("b", namedStruct("S", [i32]));
    expect(String(module)).toContain("%S = type { i8 }\n%S.1 = type { i32 }");
  });

  test("a value of another function is never printed as one of this", () => {
    const module = x86Module();
    const other = module.define("other", { params: [i32] }, () => undefined);
    module.define("f", { returns: i32, params: [i32] }, (b) => b.ret(other.params[0]));
    expect(String(module)).toContain("ret i32 <badref>");
    expect(verify(module)).toHaveLength(1);
  });
});

describe("folding", () => {
  const module = x86Module();
  const b = new Builder(module);
  const global = module.variable("g", i64);

  test.each([
    [b.mul(b.add(i8.const(100), 100), 2), "i8 -112"],
    [b.sdiv(i32.const(-7), 2), "i32 -3"],
    [b.lshr(i8.const(-1), 4), "i8 15"],
    [b.icmp("ult", i8.const(1), -1), "i1 true"],
    [b.sext(i1.const(true), i64), "i64 -1"],
    [b.uitofp(i8.const(-1), double), "double 2.550000e+02"],
    [b.fptosi(double.const(-2.9), i32), "i32 -2"],
    [b.bitcast(double.const(1), i64), "i64 4607182418800017408"],
    [b.add(b.ptrtoint(global, i64), 1), "i64 add (i64 ptrtoint (ptr @g to i64), i64 1)"],
    [b.gep(i64, global, [1], { inbounds: true }), "ptr getelementptr inbounds (i64, ptr @g, i64 1)"],
  ])("%#", (value, text) => expect(formatValue(value)).toBe(text));

  test.each([
    () => b.sdiv(i32.const(1), 0),
    () => b.srem(i8.const(-128), -1),
    () => b.shl(i32.const(1), 32),
    () => b.add(i8.const(127), 1, { nsw: true }),
    () => b.sub(i8.const(0), 1, { nuw: true }),
    () => b.udiv(i8.const(3), 2, { exact: true }),
    () => b.fptoui(double.const(-1), i8),
  ])("poison is not folded away: %s", (make) => expect(make).toThrow("does not fold to a constant"));
});

describe("positions", () => {
  test("allocas go to the entry block, in order", () => {
    const lines = bodyOf({ params: [i1, i32] }, (b, condition, count) => {
      b.variable(i32.const(1), "a");
      b.if(condition, () => [b.alloca(i64, "b"), b.alloca(i8, { count, name: "c" })]);
    });
    expect(lines.slice(0, 3)).toEqual([
      "%a = alloca i32, align 4",
      "%b = alloca i64, align 8",
      "store i32 1, ptr %a, align 4",
    ]);
    expect(lines[lines.indexOf("if.then:") + 1]).toBe("%c = alloca i8, i32 %1, align 1");
  });

  test("a position can be saved, and helpers work in the middle of a block", () => {
    const fn = define({ returns: i32, params: [i1, ptr] }, (b, condition, p) => {
      const load = b.load(i32, p);
      const saved = b.position;
      b.ret(load);
      b.at(load, () => b.if(condition, () => b.store(i32.const(1), p)));
      b.position = saved;
    });
    expect(fn.instructions.map(({ opcode }) => opcode)).toEqual(["br", "store", "br", "br", "load", "ret"]);
    expect(verify(fn)).toEqual([]);
  });
});

test("a call takes over how its callee wants values passed", () => {
  const lines = bodyOf({}, (b) => {
    const attributes = { params: [{ signext: true, noundef: true }] };
    b.call(b.module.declare("g", { params: [i8], callingConvention: "fastcc", attributes }), [1]);
  });
  expect(lines[0]).toBe("call fastcc void @g(i8 signext 1)");
});

describe("streams", () => {
  function build(module, finished) {
    const pair = namedStruct("Pair", [i32, i32]);
    const first = module.define("first", { returns: ptr }, (b) => [b.alloca(pair), b.ret(b.cString("text"))]);
    finished(first);
    finished(module.define("second", { returns: ptr }, (b) => b.ret(b.call(first))));
    return first;
  }

  test("give the module that printing gives", () => {
    const whole = x86Module();
    build(whole, () => undefined);
    const module = x86Module();
    let text = "";
    const stream = new ModuleStream(
      module,
      (bytes) => {
        text += Buffer.from(bytes);
      },
      { verify: true },
    );
    const first = build(module, (fn) => stream.write(fn));
    stream.end();
    expect(String(parseModule(text, { file: "test" }))).toBe(String(whole));
    for (const touch of [() => first.blocks, () => first.addBlock(), () => String(module), () => verify(first)]) {
      expect(touch).toThrow("The body of @first was written out and released");
    }
  });
});
