import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { example, ROOT } from "../../support/examples.ts";
import { scratchFolder, tool, tryTool } from "../../support/tools.ts";
import { linkMsvc, runOnWine } from "../../support/wine.ts";

const TOUR = `${ROOT}examples/flint/tour.flint`;
const OUTPUT = `42
fibonacci closed
search over
area 42
area 9
next
area 10
next
next
shapes closed
no area for blob
division by zero
bye
`;

function flint(...args: string[]): string {
  const { status, stdout, stderr } = example("flint/main.ts", args);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

test.each(["clang", "jit"])("Flint's tour runs on the %s engine", (engine) => {
  expect(flint("run", TOUR, "--engine", engine)).toBe(OUTPUT);
});

test("Flint's tour runs under Wine, with funclets", () => {
  const folder = scratchFolder();
  const object = join(folder, "tour.obj");
  flint("build", TOUR, "--target", "x86_64-pc-windows-msvc", "-o", object);
  expect(runOnWine(linkMsvc([object], folder)).stdout).toBe(OUTPUT);
});

test("Flint's tour runs under Wine, with MinGW's landing pads", () => {
  const folder = scratchFolder();
  const [object, program] = [join(folder, "tour.o"), join(folder, "tour.exe")];
  flint("build", TOUR, "--target", "x86_64-w64-windows-gnu", "-o", object);
  tool("x86_64-w64-mingw32-g++", [object, "-static", "-o", program]);
  expect(runOnWine(program).stdout).toBe(OUTPUT);
});

test("gdb prints Flint's unions", () => {
  const program = join(scratchFolder(), "tour");
  flint("build", TOUR, "-o", program);
  const lines = readFileSync(TOUR, "utf8").split("\n");
  const line = lines.findIndex((text) => text.includes("area(shape))")) + 1;
  const commands = [`break tour.flint:${line}`, "run", "print answer", "print found", "print divisor"];
  const { stdout } = tryTool("gdb", ["-q", "-batch", "-nx", ...commands.flatMap((text) => ["-ex", text]), program]);
  expect(stdout).toContain("$1 = Option::Some(42)\n$2 = Option::Some(34)\n$3 = 17\n");
});
