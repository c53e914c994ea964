import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inflateSync } from "node:zlib";
import { Module } from "irsmith";
import { c, cHeader, importC, layoutOf, parseC, spell } from "irsmith/c";
import { build, preprocess } from "irsmith/run";
import { expect, test } from "vitest";
import { TypeGenerator } from "../../support/c-types.ts";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { HOST, libraryFor, runWith } from "../../support/with-c.ts";

const STRICT = ["-Wall", "-Wextra", "-Werror"];

test("programs built by GCC and G++ call a shared library through its generated header", async () => {
  const lib = libraryFor(
    HOST,
    `typedef struct { float x, y; } point; typedef enum { LEFT = -1, RIGHT = 1 } side;
    struct box { point corners[2]; unsigned depth : 5; struct box *next; union { int id; char tag[4]; }; };
    point corner(struct box box, side which); int apply(int (*f)(point), bool twice) __asm__("apply.v2");`,
  );
  lib.define("corner", (b, box, which) => {
    const point = box.at("corners").at(b.zext(b.icmp("sgt", which, 0), lib.irType("int")));
    lib.ret(b, { x: point.get("x"), y: box.at("depth") });
  });
  lib.define("apply", (b, f) => lib.ret(b, lib.call(b, f, [[1, 2]], { type: "int (*)(point)" })));
  lib.define("hidden", { type: "void (void)", linkage: "internal" }, () => {});
  const cwd = scratchFolder();
  await build(lib.module, { output: join(cwd, "libshapes.so"), emit: "shared" });
  const header = cHeader(lib.module);
  expect(header).not.toContain("hidden");
  writeFileSync(join(cwd, "shapes.h"), header);
  const source = `#include <stdio.h>\n#include "shapes.h"\n#include "shapes.h"
    static int sum(point p) { return p.x + p.y; }
    int main(void) { static struct box b; b.corners[1].x = 2.5; b.depth = 19; point p = corner(b, RIGHT); printf("%g %g %d", p.x, p.y, apply(sum, true)); }`;
  writeFileSync(join(cwd, "main.c"), source);
  for (const compiler of ["gcc", "g++"]) {
    tool(compiler, [...STRICT, "main.c", "-L.", "-lshapes", `-Wl,-rpath,${cwd}`, "-o", "main"], { cwd });
    expect(tool("./main", [], { cwd }).stdout).toBe("2.5 19 3");
  }
});

test("a generated header can stand beside the system's", async () => {
  const module = new Module("io", { target: HOST });
  const lib = importC(module, await preprocess("#include <stdio.h>\n#include <stdlib.h>", { target: HOST }));
  lib.define("show", "div_t (FILE *to, struct _IO_FILE *other, size_t n)", (b) => lib.ret(b, {}));
  const beside = cHeader(module, { includes: ["<stdio.h>", "<stdlib.h>"], included: lib.header });
  expect(beside).toContain("div_t show(FILE *to, struct _IO_FILE *other, size_t n);");
  for (const input of [beside, cHeader(module)]) tool("gcc", [...STRICT, "-fsyntax-only", "-x", "c", "-"], { input });
});

test.each([HOST, "i686-pc-windows-msvc", "armv7-linux-gnueabihf"])(
  "random types keep their layout through a generated header on %s",
  (target) => {
    const generator = new TypeGenerator(7, target);
    const records = Array.from({ length: 150 }, () => generator.record());
    const lib = libraryFor(target, "");
    for (const [n, record] of records.entries()) lib.define(`f${n}`, c.function(c.void, [record]), () => {});
    const header = cHeader(lib.module);
    // The header asserts its own sizes.
    tool(llvmTool("clang"), [`--target=${target}`, "-w", "-ffreestanding", "-fsyntax-only", "-x", "c", "-"], {
      input: header,
    });
    const read = parseC(
      tool(llvmTool("clang"), [`--target=${target}`, "-ffreestanding", "-E", "-xc", "-"], { input: header }).stdout,
      { target },
    );
    const places = (type: Parameters<typeof layoutOf>[0]) => {
      const { align, fields } = layoutOf(type, target);
      return [align, ...fields.map(({ name, offsetBits, sizeBits }) => `${name} ${offsetBits} ${sizeBits}`)];
    };
    for (const record of records) expect(places(read.type(spell(record)))).toEqual(places(record));
  },
);

test.each([HOST, "riscv64-linux-gnu"])("wrappers take and give aggregates by address on %s", (target) => {
  const header = `typedef struct { float x; int n; } mixed; struct big { long a[5]; }; union word { int i; float f; };
    mixed scale(mixed m, signed char by); struct big grow(struct big b, union word w); _Complex double turn(_Complex double);
    int printf(const char *, ...);`;
  const { stdout } = irsmith(["abi", "-", "--emit", "wrappers", "--target", target], { input: header });
  expect(stdout).not.toContain("irsmith_printf");
  const source = `${header} void irsmith_scale(mixed *, mixed *, signed char), irsmith_grow(struct big *, struct big *, union word *);
    void irsmith_turn(_Complex double *, _Complex double *);
    mixed scale(mixed m, signed char by) { return (mixed){ m.x * by, m.n * by }; }
    struct big grow(struct big b, union word w) { return (struct big){ b.a[4] += w.i, 0, 0, 0, b.a[0] }; }
    _Complex double turn(_Complex double z) { return __builtin_complex(-__imag__ z, __real__ z); }
    int main(void) {
      mixed m = { 1.5, 4 }; struct big b = { 1, 2, 3, 4, 5 }; union word w = { 10 }; _Complex double z = 1 + 2i;
      irsmith_scale(&m, &m, -2); irsmith_grow(&b, &b, &w); irsmith_turn(&z, &z);
      printf("%g %d %ld %ld %g", m.x, m.n, b.a[0], b.a[4], __real__ z);
    }`;
  expect(runWith(stdout, source, { target }).stdout).toBe("-3 -8 15 1 -2");
  const user = "define void @user(ptr %m) { call void @irsmith_scale(ptr %m, ptr %m, i8 signext 2)\n ret void }";
  expect(tool(llvmTool("opt"), ["-O2", "-S"], { input: stdout + user }).stdout).not.toMatch(/call .*@irsmith_/);
});

test("the zlib example compresses and restores a file", () => {
  const folder = scratchFolder();
  const original = "/usr/include/zlib.h";
  const example = fileURLToPath(new URL("../../../examples/zlib.ts", import.meta.url));
  expect(tool("npx", ["tsx", example, original, folder]).stdout).toMatch(/restored intact/);
  expect(inflateSync(readFileSync(join(folder, "zlib.h.z"))).equals(readFileSync(original))).toBe(true);
  expect(readFileSync(join(folder, "zlib.h.restored")).equals(readFileSync(original))).toBe(true);
});
