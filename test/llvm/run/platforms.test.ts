// Building for Windows and macOS, and with other versions of Clang.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DebugInfo, functionType, i32, Module, parseModule, ptr, voidType } from "irsmith";
import { build, optimize, run } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { installed } from "../../support/installed.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";
import { linkMsvc, runOnWine } from "../../support/wine.ts";

const [MINGW, MSVC] = ["x86_64-w64-windows-gnu", "x86_64-pc-windows-msvc"];
const CALLER = "declare i32 @answer()\ndefine i32 @main() {\n %n = call i32 @answer()\n ret i32 %n\n}";

afterEach(() => vi.unstubAllEnvs());

/** Defines `answer`, which gives 42 through an internal function, with debug info. */
function answerModule(target?: string): Module {
  const module = new Module("answer.toy", { target });
  const debug = new DebugInfo(module, { directory: "/src" });
  const half = module.define("half", { returns: i32, linkage: "internal" }, (b) => b.ret(21));
  module.define("answer", { returns: i32 }, (b) => {
    debug.function(b, { line: 3 });
    debug.at(b, 4, 1);
    b.ret(b.mul(b.call(half), 2));
  });
  return module;
}

/** Adds `relay`, which calls a callback, so that an exception has to unwind through it. */
function withRelay(module: Module): Module {
  module.define("relay", { params: [ptr] }, (b, callback) => {
    b.variable(i32.const(1));
    b.call(callback, [], { type: functionType(voidType, []) });
  });
  return module;
}

const THROWS_THROUGH_DLL = `
  extern "C" int answer();
  extern "C" void relay(void (*)());
  extern "C" int main() {
    try { relay([] { throw 5; }); } catch (int n) { return answer() + n; }
    return 1;
  }`;

const exportsOf = (dll: string) =>
  tool(llvmTool("llvm-readobj"), ["--coff-exports", dll]).stdout.match(/(?<=Name: )\S+/g);

test.each([{}, { unitSize: 1 }, { unitSize: 1, level: 2 }])(
  "a MinGW DLL comes with its import library, and an exception unwinds through it: %j",
  async (options) => {
    const cwd = scratchFolder();
    await build(withRelay(answerModule(MINGW)), { output: join(cwd, "answer.dll"), ...options });
    expect(exportsOf(join(cwd, "answer.dll"))).toEqual(["answer", "relay"]);
    const link = ["-xc++", "-", "-xnone", "answer.dll.a", "-static", "-w", "-o", "main.exe"];
    tool("x86_64-w64-mingw32-g++", link, { cwd, input: THROWS_THROUGH_DLL });
    expect(runOnWine(join(cwd, "main.exe")).status).toBe(47);
  },
);

/** Puts stand-ins for Microsoft's libraries where the linker looks. */
function standInForSdk(cwd: string): void {
  const start = "int _DllMainCRTStartup(void) { return 1; }";
  tool(llvmTool("clang"), [`--target=${MSVC}`, "-xc", "-", "-c", "-o", "dll-start.obj"], { cwd, input: start });
  tool(llvmTool("llvm-lib"), ["/out:libcmt.lib", "dll-start.obj"], { cwd });
  tool(llvmTool("llvm-lib"), ["/llvmlibempty", "/out:oldnames.lib"], { cwd });
  vi.stubEnv("LIB", cwd);
}

test.each([{}, { unitSize: 1, level: 2 }])(
  "an MSVC DLL comes with its import library and .pdb, and an exception unwinds through it: %j",
  async (options) => {
    const cwd = scratchFolder();
    standInForSdk(cwd);
    const dll = join(cwd, "answer.dll");
    await build(withRelay(answerModule(MSVC)), { output: dll, ...options });
    expect(exportsOf(dll)).toEqual(["answer", "relay"]);
    expect(tool(llvmTool("llvm-readobj"), ["--coff-debug-directory", dll]).stdout).toContain("PDBFileName: answer.pdb");
    expect(tool(llvmTool("llvm-pdbutil"), ["dump", "-l", join(cwd, "answer.pdb")]).stdout).toContain("answer.toy");
    tool(llvmTool("clang"), [`--target=${MSVC}`, "-xc++", "-", "-w", "-c", "-o", "main.obj"], {
      cwd,
      input: THROWS_THROUGH_DLL,
    });
    expect(runOnWine(linkMsvc([join(cwd, "main.obj"), join(cwd, "answer.lib")], cwd)).status).toBe(47);
  },
);

test("debug info that was made with no target reaches the .pdb", async () => {
  const cwd = scratchFolder();
  standInForSdk(cwd);
  const module = answerModule();
  const before = String(module);
  await build(module, { target: MSVC, output: join(cwd, "answer.dll") });
  expect(tool(llvmTool("llvm-pdbutil"), ["dump", "-globals", join(cwd, "answer.pdb")]).stdout).toContain("S_PROCREF");
  expect(String(module)).toBe(before);
});

test("for MSVC, printf is looked for in the library of old definitions", async () => {
  const cwd = scratchFolder();
  standInForSdk(cwd);
  tool(llvmTool("clang"), [`--target=${MSVC}`, "-xc", "-", "-w", "-c", "-o", "printf.obj"], {
    cwd,
    input: "int printf(const char *f, ...) { return 0; }",
  });
  tool(llvmTool("llvm-lib"), ["/out:legacy_stdio_definitions.lib", "printf.obj"], { cwd });
  const module = parseModule(
    "declare i32 @printf(ptr, ...)\ndefine void @f(ptr %p) {\n call i32 (ptr, ...) @printf(ptr %p)\n ret void\n}",
  );
  await build(module, { target: MSVC, output: join(cwd, "f.dll") });
  expect(exportsOf(join(cwd, "f.dll"))).toEqual(["f"]);
});

