import { parseModule, SourceError, UsageError } from "irsmith";
import { expect, test } from "vitest";
import { malformedTexts } from "../support/text-fixtures.ts";

function errorFrom(text: string | Uint8Array): SourceError {
  try {
    parseModule(text, { file: "in.ll" });
  } catch (error) {
    if (error instanceof SourceError) return error;
    throw error;
  }
  throw new Error("The text was accepted.");
}

test.each(malformedTexts)("%j is refused where the error is", (marked, message) => {
  const linesBefore = marked.split("‸")[0].split("\n");
  const { reason, position } = errorFrom(marked.replace("‸", ""));
  expect(reason).toContain(message);
  expect(position).toMatchObject({ line: linesBefore.length, column: linesBefore[linesBefore.length - 1].length + 1 });
});

test("an error shows its line and a caret, counting characters and not bytes", () => {
  expect(errorFrom('\r\n@"é" = global i32 oops\r\n').message).toBe(
    `in.ll:2:19: error: expected a value of type i32, but found 'oops'\n@"é" = global i32 oops\n${" ".repeat(18)}^`,
  );
});

test("UTF-16 is refused by name", () => {
  expect(errorFrom(Buffer.from("\ufeff@g = global i8 0", "utf16le")).reason).toContain("UTF-16");
});

test("wrong arguments are refused", () => {
  expect(() => parseModule(new ArrayBuffer(4))).toThrow(UsageError);
  expect(() => parseModule("", { name: "a" })).toThrow('no option "name"');
});
