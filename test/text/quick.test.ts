import fc from "fast-check";
import { parseModule, SourceError } from "irsmith";
import { expect, test, vi } from "vitest";
import { QuickParser } from "../../src/text/parse/quick.ts";
import { QuickMetadataParser } from "../../src/text/parse/quick-metadata.ts";
import { textFixtures } from "../support/text-fixtures.ts";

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
  const spies = [
    vi.spyOn(QuickParser.prototype, "parseLines").mockImplementation((block) => block),
    vi.spyOn(QuickMetadataParser.prototype, "parseNodeLines").mockImplementation(() => false),
  ];
  try {
    return outcome(text);
  } finally {
    for (const spy of spies) spy.mockRestore();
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

const DEBUG_INFO = `%pair = type { i32, i32 }
define i32 @f(i32 %n) !dbg !1 {
  %a = add i32 %n, 1, !dbg !3
  %slot = alloca %pair, align 4
  %b = alloca %pair, align 4, !dbg !3
    #dbg_declare(ptr %slot, !5, !DIExpression(), !3)
  store i32 70000, ptr %slot, align 4, !dbg !4, !note !6
    #dbg_value(i32 %sum, !5, !DIExpression(), !4)
  %sum = add i32 %a, 4294967297, !dbg !4
  %wide = zext i32 %sum to i64, !dbg !4
  ret i32 %sum, !dbg !3
}

!0 = distinct !DISubprogram(name: "g", line: 1, spFlags: DISPFlagDefinition)
!1 = distinct !DISubprogram(name: "f", scope: null, line: 12, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition)
!2 = !DILocation(line: 1, scope: !0)
!3 = !DILocation(line: 123456, column: 7, scope: !1, inlinedAt: !2)
!4 = distinct !DILocation(scope: !1, column: 65535, line: 2)
!5 = !DILocalVariable(name: "x", arg: 1, scope: !1)
!6 = !{!5, null, !7}
!7 = distinct !{!7, !8}
!8 = !DILocalVariable(name: "y", arg: 2, scope: !0, type: !DIBasicType(name: "int"))
`;

test("the quick parser reads damaged debug info as the grammar does", () => {
  const edit = fc.tuple(fc.nat(DEBUG_INFO.length), fc.nat(2), fc.constantFrom(...PIECES, "!3", ")", "}", ", line: 3"));
  let accepted = 0;
  for (const [at, removed, piece] of fc.sample(edit, { seed: 1, numRuns: 1500, unbiased: true })) {
    const text = DEBUG_INFO.slice(0, at) + piece + DEBUG_INFO.slice(at + removed);
    const found = outcome(text);
    expect(found, text).toBe(outcomeOfGrammar(text));
    if (!found.startsWith("refused")) accepted++;
  }
  expect(accepted).toBeGreaterThan(150);
});

test.each(textFixtures)("the quick parser reads $name as the grammar does", ({ text }) => {
  // Printed text is spaced as the quick parser wants it.
  for (const each of [text, outcome(text)]) expect(outcome(each)).toBe(outcomeOfGrammar(each));
});
