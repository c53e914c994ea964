import { describe, expect, test } from "vitest";
import { assertValid, parseModule } from "../../src/index.ts";
import { lowerCCalls } from "../../src/passes.ts";

const X64 = "x86_64-unknown-linux-gnu";
const ARM64 = "aarch64-unknown-linux-gnu";

function lowered(text, options?, triple = X64) {
  const module = parseModule(`target triple = "${triple}"\n${text}`);
  lowerCCalls(module, options);
  assertValid(module);
  return String(module);
}

const PAIR = "%pair = type { i32, i32 }\n";
const MIXED = `${PAIR}
  @table = global ptr @callback
  declare %pair @external(%pair, i1)
  define internal %pair @callback(%pair %p) { ret %pair %p }
  define internal %pair @private(%pair %p) { ret %pair %p }
  define %pair @exported(%pair %p, ptr %f) {
    %a = call %pair @external(%pair %p, i1 true)
    %b = tail call %pair @private(%pair %a)
    %c = tail call %pair %f(%pair %b)
    ret %pair %c
  }`;

test("declarations, exported and address-taken definitions and their calls are lowered, and nothing else", () => {
  const text = lowered(MIXED);
  expect(
    text.match(/^(declare|define) .*@(?!llvm).*\)/gm).map((line) => line.replace(/ %[\w.]+(?=[,)])/g, "")),
  ).toEqual([
    "declare i64 @external(i64, i1 zeroext)",
    "define internal i64 @callback(i64)",
    "define internal %pair @private(%pair)",
    "define i64 @exported(i64, ptr)",
  ]);
  expect(text).toMatch(/= call i64 %f\(i64 /);
  expect(text).toContain("tail call %pair @private");
});

test.each([X64, ARM64, "i686-unknown-linux-gnu", "wasm32-unknown-wasip1"])(
  "a second run changes nothing on %s",
  (triple) => {
    const once = lowered(MIXED, {}, triple);
    const module = parseModule(once);
    const before = String(module);
    expect(lowerCCalls(module)).toEqual({ functions: [], calls: 0 });
    expect(String(module)).toBe(before);
  },
);

test("a struct goes to the stack whole once the registers run out", () => {
  expect(lowered("declare void @f(i64, i64, i64, i64, i64, { i64, i64 }, i64)")).toMatch(
    /i64, ptr byval\(.*\) align 8, i64\)/,
  );
});

