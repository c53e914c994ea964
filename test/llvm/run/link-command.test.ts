// A build that starts the linker itself makes what Clang would have.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule } from "irsmith";
import { build } from "irsmith/run";
import { afterEach, expect, test, vi } from "vitest";
import { soleCommandIn } from "../../../src/run/native/link-command.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";

afterEach(() => vi.unstubAllEnvs());

const PROGRAM = `declare double @cbrt(double)
  define i32 @main(i32 %count, ptr %words) {
    %root = call double @cbrt(double 27.0)
    %status = fptosi double %root to i32
    ret i32 %status
  }`;

function script(path: string, body: string): string {
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** A wrapper is never bypassed. */
const wrapperOfClang = () => script(join(scratchFolder(), "clang"), `exec ${llvmTool("clang")} "$@"`);

/** A linker that writes down the name of the program that started it. */
function watchedLinker() {
  const folder = scratchFolder();
  const log = join(folder, "log");
  const linker = script(join(folder, "linker"), `cat /proc/$PPID/comm >> "${log}"\nexec ld "$@"`);
  return { linker, starters: () => readFileSync(log, "utf8").trim().split("\n") };
}

function archiveWith(source: string): string {
  const [object, archive] = ["own.o", "libown.a"].map((name) => join(scratchFolder(), name));
  tool("gcc", ["-xc", "-w", "-c", "-o", object, "-"], { input: source });
  tool("ar", ["rc", archive, object]);
  return archive;
}

test.each([
  ["no options", () => ({})],
  ["a shared library", () => ({ emit: "shared" })],
  [
    "libraries by name and by path",
    () => ({ libraries: ["z", archiveWith("double cbrt(double x) { return 5; }"), "stdc++"] }),
  ],
  ["a sanitizer", () => ({ sanitize: "address" })],
  ["another processor", () => ({ target: "aarch64-linux-gnu" })],
  ["lld", () => ({ linker: "lld" })],
])("with %s, the bytes are those that Clang links", async (_, makeOptions) => {
  const options = makeOptions();
  vi.stubEnv("IRSMITH_CLANG", llvmTool("clang"));
  const direct = await build(parseModule(PROGRAM), options);
  vi.stubEnv("IRSMITH_CLANG", wrapperOfClang());
  expect(Buffer.compare(direct, await build(parseModule(PROGRAM), options))).toBe(0);
});

test("Clang starts the linker only if it is a wrapper, has arguments of the user's, or is to explain a failure", async () => {
  const { linker, starters } = watchedLinker();
  vi.stubEnv("IRSMITH_CLANG", llvmTool("clang"));
  await build(parseModule(PROGRAM), { linker });
  await build(parseModule(PROGRAM), { linker, linkArgs: ["-s"] });
  const failure = build(parseModule(PROGRAM.replaceAll("cbrt", "absent")), { linker });
  await expect(failure).rejects.toThrow(/could not link[\s\S]*undefined reference to `absent'/);
  vi.stubEnv("IRSMITH_CLANG", wrapperOfClang());
  await build(parseModule(PROGRAM), { linker });
  expect(starters().map((name) => name.startsWith("clang"))).toEqual([false, true, false, true, true]);
});

test("a newer GCC's start-up files are used once they are there", async () => {
  const [sysroot, output] = [scratchFolder(), join(scratchFolder(), "program")];
  const versions = join(sysroot, "usr/lib/gcc/x86_64-linux-gnu");
  for (const folder of [versions, join(sysroot, "lib")]) mkdirSync(folder, { recursive: true });
  for (const path of ["lib/x86_64-linux-gnu", "lib64", "usr/lib/x86_64-linux-gnu"])
    symlinkSync(`/${path}`, join(sysroot, path));
  const own = tool("gcc", ["-print-file-name="]).stdout.trim();
  const install = (version: number) => {
    const folder = join(versions, String(version));
    mkdirSync(folder);
    for (const name of ["crtbegin.o", "crtendS.o", "libgcc.a", "libgcc_s.so"])
      symlinkSync(join(own, name), join(folder, name));
    const input = `double cbrt(double x) { return ${version}; }`;
    tool("gcc", ["-xc", "-w", "-c", "-o", join(folder, "crtbeginS.o"), "-"], { input });
  };
  vi.stubEnv("IRSMITH_CLANG", llvmTool("clang"));
  for (const version of [12, 13]) {
    install(version);
    await build(parseModule(PROGRAM), { sysroot, output });
    expect(tryTool(output, []).status).toBe(version);
  }
});

test.each(['a "quoted" $name\\ é', "two\nlines"])("the word %j is read back from Clang, or not at all", (word) => {
  const { stderr } = tool(llvmTool("clang"), ["-###", "-Xlinker", word]);
  expect(soleCommandIn(stderr)?.includes(word)).toBe(word.includes("\n") ? undefined : true);
});
