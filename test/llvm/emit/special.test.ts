import { type Builder, functionType, i32, inlineAsm, ptr, structType, type Value, voidType } from "irsmith";
import { type CLibrary, type CObject, c } from "irsmith/c";
import { describe, expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { tool } from "../../support/tools.ts";
import { clangIr, HOST, libraryFor, runWith, sequenceOf } from "../../support/with-c.ts";

describe("records that cannot be copied", () => {
  const prototypes = `void build(struct N *, int); int check(struct N *);
    struct N ours(char tag, struct N n, int add); struct N theirs(char tag, struct N n, int add); int go(void);`;
  const cpp = `struct N; extern "C" void build(N *, int);
    struct N { N *self; int x; __attribute__((always_inline)) N(int x) { build(this, x); } N(const N &); };
    extern "C" { ${prototypes} }`;
  const program = `${cpp}
    void build(N *n, int x) { n->self = n; n->x = x; }
    int check(N *n) { return n->self == n ? n->x : -1000; }
    N theirs(char tag, N n, int add) { return N(tag + check(&n) + add); }
    extern "C" int both(void) { N n = ours(3, N(30), 300); return check(&n) * 1000 + go(); }`;
  const main = 'int printf(const char *, ...), both(void); int main(void) { printf("%d", both()); }';

  function make(target: string) {
    const lib = libraryFor(target, `struct N { struct N *self; int x; }; ${prototypes}`, { nonCopyable: ["struct N"] });
    const built = (b: Builder, x: Value | number) => (n: CObject) => lib.call(b, "build", [n.address, x]);
    lib.define("ours", (b, tag, n, add) => {
      lib.ret(b, built(b, b.add(b.add(b.sext(tag, i32), lib.call(b, "check", [n.address])), add)));
    });
    lib.define("go", (b) => lib.ret(b, lib.call(b, "check", [lib.call(b, "theirs", [1, built(b, 10), 100]).address])));
    return lib.module;
  }

  test.each(["i686-pc-windows-msvc", "x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc", HOST])(
    "have Clang's calls on %s",
    (target) => {
      const source = `${cpp} N ours(char tag, N n, int add) { return N(tag + check(&n) + add); }
      int go(void) { N n = theirs(1, N(10), 100); return check(&n); }`;
      const clang = clangIr(source, "c++", target, "-fno-exceptions");
      // The 10 reaches Clang's inlined constructor through memory.
      const ours = String(make(target)).replace("i32 10)", "i32 %ten)");
      for (const name of ["ours", "go"]) expect(sequenceOf(ours, name)).toEqual(sequenceOf(clang, name));
    },
  );

  test("stay where they were built, against G++", () => {
    const source = `${program} extern "C" { ${main.replace(/int main.*/, "")} } int main() { printf("%d", both()); }`;
    expect(runWith(make(HOST), source, { compiler: "g++" }).stdout).toBe("333111");
  });

  test("stay where they were built in an inalloca frame", () => {
    const windows = "i686-pc-windows-msvc";
    // The back end lays out such a frame on any system, so Windows' IR for both sides can run on Linux.
    const retarget = (text: string) => text.replace(/^target .*/gm, "");
    const compiled = tool(llvmTool("llc"), ["-mtriple=i686-linux-gnu", "-relocation-model=pic"], {
      input: retarget(clangIr(program, "c++", windows, "-fno-exceptions")),
    }).stdout;
    const source = `__asm__(${JSON.stringify(`${compiled.replace(/^\s*\.(file|addrsig).*/gm, "")}\n.text`)}); ${main}`;
    expect(runWith(retarget(String(make(windows))), source, { target: "i686-linux-gnu" }).stdout).toBe("333111");
  });
});

describe("invoke", () => {
  const header = "struct big { long a[4]; }; struct big may(int); int guarded(int); void note(struct big);";

  test("gives the result, or goes to the handler", () => {
    const lib = libraryFor(HOST, `${header} void *__cxa_begin_catch(void *); void __cxa_end_catch(void);`);
    const personality = lib.module.declare("__gxx_personality_v0", { returns: i32, variadic: true });
    lib.define("guarded", { personality }, (b, n) => {
      const unwind = b.addBlock("caught");
      lib.ret(b, lib.call(b, "may", [n], { unwind }).at("a[3]"));
      b.positionAtEnd(unwind);
      const caught = b.landingPad(structType([ptr, i32]), { clauses: [ptr.null()] });
      lib.call(b, "__cxa_begin_catch", [b.extractValue(caught, 0)]);
      lib.call(b, "__cxa_end_catch");
      lib.ret(b, -1);
    });
    const source = `#include <stdio.h>\nextern "C" { ${header} }
      big may(int n) { if (n == 0) throw 1; return { 0, 0, 0, n }; }
      int main() { printf("%d %d", guarded(5), guarded(0)); }`;
    expect(runWith(lib.module, source, { compiler: "g++" }).stdout).toBe("5 -1");
  });

  test("has Clang's funclet bundles within a handler", () => {
    const target = "x86_64-pc-windows-msvc";
    const text = "struct pair { int a, b; }; struct pair may(int); void nested(void);";
    const lib = libraryFor(target, text);
    const personality = lib.module.declare("__CxxFrameHandler3", { returns: i32, variadic: true });
    lib.define("nested", { personality }, (b) => {
      const done = b.addBlock("done");
      const attempt = (n: number, handle: () => void) => {
        const [unwind, handler] = [b.addBlock("dispatch"), b.addBlock("handler")];
        const after = b.funclet ? b.addBlock("after") : done;
        lib.call(b, "may", [n], { unwind });
        b.br(after);
        b.positionAtEnd(unwind);
        const dispatch = b.catchSwitch([handler], { parent: b.funclet });
        b.positionAtEnd(handler);
        const pad = b.catchPad(dispatch, [ptr.null(), i32.const(64), ptr.null()]);
        b.withinFunclet(pad, handle);
        b.catchRet(pad, after);
        b.positionAtEnd(after);
      };
      attempt(1, () => attempt(2, () => lib.call(b, "may", [3])));
    });
    const source = `extern "C" { ${text} } void nested() { try { may(1); } catch (...) { try { may(2); } catch (...) { may(3); } } }`;
    const sequence = sequenceOf(lib.module, "nested");
    expect(sequence).toEqual(sequenceOf(clangIr(source, "c++", target), "nested"));
    expect(sequence[2]).toBe('invoke i64 @may(i32 2) [ "funclet"(token %) ]');
    expect(tool(llvmTool("llc"), [], { input: String(lib.module) }).stdout.match(/callq\s+may/g)).toHaveLength(3);
  });
});

describe("functions with no prototype", () => {
  function make(target: string) {
    const lib = libraryFor(target, "int old(); int go(void);");
    const type = c.function(c.int, { letter: c.signedChar, part: c.float }, { noPrototype: true });
    lib.define("knr", type, (b, letter, part) => lib.ret(b, b.add(b.sext(letter, i32), b.fptosi(part, i32))));
    lib.define("go", (b) => lib.ret(b, lib.call(b, "old", [lib.as("short", -3), lib.as("float", 8.5)])));
    return lib.module;
  }

  test.each([HOST, "i686-pc-windows-msvc", "arm64-apple-macosx", "wasm32-wasip1", "s390x-linux-gnu"])(
    "have Clang's calls on %s",
    (target) => {
      const source = `int old(); int knr(letter, part) signed char letter; float part; { return letter + (int)part; }
      int go(void) { return old((short)-3, 8.5f); }`;
      const clang = clangIr(source, "c", target, "-std=gnu17", "-fvisibility=default");
      for (const name of ["knr", "go"]) expect(sequenceOf(make(target), name)).toEqual(sequenceOf(clang, name));
    },
  );

  test("run against GCC's", () => {
    const source = `int old(n, x) short n; float x; { return n * x * 2; } int main() { printf("%d %d", go(), knr(-2, 9.5)); }`;
    expect(runWith(make(HOST), source).stdout).toBe("-51 7");
  });
});

test("a naked function is its assembly alone", () => {
  const header = "struct pair { int a, b; }; __attribute__((naked)) int first(struct pair p);";
  const lib = libraryFor(HOST, header);
  const code = inlineAsm(functionType(voidType, []), "movl %edi, %eax; ret", "~{dirflag},~{fpsr},~{flags}", {
    sideEffects: true,
  });
  const first = lib.define("first", (b) => b.call(code));
  const clang = clangIr(`${header} int first(struct pair p) { __asm__("movl %edi, %eax; ret"); }`, "c", HOST);
  expect(sequenceOf(lib.module, "first")).toEqual(sequenceOf(clang, "first"));
  expect(first.instructions.map(({ opcode }) => opcode)).toEqual(["call", "unreachable"]);
  expect(runWith(lib.module, `${header} int main() { return first((struct pair){ 42, 1 }); }`).status).toBe(42);
});

describe("pass_object_size", () => {
  const sized = (name: string, mode: number) =>
    `long ${name}(void *const p __attribute__((pass_object_size(${mode}))))`;
  const header = `struct s { char head[3]; char tail[5]; }; ${[0, 1, 2, 3].map((mode) => `${sized(`size${mode}`, mode)};`).join(" ")}
    ${sized("forward", 0)}; ${sized("own", 0)}; void known(void); void unknown(void *p);`;

  function make() {
    const lib = libraryFor(HOST, header);
    lib.define("forward", (b, p) => lib.ret(b, lib.call(b, "size1", [p])));
    lib.define("own", (b, p) => lib.ret(b, lib.objectSize(p)));
    lib.define("unknown", (b, p) => [0, 1, 2, 3].map((mode) => lib.call(b, `size${mode}`, [p])));
    lib.define("known", (b) => {
      lib.call(b, "size0", [lib.alloca(b, "char[9]")]);
      const s = lib.alloca(b, "struct s");
      for (const member of ["head", "tail"])
        for (const mode of [0, 1, 2, 3]) lib.call(b, `size${mode}`, [s.at(member)]);
    });
    return lib.module;
  }

  test("has Clang's calls", () => {
    const each = (argument: string) => [0, 1, 2, 3].map((mode) => `size${mode}(${argument});`).join("");
    const source = `${header} ${sized("forward", 0)} { return size1(p); } void unknown(void *p) { ${each("p")} }
      void known(void) { char b[9]; size0(b); struct s s; ${each("s.head")} ${each("s.tail")} }`;
    const clang = clangIr(source, "c", HOST);
    for (const name of ["forward", "unknown", "known"])
      expect(sequenceOf(make(), name)).toEqual(sequenceOf(clang, name));
  });

  test("carries sizes to and from Clang's code", () => {
    const callees = [0, 1, 2, 3].map(
      (mode) => `${sized(`size${mode}`, mode)} { return printf("%ld ", __builtin_object_size(p, ${mode})); }`,
    );
    const source = `#include <stdio.h>\n${header} ${callees.join("\n")} int main() { char b[6]; known(); forward(b); return own(b); }`;
    expect(runWith(make(), source, { compiler: llvmTool("clang") })).toMatchObject({
      stdout: "9 8 3 8 3 5 5 5 5 6 ",
      status: 6,
    });
  });
});

describe("null checks", () => {
  const header =
    "void use(int, void *) __attribute__((nonnull)); void *pass(void *p) __attribute__((returns_nonnull)); int puts(const char *) __attribute__((nonnull));";
  const definePass = (lib: CLibrary) =>
    lib.define("pass", (b, p) => {
      lib.call(b, "use", [1, p]);
      lib.ret(b, p);
    });
  const main = `void use(int n, void *p) {} void *pass(void *); int main() { pass("a"); puts("fine"); fflush(0); pass(0); }`;

  test("trap as Clang's do", () => {
    const lib = libraryFor(HOST, header, { nullChecks: "trap" });
    definePass(lib);
    const flags = ["-fsanitize=nonnull-attribute,returns-nonnull-attribute", "-fsanitize-trap=all"];
    const clang = clangIr(`${header} void *pass(void *p) { use(1, p); return p; }`, "c", HOST, ...flags);
    expect(sequenceOf(lib.module, "pass")).toEqual(sequenceOf(clang, "pass"));
    expect(runWith(lib.module, main, { level: "-O2" })).toMatchObject({ stdout: "fine\n", signal: "SIGILL" });
  });

  test("call a handler, and go on", () => {
    const lib: CLibrary = libraryFor(HOST, header, { nullChecks: (b, { message }) => lib.call(b, "puts", [message]) });
    definePass(lib);
    expect(runWith(lib.module, main, { level: "-O2" }).stdout).toBe(
      "fine\nargument 2 of use is null\nthe result of pass is null\n",
    );
  });
});

describe("Objective-C's ARC", () => {
  const header = `typedef void *id; void out(id *); id make(void); extern id kept;
    void strong(id *p); void weak(id *p); id fused(void); id owned(id x); void claim(void);`;

  function make(target: string) {
    const lib = libraryFor(target, header);
    for (const ownership of ["strong", "weak"] as const) {
      lib.define(ownership, (b, p) => lib.call(b, "out", [lib.writeBack(p, { ownership })]));
    }
    lib.define("fused", { autoreleaseResult: true }, (b) =>
      lib.ret(b, b.intrinsic("objc.retain", [lib.variable(b, "kept").get()])),
    );
    lib.define("owned", { autoreleaseResult: true }, (b, x) => lib.ret(b, x));
    lib.define("claim", (b) => b.intrinsic("objc.release", [lib.call(b, "make", [], { retainResult: true })]));
    return lib.module;
  }

  test.each(["arm64-apple-macosx13", "x86_64-apple-macosx13"])("has Clang's calls on %s", (target) => {
    const source = `void out(__autoreleasing id *); id make(void); extern id kept; extern int c;
      __attribute__((ns_returns_retained)) id fresh(id);
      void strong(id __unsafe_unretained *p) { id local; out(c ? &local : 0); }
      void weak(id __unsafe_unretained *p) { __weak id local; out(c ? &local : 0); }
      id fused(void) { return kept; } id owned(id __unsafe_unretained x) { return fresh(x); } void claim(void) { kept = make(); }`;
    const clang = clangIr(source, "objective-c", target, "-fobjc-arc", "-fno-exceptions", "-fno-objc-exceptions");
    // What is left out is the end of Clang's local variable, and the call that makes an object to own.
    const theirs = (name: string) =>
      sequenceOf(clang, name).filter((line) => !/ptr null|destroyWeak|@fresh/.test(line));
    for (const name of ["strong", "weak", "fused", "owned", "claim"])
      expect(sequenceOf(make(target), name)).toEqual(theirs(name));
  });

  test("runs against a runtime that reports each call", () => {
    const unary = [
      "release",
      "retainAutoreleaseReturnValue",
      "autoreleaseReturnValue",
      "retainAutoreleasedReturnValue",
    ];
    const source = `#include <stdio.h>\n${header} id kept = "kept"; id make(void) { return "made"; }
      ${unary.map((name) => `id objc_${name}(id x) { printf("${name} %s;", x); return x; }`).join("\n")}
      id objc_loadWeakRetained(id *p) { printf("load;"); return *p; }
      void objc_storeStrong(id *p, id x) { printf("strong %s;", *p = x); } id objc_storeWeak(id *p, id x) { printf("weak %s;", *p = x); }
      id variable = "old";
      void out(id *p) { printf("out %s;", !p ? "null" : p == &variable ? "same" : *p); if (p) *p = "new"; }
      int main() { strong(&variable); strong(0); variable = "old"; weak(&variable); weak(0); fused(); owned("x"); claim(); }`;
    expect(runWith(make(HOST), source).stdout.split(";")).toEqual([
      ...["out old", "strong new", "out null", "load", "out old", "weak new", "release old", "out null"],
      ...[
        "retainAutoreleaseReturnValue kept",
        "autoreleaseReturnValue x",
        "retainAutoreleasedReturnValue made",
        "release made",
        "",
      ],
    ]);
  });
});
