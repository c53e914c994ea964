import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DebugInfo, getTarget, i8, i32, i64, Module, ModuleStream, parseModule, ptr, VerifyError } from "irsmith";
import { build, buildCommands, run } from "irsmith/run";
import { expect, test } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";

const LINUX = "x86_64-linux-gnu";
const CALLER = "declare i32 @answer()\ndefine i32 @main() {\n %n = call i32 @answer()\n ret i32 %n\n}";
const ANSWER = "define i32 @answer() {\n ret i32 42\n}";
const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();
const statusOf = (program: string) => tryTool(program, []).status;

/** A scratch folder that holds `files`, as a function from a name to its path. */
function folderWith(files: Record<string, string> = {}) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return (name = "") => join(folder, name);
}

test("C sources, objects and archives go in, and archives come out", async () => {
  const at = folderWith({
    "@answer.c": '#include "n.h"\nint answer(void) { return N + EXTRA; }',
    "n.h": "#define N 40",
    "answer.c": "junk",
  });
  writeFileSync(at("main.ll"), CALLER);
  const succeeds = (...args: string[]) =>
    expect(irsmith(["build", ...args], { cwd: at() })).toMatchObject({ status: 0, stderr: "" });
  succeeds("@answer.c", "--compile-arg=-DEXTRA=2", "-o", "libanswer.a");
  succeeds("main.ll", "-o", "main.o");
  succeeds("main.o", "-L", ".", "-l", "answer", "--link-arg=-static", "-o", "program");
  expect(statusOf(at("program"))).toBe(42);
  expect(tool(llvmTool("llvm-readelf"), ["-d", at("program")]).stdout).not.toContain("NEEDED");
  await build([parseModule(CALLER), at("libanswer.a")], { output: at("second"), linker: "lld" });
  expect([statusOf(at("second")), readFileSync(at("second")).includes("Linker: ")]).toEqual([42, true]);
  await expect(build(at("main.o"), { output: at("main.o") })).rejects.toThrow("also an input");
});

test("several modules become one file of bitcode, text or assembly", async () => {
  const at = folderWith();
  const modules = [parseModule(CALLER), parseModule(ANSWER)];
  for (const name of ["both.bc", "both.ll", "both.s"]) {
    await build(modules, { output: at(name), level: 1 });
    tool(llvmTool("clang"), [at(name), "-o", at("program")]);
    expect(statusOf(at("program"))).toBe(42);
  }
  expect(readFileSync(at("both.bc"), "latin1").slice(0, 2)).toBe("BC");
});

test("the file that a stream wrote is built as it is, or parsed when the build has to edit it", async () => {
  const at = folderWith();
  const module = new Module("streamed", { target: LINUX });
  const chunks: Uint8Array[] = [];
  const stream = new ModuleStream(module, (bytes) => chunks.push(bytes));
  stream.write(module.define("main", { returns: i32 }, (b) => b.ret(9)));
  stream.end();
  writeFileSync(at("streamed.ll"), Buffer.concat(chunks));
  const [compile] = buildCommands(at("streamed.ll"), at("work"), { output: at("program") });
  expect(readFileSync(compile.inputs[0])).toEqual(Buffer.concat(chunks));
  await build(at("streamed.ll"), { output: at("program") });
  expect(statusOf(at("program"))).toBe(9);
  expect(text(await build(at("streamed.ll"), { emit: "llvm", level: "z" }))).toContain("minsize");
  await expect(build(at("streamed.ll"), { target: "aarch64-linux-gnu" })).rejects.toThrow("cannot be compiled for");
});

test("the commands that are shown build the program, and their inputs are rewritten only when they change", () => {
  const at = folderWith({ "main.ll": CALLER, "it's.ll": ANSWER });
  const show = () =>
    irsmith(["build", "main.ll", "it's.ll", "-o", "a b", "--print-commands", "work"], { cwd: at() }).stdout;
  tool("sh", ["-e"], { input: show() });
  expect(statusOf(at("a b"))).toBe(42);
  const written = () => statSync(at("work/1-main.ll.ll")).mtimeMs;
  const before = written();
  show();
  expect(written()).toBe(before);
});

