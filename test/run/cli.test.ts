import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { writeWholeFile } from "../../src/run/output-file.ts";
import { irsmith } from "../support/cli.ts";
import { scratchFolder } from "../support/tools.ts";

test.each([[["nonsense"]], [["run", "a.ll", "-O7"]], [["build", "a.ll", "-o", "a", "--target", "vax"]]])(
  "bad usage exits with 2: %j",
  (args) => expect(irsmith(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("error:") }),
);

test("a missing file exits with 1", () => {
  const stderr = "absent.ll: error: cannot read: no such file or directory\n";
  expect(irsmith(["run", "absent.ll"])).toMatchObject({ status: 1, stderr });
});

test("doctor says what to install", () => {
  const { status, stdout } = irsmith(["doctor"], { env: { IRSMITH_CLANG: "none", IRSMITH_LIBLLVM: "none" } });
  expect(status).toBe(0);
  expect(stdout).toMatch(/clang +missing .*\n +Install.*\njit +missing .*\n +Install.*\nwasm +ok/);
});

test("a failed write leaves the old file and nothing else", () => {
  const folder = join(scratchFolder(), "out");
  mkdirSync(folder);
  writeFileSync(join(folder, "file"), "old");
  const failing = (sink) => {
    sink(Uint8Array.of(1));
    throw new Error("midway");
  };
  expect(() => writeWholeFile(join(folder, "file"), failing)).toThrow("midway");
  expect([readdirSync(folder), readFileSync(join(folder, "file"), "utf8")]).toEqual([["file"], "old"]);
});

test("the browser's irsmith/run bundles with nothing from Node", () => {
  const { outputFiles } = buildSync({
    stdin: { contents: 'export * from "irsmith/run";', resolveDir: process.cwd() },
    tsconfigRaw: "{}",
    ...{
      bundle: true,
      write: false,
      platform: "browser",
      format: "esm",
      external: ["@yowasp/clang"],
      logLevel: "error",
    },
  });
  expect(outputFiles[0].text).toContain("not available in a browser");
  expect(outputFiles[0].text).not.toMatch(/"node:|\bprocess\.(env|platform|arch)|\bBuffer\.from/);
});
