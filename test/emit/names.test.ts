import { type Builder, i8, i32, Module, ptr, verify } from "irsmith";
import { type CLibrary, importC } from "irsmith/c";
import { describe, expect, test } from "vitest";

const HEADER = `
  typedef struct { int x, y; } point_v2;
  #define point point_v2
  struct box { point corner; union { int whole; unsigned low : 3; } as; struct box *next; const wchar_t *label; };
  #define left corner.x
  int old_length(const char *), new_length(const char *), count, puts(const char *);
  #define old_length new_length
  #define tally (count)
  struct table { int (*open)(long); } *table;
  #define open_file (*table->open)
  int twice(int);
  #define twice(n) ((n) + (n))
  #define SIZE(x) sizeof(x)
  #define NEXT(p) ((p) + 1)
  #define AS_UNSIGNED(n) ((unsigned)(n))
  #define MEMBER(object, name) ((object).name)
  #define RESET(n) do { (n) = 0; } while (0)
  #define LIMIT (count * 2)
  #define ORIGIN ((point){ 1, 2 })
  #define AT(x) { x, 9 },
  #define GREETING L"hi"
  static const short STEP = -3;
  static int counter = 4;
  static inline int bump(void) { return counter += STEP; }
  static inline int broken(void) {
    return __builtin_ia32_unheard_of();
  }
  long labs(long); void move(point);`;

const library = (text = HEADER, target = "x86_64-linux-gnu") =>
  importC(new Module("test", { target }), text, { file: "a.h" });

function built(emit: (b: Builder, lib: CLibrary) => unknown): string {
  const lib = library();
  lib.module.define("f", { params: [i32, ptr, i8] }, (b) => emit(b, lib));
  expect(verify(lib.module)).toEqual([]);
  return String(lib.module);
}

test("macros rename functions, variables, types and members", () => {
  const lib = library();
  expect(lib.function("old_length").name).toBe("new_length");
  expect(lib.define("old_length", (b) => lib.ret(b, 0)).name).toBe("new_length");
  expect(lib.global("tally").name).toBe("count");
  expect([lib.sizeOf("point[2]"), lib.offsetOf("struct box[2]", "[1].left")]).toEqual([16, 32]);
  expect(built((b, own) => own.alloca(b, "struct box", { left: 7 }).get("next->left"))).toContain("store i32 7");
});

describe("call", () => {
  test("prefers the macro, and function gives the function of the same name", () => {
    const text = built((b, lib) => [
      lib.call(b, "twice", [b.function.params[0]]),
      lib.call(b, lib.function("twice"), [1]),
    ]);
    expect(text).toMatch(/add nsw i32 %0, %0\n.* call i32 @twice\(i32 1\)/);
  });

  test("goes through a macro that names a function pointer", () => {
    expect(built((b, lib) => lib.call(b, "open_file", [5]))).toMatch(/call i32 %\w+\(i64 5\)/);
  });

  test("gives a macro's result its own C type", () => {
    const text = built((b, lib) => lib.call(b, "labs", [lib.call(b, "AS_UNSIGNED", [b.function.params[0]])]));
    expect(text).toContain("zext i32");
  });

  test("does not take a function for one of Apple's blocks", () => {
    const lib = library("void later(void (^)(void)); void f(void);");
    expect(() => lib.module.define("bad", {}, (b) => lib.call(b, "later", [lib.function("f")]))).toThrow("not a block");
  });

  test("lets a macro cast a callback", () => {
    const header = "void on(void (*)(void)); int f(int);\n#define CALLBACK(g) ((void (*)(void))(g))";
    const lib = library(header);
    lib.module.define("good", {}, (b) => lib.call(b, "on", [lib.call(b, "CALLBACK", [lib.function("f")])]));
    expect(verify(lib.module)).toEqual([]);
    expect(() => lib.module.define("bad", {}, (b) => lib.call(b, "on", [lib.function("f")]))).toThrow("must be");
  });

  test("takes types and members", () => {
    const text = built((b, lib) => {
      for (const arg of [lib.type("point[3]"), "a string"]) lib.call(b, "labs", [lib.call(b, "SIZE", [arg])]);
      lib.variable(b, "MEMBER", [lib.alloca(b, "point"), "y"]).set(77);
    });
    expect(text).toMatch(/labs\(i64 24\).*labs\(i64 9\).*store i32 77/s);
  });

  test.each<[string, (b: Builder, lib: CLibrary) => unknown]>([
    ["the macro twice takes 1 argument, but was given 2", (b, lib) => lib.call(b, "twice", [1, 2])],
    ["could be a string or a type", (b, lib) => lib.call(b, "SIZE", ["double"])],
    ["Give the pointer its C type with as", (b, lib) => lib.call(b, "NEXT", [b.function.params[1]])],
    ["C promotes it according to its signedness", (b, lib) => lib.call(b, "AS_UNSIGNED", [b.function.params[2]])],
    ["cannot use RESET", (b, lib) => lib.call(b, "RESET", [lib.alloca(b, "struct box").get("corner").at("x")])],
    ['cannot have the option "tail"', (b, lib) => lib.call(b, "twice", [1], { tail: "tail" })],
    ["the macro LIMIT is a value, not an lvalue", (b, lib) => lib.variable(b, "LIMIT").set(1)],
    ["cannot use LIMIT: this is not a constant", (_, lib) => lib.constant("LIMIT")],
    ["It is a macro that takes arguments", (_, lib) => lib.function("SIZE")],
  ])("refuses a mistake: %s", (message, emit) => {
    expect(() => built(emit)).toThrow(message);
  });
});

