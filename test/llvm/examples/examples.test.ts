import { join } from "node:path";
import { expect, test } from "vitest";
import { irsmith } from "../../support/cli.ts";
import { CALL_C_OUTPUT, example, MANDELBROT, mandelbrot } from "../../support/examples.ts";
import { llvmTool } from "../../support/llvm-tools.ts";
import { scratchFolder, tool } from "../../support/tools.ts";

function buildMandelbrot(name, ...options) {
  const output = join(scratchFolder(), name);
  expect(example("pebble/main.ts", ["build", MANDELBROT, "-o", output, ...options])).toMatchObject({
    status: 0,
    stderr: "",
  });
  return output;
}

test("npm start works with Clang", () => {
  expect(example("call-c.ts", ["clang"])).toMatchObject({ status: 0, stdout: CALL_C_OUTPUT });
});

test("Pebble builds an executable that gdb can step through", () => {
  const program = buildMandelbrot("mandelbrot");
  expect(tool(program, []).stdout).toBe(mandelbrot().text);
  // GNU ld folds a string into another that ends in it, such as a folder named "main", and llvm-dwarfdump refuses that.
  expect(tool(llvmTool("llvm-dwarfdump"), ["--verify", buildMandelbrot("mandelbrot.o")]).stdout).toContain(
    "No errors.",
  );
  const commands = ["break mandelbrot.pebble:37 if row == 10 && column == 23", "run", "print steps", "print c"];
  const { stdout } = tool("gdb", ["-nx", "-batch", ...commands.flatMap((command) => ["-ex", command]), program]);
  expect(stdout).toContain("putchar(shade(steps));");
  expect(stdout).toMatch(/\$1 = 60\n\$2 = \{re = -1\.10*1?, im = 0\}/);
});

test("Pebble builds a .wasm", () => {
  const script = `
    const wasi = new (require("node:wasi").WASI)({ version: "preview1", args: ["mandelbrot"] });
    const module = new WebAssembly.Module(require("node:fs").readFileSync(process.argv[1]));
    wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));`;
  expect(tool(process.execPath, ["-e", script, buildMandelbrot("mandelbrot.wasm")]).stdout).toBe(mandelbrot().text);
});

test.each(["clang", "wasm"])("coverage on %s counts the lines of Pebble's source", (engine) => {
  const module = buildMandelbrot("mandelbrot.ll", "--engine", engine);
  const { stdout, stderr, status } = irsmith(["run", module, "--coverage", "--engine", engine], {
    cwd: scratchFolder(),
  });
  const countOf = (text) =>
    Number.parseInt(
      (stdout + stderr).split("\n").find((line) => line.includes(text)),
      10,
    );
  const { inside, stepCount } = mandelbrot();
  expect(status).toBe(0);
  expect(["return Complex(", "inside = inside + 1", "putchar(shade", "putchar('"].map(countOf)).toEqual([
    stepCount,
    inside,
    21 * 64,
    21,
  ]);
});

test("Pebble's REPL runs on the JIT, and outlives mistakes", () => {
  const lines = [
    "struct Point { x: float, y: float }",
    "fn fib(n: int): int { if n < 2 { return n; } return fib(n - 1) + fib(n - 2); }",
    "fn scaled(n: int): Point { return nothing; }",
    "fn scaled(n: int): Point { return Point(float(fib(n)), 0.5); }",
    "extern { double sqrt(double); int puts(const char *); }",
    "fib(20)",
    "scaled(10)",
    'sqrt(16.0) > 3.5 && puts("from C") >= 0',
  ];
  const { stdout, stderr } = example("pebble/main.ts", ["repl", "--engine", "jit"], { input: lines.join("\n") });
  expect(stdout).toBe("6765\n{ x: 55, y: 0.5 }\nfrom C\ntrue\n");
  expect(stderr).toContain("there is no variable nothing");
});
