import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { irsmith } from "../support/cli.ts";
import { scratchFolder } from "../support/tools.ts";

const moduleOf = (count) =>
  Array.from({ length: count }, (_, n) => `define i32 @f${n}() {\n  ret i32 ${n}\n}\n`).join("\n");
const env = { ...process.env, NODE_OPTIONS: "--max-old-space-size=32" };

test("a module that fills the heap gets advice, and no output", () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "large.ll"), moduleOf(200_000));
  const { status, stderr } = irsmith(["fmt", "large.ll", "-o", "out.ll"], { cwd, env });
  expect(stderr).toMatch(/^irsmith: error: .*heap.*--max-old-space-size=\d+\.\n$/);
  expect([status, existsSync(join(cwd, "out.ll"))]).toEqual([1, false]);
});

test("a module that might have filled it comes through, from a pipe too", () => {
  const input = `${`; ${"padding ".repeat(250_000)}\n`}${moduleOf(3)}`;
  expect(irsmith(["fmt", "-"], { input, env })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(moduleOf(3)),
  });
  expect(irsmith(["verify", "-"], { input: `${input}oops`, env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("<stdin>:"),
  });
});
