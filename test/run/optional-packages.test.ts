import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, tryTool } from "../support/tools.ts";

test("without the optional packages, the engines say what to install and the rest works", () => {
  const cwd = scratchFolder();
  for (const path of ["dist", "package.json", "node_modules/commander", "node_modules/signal-exit"]) {
    cpSync(path, join(cwd, path), { recursive: true, filter: (source) => !source.endsWith("types") });
  }
  writeFileSync(join(cwd, "main.ll"), "define i32 @main() {\n  ret i32 0\n}\n");
  const irsmith = (...args: string[]) =>
    tryTool(process.execPath, ["dist/cli.js", ...args], { cwd, env: { IRSMITH_CLANG: "none" } });

  expect(irsmith("fmt", "main.ll").status).toBe(0);
  expect(irsmith("run", "main.ll")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("npm install @yowasp/clang"),
  });
  expect(irsmith("doctor")).toMatchObject({ status: 1, stdout: expect.stringContaining("npm install koffi") });
});
