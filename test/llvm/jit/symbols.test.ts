// What a system linker and loader do for a program, the JIT does too.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule, UnsupportedError } from "irsmith";
import { build, jit, run } from "irsmith/run";
import { describe, expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const irOf = (source: string, flags: string[] = []) =>
  parseModule(
    tool(llvmTool("clang"), ["-xc", "-w", ...flags, "-S", "-emit-llvm", "-o-", "-"], { input: source }).stdout,
  );

/** Compiles C with GCC into an object, an archive or a shared library, by the name's extension. */
function library(name: string, sources: string | string[], flags: string[] = []): string {
  const folder = scratchFolder();
  const objects = [sources].flat().map((input, index) => {
    const object = join(folder, name.endsWith(".o") ? name : `a-member-with-a-long-name-${index}.o`);
    tool("gcc", ["-xc", "-w", "-O1", ...(name.endsWith(".so") ? ["-fPIC"] : []), ...flags, "-c", "-o", object, "-"], {
      input,
    });
    return object;
  });
  const path = join(folder, name);
  if (name.endsWith(".a")) tool("ar", [name.includes("thin") ? "rcT" : "rc", path, ...objects]);
  if (name.endsWith(".so")) tool("gcc", ["-shared", "-o", path, ...objects]);
  return path;
}

async function expectAsLinked(module, libraries: string[] = [], level = 0) {
  const { status, stdout } = await run(module, { engine: "clang", libraries, level, capture: true });
  expect(stdout).not.toBe("");
  expect(await run(module, { engine: "jit", libraries, level, capture: true })).toMatchObject({ status, stdout });
}

describe("a program gives what it gives when it is linked", () => {
  test("constructors and destructors, in every form and across objects", async () => {
    const prelude = `#include <stdio.h>\n#include <stdlib.h>
      #define SAY(name) static void name(void) { puts(#name); }
      #define IN(place, name) SAY(name) __attribute__((used, section(place))) static void (*name##_at)(void) = name;`;
    const other = library(
      "other.o",
      `${prelude}
      __attribute__((constructor)) SAY(other_plain) __attribute__((constructor(150))) SAY(other_150)
      __attribute__((destructor)) SAY(other_end) IN(".ctors", other_old)`,
    );
    const main = irOf(`${prelude}
      IN(".init_array.00200", early) IN(".preinit_array", earliest) IN(".fini_array.00300", late)
      __attribute__((constructor(101))) static void first(int argc, char **argv) { printf("%d %s\\n", argc, argv[1]); }
      __attribute__((constructor)) SAY(plain) __attribute__((destructor)) SAY(end) SAY(inner)
      static void handler(void) { puts("handler"); atexit(inner); }
      void errx(int, const char *, ...);
      long write(int, const void *, long);
      int main(void) { atexit(handler); write(1, "unbuffered\\n", 11); errx(3, "ends inside the C library"); }`);
    await expectAsLinked(main, [other]);
  });

  test("children of fork that exit, or return from main", async () => {
    const main = irOf(`#include <stdio.h>\n#include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>
      static void handler(void) { puts("handler"); }
      static void report(void) { int status; wait(&status); printf("%d\\n", status); fflush(stdout); }
      int main(void) {
        atexit(handler);
        if (fork() == 0) { puts("exits"); exit(1); }
        report();
        if (fork() == 0) { puts("returns"); return 2; }
        report();
      }`);
    await expectAsLinked(main, []);
  });

  test("the state of the process, and the standard streams of programs that it starts", async () => {
    const includes = ["errno", "signal", "stdio", "stdlib", "unistd"].map((name) => `#include <${name}.h>\n`).join("");
    const main = irOf(`${includes}
      int main(void) {
        printf("errno %d\\n", errno);
        for (int number = 1; number < 32; number++) {
          struct sigaction action;
          sigaction(number, 0, &action);
          if (action.sa_handler != SIG_DFL) printf("signal %d\\n", number);
        }
        printf("%d\\n", system("cat && echo error >&2 && echo from system"));
        fflush(stdout);
        execl("/bin/echo", "echo", "from exec", (char *)0);
      }`);
    await expectAsLinked(main, []);
  });

  test("section bounds, ifuncs, assembly and weak symbols", async () => {
    const entry = (name: string, value: number) =>
      `__attribute__((used, retain, section("table"))) static int ${name} = ${value};`;
    const other = library(
      "other.o",
      `${entry("three", 3)} int replaced(void) { return 2; } int shared;
      static int nine(void) { return 9; } static void *choose(void) { return nine; }
      int theirs(void) __attribute__((ifunc("choose")));`,
      ["-fcommon"],
    );
    const main = irOf(`#include <stdio.h>
      ${entry("one", 1)} ${entry("two", 2)}
      extern int __start_table[], __stop_table[], shared;
      extern int __start_absent[] __attribute__((weak)), absent(void) __attribute__((weak));
      __attribute__((weak)) int replaced(void) { return 1; }
      asm(".text; .globl seven; seven: movl $7, %eax; ret");
      int seven(void), theirs(void);
      __attribute__((target_clones("avx2", "default"))) static int cloned(int n) { return n + 1; }
      int (*pointer)(int) = cloned;
      int main(void) {
        for (int *each = __start_table; each < __stop_table; each++) printf("%d ", *each);
        printf("%p %p %d %d %d %d %d %d\\n", __start_absent, absent, replaced(), seven(), theirs(), cloned(1), pointer(2), shared);
      }`);
    await expectAsLinked(main, [other], 2);
  });

  test("archives give only the members that are needed, and may use the C library's data", async () => {
    const sources = [
      '#include <stdio.h>\nint second(void); extern char **environ; int first(void) { fputs("first\\n", stdout); return second(); }',
      "int callback(void); int second(void) { return callback() + 1; }",
      "int missing(void); __attribute__((constructor)) void unneeded(void) { missing(); }",
    ];
    const main = irOf("int first(void); int callback(void) { return 4; } int main(void) { return first(); }");
    for (const name of ["libparts.a", "libthin.a"]) await expectAsLinked(main, [library(name, sources, ["-g"])]);
  });

  test("a program that ends while V8 is optimising", async () => {
    const preload = join(scratchFolder(), "busy.cjs");
    writeFileSync(
      preload,
      `const long = new Function("list", "for (let i = 0; i < 2; i++) list[i] += 0.5;".repeat(800));
      for (let n = 0; n < 1000; n++) long([1, 2]);`,
    );
    // A library's destructor runs after Node's own, and so gives V8 the time to trip over what they have freed.
    const slow = library("libslow.so", "__attribute__((destructor)) static void linger(void) { sleep(2); }");
    const options = { engine: "jit", libraries: [slow], env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } };
    expect((await run(irOf("int main(void) { return 5; }"), options)).status).toBe(5);
  });

  test("Lua, from its static library and a linker script", async () => {
    const main = irOf(`#include <lua5.4/lauxlib.h>\n#include <lua5.4/lualib.h>
      int main(void) { lua_State *L = luaL_newstate(); luaL_openlibs(L);
        return luaL_dostring(L, "print(2^10, pcall(error, 'x')) io.stdout:write(('%5.1f'):format(math.pi))"); }`);
    await expectAsLinked(main, ["/usr/lib/x86_64-linux-gnu/liblua5.4.a", "/usr/lib/x86_64-linux-gnu/libm.so"]);
  });

  test("thread-local variables, of the module and of a library", async () => {
    const shared = library("libslot.so", "__thread int theirs = 8; int read_theirs(void) { return theirs; }");
    const main = irOf(
      `#include <pthread.h>\n#include <stdio.h>
      extern __thread int theirs; int read_theirs(void);
      __thread struct { _Alignas(256) char pad[3]; int n; } ours = { .n = 5 };
      static __thread int zeros[100];
      extern __thread int other_name[100] __attribute__((alias("zeros")));
      void *work(void *unused) {
        other_name[7] += 2;
        printf("%d %d %d %d %d\\n", ours.n++, zeros[7], (int)((long)&ours % 256), theirs++, read_theirs());
        return 0;
      }
      int main(void) { work(0); pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); work(0); }`,
      ["-O1"],
    );
    await expectAsLinked(main, [shared]);
  });

  test("thread-local variables of object files and archives", async () => {
    const flags = ["-fPIC", "-g"];
    const shared = library("libslot.so", "__thread int in_library = 8;");
    const object = library(
      "slots.o",
      `extern __thread int in_module, in_library, in_archive;
      __thread const char *text = "text"; static __thread int first = 1, zeros[50]; static __thread _Alignas(64) char last;
      int step(void) { return first++ + ++zeros[49] + last++ + (long)&last % 64 + in_module++ * 10 + in_library++ * 100 + in_archive++ * 1000; }`,
      flags,
    );
    const archive = library("libslots.a", ["__thread int in_archive = 2;", "__thread int only_zero;"], flags);
    const main = irOf(`#include <pthread.h>\n#include <stdio.h>
      __thread int in_module = 3; extern __thread int in_archive, only_zero; extern __thread const char *text; int step(void);
      void *work(void *unused) { int sum = step(); printf("%d %d %d %d %s\\n", sum, in_module, in_archive, only_zero++, text++); return 0; }
      int main(void) { work(0); pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); work(0); }`);
    await expectAsLinked(main, [object, archive, shared]);
  });

  test("C++ with exceptions, streams and thread-local objects", async () => {
    const source = readFileSync(new URL("../../fixtures/split/program.cpp", import.meta.url), "utf8");
    const extra =
      '#include <iostream>\nthread_local Noisy own("own"); static int used = (std::cout << own.name << std::endl, 0);';
    await expectAsLinked(irOf(source + extra, ["-xc++"]), ["stdc++"]);
  });
});

