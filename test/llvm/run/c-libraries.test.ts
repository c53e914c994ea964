// A build uses its target's C library, where Clang alone would take glibc for musl.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { i32, Module, parseModule, ptr } from "irsmith";
import { compileC } from "irsmith/c";
import { build, preprocess, ToolError } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolder, tool } from "../../support/tools.ts";

const MUSL = "x86_64-linux-musl";
const MAIN = "define i32 @main() { ret i32 0 }";
/** `regoff_t` is a long in musl and an int in glibc. The first two numbers need headers and library to agree. */
const SOURCE = `
  #include <regex.h>
  #include <stdio.h>
  int main(void) {
    regex_t pattern; regmatch_t found[2] = { 0 };
    regcomp(&pattern, "b(c+)", REG_EXTENDED);
    regexec(&pattern, "abccd", 2, found, 0);
    printf("%ld %ld %zu", (long)found[1].rm_so, (long)found[1].rm_eo, sizeof(regoff_t));
  }`;

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["clang-22", []],
  ["clang-22", ["-static"]],
  ["clang-16", []],
])("with %s %j, modules and C sources for musl behave as musl-gcc's do", async (clang, linkArgs) => {
  vi.stubEnv("IRSMITH_CLANG", clang);
  const folder = scratchFolder();
  const [source, output] = [join(folder, "match.c"), join(folder, "match")];
  writeFileSync(source, SOURCE);
  tool("gcc", ["-specs=/usr/lib/x86_64-linux-musl/musl-gcc.specs", source, "-o", output]);
  const expected = tool(output, []).stdout;
  expect(expected).toBe("2 4 8");

  const module = new Module("match", { target: MUSL });
  compileC(module, await preprocess(SOURCE, { target: MUSL }));
  for (const input of [module, source]) {
    await build([input], { target: MUSL, output, linkArgs });
    expect(tool(output, []).stdout).toBe(expected);
    expect(tool("readelf", ["-d", output]).stdout).not.toContain(".so.6");
  }
});

test("glibc's C++ runtime is not linked for musl", async () => {
  const output = join(scratchFolder(), "program");
  const withCleanup = (options) => {
    const module = new Module("cleanup", { target: MUSL });
    const puts = module.declare("puts", { returns: i32, params: [ptr] });
    module.define("main", { returns: i32 }, (b) => {
      b.defer(() => b.call(puts, [b.cString("last")]), options);
      b.call(puts, [b.cString("first")]);
      b.ret(0);
    });
    return module;
  };
  await expect(build(withCleanup({}), { output })).rejects.toThrow("need a C++ runtime");
  await build(withCleanup({ on: "exit" }), { output });
  expect(tool(output, []).stdout).toBe("first\nlast\n");
});

test("a cross toolchain's glibc is not linked for musl", async () => {
  const output = join(scratchFolder(), "program");
  const options = { target: "i686-linux-musl", output };
  await expect(build(parseModule(MAIN), options)).rejects.toThrow(/i686-linux-musl .*i686-linux-gnu.* another kind/);
  expect(existsSync(output)).toBe(false);
  await build(parseModule(MAIN), { ...options, emit: "obj" });
  expect(existsSync(output)).toBe(true);
});

test("without musl's headers, a C source gets Clang's own and none of glibc's", async () => {
  const folder = scratchFolder();
  const source = join(folder, "source.c");
  const options = { target: "i686-linux-musl", output: join(folder, "source.o") };
  writeFileSync(source, "#include <stdint.h>\nint32_t n;");
  await build([source], options);
  writeFileSync(source, SOURCE);
  await expect(build([source], options)).rejects.toThrow("'regex.h' file not found");
});

test.each([
  "wasm32-wasip1-threads",
  "x86_64-unknown-freebsd",
  "aarch64-linux-android",
  "arm64-apple-macosx",
  "aarch64-w64-windows-gnu",
])("a link for %s says that its C library is missing", async (target) => {
  const error = await build(parseModule(MAIN), { target, output: join(scratchFolder(), "program") }).catch((it) => it);
  expect(error).toBeInstanceOf(ToolError);
  expect(error.message).toMatch(/^No C library for \S+ was found.*"sysroot"/);
  expect(error.output).toContain("error: ");
});
