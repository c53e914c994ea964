import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseModule, verify } from "irsmith";
import { expect, test } from "vitest";
import { irsmith } from "../support/cli.ts";
import { textFixtures } from "../support/text-fixtures.ts";
import { scratchFolder } from "../support/tools.ts";

const reprint = (text: string | Uint8Array) => String(parseModule(text));

test.each(textFixtures)("$name is valid, and prints the same however it was saved", ({ text }) => {
  expect(verify(parseModule(text)).map(String)).toEqual([]);
  const printed = reprint(text);
  expect(reprint(printed)).toBe(printed);
  expect(reprint(`\ufeff${text.replaceAll("\n", "\r\n").trimEnd()}`)).toBe(printed);
  expect(reprint(Buffer.from(`xx${text}`).subarray(2))).toBe(printed);
});

test("bytes that are not UTF-8 survive, and a name is the same however it is escaped", () => {
  const text =
    '@"\xff" = global [2 x i8] c"\xfe\x80" ; \xc3\n@p = global [3 x ptr] [ptr @"\\FF", ptr @"\\71", ptr @"\\70"]\n@q = global i8 0';
  const printed = reprint(Buffer.from(text, "latin1"));
  expect(printed).toContain('@"\\FF" = global [2 x i8] c"\\FE\\80"');
  expect(printed).toContain('[ptr @"\\FF", ptr @q, ptr @p]');
});

test("forward references end as the values themselves", () => {
  const module = parseModule(`
    define i32 @f() {
    entry:
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = call i32 @g(ptr getelementptr (i8, ptr @g, i64 1)) #0, !note !{ptr @g}
      br label %loop
    }
    declare i32 @g(ptr)
    attributes #0 = { cold }`);
  const callee = module.getFunction("g");
  const [, phi, call] = module.getFunction("f").instructions;
  expect(phi.incoming[1][0]).toBe(call);
  expect(call.callee).toBe(callee);
  expect(call.args[0].operands[0]).toBe(callee);
  expect(call.getMetadata("note").fields[0].value).toBe(callee);
  expect(call.attributes.function.has("cold")).toBe(true);
});

test("old spellings are read as their present forms", () => {
  const printed = reprint(textFixtures.find(({ name }) => name === "old-spellings.ll").text);
  expect(printed).toContain("%node = type { i32, ptr, ptr }");
  expect(printed).toContain("declare void @reads(ptr readonly captures(none))");
  expect(printed).toContain("call void @llvm.lifetime.start.p0(ptr %slot)");
  expect(printed).toContain("call i32 @llvm.ctlz.i32(i32 %a, i1 false)");
  expect(printed).toContain("#dbg_declare(ptr %slot, ");
  expect(printed).not.toMatch(/llvm\.dbg\.(declare|value|addr|label)|experimental|stackprotectorcheck/);
});

test("use-list orders and summaries are dropped", () => {
  const text = "@g = global i8 0\n@h = global [2 x ptr] [ptr @g, ptr @g]\n";
  const extras = 'uselistorder ptr @g, { 1, 0 }\n^0 = module: (path: "a", hash: (0, 0, 0, 0, 0))\n^1 = flags: 8';
  expect(reprint(text + extras)).toBe(reprint(text));
});

test("with positions, the verifier's violations carry their lines", () => {
  const text = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}";
  expect(verify(parseModule(text, { file: "a.ll", positions: true }))[0].position).toMatchObject({
    file: "a.ll",
    line: 2,
    column: 3,
  });
  expect(verify(parseModule(text, { positions: false }))[0].position).toBeUndefined();
});

test("fmt prints without verifying, and leaves OUT alone when the input is bad", () => {
  const unverifiable = "define void @f() {\n%a = add i8 %a,1 ret void }";
  expect(irsmith(["fmt", "-"], { input: unverifiable })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("  %a = add i8 %a, 1\n"),
  });

  const out = join(scratchFolder(), "out.ll");
  writeFileSync(out, "kept");
  const { status, stderr } = irsmith(["fmt", "-", "-o", out], { input: "define" });
  expect([status, stderr]).toEqual([
    1,
    "<stdin>:1:7: error: expected a type, but found the end of the file\ndefine\n      ^\n",
  ]);
  expect(readFileSync(out, "utf8")).toBe("kept");
});
