// Programs compiled by compileC must print what Clang's builds of them print.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import {
  type Build,
  buildWithClang,
  buildWithIrsmith,
  COMPILED_TARGETS,
  compareCsmith,
  runProgram,
} from "../../support/compile-c.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

const fixture = (name) => fileURLToPath(new URL(`../../fixtures/cc/${name}`, import.meta.url));
const HOST = "x86_64-linux-gnu";

function expectSameOutput(file, options: Omit<Build, "folder">, args: string[] = []) {
  const build = { ...options, folder: scratchFolder() };
  const expected = runProgram(buildWithClang(file, { ...build, level: "0" }), build.target, args);
  expect(expected.ending).toBe(0);
  expect(expected.stdout.length).toBeGreaterThan(20);
  expect(runProgram(buildWithIrsmith(file, build), build.target, args)).toEqual(expected);
}

describe.each(COMPILED_TARGETS)("%s", (target) => {
  test.each(["arithmetic", "initializers", "statements", "functions", "composite", "constants", "c23"])(
    "%s",
    (name) => {
      const standard = name === "c23" ? name : "c17";
      expectSameOutput(fixture(`${name}.c`), { target, standard });
      if (target === HOST) expectSameOutput(fixture(`${name}.c`), { target, standard, debug: true, level: "2" });
    },
  );

  test("csmith's programs have Clang's checksums", () => {
    const first = 1 + 2 * COMPILED_TARGETS.indexOf(target);
    const outcomes = [first, first + 1].map((seed) => compareCsmith(seed, target, scratchFolder()));
    expect(outcomes).toEqual(["same", "same"]);
  });
});

test("the C library's macros and inline functions", () => {
  expectSameOutput(fixture("library.c"), { target: HOST, flags: ["-O1", "-D_FORTIFY_SOURCE=2"], level: "1" });
});

test("C89", () => {
  expectSameOutput(fixture("c89.c"), { target: HOST, standard: "c89" });
});

test("Duktape runs a script", () => {
  const options = { target: HOST, flags: ["-I/usr/share/duktape"], debug: true };
  expectSameOutput(fixture("duktape/main.c"), options, [fixture("duktape/script.js.txt")]);
});

test("gdb shows the lines and variables of compiled C", () => {
  const folder = scratchFolder();
  const file = join(folder, "sum.c");
  const lines = [
    "struct point { int x, y : 4; };",
    "int sum(struct point p, int n) {",
    "  static int calls = 7;",
    "  int items[n];",
    "  for (int i = 0; i < n; i++) items[i] = p.x + i;",
    "  { char n = 'a';",
    "    return items[2] + n + calls; }",
    "}",
    "int main(void) { return sum((struct point){5, -2}, 3) != 111; }",
  ];
  writeFileSync(file, lines.join("\n"));
  const program = buildWithIrsmith(file, { target: HOST, folder, debug: true });
  const commands = ["break sum", "run", "print p", "until 7", "print items", "print n", "print calls", "backtrace"];
  const { stdout } = tool("gdb", ["-batch", "-nx", ...commands.flatMap((command) => ["-ex", command]), program]);
  expect(stdout.match(/^\$\d = .*/gm)).toEqual(["$1 = {x = 5, y = -2}", "$2 = {5, 6, 7}", "$3 = 97 'a'", "$4 = 7"]);
  expect(stdout).toMatch(/#1 .* in main \(\) at .*sum\.c:9/);
});
