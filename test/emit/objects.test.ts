import { type Builder, double, float, i8, i32, i64, Module, ptr, structType, verify } from "irsmith";
import { type CLibrary, type CObject, importC } from "irsmith/c";
import { describe, expect, test } from "vitest";

const HEADER = `typedef struct { int a, b; } two; struct pair { two left, right; char name[8]; };
  struct big { long a[128]; }; struct big make(int); long weigh(struct big); struct tail { int n; int rest[]; };
  struct holder { struct tail t; }; struct node { struct node *next; int value; int (*order)(void *); };
  int puts(const char *); void fill(char *); void show(two); two both(two); int printf(const char *, ...);
  long labs(long); unsigned char byte(void); void on(int (*)(void *)); int fits(void *); double unfit(double);
  int wputs(const wchar_t *); void count(int *); int _setjmp(void *); enum { LESS = -1 };`;

const library = (target = "x86_64-linux-gnu") => importC(new Module("test", { target }), HEADER);

function built(emit: (b: Builder, lib: CLibrary) => unknown, target?: string): string {
  const lib = library(target);
  lib.module.define("f", {}, (b) => emit(b, lib));
  expect(verify(lib.module)).toEqual([]);
  return String(lib.module);
}

describe("a record's value", () => {
  const value = (b: Builder, lib: CLibrary) => lib.alloca(b, "struct pair", {}).get();

  test.each<[string, (b: Builder, lib: CLibrary) => unknown]>([
    ["set", (b, lib) => value(b, lib).set("left.a", 1)],
    ["set through at", (b, lib) => value(b, lib).at("left").set({})],
    ["address", (b, lib) => value(b, lib).get("left").address],
    ["into", (b, lib) => lib.call(b, "both", [{}], { into: value(b, lib).get("left") })],
    ["a pointer to its array", (b, lib) => lib.call(b, "fill", [value(b, lib).get("name")])],
    ["its flexible array", (b, lib) => lib.alloca(b, "struct holder").get("t").get("rest[0]")],
  ])("refuses %s, and names at", (_, emit) => {
    expect(() => built(emit)).toThrow("use at() instead of get()");
  });

  test("lends its array to a pointer to const, and an object's array stays a place", () => {
    const text = built((b, lib) => {
      lib.call(b, "puts", [value(b, lib).get("name")]);
      lib.call(b, "fill", [lib.alloca(b, "struct pair").get("name")]);
    });
    expect(text.match(/call void @llvm.memcpy/g)).toHaveLength(1);
  });
});

test.each<[string, (object: CObject, b: Builder, lib: CLibrary) => unknown]>([
  ["get", (object) => object.get("a")],
  ["set", (object) => object.set("a", 1)],
  ["an argument", (object, b, lib) => lib.call(b, "show", [object])],
])("another function's object is refused in %s", (_, use) => {
  const emit = (b: Builder, lib: CLibrary) => {
    const object = lib.alloca(b, "two", {});
    lib.module.define("inner", {}, (inner) => use(object, inner, lib));
  };
  expect(() => built(emit)).toThrow(/belongs to @f.*closure/);
});

describe("temporaries", () => {
  const markers = (text: string) =>
    text.match(/(?<=call void @llvm\.lifetime\.)\w+|(?<=call \w+ @)(?:make|weigh)/g)?.join(" ");

  test("end after their last use", () => {
    const text = built((b, lib) => {
      const first = lib.call(b, "make", [1]);
      lib.call(b, "make", [2]).get("a[0]");
      lib.call(b, "weigh", [first]);
    });
    expect(markers(text)).toBe("start make start make end weigh end");
  });

  test("live on once the program has their address", () => {
    expect(markers(built((b, lib) => [1, 2].map((n) => lib.call(b, "make", [n]).address)))).toBe("make make");
  });

  test("live on when code that uses them is added to the complete function", () => {
    const lib = library();
    let later = () => undefined as unknown;
    lib.module.define("f", {}, (b) => {
      const [first] = [1, 2].map((n) => lib.call(b, "make", [n]));
      const ret = b.ret();
      later = () => b.at(ret, () => first.get("a[0]"));
    });
    later();
    expect(markers(String(lib.module))).toBe("make make");
  });
});