test("constants may be static, wide or records", () => {
  const text = built((b, lib) => {
    lib.call(b, "labs", [lib.constant("STEP")]);
    lib.call(b, "move", [lib.constant("ORIGIN")]);
    lib.alloca(b, "struct box", { label: lib.constant("GREETING"), corner: lib.initializer("AT", [8]) });
  });
  expect(text).toContain("@labs(i64 -3)");
  expect(text).toContain("[i32 104, i32 105, i32 0]");
});

test("an inline function is emitted on first use, and one that cannot be is refused with its line", () => {
  const lib = library();
  expect(() => lib.function("broken")).toThrow(/^a\.h:\d+:12: error: .*__builtin_ia32_unheard_of/);
  expect(lib.module.globals).toEqual([]);
  expect(lib.function("bump")).toMatchObject({ linkage: "internal", isDeclaration: false });
  expect(lib.global("counter")).toMatchObject({ linkage: "internal", initializer: { signed: 4n } });
});

describe("a global object", () => {
  test("is made from named fields, and replaces its declaration", () => {
    const lib = library(`${HEADER} extern struct box boxes[];`);
    const early = lib.global("boxes");
    lib.module.variable("user", ptr, { initializer: early });
    const boxes = lib.global("boxes", "struct box[]", [{ left: 1, "as.low": 5, label: "é" }, { corner: "ORIGIN" }]);
    expect(verify(lib.module)).toEqual([]);
    expect(lib.module.getVariable("user")?.initializer).toBe(boxes);
    expect([boxes.name, lib.module.dataLayout.sizeOf(boxes.valueType)]).toEqual(["boxes", 64]);
    expect(String(lib.module)).toContain("[i32 233, i32 0]");
  });

  test.each<[string, (lib: CLibrary) => unknown]>([
    ["is 8, but 'unsigned int' of 3 bits holds 0 to 7", (lib) => lib.global("g", "struct box", { "as.low": 8 })],
    ["must be a constant", (lib) => lib.global("g", "point", { x: () => 1 })],
    ["conflicts with 'int count'", (lib) => lib.global("count", "long", 0)],
    ["is defined already", (lib) => [1, 2].map((n) => lib.global("g", "int", n))],
  ])("refuses a mistake: %s", (message, make) => {
    expect(() => make(library())).toThrow(message);
  });
});

test("availability makes a newer symbol weak, and refuses one that is gone", () => {
  const marked = (name: string, clauses: string) => `int ${name} __attribute__((availability(${clauses})));`;
  const header = [
    marked("newer(void)", "macos, introduced = 12.1"),
    marked("older(void)", "macosx, introduced = 10.16"),
    marked("phone(void)", "ios, unavailable"),
    marked("level", "macos, introduced = 13"),
    marked("gone(void)", "macos, introduced = 10.0, obsoleted = 12.0"),
    marked("never(void)", "macos, unavailable"),
    "int nowhere(void) __attribute__((unavailable));",
  ].join("\n");
  const lib = library(header, "arm64-apple-macosx12");
  const symbols = [...["newer", "older", "phone"].map((name) => lib.function(name)), lib.global("level")];
  expect(symbols.map(({ linkage }) => linkage)).toEqual(["extern_weak", "external", "external", "extern_weak"]);
  for (const name of ["gone", "never", "nowhere"]) expect(() => lib.function(name)).toThrow(`'${name}' is unavailable`);
});

test("a failed define leaves an earlier declaration as it was", () => {
  const lib = library();
  lib.function("puts");
  const before = String(lib.module);
  expect(() =>
    lib.define("puts", { linkage: "internal", section: "s", attributes: { cold: true } }, () => {}),
  ).toThrow();
  expect(String(lib.module)).toBe(before);
});

test("a function that is strictly newer than the deployment target is refused", () => {
  const header = "void f(void) __attribute__((availability(macos, strict, introduced=13)));";
  const on = (target) => importC(new Module("m", { target }), header).function("f");
  expect(on("arm64-apple-macosx13").linkage).toBe("external");
  expect(() => on("arm64-apple-macosx12")).toThrow("is unavailable");
});
