import { run } from "irsmith/run";
import { expect, test } from "vitest";
import { randomPrograms } from "../support/random-programs.ts";

test("random programs give on WebAssembly the values computed in TypeScript", async () => {
  const { module, expected } = randomPrograms(1, 40);
  expect((await run(module, { engine: "wasm", capture: true })).stdout).toBe(expected);
});
