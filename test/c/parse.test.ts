import { classify, parseC, sizeOf, spell } from "irsmith/c";
import { describe, expect, test } from "vitest";
import { SourceError } from "../../src/support/errors.ts";

const target = "x86_64-linux-gnu";
const parse = (text, options = {}) => parseC(text, { target, file: "a.h", ...options });
const declarations = (text) => [...parse(text).functions].map(([name, { type }]) => spell(type, name));

function errorOf(action) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(SourceError);
    return error.message.split("\n")[0];
  }
  return "no error";
}

describe("declarations", () => {
  test("the usual names need no header, and give way to one", () => {
    expect(declarations("bool f(size_t, int32_t, va_list);")).toEqual(["bool f(size_t, int32_t, va_list)"]);
    const header = parse("typedef int bool; enum { false, true }; int size_t(bool);");
    expect(sizeOf(header.type("bool"), target)).toBe(4);
    expect(header.functions.has("size_t")).toBe(true);
  });

  test("attributes and labels are kept, across redeclarations", () => {
    const { functions, variables } = parse(`
      void *f(void *, int, void *) __attribute__((nonnull(3), returns_nonnull));
      _Noreturn void *f(void *a, int, void *) __asm__("g") __attribute__((weak));
      void sized(void *const p __attribute__((pass_object_size(1))));
      static inline int helper(void) { return '}'; }
      int setjmp(long *);
      extern thread_local alignas(16) int counter;`);
    expect(functions.get("f")).toMatchObject({
      asmLabel: "g",
      weak: true,
      type: { noreturn: true, returnsNonnull: true },
    });
    expect(functions.get("f").type.params.map((param) => [param.name, param.nonnull])).toEqual([
      ["a", undefined],
      [undefined, undefined],
      [undefined, true],
    ]);
    expect(functions.get("sized").type.params[0].passObjectSize).toBe(1);
    expect(functions.get("helper")).toMatchObject({ static: true, hasBody: true });
    expect(functions.get("setjmp").type.returnsTwice).toBe(true);
    expect(variables.get("counter")).toMatchObject({ threadLocal: true, align: 16 });
  });

  test("a spelling that has been seen before is read afresh where it means something else", () => {
    const text = `void a(unsigned, unsigned x, unsigned long, unsigned *p, unsigned y[2], unsigned (*f)(unsigned));
      void b(bool on); typedef int bool; void c(bool on);`;
    expect(declarations(text)[0]).toBe(
      "void a(unsigned int, unsigned int x, unsigned long, unsigned int *p, unsigned int *y, unsigned int (*f)(unsigned int))",
    );
    const { functions } = parse(text);
    expect(["b", "c"].map((name) => sizeOf(functions.get(name).type.params[0].type, target))).toEqual([1, 4]);
  });

  test("C23", () => {
    const text = `constexpr int n = 1'0; [[nodiscard]] int f(); [[noreturn]] void g(...); enum e : bool { no, yes };
      struct s { typeof_unqual(n) a[n]; }; struct s { int a[10]; }; static_assert(alignof(struct s) == 4);`;
    const header = parse(text, { standard: "c23" });
    expect(header.functions.get("f").type.noPrototype).toBeUndefined();
    expect(parse(text).functions.get("f").type.noPrototype).toBe(true);
    expect(header.functions.get("g").type).toMatchObject({ noreturn: true, variadic: true });
    expect([sizeOf(header.type("struct s"), target), sizeOf(header.type("enum e"), target)]).toEqual([40, 1]);
  });

  test("Microsoft's dialect", () => {
    const windows = "i686-pc-windows-msvc";
    const header = parse(
      `typedef struct { unsigned __int64 a; } A, __unaligned *PA; __declspec(align(32)) struct B { A; char b; };
       __pragma(pack(push, 1)) struct C { char c; int i; }; __pragma(pack(pop))
       __declspec(dllimport noreturn) void __stdcall f(int __unaligned *__ptr32);`,
      { target: windows },
    );
    expect(["struct B", "struct C"].map((name) => sizeOf(header.type(name), windows))).toEqual([32, 5]);
    expect(header.functions.get("f")).toMatchObject({ dllimport: true, type: { callingConvention: "stdcall" } });
  });

  test.each([
    ["_Decimal64 bad(void);", "a.h:1:1: error: the type _Decimal64 is not supported"],
    ["struct s { char a[__builtin_odd(1)]; }; void bad(struct s), ok(struct s *);", "a.h:1:19: error: __builtin_odd"],
    ["struct s { long a : 65; }; void bad(struct s);", "a.h:1:17: error: this bit-field has 65 bits"],
    ["enum e { A = 1 / 0 }; void bad(enum e);", "a.h:1:14: error: this is not an integer constant"],
    ["enum e; typedef enum e t __attribute__((mode(HI))); t bad(void);", "the mode HI is not supported"],
    ["void __regcall bad(int);", "a.h:1:6: error: the calling convention regcall is not supported"],
    ["void bad(__attribute__((address_space(1))) int *);", "a.h:1:25: error: the attribute address_space"],
    ["typedef int m __attribute__((matrix_type(2, 2))); m bad(void);", "a.h:1:30: error: the attribute matrix_type"],
  ])("%s is an error only where it is used", (text, message) => {
    const { functions } = parse(`${text} int good(int);`);
    expect(classify(functions.get("good").type, target).args).toHaveLength(1);
    expect(errorOf(() => classify(functions.get("bad").type, target))).toContain(message);
  });
});

