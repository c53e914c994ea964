// A build that splits a module gives the program that plain Clang makes of the whole.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { double, getTarget, Module, parseModule, ptr, vectorType } from "irsmith";
import { build, buildCommands, run } from "irsmith/run";
import { describe, expect, test } from "vitest";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const PRELUDE = "int printf(const char *, ...);\n#define APART __attribute__((noinline))\n";

function irOf(source: string, flags: string[] = []): string {
  const args = ["-xc", "-w", "-O1", "-Xclang", "-disable-llvm-passes", ...flags, "-S", "-emit-llvm", "-o-", "-"];
  return tool(llvmTool("clang"), args, { input: PRELUDE + source }).stdout;
}

function objectOf(language: string, input: string): string {
  const object = join(scratchFolder(), "other.o");
  tool("gcc", ["-x", language, "-c", "-o", object, "-"], { input });
  return object;
}

const STACK_MAPS = `@__LLVM_StackMaps = external global i8
  @format = constant [3 x i8] c"%d\\00"
  declare i32 @printf(ptr, ...)
  define internal i32 @mapped(i32 %n) noinline {
    call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i32 %n)
    ret i32 %n
  }
  define i32 @main(i32 %count) {
    call i32 @mapped(i32 %count)
    %version = load i8, ptr @__LLVM_StackMaps
    %wide = zext i8 %version to i32
    call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
    ret i32 0
  }`;
const COUNTS_IN_ASSEMBLY = `int count;
  APART void step(void) { asm volatile("incl count(%%rip)" ::: "memory"); }
  APART int get(void) { return count; }
  int main(void) { step(); printf("%d", get()); }`;
const PRINTS_OTHER = 'int other(void); APART int get(void) { return other(); } int main(void) { printf("%d", get()); }';

const CASES = {
  "a constructor in .ctors": () => ({
    text: irOf(`static void early(void) { printf("early "); }
      __attribute__((used, section(".ctors"))) static void (*entry)(void) = early;
      APART void late(void) { printf("late"); } int main(void) { late(); }`),
  }),
  "a table of stack maps": () => ({ text: STACK_MAPS }),
  "a variable that only assembly writes": () => ({ text: irOf(COUNTS_IN_ASSEMBLY) }),
  "a wrapped symbol of its own": () => ({
    text: irOf(`APART int other(void) { return 1; } int __wrap_other(void) { return 2; } ${PRINTS_OTHER}`, ["-O0"]),
    linkArgs: ["-Wl,--wrap=other"],
  }),
  "an object that needs an executable stack": () => ({
    text: irOf(PRINTS_OTHER),
    libraries: [
      objectOf(
        "c",
        "int use(int (*f)(void)) { return f(); } int other(void) { int k = 4; int inner(void) { return k; } return use(inner); }",
      ),
    ],
  }),
  "an object with an address in read-only data": () => ({
    text: irOf(PRINTS_OTHER),
    libraries: [
      objectOf(
        "assembler",
        ".globl other\nother: jmp *at(%rip)\nreal: movl $8, %eax; ret\n.section .rodata\nat: .quad real\n",
      ),
    ],
  }),
};

describe.each([0, 2])("at level %i", (level) => {
  test.each(Object.keys(CASES))("%s", async (name) => {
    const { text, libraries = [], linkArgs = [] } = CASES[name]();
    const [clangs, output] = ["clangs", "ours"].map((file) => join(scratchFolder(), file));
    tool(llvmTool("clang"), ["-w", `-O${level}`, ...libraries, ...linkArgs, "-xir", "-", "-o", clangs], {
      input: text,
    });
    const expected = tool(clangs, []).stdout;
    expect(expected).not.toBe("");
    await build(parseModule(text), { output, level, libraries, linkArgs, unitSize: 1 });
    expect(tool(output, []).stdout).toBe(expected);
  });
});

test("with LTO too, a variable that only assembly writes is kept", async () => {
  const output = join(scratchFolder(), "program");
  await build(parseModule(irOf(COUNTS_IN_ASSEMBLY)), { output, level: 2, lto: true, unitSize: 1 });
  expect(tool(output, []).stdout).toBe("1");
});

test.each([
  ["x86_64-linux-gnu", {}],
  ["arm64-apple-macosx", {}],
  ["i686-pc-windows-msvc", { linkArgs: ["-Wl,/noentry"] }],
  ["x86_64-w64-mingw32", { freestanding: false, level: 2 }],
])("on %s, units share weak symbols, and local ones of any name", async (target, options) => {
  const names = ["lambda@12:3", "f@@V1", ".Lstart", "\\01Lstart"];
  const definitions = names.map((name) => `define internal void @"${name}"() { ret void }`);
  const weak = '@alias = weak alias void (), ptr @".Lstart"';
  const optional = target.includes("apple")
    ? "define void @optional() { ret void }"
    : "declare extern_weak void @optional()";
  const calls = [...names, "alias", "optional"].map((name) => `call void @"${name}"()`);
  const users = ["one", "two"].flatMap((name) => [`define void @${name}() {`, ...calls, "ret void }"]);
  const module = parseModule([...definitions, weak, optional, ...users].join("\n"));
  const library = await build(module, { target, emit: "shared", freestanding: true, unitSize: 1, ...options });
  expect(library.length).toBeGreaterThan(0);
});

