import fc from "fast-check";
import { parseModule, SourceError } from "irsmith";
import { expect, test, vi } from "vitest";
import { QuickParser } from "../../src/text/parse/quick.ts";

const body = (name) => `define i32 @${name}(i32 %a, ptr %p, double %x) {
entry:
  %acc = alloca i32, align 4
  store i32 1023, ptr %acc, align 4
  br label %head0

head0:                                            ; preds = %latch.of.loop, %entry
  %i = phi i32 [ 0, %entry ], [ %next, %latch.of.loop ]
  %0 = icmp slt i32 %i, 12345
  br i1 %0, label %99, label %exit

99:                                               ; preds = %head0
  %100 = sext i32 %i to i64
  %999 = getelementptr inbounds i32, ptr %p, i64 %100
  %1000 = load i32, ptr %999, align 16
  %1001 = fmul fast double %x, 2.500000e+00
  %r = call i32 @first(i32 %1000, ptr %999, double %1001)
  br label %latch.of.loop

latch.of.loop:
  %next = add nsw i32 %r, 7
  br label %head0

exit:
  ret i32 %i
}
`;
// The second function finds the keywords and names that the first has left in the scanner's caches.
const [FIRST, SECOND] = [body("first"), body("second")];
const PIECES = [..."09a%@,;:. \n\r\t\0é!#-", "", "", "10", ", addrspace(1)", " addrspace(1)", ", i32 2", "void", "i8"];

function outcome(text) {
  try {
    return String(parseModule(text));
  } catch (error) {
    if (error instanceof SourceError) return `refused: ${error.message}`;
    throw error;
  }
}

function outcomeOfGrammar(text) {
  const spy = vi.spyOn(QuickParser.prototype, "parseLines").mockImplementation((block) => block);
  try {
    return outcome(text);
  } finally {
    spy.mockRestore();
  }
}

test("the quick parser reads damaged text as the grammar does", () => {
  const edit = fc.tuple(fc.nat(SECOND.length), fc.nat(2), fc.constantFrom(...PIECES));
  let accepted = 0;
  for (const [at, removed, piece] of fc.sample(edit, { seed: 1, numRuns: 1500, unbiased: true })) {
    const text = FIRST + SECOND.slice(0, at) + piece + SECOND.slice(at + removed);
    const found = outcome(text);
    expect(found, text).toBe(outcomeOfGrammar(text));
    if (!found.startsWith("refused")) accepted++;
  }
  expect(accepted).toBeGreaterThan(200);
});

test("the quick parser reads text that is cut short as the grammar does", () => {
  for (let length = 0; length < SECOND.length; length++) {
    const text = FIRST + SECOND.slice(0, length);
    expect(outcome(text), text).toBe(outcomeOfGrammar(text));
  }
});
