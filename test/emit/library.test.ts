import { type Builder, double, i8, i32, i64, Module, ptr, verify } from "irsmith";
import { type CLibrary, c, cHeader, cSignatureOf, importC, parseC } from "irsmith/c";
import { describe, expect, test } from "vitest";
import { knownDifferences } from "../../src/clib/report/differences.ts";
import { getTarget } from "../../src/target/target.ts";

const HEADER = `typedef struct { int quot, rem; } div_t; struct big { long a[4]; }; struct odd { char a, b, c; };
  struct flags { unsigned low : 3; int high : 9; };
  div_t div(int, int); long labs(long n); int printf(const char *, ...); void show(div_t); void fill(div_t *);
  void open(char **); void flip(unsigned); struct big make(void); struct odd odd(struct odd); _Noreturn void exit(int);
  int old(); static inline int twice(int n) { return 2 * n; } extern int count; enum { RED, GREEN = 5 };`;

const library = (target = "x86_64-linux-gnu", text = HEADER) => importC(new Module("test", { target }), text);

/** The verified text of a module whose one function is what `emit` makes. */
function built(emit: (b: Builder, lib: CLibrary) => unknown, lib = library()): string {
  lib.module.define("f", {}, (b) => emit(b, lib));
  expect(verify(lib.module)).toEqual([]);
  return String(lib.module);
}

describe("calls", () => {
  test.each([
    ["x86_64-linux-gnu", "call i64 @div(i32 17, i32 5)"],
    ["wasm32-wasip1", "call void @div(ptr sret(%struct.div_t) align 4 %result, i32 17, i32 5)"],
  ])("follow %s, and declare only what they use", (target, call) => {
    const lib = library(target);
    expect(built((b) => b.add(lib.call(b, "div", [17, 5]).get("rem"), 1), lib)).toContain(call);
    expect(lib.module.functions.map(({ name }) => name)).toEqual(["f", "div"]);
  });

  test("convert a value whose C type is known by its sign", () => {
    const text = built((b, lib) => {
      const byte = i8.const(-1);
      lib.call(b, "printf", [
        "",
        lib.as("unsigned char", byte),
        lib.as("signed char", byte),
        lib.as(c.float, 0.5),
        true,
      ]);
      lib.call(b, "labs", [lib.as("unsigned", i32.const(-1))]);
    });
    expect(text).toContain("i32 255, i32 -1, double");
    expect(text).toContain("@labs(i64 4294967295)");
  });

  test("need no header", () => {
    const lib = importC(new Module("test", { target: "i686-pc-windows-msvc" }));
    const type = c.function(c.int, [c.struct("pair", { x: c.int, y: c.int })], { callingConvention: "stdcall" });
    const sum = lib.declare("sum", type);
    expect(built((b) => lib.call(b, sum, [{ y: 2 }]), lib)).toContain('call x86_stdcallcc i32 @"\\01_sum@8"(i32 %');
    expect(cSignatureOf(sum)).toEqual({ name: "sum", type });
  });

  test("take a record from another reading of its header", () => {
    const lib = library("aarch64-linux-gnu");
    const again = importC(lib.module, HEADER);
    expect(built((b) => again.call(b, "show", [lib.call(b, "div", [1, 2])]), lib)).toContain("@show(i64 %");
  });

  test("copy an object that is narrower than what carries it", () => {
    const text = built((b, lib) => lib.call(b, "odd", [lib.alloca(b, "struct odd")]), library("aarch64_be-linux-gnu"));
    expect(text.match(/call void @llvm.memcpy.*i64 3,/g)).toHaveLength(2);
  });

  test("that do not return leave nothing to end", () => {
    const lib = library();
    lib.module.define("main", { returns: i32 }, (b) => lib.call(b, "exit", [0]));
    expect(verify(lib.module)).toEqual([]);
  });

  test.each<[string, (b: Builder, lib: CLibrary) => unknown]>([
    ['no function "printff". Did you mean "printf"?', (b, lib) => lib.call(b, "printff")],
    ["takes 2 arguments, but was given 1", (b, lib) => lib.call(b, "div", [1])],
    [
      "argument 1 (n) of 'labs' must be 'long' (i64), but is a value of type i32. Widen it",
      (b, lib) => lib.call(b, "labs", [i32.const(1)]),
    ],
    ["C promotes it according to its signedness", (b, lib) => lib.call(b, "printf", ["", i8.const(1)])],
    ["Give it a type, as in i32.const(2)", (b, lib) => lib.call(b, "printf", ["%f", 2])],
    ["is -1, but 'unsigned int' of 32 bits holds 0 to 4294967295", (b, lib) => lib.call(b, "flip", [-1])],
    ["but is the number 1.5", (b, lib) => lib.call(b, "flip", [1.5])],
    ["Convert it with fptosi", (b, lib) => lib.call(b, "flip", [double.const(1)])],
    ["For the object at an address, use object", (b, lib) => lib.call(b, "show", [ptr.null()])],
    ["must be 'div_t', but is 'struct big'", (b, lib) => lib.call(b, "show", [lib.call(b, "make")])],
    ["Give the object's address", (b, lib) => lib.call(b, "fill", [lib.alloca(b, "div_t")])],
    ["Give the object's address", (b, lib) => lib.call(b, "open", [lib.alloca(b, "char *")])],
    [
      "sets 'quote', which 'div_t' does not have. Did you mean \"quot\"?",
      (b, lib) => lib.call(b, "show", [{ quote: 1 }]),
    ],
    ["has 3 values, but 'div_t' takes 2", (b, lib) => lib.call(b, "show", [[1, 2, 3]])],
    ['Give the option "type"', (b, lib) => lib.call(b, ptr.null())],
    ["needs a function or a pointer to one, but was given 'int'", (b, lib) => lib.call(b, "count")],
    ["has no member 'remm'", (b, lib) => lib.call(b, "div", [1, 2]).get("remm")],
    ["is past the end", (b, lib) => lib.call(b, "make").get("a[4]")],
    ["is 8, but 'unsigned int' of 3 bits holds 0 to 7", (b, lib) => lib.alloca(b, "struct flags").set("low", 8)],
    ["a bit-field has none", (b, lib) => lib.alloca(b, "struct flags").at("low").address],
    ["the function has no '...'", (b, lib) => lib.vaStart(b)],
    ["'float' is passed to '...' as 'double'", (b, lib) => lib.vaArg(b, lib.alloca(b, c.va_list), "float")],
    ["was not defined with a C signature", (b, lib) => lib.ret(b)],
  ])("refuse a mistake: %s", (message, emit) => {
    expect(() => built(emit)).toThrow(message);
  });

  test("refuse to copy what cannot be copied", () => {
    const lib = importC(new Module("test", { target: "x86_64-linux-gnu" }), HEADER, { nonCopyable: ["div_t"] });
    expect(() => built((b) => lib.call(b, "show", [lib.alloca(b, "div_t")]), lib)).toThrow("cannot be copied");
  });
});

