import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GCC_TARGETS } from "../../support/c-gcc.ts";
import { C_TARGETS } from "../../support/c-types.ts";
import { foldCalls, foldVaArg, POINTER_LIST_TARGETS, RUNNING_TARGETS, runCalls } from "../../support/call-runs.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { clangIr, HOST, libraryFor, runWith } from "../../support/with-c.ts";

test.each(RUNNING_TARGETS)("generated calls run with every value intact on %s", (target) => {
  const { failures, excused } = runCalls({
    target,
    seed: 1,
    count: target in GCC_TARGETS || target.includes("windows") ? 20 : 10,
    folder: scratchFolder(),
  });
  expect(failures).toEqual([]);
  expect(excused).toBeLessThan(5);
});

test.each(C_TARGETS.filter((name) => !RUNNING_TARGETS.includes(name)))(
  "calls fold against Clang's IR on %s",
  (target) => {
    const { failures, excused } = foldCalls({ target, seed: 2, count: 10, folder: scratchFolder() });
    expect(failures).toEqual([]);
    expect(excused).toBeLessThan(5);
  },
);

test.each(POINTER_LIST_TARGETS)("va_arg reads what Clang's reads on %s", (target) => {
  expect(foldVaArg({ target, seed: 3, count: 20, folder: scratchFolder() })).toEqual([]);
});

test.each(["arm64-apple-macosx", "bpfel"])("va_arg is LLVM's instruction wherever Clang's is on %s", (target) => {
  const types = ["int", "long", "double", "void *", "__int128", "struct s"];
  const header = "struct s { long a[3]; }; void f(__builtin_va_list *list);";
  const source = `${header} void f(__builtin_va_list *list) { ${types.map((type) => `__builtin_va_arg(*list, ${type});`).join("")} }`;
  const lib = libraryFor(target, header);
  lib.define("f", (b, list) => types.map((type) => lib.vaArg(b, lib.object(b, "va_list", list), type)));
  const fetched = (text: string) => text.match(/(?<=va_arg ptr %\w+, )\w+/g);
  expect(fetched(String(lib.module))).toEqual(fetched(clangIr(source, "c", target)));
});

test.each([HOST, "aarch64-linux-gnu", "armv7-linux-gnueabihf", "i686-linux-gnu"])(
  "a va_list goes to C and comes from it on %s",
  (target) => {
    const header = "int vprintf(const char *, va_list); void say(const char *format, ...); int second(va_list list);";
    const lib = libraryFor(target, header);
    lib.define("say", (b, format) => {
      const list = lib.vaStart(b);
      const again = lib.vaCopy(b, list);
      for (const each of [list, again]) lib.call(b, "vprintf", [format, each]);
      for (const each of [list, again]) lib.vaEnd(b, each);
    });
    lib.define("second", (b, list) => {
      lib.vaArg(b, list, "double");
      lib.ret(b, lib.vaArg(b, list, "int"));
    });
    const main = `#include <stdarg.h>\n${header}
    int pick(int n, ...) { va_list list; va_start(list, n); return second(list); }
    int main(void) { say("%d %g;", pick(0, 1.5, 42), 2.5); }`;
    expect(runWith(lib.module, main, { target }).stdout).toBe("42 2.5;42 2.5;");
  },
);

test.each([
  ["i686-linux-gnu", "__float128", ""],
  ["i686-linux-gnu", "_BitInt(100)", ""],
  ["aarch64-linux-gnu", "__int128", "__attribute__((ms_abi))"],
])("va_arg finds on %s the %s that Clang's own misses", (target, type, convention) => {
  const header = `${convention} void take(${type} *out, ...);`;
  const lib = libraryFor(target, header);
  lib.define("take", (b, out) => lib.object(b, type, out).set(lib.vaArg(b, lib.vaStart(b), type)));
  const caller = clangIr(`${header} int main(void) { ${type} x; take(&x, (${type})42); return x; }`, "c", target);
  const folder = scratchFolder();
  writeFileSync(join(folder, "caller.ll"), caller);
  const linked = tool(llvmTool("llvm-link"), ["-S", "-", join(folder, "caller.ll")], {
    input: String(lib.module),
  }).stdout;
  expect(runWith(linked, "", { target }).status).toBe(42);
});

test("variables, function pointers, atomics and transparent unions work with GCC's code", () => {
  const header = `typedef struct { char a, b, c; } small;
    typedef union __attribute__((transparent_union)) { int *i; long *l; } either;
    struct table { small (*next)(small); _Atomic long count; _Atomic _Bool done; _Complex float z[2]; };
    extern struct table table; extern _Thread_local int mine; extern const char names[];
    extern int absent(void) __attribute__((weak)); int renamed(either) __asm__("first_int");
    int printf(const char *, ...); void go(int index);`;
  const lib = libraryFor(HOST, header);
  lib.define("go", (b, index) => {
    const table = lib.variable(b, "table");
    const next = lib.call(b, table.at("next"), [[1, 2, 3]]);
    table.set("count", b.add(table.get("count"), 5));
    table.set("done", true);
    const args = [next.at("c"), table.get("count"), table.get("done"), table.at("z").at(index).get("imag")];
    const more = [
      lib.call(b, "renamed", [lib.variable(b, "mine").address]),
      lib.variable(b, "names"),
      lib.function("absent"),
    ];
    lib.call(b, "printf", ["%d %ld %d %g %d %s %p", ...args, ...more]);
  });
  const main = `${header} small bump(small s) { s.c += s.a; return s; } int first_int(int *p) { return *p; }
    struct table table = { bump, 10, 0, { 0, 1 + 2.5i } }; _Thread_local int mine = 7; const char names[] = "abc";
    int main(void) { go(1); }`;
  expect(runWith(lib.module, main).stdout).toBe("4 15 1 2.5 7 abc (nil)");
});