test("AddressSanitizer takes constructors that are far apart", async () => {
  const source = `int start(void) { return 3; } int first = start();
    APART int get(void) { return first; } int second = get();
    int main(void) { return second - 3; }`;
  const args = [
    "-xc++",
    "-fsanitize=address",
    "-Xclang",
    "-disable-llvm-passes",
    "-DAPART=",
    "-S",
    "-emit-llvm",
    "-o-",
    "-",
  ];
  const output = join(scratchFolder(), "program");
  await build(parseModule(tool(llvmTool("clang"), args, { input: source }).stdout), {
    output,
    sanitize: "address",
    unitSize: 1,
  });
  expect(tool(output, []).stderr).toBe("");
});

test.each([
  ["aarch64-linux-gnu", "qemu-aarch64"],
  ["armv7-linux-gnueabihf", "qemu-arm"],
  ["i686-linux-gnu", "qemu-i386"],
  ["powerpc64le-linux-gnu", "qemu-ppc64le"],
  ["riscv64-linux-gnu", "qemu-riscv64"],
  ["s390x-linux-gnu", "qemu-s390x"],
])("on %s, GNU's linker takes the units that lld has joined", async (target, runner) => {
  const source = `static __thread int calls; static double scale = 1.5; volatile int seed = 2;
    APART static double other(double x) { calls++; return x * scale++; }
    APART double twice(void) { return other(other(seed)); }
    int main(void) { double result = twice(); printf("%g %d", result, calls); }`;
  const output = join(scratchFolder(), "program");
  const module = parseModule(irOf(source, [`--target=${target}`]));
  await build(module, { output, level: 2, unitSize: 1, linkArgs: ["-static"] });
  expect(tool(runner, [output]).stdout).toBe("7.5 2");
});

test.each([
  ["x86_64-linux-gnu", { cpu: "haswell" }, ["-march=haswell"]],
  ["riscv64-linux-gnu", {}, []],
  ["riscv64-linux-gnu", { floatAbi: "soft" }, ["-mabi=lp64"]],
  ["riscv64-linux-gnu", { cpu: "sifive-u74" }, ["-mcpu=sifive-u74"]],
  ["s390x-linux-gnu", { cpu: "z14" }, ["-march=z14"]],
])("a module with no target gets the instructions of %s with %j", (name, options, flags) => {
  const module = new Module("doubles");
  const quad = vectorType(double, name.startsWith("x86") ? 4 : 2);
  module.define("twice", { returns: double, params: [double] }, (b, x) => b.ret(b.fadd(x, x)));
  module.define("each", { params: [ptr] }, (b, at) => b.store(b.fadd(b.load(quad, at), b.load(quad, at)), at));
  const folder = scratchFolder();
  const target = getTarget(name, options);
  const steps = buildCommands(module, folder, { output: join(folder, "lib.so"), target, level: 2, unitSize: 1 }).slice(
    0,
    -1,
  );
  for (const { command, args } of steps) expect(tool(command, args).stderr).toBe("");

  const clangs = join(folder, "clangs.o");
  const input = `typedef double quad __attribute__((vector_size(${8 * quad.length})));
    double twice(double x) { return x + x; } void each(quad *at) { *at += *at; }`;
  tool(llvmTool("clang"), [`--target=${name}`, ...flags, "-O2", "-xc", "-c", "-o", clangs, "-"], { input });
  const mnemonicsOf = (object: string) => {
    const cpu = options.cpu ? [`--mcpu=${options.cpu}`] : [];
    const { stdout } = tool(llvmTool("llvm-objdump"), ["-d", "--no-show-raw-insn", ...cpu, object]);
    return stdout.match(/(?<=:\s+\t)(?!nop)\S+/g).sort();
  };
  expect(mnemonicsOf(steps.at(-1).outputs[0])).toEqual(mnemonicsOf(clangs));
});

test("two modules are joined apart, by the commands that are shown too", () => {
  const folder = scratchFolder();
  const output = join(folder, "program");
  const other =
    "APART static int get(void) { static volatile int n = 6; return n; } int other(void) { return get() + 1; }";
  const modules = [PRINTS_OTHER, other].map((source) => parseModule(irOf(source)));
  const commands = buildCommands(modules, folder, { output, level: 2, unitSize: 1 });
  expect(commands.filter(({ args }) => args.includes("-r"))).toHaveLength(2);
  for (const { command, args } of commands) tool(command, args);
  expect(tool(output, []).stdout).toBe("7");
});

test("the code model in a module's flags is used, from a file too", async () => {
  const source = `static char large[3000000000]; static volatile int after;
    int main(int count) { large[2999999998 + count] = 1; after = 2; return large[2999999999] + after; }`;
  const [file, output] = ["large.ll", "program"].map((name) => join(scratchFolder(), name));
  const text = irOf(source, ["-mcmodel=medium"]);
  writeFileSync(file, text);
  for (const input of [parseModule(text), file]) {
    await build(input, { output });
    expect(tool(llvmTool("llvm-readelf"), ["-S", output]).stdout).toContain(".lbss");
  }
});

test("a module with Zig's versions in its triple is linked by the target's linker", async () => {
  const module = parseModule(`target triple = "aarch64-unknown-linux5.10.0-gnu2.31.0"
    define i32 @main() { ret i32 0 }`);
  const output = join(scratchFolder(), "program");
  await build(module, { output });
  expect(tool(llvmTool("llvm-readelf"), ["-h", output]).stdout).toContain("AArch64");
});

test("a module with Zig's triple for WASI runs with WASI's C library", async () => {
  const module = parseModule(`target triple = "wasm32-unknown-wasi0.1.0-musl"
    @text = constant [3 x i8] c"hi\\00"
    declare i32 @puts(ptr)
    define i32 @main() { call i32 @puts(ptr @text)  ret i32 0 }`);
  expect((await run(module, { capture: true })).stdout).toBe("hi\n");
});