describe("definitions", () => {
  test("cannot leave without their result, even where the IR function is void", () => {
    const lib = library();
    expect(() => lib.define("make", () => {})).toThrow("its body ends without doing so");
    expect(() => lib.define("make", (b) => b.ret())).toThrow("in place of b.ret");
    expect(() => lib.define("make", (b) => lib.ret(b))).toThrow("so it takes a value");
    expect(lib.module.functions).toEqual([]);
  });

  test("must agree with the header and the module", () => {
    const lib = library();
    expect(() => lib.define("labs", "int (int)", () => {})).toThrow("conflicts with 'long labs(long n)'");
    lib.module.declare("div", { returns: i32 });
    expect(() => lib.function("div")).toThrow("but the module has @div as i32 ()");
  });

  test("replace a declaration that had no prototype", () => {
    const lib = library();
    built((b) => lib.call(b, "old", [i64.const(1)]), lib);
    lib.define("old", "int (long)", (b) => lib.ret(b, 0));
    expect(String(lib.module)).toContain("define i32 @old(i64");
    expect(verify(lib.module)).toEqual([]);
  });
});

test("a volatile bit-field is accessed at the width of its type, unless that takes in a neighbour", () => {
  const lib = library(
    "armv7-linux-gnueabihf",
    "struct reg { unsigned : 9, on : 1; }; struct mixed { char c; int on : 1; };",
  );
  const read = (b: Builder, type: string) => lib.object(b, type, ptr.null()).get("on");
  const text = built((b) => [read(b, "volatile struct reg"), read(b, "volatile struct mixed")], lib);
  expect(text.match(/load volatile \w+/g)).toEqual(["load volatile i32", "load volatile i8"]);
});

test("constants have the types that C gives them", () => {
  const lib = library();
  // Matching by structure would walk every type that earlier tests have derived from i32.
  expect(lib.constant("GREEN").type).toBe(i32);
  expect(lib.constant("GREEN").signed).toBe(5n);
  expect(() => lib.constant("div")).toThrow("It is a function");
});

test("importC refuses a module with no target, and a header for another", () => {
  expect(() => importC(new Module())).toThrow("needs a module with a known target");
  const header = parseC("", { target: "bpfel" });
  expect(() => importC(library().module, header)).toThrow("was read for bpfel");
});

describe("cHeader", () => {
  test("declares what is defined, after its types", () => {
    const lib = library();
    lib.define("div", (b) => lib.ret(b, { rem: lib.call(b, "make").at("a[0]") }));
    const text = cHeader(lib.module);
    expect(text).toContain("typedef struct irsmith_div_t div_t;");
    expect(text).toContain("div_t div(int, int);");
    expect(text).not.toContain("make");
  });

  test("refuses a name that is not C", () => {
    const lib = library();
    expect(() => cHeader(lib.module)).toThrow("exports no function");
    lib.define("a(); int b", "void (void)", () => {});
    expect(() => cHeader(lib.module)).toThrow("does not have a valid C name");
  });
});

// The offsets are those at which clang-22's callers store each record, after one int.
test.each([
  ["struct { vector a, b; }", false],
  ["struct { loose a; }", false],
  ["struct { __int128 a; }", true],
])("on Apple's arm64, va_arg of %s skips a slot: %s", (type, isAligned) => {
  const header = `typedef float vector __attribute__((vector_size(16))); typedef vector loose __attribute__((aligned(8)));
    typedef ${type} T; void f(int, ...);`;
  const lib = importC(new Module("m", { target: "arm64-apple-macosx" }), header);
  lib.define("f", (b) => void lib.vaArg(b, lib.vaStart(b), "T"));
  expect(String(lib.module).includes("llvm.ptrmask")).toBe(isAligned);
});

test("a float that lies within a bit-field's type is a known difference on RISC-V", () => {
  const target = getTarget("riscv64-linux-gnu");
  const { functions } = parseC("struct s { long n : 3; float x; }; void f(struct s);", { target });
  expect(knownDifferences(functions.get("f").type, target).map(({ kind }) => kind)).toContain("float-in-bit-field");
});
