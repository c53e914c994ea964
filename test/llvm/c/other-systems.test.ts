// The headers of Windows and macOS, against Clang, and that no target is given another C library's.

import { join } from "node:path";
import { Module } from "irsmith";
import { c, importC, parseC } from "irsmith/c";
import { preprocess } from "irsmith/run";
import { expect, test } from "vitest";
import { externalFunctions } from "../../../src/c/header.ts";
import { BLOCK_LITERAL } from "../../../src/c/parse/declarators.ts";
import { getTarget } from "../../../src/target/target.ts";
import { differences } from "../../support/abi-oracle.ts";
import { factsAbout, factsAboutMacros, objections } from "../../support/c-headers.ts";
import { installed } from "../../support/installed.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const ZIG = installed("zig/lib/zig/libc/include");

const MACOS = `assert complex ctype dirent dlfcn errno fcntl fenv float fnmatch glob grp inttypes limits locale math netdb
  poll pthread pwd regex sched semaphore setjmp signal spawn stdio stdlib string strings termios time unistd wchar wctype
  arpa/inet netinet/in netinet/tcp sys/event sys/ioctl sys/mman sys/mount sys/param sys/resource sys/select sys/socket
  sys/stat sys/sysctl sys/time sys/uio sys/un sys/wait mach/mach mach-o/dyld os/lock dispatch/dispatch`;

const includes = (names: string) => names.replace(/(\S+)\s*/g, "#include <$1.h>\n");

test.each([
  ["arm64-apple-macosx11", MACOS, [join(ZIG, "any-macos-any")]],
  ["x86_64-apple-macosx13", MACOS, [join(ZIG, "any-macos-any")]],
  ["x86_64-w64-windows-gnu", "windows", [join(ZIG, "any-windows-any")]],
])("the system headers of %s agree with Clang", async (name, names, includeDirs) => {
  const target = getTarget(name);
  const text = includes(names);
  const flags = [`--target=${name}`, "-w", ...includeDirs.map((folder) => `-I${folder}`)];
  const header = parseC(await preprocess(text, { target, includeDirs }), { target });
  const expanded = tool(llvmTool("clang"), [...flags, "-E", "-P", "-xc", "-"], { input: text }).stdout;
  // Naming what is unavailable is an error.
  const withoutMarks = expanded.replace(/\b_*availability_*\((?:"[^"]*"|[^()"])*\)|\b_*unavailable_*\b/g, "ignored");
  const facts = factsAbout(header, target);
  expect(facts.length).toBeGreaterThan(1000);
  expect(objections(withoutMarks, facts, [...flags, "-x", "cpp-output"]).slice(0, 3000)).toBe("");
  expect(objections(text, factsAboutMacros(header, target), [...flags, "-xc"]).slice(0, 3000)).toBe("");

  const lib = importC(new Module("all", { target }), header);
  const usable = externalFunctions(header).filter((declaration) => {
    try {
      // Clang has these as builtins, which have no address.
      return !declaration.hasBody && !/^_mm?_/.test(declaration.name) && lib.symbolFor(declaration);
    } catch (error) {
      expect(String(error)).toContain("is unavailable");
      return false;
    }
  });
  // Clang converts a void * to any block, whose own type we cannot spell.
  const withoutBlock = (param) => (param.type.pointee === BLOCK_LITERAL ? { ...param, type: c.voidPointer } : param);
  const samples = usable.map(({ name, type, asmLabel }) => {
    return { name, type: { ...type, params: type.params.map(withoutBlock) }, asmLabel, options: {} };
  });
  expect(differences(expanded, samples, target, []).slice(0, 20)).toEqual([]);

  const input = `${expanded}\nvoid *all[] = { ${usable.map(({ name }) => name).join(", ")} };`;
  const ir = tool(llvmTool("clang"), [...flags, "-S", "-emit-llvm", "-x", "cpp-output", "-o-", "-"], { input }).stdout;
  const weakIn = (module: string) =>
    module
      .match(/^declare extern_weak .*?@[^(]+/gm)
      ?.map((line) => line.split("@")[1])
      .sort();
  expect(weakIn(String(lib.module))).toEqual(weakIn(ir));
});

test("a target gets its own C library's headers, or none", async () => {
  expect(await preprocess("#include <stdio.h>", { target: "x86_64-linux-musl" })).toContain(
    "x86_64-linux-musl/stdio.h",
  );
  for (const target of [
    "aarch64-linux-musl",
    "x86_64-linux-android",
    "x86_64-unknown-freebsd",
    "x86_64-apple-macosx",
    "bpfel",
  ]) {
    expect(await preprocess("#include <stdint.h>\n#include <limits.h>", { target })).not.toContain("/usr/include/");
    await expect(preprocess("#include <stdio.h>", { target }), target).rejects.toThrow("'stdio.h' file not found");
  }
});

test("preprocess takes a sysroot and arguments, and honours pop_macro", async () => {
  const target = "x86_64-linux-gnu";
  await expect(preprocess("#include <stdio.h>", { target, sysroot: scratchFolder() })).rejects.toThrow(
    "file not found",
  );
  const text = `#define KEPT _REENTRANT\n#pragma push_macro("KEPT")\n#pragma push_macro("GONE")\n#undef KEPT\n#define GONE 1
    #pragma pop_macro("KEPT")\n#pragma pop_macro("GONE")\n`;
  const { macros } = parseC(await preprocess(text, { target, compileArgs: ["-pthread"] }), { target });
  expect([macros.get("KEPT")?.value, macros.has("GONE")]).toEqual([1n, false]);
});
