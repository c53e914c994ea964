// The JIT runs here only on x86-64 Linux. These tests make the other systems' choices here, or run its parts there.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getTarget, parseModule } from "irsmith";
import { expect, test } from "vitest";
import { mergeObjects } from "../../../src/run/jit/elf/merge.ts";
import { readElf } from "../../../src/run/jit/elf/read.ts";
import { replaceIndirectFunctions } from "../../../src/run/jit/elf/start-up.ts";
import { writeElf } from "../../../src/run/jit/elf/write.ts";
import { jitOn } from "../../../src/run/jit/load.ts";
import { Loader } from "../../../src/run/jit/native/loader.ts";
import { prepare } from "../../../src/run/jit/prepare.ts";
import { AT_EXIT_IR } from "../../../src/run/jit/runtime/at-exit.ts";
import { bfloatHelpersIR } from "../../../src/run/jit/runtime/bfloat.ts";
import { exitHandlersIR } from "../../../src/run/jit/runtime/exit-handlers.ts";
import { START_IR } from "../../../src/run/jit/runtime/forks.ts";
import { gateIR, stubCodeOf, stubsIR } from "../../../src/run/jit/runtime/gates.ts";
import { mailboxIR } from "../../../src/run/jit/runtime/mailbox.ts";
import { microsoftStdioIR } from "../../../src/run/jit/runtime/microsoft-stdio.ts";
import { threadLocalsIR } from "../../../src/run/jit/runtime/thread-locals.ts";
import { createNativeMachine, nativeMachine } from "../../../src/run/native/machine.ts";
import { nodeHost } from "../../../src/run/node-host.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";
import { runOnWine } from "../../support/wine.ts";

const cToIR = (input: string, triple: string) =>
  tool(llvmTool("clang"), [`--target=${triple}`, "-xc", "-w", "-S", "-emit-llvm", "-o-", "-"], { input }).stdout;

function objectsOf(folder: string, triple: string, texts: (string | Uint8Array)[]): string[] {
  return texts.map((input, index) => {
    const object = join(folder, `${index}.o`);
    const flags = triple.startsWith("riscv") ? ["-mattr=+m,+a,+f,+d,+c", "-target-abi=lp64d"] : [];
    tool(
      llvmTool("llc"),
      [`-mtriple=${triple}`, ...flags, "-O0", "-relocation-model=pic", "-filetype=obj", "-o", object],
      {
        input,
      },
    );
    return object;
  });
}

test.each([
  ["Windows", true],
  ["macOS", false],
])(
  "the linker that is chosen for %s runs constructors, thread-local variables and callbacks",
  async (_, isContiguous) => {
    const machine = createNativeMachine(new Loader(undefined, { isContiguous, linksObjects: false }));
    const source = `
    int note(int), atexit(void (*)(void)); double cos(double);
    __thread int count = 5; static int base;
    static void handler(void) { note(-1); }
    __attribute__((constructor)) static void start(void) { base = 100; atexit(handler); }
    int next(void) { return base + note(count++) + cos(base - 100); }`;
    const notes: number[] = [];
    const host = { ...nodeHost, nativeMachine: () => machine };
    const compiled = await jitOn(host, parseModule(cToIR(source, "x86_64-linux-gnu")), {
      imports: { note: (n) => notes.push(n) },
    });
    expect([compiled.functions.next(), compiled.functions.next(), await compiled.async.next()]).toEqual([
      102, 103, 104,
    ]);
    compiled.dispose();
    expect(notes).toEqual([5, 6, 5, -1]);
    await expect(jitOn(host, parseModule(cToIR(source, "x86_64-linux-gnu")), {})).rejects.toThrow(
      "Unresolved symbol: note.",
    );
  },
);

test("objects that each have a local symbol of one name keep their own", async () => {
  const folder = scratchFolder();
  const libraries = ["first", "second"].map((name, index) => {
    const input = `double ${name}(void) { return ${index}.5; }`;
    tool("gcc", ["-xc", "-c", "-o", join(folder, `${name}.o`), "-"], { input });
    return join(folder, `${name}.o`);
  });
  const machine = createNativeMachine(new Loader(undefined, { isContiguous: true, linksObjects: true }));
  const module = parseModule(
    cToIR("double first(void), second(void); double sum(void) { return first() + second(); }", "x86_64-linux-gnu"),
  );
  expect((await jitOn({ ...nodeHost, nativeMachine: () => machine }, module, { libraries })).functions.sum()).toBe(2);
});

test.each(["arm64-apple-macosx12", "x86_64-apple-macosx12", "x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"])(
  "for %s the runtime compiles, and nothing needs the system's thread-local storage",
  (triple) => {
    const target = getTarget(triple);
    const module = parseModule(cToIR("__thread int n; int f(void) { return n++; }", triple));
    const { input } = prepare(module, { ...nativeMachine(), target }, 0);
    const stubs = stubsIR(stubCodeOf(target), 0x1_0000_0000n, 2);
    const parts = [threadLocalsIR, mailboxIR, exitHandlersIR, bfloatHelpersIR].map((ir) => ir(target));
    const symbols = tool(llvmTool("llvm-nm"), [
      "-u",
      ...objectsOf(scratchFolder(), triple, [input, stubs, AT_EXIT_IR, START_IR, ...parts]),
    ]).stdout;
    expect(symbols).toContain("irsmith.thread_local_address");
    expect(symbols).not.toMatch(/emutls|tlv_|_tls_|bf2/);
  },
);