describe("the order of look-up", () => {
  const CALLER = `
    declare double @log(double)
    define double @direct() { %r = call double @log(double 1.0)
      ret double %r }
    define double @helper(double %x) { %r = frem double %x, 3.0
      ret double %r }`;
  const definitions = (value: number) =>
    `double log(double x) { return ${value}; } double fmod(double x, double y) { return ${value}; }`;

  test.each([0, 2])("holds at level %i for the C library's names and for the back end's helpers", async (level) => {
    const uses = [await jit(irOf(definitions(2)), { level })];
    const results = async (options) => {
      const { functions } = await jit(parseModule(CALLER), { level, ...options });
      return [functions.direct(), functions.helper(7)];
    };
    for (const name of ["libown.so", "libown.a", "own.o"]) {
      // libz depends on the C library, which must not hide the library after it.
      const libraries = ["z", library(name, definitions(3))];
      expect(await results({ libraries, uses, imports: { log: () => 1 } })).toEqual([1, 2]);
      expect(await results({ libraries, uses })).toEqual([2, 2]);
      expect(await results({ libraries })).toEqual([3, 3]);
    }
    expect(await results({})).toEqual([0, 1]);
  });

  test("a later module uses thread-local variables, ifuncs, aliases and what assembly defines", async () => {
    const first = await jit(
      irOf(`__thread int count = 3; asm(".text; .globl seven; seven: movl $7, %eax; ret");
      int next(void) { return ++count; } int also(void) __attribute__((alias("next")));
      static void *choose(void) { return next; } int chosen(void) __attribute__((ifunc("choose")));`),
    );
    const user =
      "extern __thread int count; int seven(void), chosen(void); int sum(void) { return chosen() + count + seven(); }";
    expect((await jit(irOf(user), { uses: [first] })).functions.sum()).toBe(15);
    expect([first.functions.also(), first.functions.chosen()]).toEqual([5, 6]);
    expect(await first.async.next()).toBe(4);
  });

  test.each([
    ["@x = global double 0.0", "@x = external global i32", "declared as i32"],
    ["%s = type { i32 }\n@x = global %s zeroinitializer", "%s = type { float }\n@x = external global %s", "as { i32 }"],
    ["@x = global [2 x i8] zeroinitializer", "@x = external global [3 x i8]", "[2 x i8]"],
    ["@x = thread_local global i8 0", "@x = external global i8", "has it as thread-local"],
    ["define fastcc void @x() { ret void }", "declare void @x()", "has it as fastcc"],
    ["@x = global [2 x i8] zeroinitializer", "@x = external global [0 x i8]", undefined],
    ["%a = type { i8 }\n@x = global %a zeroinitializer", "%b = type { i8 }\n@x = external global %b", undefined],
  ])("%s, then %s", async (definition, declaration, words) => {
    const later = jit(parseModule(declaration), { uses: [await jit(parseModule(definition))] });
    if (words) await expect(later).rejects.toThrow(words);
    else expect((await later).engine).toBe("jit");
  });
});