test("LTO inlines across modules and C", async () => {
  const at = folderWith({ "answer.c": "int answer(void) { return 42; }" });
  await build([parseModule(CALLER), at("answer.c")], { output: at("program"), level: 2, lto: true });
  expect(statusOf(at("program"))).toBe(42);
  expect(tool(llvmTool("llvm-objdump"), ["--disassemble-symbols=main", at("program")]).stdout).toContain("$0x2a, %eax");
});

test("AddressSanitizer reports a heap overflow at its source line", async () => {
  const module = new Module("overflow.toy", { target: LINUX });
  const debug = new DebugInfo(module, { directory: "/src" });
  const malloc = module.declare("malloc", { returns: ptr, params: [i64] });
  module.define("main", { returns: i32 }, (b) => {
    debug.function(b, { line: 1 });
    debug.at(b, 2, 1);
    const block = b.call(malloc, [8]);
    debug.at(b, 7, 5);
    b.store(i8.const(1), b.ptrAdd(block, 8));
    b.ret(0);
  });
  const before = String(module);
  const { stderr } = await run(module, { sanitize: "address", capture: true });
  expect(stderr).toMatch(/heap-buffer-overflow.*#0 \S+ in main \/src\/overflow\.toy:7:5/s);
  expect(String(module)).toBe(before);
});

test("ThreadSanitizer reports a race", async () => {
  const input = `#include <pthread.h>
    #include <unistd.h>
    int shared;
    void *work(void *unused) { shared++; return 0; }
    int main(void) { pthread_t t; pthread_create(&t, 0, work, 0); usleep(200000); shared++; pthread_join(t, 0); }`;
  const module = parseModule(tool(llvmTool("clang"), ["-xc", "-", "-S", "-emit-llvm", "-o-"], { input }).stdout);
  expect((await run(module, { sanitize: "thread", capture: true })).stderr).toContain("data race");
});

const CORTEX_M_SCRIPT = `
  MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 256K  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 16K }
  ENTRY(reset)
  SECTIONS {
    .text : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    /DISCARD/ : { *(.ARM.exidx*) }
  }`;
/** Prints and exits through semihosting: operations SYS_WRITE0 and SYS_EXIT, with ADP_Stopped_ApplicationExit. */
const CORTEX_M_PROGRAM = `
  @vectors = constant [1 x ptr] [ptr @reset], section ".vectors"
  @greeting = private constant [13 x i8] c"hello, world\\00"
  define void @reset() {
    call void asm sideeffect "bkpt 0xab", "{r0},{r1},~{memory}"(i32 4, ptr @greeting)
    call void asm sideeffect "bkpt 0xab", "{r0},{r1},~{memory}"(i32 24, i32 131110)
    unreachable
  }`;

test.each([
  ["thumbv6m-none-eabi", "microbit"],
  ["thumbv7m-none-eabi", "lm3s6965evb"],
  ["thumbv7em-none-eabihf", "mps2-an386"],
])("%s links with its own script, and runs on QEMU's %s", async (target, machine) => {
  const at = folderWith({ "link.ld": CORTEX_M_SCRIPT });
  await build(parseModule(CORTEX_M_PROGRAM), {
    target,
    output: at("firmware.elf"),
    linkerScript: at("link.ld"),
    level: "s",
  });
  const args = ["-M", machine, "-display", "none", "-nic", "none", "-semihosting", "-kernel", at("firmware.elf")];
  expect(tool("qemu-system-arm", args).stderr).toContain("hello, world");
});

test("a freestanding Linux program links no C library, and a sysroot supplies one", async () => {
  const at = folderWith();
  const start =
    'define void @_start() {\n call void asm sideeffect "syscall", "{ax},{di}"(i64 60, i64 5)\n unreachable\n}';
  await build(parseModule(start), { output: at("bare"), freestanding: true });
  expect(statusOf(at("bare"))).toBe(5);
  mkdirSync(at("empty"));
  await expect(build([parseModule(CALLER), parseModule(ANSWER)], { sysroot: at("empty") })).rejects.toThrow(/crt1\.o/);
});

test("levels s and z make less code than level 2", async () => {
  const module = new Module("sum", { target: LINUX });
  module.define("sum", { returns: i32, params: [ptr, i32] }, (b, items, count) => {
    const total = b.variable(i32.const(0));
    b.forRange(0, count, (index) => total.set(b.add(total.get(), b.load(i32, b.gep(i32, items, [index])))));
    b.ret(total.get());
  });
  const sizeAt = async (level) => text(await build(module, { emit: "asm", level })).match(/^\t[a-z]/gm).length;
  const fast = await sizeAt(2);
  for (const level of ["s", "z"]) expect(await sizeAt(level)).toBeLessThan(0.6 * fast);
});

test("on WebAssembly a clean-up is compiled with the feature, and refused without it", async () => {
  const input = "struct A { ~A(); }; void work(); void f() { A a; work(); }";
  const ir = (...flags: string[]) =>
    parseModule(
      tool(llvmTool("clang++"), ["--target=wasm32-wasip1", ...flags, "-xc++", "-", "-S", "-emit-llvm", "-o-"], {
        input,
      }).stdout,
    );
  expect(text(await build(ir("-fwasm-exceptions"), { emit: "asm" })).match(/call\s+_ZN1AD/g)).toHaveLength(2);
  await expect(build(ir("-fexceptions"), { emit: "asm" })).rejects.toThrow("handles exceptions");
});

test.each([
  ["riscv64-linux-gnu", "qemu-riscv64"],
  ["armv7-linux-gnueabihf", "qemu-arm"],
  ["aarch64-linux-gnu", "qemu-aarch64"],
  ["i686-linux-gnu", "qemu-i386"],
  [LINUX, "env"],
])("%s reads a struct argument that is stored whole, wherever it lies", async (target, runner) => {
  const shapes = [
    ["{ i8, float }", "{ i8 1, float 2.0 }", "i32 1", "i32", 0x40000000],
    ["{ i8, i8, i16 }", "{ i8 1, i8 2, i16 3 }", "i32 2", "i16", 3],
    ["[3 x i16]", "[i16 1, i16 2, i16 3]", "i32 1", "i16", 2],
    ["{ i32, { i8, i64 } }", "{ i32 1, { i8, i64 } { i8 2, i64 3 } }", "i32 1, i32 1", "i64", 3],
  ];
  const cases = shapes.flatMap((shape) => [0, 3, 5, 7, 8, 9].map((count) => ({ shape, count })));
  const functions = cases.map(
    ({ shape: [type, , indices, field, value], count }, n) => `
    define i1 @f${n}(${"i32, ".repeat(count)}${type} %s) noinline {
      %slot = alloca ${type}
      store ${type} %s, ptr %slot
      %at = getelementptr ${type}, ptr %slot, i32 0, ${indices}
      %read = load volatile ${field}, ptr %at
      %wrong = icmp ne ${field} %read, ${value}
      ret i1 %wrong
    }`,
  );
  const calls = cases.map(
    ({ shape: [type, constant], count }, n) => `
    %r${n} = call i1 @f${n}(${"i32 7, ".repeat(count)}${type} ${constant})
    %s${n + 1} = select i1 %r${n}, i32 ${n + 1}, i32 ${n === 0 ? 0 : `%s${n}`}`,
  );
  const module = parseModule(
    `${functions.join("")}\ndefine i32 @main() {${calls.join("")}\nret i32 %s${cases.length}\n}`,
  );
  const output = folderWith()("program");
  for (const level of [0, 2]) {
    await build(module, { target: getTarget(target), level, output, linkArgs: ["-static"] });
    expect(tryTool(runner, [output]).status).toBe(0);
  }
});

test("build and run take the module as it is when they are called", async () => {
  const module = new Module("versions", { target: LINUX });
  const version = module.variable("version", i32, { initializer: 0 });
  const get = module.define("get", { returns: i32 }, (b) => b.ret(b.load(i32, version)));
  module.define("main", { returns: i32 }, (b) => b.ret(b.call(get)));
  const at = folderWith();
  const pending = [1, 2].flatMap((number) => {
    version.initializer = i32.const(number);
    const output = at(`program${number}`);
    return [
      run(module).then(({ status }) => status),
      build(module, { output, unitSize: 1 }).then(() => statusOf(output)),
    ];
  });
  version.initializer = i32.const(9);
  expect(await Promise.all(pending)).toEqual([1, 1, 2, 2]);
});

test.each([
  ["a repeated case", (fn) => fn.entry.last.addCase(1, fn.blocks[1])],
  ["a use before its definition", (fn) => fn.entry.first.setOperand(0, fn.entry.first)],
  ["a value of another function", (fn) => fn.entry.first.setOperand(0, fn.module.getFunction("main").entry.first)],
  ["a block with no end", (fn) => fn.entry.last.erase()],
])("in a module that is split, %s is still the verifier's error", async (_, damage) => {
  const module = parseModule(`${ANSWER}\n${CALLER.replace(/declare.*/, "")}
    define i32 @bad(i32 %n) {
      %a = add i32 %n, 1
      switch i32 %a, label %b [ i32 1, label %b ]
    b:
      ret i32 0
    }`);
  damage(module.getFunction("bad"));
  await expect(build(module, { unitSize: 1 })).rejects.toThrow(VerifyError);
});

test.each([1, Infinity])("broken debug info is dropped with a warning, in units of %d", async (unitSize) => {
  const module = parseModule(`${ANSWER}\n${CALLER.replace(/declare.*/, "")}`);
  new DebugInfo(module, { file: "main.c" });
  module.getFunction("main").setMetadata("dbg", module.namedMetadata.get("llvm.dbg.cu")[0]);
  const [output, warnings] = [folderWith()("program"), []];
  await build(module, { output, unitSize, onWarning: (warning) => warnings.push(warning) });
  expect(statusOf(output)).toBe(42);
  expect(warnings.join()).toContain("ignoring invalid debug info");
});

test.each([{}, { level: 2, lto: true }])(
  "bfloat arithmetic links, though libgcc has no helpers for it: %j",
  async (options) => {
    const module = parseModule(`define i32 @main(i32 %argc, ptr %argv) {
    %one = sitofp i32 %argc to bfloat
    %sum = fadd bfloat %one, 0xR4040
    %status = fptosi bfloat %sum to i32
    ret i32 %status
  }`);
    const output = folderWith()("program");
    await build(module, { output, ...options });
    expect(statusOf(output)).toBe(4);
    await expect(build(module, { target: "wasm32-wasip1" })).rejects.toThrow('"main" computes with bfloat');
  },
);

test("two Arm64EC signatures whose thunks LLVM would give one name get a thunk each", async () => {
  const module = parseModule(`target triple = "arm64ec-pc-windows-msvc"
    define void @a([2 x i64] %x) { ret void }
    define void @b(<4 x float> %x) { ret void }`);
  const assembly = text(await build(module, { emit: "asm", signal: AbortSignal.timeout(30_000) }));
  expect(assembly.match(/^\S*\$ientry_thunk\S*:/gm)).toHaveLength(2);
});

test("C++ with exceptions prints the same when build splits and optimises it", async () => {
  const source = fileURLToPath(new URL("../../fixtures/split/program.cpp", import.meta.url));
  const ir = tool(llvmTool("clang++"), [
    "-O2",
    "-g",
    "-Xclang",
    "-disable-llvm-passes",
    "-S",
    "-emit-llvm",
    source,
    "-o-",
  ]).stdout;
  const at = folderWith();
  tool(llvmTool("clang++"), [source, "-o", at("whole")]);
  await build(parseModule(ir), { output: at("split"), level: 2, unitSize: 300 });
  expect(tool(at("split"), []).stdout).toBe(tool(at("whole"), []).stdout);
});

test("a program for MinGW needs no extension, or no name at all", async () => {
  const [output, target] = [folderWith()("program"), "x86_64-w64-windows-gnu"];
  const modules = [CALLER, ANSWER].map((source) => parseModule(source));
  await build(modules, { target, output });
  expect(text(readFileSync(output).subarray(0, 2))).toBe("MZ");
  for (const emit of ["exe", "shared"])
    expect(text((await build(modules, { target, emit })).subarray(0, 2))).toBe("MZ");
});