test("on Windows, the runtime's printf, scanf and thread-local variables work", () => {
  const triple = "x86_64-w64-windows-gnu";
  const target = getTarget(triple);
  const source = `
    int printf(const char *, ...), sscanf(const char *, const char *, ...), sprintf(char *, const char *, ...), fflush(void *);
    int snprintf(char *, unsigned long long, const char *, ...);
    void *CreateThread(void *, unsigned long long, int (*)(void), void *, int, void *); int WaitForSingleObject(void *, int);
    __thread int count = 5;
    int work(void) { return printf("%d ", count++); }
    int main(void) {
      char text[4], line[20]; int n; double x;
      work(); WaitForSingleObject(CreateThread(0, 0, work, 0, 0, 0), -1); work();
      printf("%d %s ", snprintf(text, 4, "%d", 12345), text);
      sprintf(line, "%d %.1f", 7, 2.5);
      int found = sscanf(line, "%d %lf", &n, &x);
      printf("%d %d %g\\n", found, n, x);
      return fflush(0);
    }`;
  const { input } = prepare(parseModule(cToIR(source, triple)), { ...nativeMachine(), target }, 0);
  const folder = scratchFolder();
  const objects = objectsOf(folder, triple, [input, threadLocalsIR(target), microsoftStdioIR(target)]);
  const program = join(folder, "program.exe");
  tool("x86_64-w64-mingw32-gcc", ["-Wl,--allow-multiple-definition", ...objects, "-lucrtbase", "-o", program]);
  expect(runOnWine(program).stdout).toBe("5 5 6 5 123 2 7 2.5\n");
});

test.each([
  ["aarch64-linux-gnu", "aarch64-linux-gnu-gcc", "qemu-aarch64"],
  ["riscv64-linux-gnu", "riscv64-linux-gnu-gcc", "qemu-riscv64"],
  ["armv7-linux-gnueabihf", "arm-linux-gnueabihf-gcc", "qemu-arm"],
  ["i686-linux-gnu", "i686-linux-gnu-gcc", "qemu-i386"],
])("on %s a callback's stub tells its gate which one it is", (triple, gcc, qemu) => {
  const code = stubCodeOf(getTarget(triple));
  const cells = 0x2000_0000n;
  const gate = gateIR(code, { returns: "int32", params: ["double", ...Array(11).fill("int32")] });
  const folder = scratchFolder();
  const objects = objectsOf(folder, triple, [
    stubsIR(code, cells, 3).replace("irsmith.entry", "stubs"),
    gate.replace("irsmith.entry", "gate").replaceAll("irsmith.callback", "callback"),
  ]);
  const input = `#include <stdio.h>\n#include <sys/mman.h>
    extern char stubs[], gate[];
    void callback(char *cell, long long *frame) { *(int *)frame = (cell - (char *)${cells}) * 1000 + *(double *)(frame + 1) + *(int *)(frame + 12); }
    int main(void) {
      long long *cells = mmap((void *)${cells}, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      *(void **)(cells + 2) = gate;
      int (*call)(double, int, int, int, int, int, int, int, int, int, int, int) = (void *)(stubs + 2 * ${code.size});
      printf("%d", call(100.0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
    }`;
  tool(gcc, ["-static", "-w", ...objects, "-xc", "-", "-o", join(folder, "program")], { input });
  expect(tool(qemu, [join(folder, "program")]).stdout).toBe("16111");
});

test("on AArch64, merged objects and the jumps of their ifuncs run", () => {
  const triple = "aarch64-linux-gnu";
  const folder = scratchFolder();
  const sources = [
    `int printf(const char *, ...), chosen(int); extern void *pointer asm("irsmith.resolved.0"), *resolver(void) asm("irsmith.resolver.0");
     int main(void) { pointer = resolver(); printf("%s %d", "got", chosen(1)); }`,
    'static int base = 41; static int add(int n) { return base + n; } static void *choose(void) { return add; } int chosen(int) __attribute__((ifunc("choose")));',
  ];
  const files = objectsOf(
    folder,
    triple,
    sources.map((source) => cToIR(source, triple)),
  );
  const { object } = mergeObjects(
    files.map((file) => readElf(file, readFileSync(file))),
    () => false,
  );
  const [{ resolver, pointer }] = replaceIndirectFunctions(object);
  // The program's own references to the two, which the JIT would look up, become these definitions.
  for (const name of [resolver, pointer]) {
    const [reference, definition] = object.symbols.filter((symbol) => symbol.name === name);
    Object.assign(reference, definition, { binding: 0 });
  }
  writeFileSync(join(folder, "merged.o"), writeElf(object));
  tool("aarch64-linux-gnu-gcc", ["-static", join(folder, "merged.o"), "-o", join(folder, "program")]);
  expect(tool("qemu-aarch64", [join(folder, "program")]).stdout).toBe("got 42");
});
