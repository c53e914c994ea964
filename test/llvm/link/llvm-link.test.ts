import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type LinkOptions, link, Module, parseModule, verify } from "irsmith";
import { expect, test } from "vitest";
import { clashCases, linkCases } from "../../support/link-cases.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { canonical, scratchFolder, tool, tryTool } from "../../support/tools.ts";

/** The order of globals means nothing, but decides how metadata is numbered. */
function sorted(module: Module): string {
  for (const global of module.globals.sort((a, b) => (a.name < b.name ? -1 : 1))) module.adopt(global);
  module.sourceFilename = "linked";
  // LLVM numbers the suffixes of structs across both modules.
  return canonical(String(module)).replace(/(%[a-z]+)\.\d+/g, "$1.N");
}

function llvmLink(destination: string, source: string, ...flags: string[]) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "a.ll"), destination);
  writeFileSync(join(cwd, "b.ll"), source);
  return tryTool(llvmTool("llvm-link"), ["-S", ...flags, "a.ll", "b.ll"], { cwd });
}

function linked(destination: string, source: string, options?: LinkOptions): Module {
  const module = parseModule(destination);
  link(module, parseModule(source), options);
  expect(verify(module)).toEqual([]);
  return module;
}

test.each(linkCases)("%s: as llvm-link", (_, destination, source) => {
  const expected = llvmLink(destination, source);
  expect(expected.status, expected.stderr).toBe(0);
  expect(sorted(linked(destination, source))).toBe(sorted(parseModule(expected.stdout)));
});

test.each(linkCases)("%s: as llvm-link, from a list", (_, ...texts) => {
  const module = new Module();
  link(
    module,
    texts.map((text) => parseModule(text)),
  );
  const expected = parseModule(llvmLink(...texts).stdout);
  // LLVM also gives a struct a suffix for a namesake that the result no longer uses.
  expect(sorted(module).replaceAll(".N", "")).toBe(sorted(expected).replaceAll(".N", ""));
});

test.each(linkCases)("%s: as llvm-link --only-needed", (_, destination, source) => {
  const expected = llvmLink(destination, source, "--only-needed").stdout;
  expect(sorted(linked(destination, source, { onlyNeeded: true }))).toBe(sorted(parseModule(expected)));
});

test.each(clashCases)("llvm-link refuses too: %s", (_, destination, source) => {
  expect(llvmLink(destination, source).stderr).toMatch(/error.*(link|append|comdat)/i);
});

test.each([{}, { onlyNeeded: true, internalize: true }])(
  "two C++ files with debug info link and run, given %o",
  (options) => {
    const shared = `extern "C" int printf(const char *, ...);
    struct Pair { int a, b; };
    template <class T> struct Counter { static inline T count = printf("init\\n"); virtual T next() { return ++count; } };
    static int local() { return WHICH; }
    int other(Pair);`;
    const compile = (which: number, code: string) =>
      tool(
        llvmTool("clang++"),
        ["-std=c++17", "-fno-rtti", "-g", "-S", "-emit-llvm", `-DWHICH=${which}`, "-xc++", "-", "-o-"],
        { input: shared + code },
      ).stdout;
    const main = compile(
      1,
      'int main() { int first = Counter<int>().next(); printf("%d %d %d\\n", first, other({3, 4}), local()); }',
    );
    const other = compile(2, "int other(Pair p) { return p.a * p.b * 100 + local() * 10 + Counter<int>().next(); }");
    const text = canonical(String(linked(main, other, options)));
    expect(text.match(/distinct !DICompileUnit/g)).toHaveLength(2);
    expect(tool(llvmTool("lli"), [], { input: text }).stdout).toBe("init\n6 1227 1\n");
  },
);

test.each(["x86_64-linux-gnu", "aarch64-linux-gnu"])("a runtime from Clang 16 links into a module for %s", (target) => {
  const options = [`--target=${target}`, "-c", "-emit-llvm", "-xc", "-", "-o-"];
  const runtime = parseModule(tool("clang-16", options, { input: "int one(void) { return 1; }" }).bytes);
  const module = new Module("program", { target });
  link(module, runtime);
  expect(canonical(String(module))).toContain("define dso_local i32 @one()");
});
