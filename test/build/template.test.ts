import {
  assertValid,
  double,
  formatValue,
  i1,
  i32,
  Module,
  metadataTuple,
  namedStruct,
  ptr,
  SourceError,
} from "irsmith";
import { expect, test } from "vitest";

/** The lines of a function's body. */
function bodyOf(emit, target = "x86_64-linux-gnu") {
  const module = new Module("m", { target });
  const fn = module.define("f", { returns: i32, params: { n: i32, p: ptr, flag: i1 } }, emit);
  assertValid(module);
  return formatValue(fn)
    .split("\n")
    .slice(1, -1)
    .map((line) => line.replace(/;.*/, "").trim())
    .filter(Boolean);
}

test("values, types, numbers and text are interpolated, and results come back by name", () => {
  const pair = namedStruct("pair", [i32, double]);
  const body = bodyOf((b, n, p) => {
    const { sum, field } = b.ir`
      %sum = ${"add"} nsw i32 ${n}, ${1}
      %field = getelementptr ${pair}, ${p}, i32 0, i32 ${1}
      store double ${2}, ptr %field, align ${8}
      store double ${0.1}, ptr %field, !note ${metadataTuple(["é"])} ; ${n} is not used`;
    b.ir`store ${sum}, ${field}`;
    b.ret(b.ir("%r = call i32 @llvm.ctpop(i32 7)").r);
  });
  expect(body).toEqual([
    "entry:",
    "%sum = add nsw i32 %n, 1",
    "%field = getelementptr %pair, ptr %p, i32 0, i32 1",
    "store double 2.000000e+00, ptr %field, align 8",
    "store double 1.000000e-01, ptr %field, align 8, !note !0",
    "store i32 %sum, ptr %field, align 4",
    "%r = call i32 @llvm.ctpop.i32(i32 7)",
    "ret i32 %r",
  ]);
});

test("a template can be used again, and has blocks of its own", () => {
  const body = bodyOf((b, n) => {
    const countTo = (limit) =>
      b.ir`
        start:
          br label %loop
        loop:
          %i = phi i32 [ 0, %start ], [ %next, %loop ]
          %next = add i32 %i, 1
          %more = icmp slt i32 %next, ${limit}
          br i1 %more, label %loop, label %done
        done:`.next;
    b.ret(countTo(countTo(n)));
  });
  expect(body.filter((line) => line.includes("phi"))).toHaveLength(2);
  expect(body.at(-1)).toMatch(/^ret i32 %next.+/);
});

test("it can stand in the middle of a block, and branch to the builder's blocks", () => {
  const body = bodyOf((b, n, _p, flag) => {
    const ret = b.ret(n);
    const early = b.addBlock("early");
    b.at(early, () => b.ir`ret i32 ${0}`);
    b.at(
      ret,
      () => b.ir`br ${flag}, ${early}, label %on
      on:`,
    );
  });
  expect(body).toContain("br i1 %flag, label %early, label %on");
});

test.each(["x86_64-linux-gnu", "x86_64-pc-windows-msvc"])("its calls and returns run cleanups on %s", (target) => {
  const body = bodyOf((b, _n, p) => {
    const work = b.module.declare("work", { returns: i32 });
    b.module.declare("release", { params: [ptr] });
    b.defer(() => b.ir`call void @release(${p})`);
    b.ir`
      start:
        %r = call ${work}()
        br label %next
      next:
        %same = phi i32 [ %r, %start ]
        ret i32 %same`;
  }, target).join("\n");
  expect(body).toContain("%r = invoke i32 @work()");
  expect(body).toContain("%same = phi i32 [ %r, %invoke.cont ]");
  expect(body.match(/@release\(ptr %p\)/g)).toHaveLength(2);
  expect(body.includes('"funclet"')).toBe(target.endsWith("msvc"));
});

test.each([
  [(b, _n) => b.ir`%a = add i32 1, 2\n`, "<template>:1:18: error: unexpected '\\'"],
  [(b, n) => b.ir`%a = add i64 ${n}, 1`, /<template>:1:14: error: .\{0\} has type i32, but i64 is/],
  [(b) => b.ir`%a = add i32 %n, 1`, "%n is not defined in this template. Interpolate a value"],
  [(b) => b.ir`call void @missing()`, "@missing is not defined"],
  [(b, n) => b.ir`call void asm "nop ${n}", ""()`, "can be interpolated into a name or a string"],
  [(b) => b.ir`%a = add i32 ${i32}, 1`, /expected a value, but .\{0\} is the type i32/],
  [(b) => b.ir`%a = add i32 1, ${0.5}`, "<template>:1:17"],
  [(b) => b.ir`%a = add i32 1, ${2 ** 40}`, /<template>:1:17: .*i32/],
  [(b) => b.ir`call i32 @f(i32 1)`, "1:1: error: @f has type i32 (i32, ptr, i1), but is called as i32 (i32)"],
  [(b, n) => b.ir`call fastcc ${b.function}(${n}, ptr null, i1 0)`, "@f has the convention ccc, but is called as"],
  [(b) => b.ir("%a = add i32 1, 2\nnext:"), "A block must end in a terminator"],
])("an error points into the text, and emits nothing: %#", (emit, message) => {
  const body = bodyOf((b, n) => {
    expect(() => emit(b, n)).toThrow(SourceError);
    expect(() => emit(b, n)).toThrow(message);
    b.ret(n);
  });
  expect(body).toEqual(["entry:", "ret i32 %n"]);
});

test("a call takes its function's convention, and the attributes that say how values are passed", () => {
  const body = bodyOf((b, n, p) => {
    const attributes = { params: [{ byval: i32, nonnull: true }, { signext: true }] };
    const g = b.module.declare("g", { params: [ptr, i32], callingConvention: "fastcc", attributes });
    b.ir`call ${g}(${p}, ${n})
      call void @g(${p}, i32 noundef 1)`;
    b.ret(n);
  });
  expect(body.slice(1, 3)).toEqual([
    "call fastcc void @g(ptr byval(i32) %p, i32 signext %n)",
    "call fastcc void @g(ptr byval(i32) %p, i32 noundef signext 1)",
  ]);
});

test("what is no value is refused", () => {
  bodyOf((b, n) => {
    expect(() => b.ir`%a = add i32 ${undefined}, 1`).toThrow("ir: it cannot interpolate undefined");
    expect(() => b.ir`%a = add i32 ${b.variable(n)}, 1`).toThrow("call its get()");
    b.ret(n);
  });
});