test("an invoke keeps its edges, and phis see its result", () => {
  const text = lowered(`${PAIR} declare %pair @get() declare i32 @personality(...)
    define i32 @f(i1 %c) personality ptr @personality {
    entry: br i1 %c, label %try, label %done
    try: %got = invoke %pair @get() [ "deopt"(i32 1) ] to label %done unwind label %pad
    done: %p = phi %pair [ %got, %try ], [ zeroinitializer, %entry ]
      %x = extractvalue %pair %p, 1
      ret i32 %x
    pad: %l = landingpad { ptr, i32 } cleanup
      resume { ptr, i32 } %l
    }`);
  expect(text).toMatch(/invoke i64 @get\(\) #\d \[ "deopt"\(i32 1\) \]/);
  expect(text).toContain("[ %got, %invoke.cont ]");
});

test("attributes that new pointers would break are dropped, and others stay", () => {
  const text = lowered("declare { [9 x i64] } @f(ptr nonnull) nounwind memory(none)");
  expect(text).toMatch(/@f\(ptr sret\(.*\) align 8, ptr nonnull\)/);
  expect(text).toContain("nounwind");
  expect(text).not.toContain("memory(");
});

test("the temporaries of calls share stack", () => {
  const text = lowered("declare { [99 x i64] } @f() define void @g() { %a = call { [99 x i64] } @f() ret void }");
  expect(text).toMatch(/lifetime.start.*\n.*@f\(.*\n.*load.*\n.*lifetime.end/);
});

test("the module's ABI flag and its functions' features count", () => {
  const flag = '!llvm.module.flags = !{!0} !0 = !{i32 1, !"target-abi", !"lp64"}';
  expect(lowered(`declare void @f({ float, float }) ${flag}`, {}, "riscv64-unknown-linux-gnu")).toContain("@f(i64)");
  const wide = 'define void @f({ <8 x float> } %v) "target-features"="+avx" { ret void }';
  expect(lowered(wide)).toContain("@f(<8 x float>");
});

test("variadic arguments are promoted, but not the pieces of structs that Clang passes", () => {
  const text =
    "declare void @f(i32, ...) define void @g(float %x) { call void (i32, ...) @f(i32 0, float %x) ret void }";
  expect(lowered(text)).toContain("fpext float %x to double");
  expect(lowered(`${text} !llvm.ident = !{!0} !0 = !{!"clang version 22"}`)).not.toContain("fpext");
});

test("a scalar may be byval", () => {
  const text = "define { i32 } @f(ptr byval(i32) %p) { %v = load { i32 }, ptr %p ret { i32 } %v }";
  expect(lowered(text, {}, "i686-unknown-linux-gnu")).toMatch(/sret.*, i32 %p\)/);
});

describe("only", () => {
  test("limits the pass to named functions and their calls", () => {
    const text = lowered(MIXED, { only: ["external"] });
    expect(text).toContain("call i64 @external");
    expect(text).toContain("define %pair @exported");
    expect(text).toContain("call %pair %f");
  });

  test("lowers the calls through pointers that may reach a named function", () => {
    expect(lowered(MIXED, { only: ["callback"] })).toContain("call i64 %f");
    expect(() => lowered(`${MIXED} @other = global ptr @private`, { only: ["callback"] })).toThrow(
      "may reach @private",
    );
  });

  test("refuses an unknown name", () => {
    expect(() => lowered(MIXED, { only: ["extrenal"] })).toThrow('Did you mean "external"?');
  });
});

describe("a header", () => {
  test("gives signs and unions", () => {
    const header = "union u { double d; long l; }; unsigned char f(union u, short);";
    expect(lowered("declare i8 @f({ double }, i16)", { header })).toContain("declare zeroext i8 @f(i64, i16 signext)");
  });

  test("gives packing, and members move to their places", () => {
    const header = "struct __attribute__((packed)) s { char c; int n; }; void f(struct s);";
    const text = lowered(
      "declare void @f({ i8, i32 }) define void @g() { call void @f({ i8, i32 } { i8 1, i32 2 }) ret void }",
      { header },
    );
    expect(text).toMatch(/getelementptr inbounds i8, ptr %\w+, i64 1\n +store i32 2/);
  });

  test("gives the types of callbacks, and of named structs wherever they are passed", () => {
    const header = "union u { double d; long l; }; void each(void (*)(union u));";
    const text = lowered(
      `%union.u = type { double } declare void @each(ptr) declare void @other(%union.u)
      define internal void @visit({ double } %u) { ret void }
      define void @g(ptr %f) { call void @each(ptr @visit) call void %f({ double } zeroinitializer) ret void }`,
      { header },
    );
    for (const call of ["@visit(i64", "@other(i64", "%f(i64"]) expect(text).toContain(call);
  });

  test("leaves what Clang has lowered", () => {
    const header = "struct s { int a, b; }; struct s f(struct s);";
    expect(lowered("declare i64 @f(i64)", { header })).toContain("declare i64 @f(i64)\n");
  });

  test("decides an sret or byval that C does not have", () => {
    const header = "struct s { int a, b; }; struct s f(struct s);";
    const text = `${PAIR} define void @f(ptr sret(%pair) %r, ptr byval(%pair) %p) { %v = load %pair, ptr %p store %pair %v, ptr %r ret void }`;
    expect(() => lowered(text)).toThrow("it has sret(%pair), but C does not pass such a struct that way");
    expect(lowered(text, { header })).toContain("define i64 @f(i64");
  });

  test("a result that becomes a local is not handed to a tail call", () => {
    const text = `${PAIR} declare void @fill(ptr) define void @f(ptr sret(%pair) %r) { tail call void @fill(ptr %r) ret void }`;
    expect(lowered(text, { header: "struct s { int a, b; }; struct s f(void);" })).not.toContain("tail call");
  });

  test.each([
    ["declare void @f({ i32, float }, i32)", "parameter 1 is { i32, float }, and not 'struct s'"],
    ["declare void @f({ i32 }, i32)", "parameter 1 is { i32 }"],
    ["declare void @f({ i32, i32 }, i64)", "parameter 2 is i64, and not 'int'"],
    ["declare i32 @f({ i32, i32 }, i32)", "its result is i32, and not 'void'"],
    ["declare void @f({ i32, i32 })", "it has 1 parameter"],
    ["declare void @f({ i32, i32 }, i32, ...)", "it is variadic"],
    ["declare fastcc void @f({ i32, i32 }, i32)", "the convention fastcc"],
  ])("refuses %s", (text, message) => {
    expect(() => lowered(text, { header: "struct s { int a, b; }; void f(struct s, int);" })).toThrow(message);
  });
});

test.each([
  [
    "declare void @f(i8) define void @g(i8 %c) { call void @f(i8 %c) ret void }",
    "a call of @f in @g: argument 1 is an i8",
  ],
  ["%union.u = type { double } declare void @f(%union.u)", "%union.u is a union"],
  ["declare void @f({ i24 })", "C has no type like { i24 }"],
  [`${PAIR} define %pair @f() { %r = musttail call %pair @f() ret %pair %r }`, "musttail"],
])("what cannot be decided is refused, and nothing changes: %s", (text, message) => {
  const module = parseModule(`target triple = "${X64}"\n${text}\ndeclare { i32, i32 } @div(i32, i32)`);
  const before = String(module);
  expect(() => lowerCCalls(module)).toThrow(message);
  expect(String(module)).toBe(before);
});

test("a module needs a triple", () => {
  expect(() => lowerCCalls(parseModule("declare void @f()"))).toThrow("has no target triple");
});

describe("_setjmp", () => {
  const WINDOWS = "x86_64-pc-windows-msvc";
  const header = "int _setjmp(void *);";
  const calling = (params: string, args: string) => `
    declare i32 @_setjmp(${params}) returns_twice
    define void @f(ptr %buffer, ptr %frame) {
      call i32 @_setjmp(${args})
      ret void
    }`;
  const [withoutFrame, withFrame] = [calling("ptr", "ptr %buffer"), calling("ptr, ptr", "ptr %buffer, ptr %frame")];

  test.each([WINDOWS, "i686-pc-windows-msvc", "x86_64-w64-windows-gnu"])(
    "needs its hidden argument on %s",
    (triple) => {
      expect(() => lowered(withoutFrame, {}, triple)).toThrow("a call of @_setjmp in @f: on Windows it takes a hidden");
    },
  );

  test("may have the argument that the header leaves out", () => {
    expect(lowered(withFrame, { header }, WINDOWS)).toContain("@_setjmp(ptr %buffer, ptr %frame)");
  });

  test("has no hidden argument on Linux", () => {
    expect(lowered(withoutFrame, { header })).toContain("@_setjmp(ptr %buffer)");
  });
});

test("a header's asm label gives the symbol, and its sign cannot be contradicted", () => {
  const header = 'int scan(int) __asm__("scan99"); unsigned char byte(void);';
  expect(lowered("declare i32 @scan(i32)\n@p = global ptr @scan", { header })).toContain("global ptr @scan99");
  expect(() => lowered("declare i32 @scan(i32)\ndeclare i32 @scan99(i32)", { header })).toThrow("declares too");
  expect(() => lowered("declare signext i8 @byte()", { header })).toThrow("signext on a 'unsigned char'");
});