describe("macros", () => {
  const { macros, unusable } = parse(`
    #define COUNT (BASE + 1) /* a comment
       that goes on */
    #define BASE 0xFFFFFFFFFFFFFFF0u
    #define NAME "caf\\xc3\\xa9" \\
       "\\n"
    #define RATIO 1.1f
    #define PI 3.141592653589793238462643383279502884L
    #define SUM (PI + 1)
    #define NOTHING ((void *)0)
    #define LOOP LOOP + 1
    #define GONE 1
    #undef GONE`);

  test("numbers and strings have C's values and types", () => {
    expect([macros.get("COUNT").value, spell(macros.get("COUNT").type)]).toEqual([2n ** 64n - 15n, "unsigned long"]);
    expect(macros.get("NAME").value).toBe("café\n");
    expect(macros.get("RATIO").value).toBe(Math.fround(1.1));
    expect(macros.get("PI").literal).toBe("3.141592653589793238462643383279502884");
  });

  test("the others say why they are left out", () => {
    expect([...unusable.keys()]).toEqual(["NOTHING", "LOOP"]);
    expect(unusable.get("NOTHING").reason).toBe("the macro NOTHING is not a plain number or string");
    expect(macros.has("GONE")).toBe(false);
  });
});

describe("errors", () => {
  test.each([
    [
      "#include <stdio.h>",
      'a.h:1:1: error: #include <stdio.h> needs another file. Run the text through preprocess from "irsmith/run"',
    ],
    ["__AVX9__ f(void);", "a.h:1:1: error: '__AVX9__' needs a preprocessor"],
    ['# 1 "b.h"\n\n# 40 "c\\\\d.h" 1\n\n  int int x;', "c\\d.h:41:3: error: 'int int' is not a type"],
    ["int a \\\n , \\\n @;", "a.h:3:2: error: '@' has no meaning in C"],
    ["sizet f(void);", "a.h:1:1: error: unknown type name 'sizet'. Did you mean \"size_t\"?"],
    ["struct p { int x; }; p f(void);", 'Did you mean "struct p"?'],
    ["struct p { int x; }\nint f(void);", "a.h:1:20: error: 'int' follows another type. Is a ';' missing"],
    ["int f(int)\nint g(int);", "a.h:1:11: error: expected ';' after the declaration"],
    ["int f(int); long f(int);", "a.h:1:18: error: 'f' is declared as 'long (int)', but was 'int (int)' before"],
    ["struct s { int a; }; struct s { long a; };", "'struct s' is defined twice"],
    ["struct s { int a, a; };", "a.h:1:19: error: there are two members named 'a'"],
    ["int f(void) { if (1) {", "a.h:1:22: error: this '{' is never closed"],
    ['# 1 "<built-in>"\n#define __SIZEOF_POINTER__ 4\n#define __wasm32__ 1', "preprocessed for another target"],
    ["/* open", "a.h:1:1: error: this comment has no closing */"],
    ['extern "C" {', 'extern "C" is C++'],
    ["#pragma pack(3)", "#pragma pack takes 1, 2, 4, 8 or 16, not 3"],
    ['_Static_assert(sizeof(long) == 4, "LLP64");', "fails on x86_64-linux-gnu: LLP64"],
    [Uint8Array.of(0xff, 0xfe, 0x69, 0), "UTF-16"],
  ])("%j", (text, message) => {
    expect(errorOf(() => parse(text))).toContain(message);
  });

  test("CRLF, a BOM and Latin-1 comments change nothing", () => {
    const text =
      "// caf\xe9 \\\n still a comment\n#pragma pack(1)\nstruct s { char c; /* \xff */ int i; };\nint f(struct s);\n";
    const bytes = Buffer.from(`\xef\xbb\xbf${text.replaceAll("\n", "\r\n")}`, "latin1");
    const header = parse(bytes);
    expect(sizeOf(header.type("struct s"), target)).toBe(5);
    expect(header.functions.get("f").position).toEqual({
      file: "a.h",
      line: 5,
      column: 5,
      lineText: "int f(struct s);",
    });
  });

  test("a type that the header lacks is not invented", () => {
    expect(errorOf(() => parse("struct point { int x; };").type("struct piont"))).toContain('Did you mean "point"?');
  });
});