test("a shared library that was rebuilt is loaded afresh", async () => {
  const output = join(scratchFolder(), "libversion.so");
  for (const version of [1, 2]) {
    await build(irOf(`int version(void) { return ${version}; }`), { output });
    const compiled = await jit(irOf("int version(void); int get(void) { return version(); }"), { libraries: [output] });
    expect(compiled.functions.get()).toBe(version);
  }
});

test("bfloat rounds once, to the nearest", async () => {
  const { functions } = await jit(
    parseModule(`
    define bfloat @narrow(double %x) { %r = fptrunc double %x to bfloat
      ret bfloat %r }`),
  );
  const half = 2 ** -8;
  const inputs = [
    1 + half,
    1 + half + 2 ** -40,
    1 + 3 * half,
    1 + 3 * half - 2 ** -40,
    -1 - half - 2 ** -40,
    1e39,
    2 ** -134 + 2 ** -170,
    Number.NaN,
  ];
  expect(inputs.map((x) => functions.narrow(x))).toEqual([
    1,
    1 + 2 * half,
    1 + 4 * half,
    1 + 2 * half,
    -1 - 2 * half,
    Infinity,
    2 ** -133,
    Number.NaN,
  ]);
});

test("dispose frees every thread's thread-local storage, and the module's handlers for fork", async () => {
  const module = irOf(`#include <malloc.h>\n#include <pthread.h>
    __thread char scratch[1 << 24]; static void nothing(void) {}
    int touch(void) { return pthread_atfork(nothing, nothing, nothing) + scratch[0]; }`);
  const meter = await jit(
    irOf("#include <malloc.h>\nlong used(void) { return mallinfo2().hblkhd + mallinfo2().uordblks; }"),
  );
  const before = meter.functions.used();
  for (let round = 0; round < 10; round++) {
    const compiled = await jit(module, { level: 0 });
    compiled.functions.touch();
    await compiled.async.touch();
    compiled.dispose();
  }
  expect(Number(meter.functions.used() - before)).toBeLessThan(3 * 2 ** 24);
  expect(tool("echo", ["forked"]).stdout).toBe("forked\n");
});