describe("values from C keep their types", () => {
  test("so they convert as in C", () => {
    const text = built((b, lib) => {
      lib.call(b, "labs", [lib.constant("LESS")]);
      lib.call(b, "labs", [lib.call(b, "byte")]);
      lib.call(b, "printf", ["", lib.call(b, "byte")]);
    });
    expect(text).toContain("@labs(i64 -1)");
    expect(text.match(/zext i8 %\w+ to i\d+/g)?.map((cast) => cast.slice(-3))).toEqual(["i64", "i32"]);
  });

  test("which an equal constant does not share", () => {
    const emit = (b: Builder, lib: CLibrary) => [lib.constant("LESS"), lib.call(b, "labs", [i32.const(-1)])];
    expect(() => built(emit)).toThrow("Widen it");
  });

  test("and a cast that takes no code gives its own", () => {
    const text = built((b, lib) => {
      const signed = lib.call(b, "puts", [""]);
      lib.call(b, "labs", [lib.convert(b, "unsigned", signed)]);
      lib.call(b, "labs", [signed]);
    });
    expect(text.match(/[sz]ext(?= i32)/g)).toEqual(["zext", "sext"]);
  });
});

test("a string serves a pointer to wide characters, but not one to int", () => {
  const emit = (b: Builder, lib: CLibrary) => lib.call(b, "wputs", ["a😀"]);
  expect(built(emit)).toContain("[i32 97, i32 128512, i32 0]");
  expect(built(emit, "x86_64-pc-windows-msvc")).toContain("[i16 97, i16 -10179, i16 -8704, i16 0]");
  expect(() => built((b, lib) => lib.call(b, "count", ["a"]))).toThrow("must be 'int *'");
});

test("a callback must have the right signature, unless it is cast", () => {
  built((b, lib) => lib.call(b, "on", [lib.function("fits")]));
  built((b, lib) => lib.call(b, "on", [lib.as("int (*)(void *)", lib.function("unfit"))]));
  built((b, lib) => lib.call(b, "on", [lib.module.declare("own", { returns: i32, params: [ptr] })]));
  const wrong = "must be 'int (*)(void *)', but is";
  expect(() => built((b, lib) => lib.call(b, "on", [lib.function("unfit")]))).toThrow(wrong);
  expect(() => built((b, lib) => lib.alloca(b, "struct node", { order: lib.function("unfit") }))).toThrow(wrong);
  expect(() => built((b, lib) => lib.call(b, "on", [lib.module.declare("own", { returns: double })]))).toThrow(wrong);
});

test("an initialiser cannot reach through a pointer", () => {
  expect(() => built((b, lib) => lib.alloca(b, "struct node", { "next->value": 1 }))).toThrow("behind a pointer");
});

test.each([
  [structType([i64]), "C has i32 at byte 0, where it has i64"],
  [structType([i32, float]), "C has i32 at byte 4, where it has float"],
  [structType([i32, i32, i8]), "has 12 bytes, not 8"],
])("an IR struct of another layout is refused", (type, difference) => {
  expect(() => built((b, lib) => lib.call(b, "show", [type.zero()]))).toThrow(difference);
  expect(() => built((b, lib) => lib.call(b, "both", [{}]).load(type))).toThrow(difference);
});

test("a tail marker is left out or refused where the callee would use this frame", () => {
  const call = (tail: "tail" | "musttail") => (b: Builder, lib: CLibrary) =>
    lib.call(b, "fill", [lib.alloca(b, "char[4]")], { tail });
  expect(built((b, lib) => lib.call(b, "puts", [""], { tail: "tail" }))).toContain("tail call i32 @puts");
  expect(built(call("tail"))).not.toContain("tail call");
  expect(() => built(call("musttail"))).toThrow("needs the caller's own signature");
  const lib = library();
  expect(() => lib.define("fill", (b) => call("musttail")(b, lib))).toThrow("local object's address");
});

test.each([
  ["x86_64-pc-windows-msvc", /frameaddress.p0\(i32 0\)\n.*@_setjmp\(ptr null, ptr %/],
  ["aarch64-pc-windows-msvc", /sponentry.p0\(\)\n.*@_setjmpex\(ptr null, ptr %/],
  ["i686-pc-windows-msvc", /@_setjmp3\(ptr null, i32 0\)/],
  ["x86_64-linux-gnu", /@_setjmp\(ptr null\)/],
])("_setjmp is called as Clang calls it on %s", (target, call) => {
  expect(built((b, lib) => lib.call(b, "_setjmp", [null]), target)).toMatch(call);
});
