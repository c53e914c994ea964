import { expect, test } from "vitest";
import { example, MANDELBROT, mandelbrot } from "../../support/examples.ts";
import { linkedAndJitted } from "../../support/jit-programs.ts";
import { scratchFolder } from "../../support/tools.ts";

// `npm run check:jit` compares a hundred.
test.each([3, 4, 5, 6])("csmith program %i prints the same on the JIT as linked", async (seed) => {
  const outputs = await linkedAndJitted(seed, scratchFolder());
  expect(outputs?.linked).toContain("checksum = ");
  expect(outputs?.jitted).toBe(outputs?.linked);
});

test("Pebble draws the Mandelbrot set on the JIT", () => {
  const result = example("pebble/main.ts", ["run", MANDELBROT, "--engine", "jit"]);
  expect(result).toMatchObject({ status: 0, stdout: mandelbrot().text });
});
