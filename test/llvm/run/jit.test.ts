import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule } from "irsmith";
import { build, jit } from "irsmith/run";
import { expect, test } from "vitest";
import { nodeHost } from "../../../src/run/node-host.ts";
import { describeCalls } from "../../run/jit-suite.ts";
import { irsmith } from "../../support/cli.ts";
import { scratchFolder } from "../../support/tools.ts";

describeCalls("jit", () => nodeHost.toolchain(undefined, "compile").compiler);

const constant = (name: string, value: number) => parseModule(`define i32 @${name}() {\n ret i32 ${value}\n}`);
const caller = (name: string) =>
  `declare i32 @${name}()\ndefine i32 @main() {\n %n = call i32 @${name}()\n ret i32 %n\n}`;

test("code calls a library by its name or its path", async () => {
  const crc = parseModule(`
    declare i64 @crc32(i64, ptr, i32)
    define i64 @check(ptr %text) {
      %crc = call i64 @crc32(i64 0, ptr %text, i32 9)
      ret i64 %crc
    }`);
  expect((await jit(crc, { libraries: ["z"] })).functions.check("123456789")).toBe(0xcbf43926n);
  const output = join(scratchFolder(), "libanswer.so");
  await build(constant("answer", 42), { output });
  expect((await jit(parseModule(caller("answer")), { libraries: [output] })).functions.main()).toBe(42);
  await expect(jit(crc, { libraries: ["no-such-library"] })).rejects.toThrow(
    'Cannot load the library "no-such-library"',
  );
});

test("a later definition hides an earlier one, and a declaration has to match", async () => {
  const first = await jit(constant("f", 1));
  const second = await jit(constant("f", 2), { uses: [first] });
  const third = await jit(constant("g", 3), { uses: [second] });
  expect((await jit(parseModule(caller("f")), { uses: [third] })).functions.main()).toBe(2);
  await expect(jit(parseModule("declare i64 @f()"), { uses: [third] })).rejects.toThrow("has it as i32 ()");
});

test("a callback may dispose of the module that called it", async () => {
  const stop = () => {
    compiled.dispose();
    return 4;
  };
  const compiled = await jit(parseModule(caller("stop")), { imports: { stop }, level: 0 });
  expect(compiled.functions.main()).toBe(4);
  expect(() => compiled.functions.main()).toThrow("disposed");
});

test("bad inline assembly is an error, and does not end the process", async () => {
  const module = parseModule('define void @f() {\n call void asm "nonsense", ""()\n ret void\n}');
  await expect(jit(module)).rejects.toThrow("nonsense");
});

test.each(["libLLVM-16.so.1", "libLLVM.so.19.1"])("%s serves too", (IRSMITH_LIBLLVM) => {
  const file = join(scratchFolder(), "main.ll");
  writeFileSync(
    file,
    "declare i32 @toupper(i32)\ndefine i32 @main() {\n %n = call i32 @toupper(i32 97)\n ret i32 %n\n}",
  );
  expect(irsmith(["run", file, "--engine", "jit"], { env: { IRSMITH_LIBLLVM } })).toMatchObject({
    status: 65,
    stderr: "",
  });
});