test.each([MINGW, MSVC, "arm64-apple-macosx13"])(
  "several modules make one object, or an archive, for %s",
  async (target) => {
    const folder = scratchFolder();
    for (const name of ["both.o", "both.a"]) {
      await build([parseModule(CALLER), answerModule(target)], { output: join(folder, name) });
      expect(
        tool(llvmTool("llvm-nm"), [join(folder, name)])
          .stdout.match(/(?<= T _?)[a-z]+/g)
          .sort(),
      ).toEqual(["answer", "main"]);
    }
  },
);

/** Makes irsmith use a Clang that says `version`, and otherwise is Clang 22 with `flags`. Gives its log. */
function standInClang(version: string, flags = ""): () => string {
  const folder = scratchFolder();
  const script = `#!/bin/sh\n[ "$1" = --version ] && exec printf '${version}'\necho "$*" >> "${folder}/log"\nexec ${llvmTool("clang")} ${flags} "$@"\n`;
  writeFileSync(join(folder, "clang"), script, { mode: 0o755 });
  vi.stubEnv("IRSMITH_CLANG", join(folder, "clang"));
  return () => readFileSync(join(folder, "log"), "utf8");
}

const standInMac = () =>
  standInClang(
    "Apple clang version 21.0.0\\nTarget: arm64-apple-darwin25.4.0\\n",
    "--target=arm64-apple-macosx26.0 -fuse-ld=lld -nostdlib -Qunused-arguments",
  );

test.each([
  ["arm64-apple-macosx12", "12.0"],
  ["x86_64-apple-macosx10.15", "10.15"],
  ["x86_64-apple-macosx", "26.0"],
])(
  "on a Mac, a library for %s needs macOS %s, is linked by Xcode's linker, and has its .dSYM",
  async (target, version) => {
    const log = standInMac();
    const output = join(scratchFolder(), "libanswer.dylib");
    await build(answerModule(target), { output });
    expect(/minos (\S+)/.exec(tool(llvmTool("llvm-objdump"), ["--macho", "--private-headers", output]).stdout)[1]).toBe(
      version,
    );
    expect(log()).not.toContain("-fuse-ld");
    expect(tool(llvmTool("llvm-dwarfdump"), ["--name=answer", `${output}.dSYM`]).stdout).toContain("DW_TAG_subprogram");
    expect(existsSync(`${output}.dSYM/Contents/Info.plist`)).toBe(true);
  },
);

test.each(["clang-16", installed("llvm23/bin/clang")])(
  "%s runs, splits and archives a module with debug info",
  async (clang) => {
    vi.stubEnv("IRSMITH_CLANG", clang);
    const folder = scratchFolder();
    const [program, archive] = [join(folder, "program"), join(folder, "libanswer.a")];
    const modules = [parseModule(CALLER), answerModule("x86_64-linux-gnu")];
    for (const level of [0, "s"]) {
      await build(modules, { output: program, unitSize: 1, level });
      expect(tryTool(program, []).status).toBe(42);
      expect(tool(llvmTool("llvm-dwarfdump"), ["--name=answer", program]).stdout).toContain("DW_TAG_subprogram");
    }
    await build(modules[1], { output: archive });
    expect((await run(modules[0], { libraries: [archive] })).status).toBe(42);
  },
);

test("a Clang newer than we know compiles bitcode, and optimize prefers one that we can read back", async () => {
  const log = standInClang("clang version 99.0.0\\nTarget: x86_64-pc-linux-gnu\\n");
  const folder = resolve(process.env.IRSMITH_CLANG, "..");
  vi.stubEnv("IRSMITH_CLANG", "");
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  const module = parseModule("define i32 @main() {\n %n = add i32 1, 2\n ret i32 %n\n}");
  expect((await optimize(module)).getFunction("main").instructions).toHaveLength(1);
  expect(log()).not.toContain("-emit-llvm");
  // The stand-in is Clang 22, which reads only the bitcode of 22.
  await run(module).catch(() => {});
  expect(log()).toContain(" -c ");
});

const FILES = readFileSync(new URL("../../fixtures/run/files.c", import.meta.url), "utf8");

test.each([
  ["Node", [process.execPath]],
  ["Bun", [installed("runtimes/bin/bun")]],
  ["Deno", [installed("runtimes/bin/deno"), "run", "--allow-all"]],
])("on %s, a WebAssembly program sees files as a native one does", (name, [runtime, ...flags]) => {
  const outputOn = (target: string) => {
    const cwd = scratchFolder();
    tool(llvmTool("clang"), [`--target=${target}`, "-w", "-xc", "-", "-S", "-emit-llvm", "-o", "files.ll"], {
      cwd,
      input: FILES,
    });
    const { status, stdout, stderr } = tryTool(runtime, [...flags, resolve("dist/cli.js"), "run", "files.ll"], {
      cwd,
      input: "line\n",
    });
    return { status, stdout, stderr };
  };
  const native = outputOn("x86_64-linux-gnu");
  expect(native.status).toBe(7);
  expect(outputOn("wasm32-wasi")).toEqual(native);
  expect(tool(runtime, [...flags, "dist/cli.js", "doctor"]).stdout).toMatch(new RegExp(`^${name} \\d`));
});