describe("what cannot be done is refused by name, before anything runs", () => {
  const caller = () => irOf("int f(void); int main(void) { return f(); }");

  test.each([
    ["slot.o", "__thread int slot; int f(void) { return slot; }", [], 'thread-local variable "slot"'],
    ["fixed.o", "int n; int *f(void) { return &n; }", ["-fno-pic"], "Compile it with -fPIC"],
    ["lto.o", "int f(void) { return 1; }", ["-flto"], "without -flto"],
    ["far.o", "extern char **environ; int f(void) { return environ != 0; }", [], '"environ" is nearby'],
  ])("%s", async (name, source, flags, words) => {
    const error = await jit(caller(), { libraries: [library(name, source, flags)] }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnsupportedError);
    expect(error.message).toContain(words);
  });

  test.each([0, 2])("what LLVM's back end aborts on, at level %i", async (level) => {
    const module = parseModule(`declare i32 @llvm.aarch64.crc32b(i32, i32)
      define i32 @f(i32 %n) { %r = call i32 @llvm.aarch64.crc32b(i32 %n, i32 1)
        ret i32 %r }`);
    await expect(jit(module, { level })).rejects.toThrow("llvm.aarch64.crc32b");
    expect((await jit(irOf("int f(void) { return 3; }"), { level })).functions.f()).toBe(3);
  });

  test("a symbol that is defined twice, or nowhere", async () => {
    const twice = library("twice.o", "int f(void) { return 0; } int main(void) { return 0; }");
    await expect(jit(caller(), { libraries: [twice] })).rejects.toThrow('"main" is defined twice');
    await expect(jit(irOf("extern __thread int nowhere; int f(void) { return nowhere; }"))).rejects.toThrow(
      "symbol: nowhere.",
    );
  });

  test.each(["cut.o", "libcut.a"])("a damaged file, %s", async (name) => {
    const path = library(name, "int f(void) { return 0; }");
    writeFileSync(path, readFileSync(path).subarray(0, 300));
    await expect(jit(caller(), { libraries: [path] })).rejects.toThrow("cut short or damaged");
  });
});
