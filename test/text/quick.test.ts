// The quick parser takes only lines that are spaced as LLVM prints them, so with tabs a text goes token by token.
import fc from "fast-check";
import { parseModule, SourceError } from "irsmith";
import { expect, test } from "vitest";

const BODY = `  %v = load i32, ptr %p, align 4
  %0 = add nuw nsw i32 %v, 7
  %1 = sdiv exact i32 %0, -3, !note !0
  store i32 %1, ptr @g, align 16
  store ptr null, ptr %p, align 8
  %w = sext i32 %1 to i64
  %q = getelementptr inbounds nuw %T, ptr %p, i64 %w, i32 1, i64 2
  %r = getelementptr i8, ptr %q, i64 4294967296
  %s = getelementptr [2 x i32], ptr %r, i64 0, i64 1, !note !0
  %y = fmul nnan ninf double %x, 2.500000e-01
  %z = fcmp fast olt double %y, %x
  %c = call i32 @f(i32 %v, ptr null, double %y)
  store i32 %c, ptr %p, align 4
  %t = inttoptr i64 %w to ptr
  %u = icmp samesign ult ptr %t, %s
  br i1 %z, label %loop, label %2
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, %a
  br i1 true, label %loop, label %2
2:
  %3 = trunc nuw i64 %w to i32
  br label %end
`;
const define = (name, body) =>
  `define i32 @${name}(i32 %a, ptr %p, double %x) {\nentry:\n${body}end:\n  ret i32 0\n}\n`;
// Each line comes twice, since a keyword is read quickly only once it has been met.
const textWith = (body) =>
  `%T = type { i32, [4 x i8] }\n@g = global i32 0\n${define("f", BODY)}${define("h", body)}!0 = !{}\n`;

function outcomeOf(text) {
  try {
    return String(parseModule(text));
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return error.message.split("\n")[0].replaceAll("\t", " ");
  }
}

test("common instructions read back as they are written", () => {
  const printed = outcomeOf(textWith(BODY.replace("loop:", "loop:     ; preds = %loop, %entry")));
  expect(printed.slice(printed.indexOf("@h")).replaceAll("\n\n", "\n")).toContain(BODY);
});

const PIECES = [
  ...[
    "",
    " ",
    "\n",
    "\n  ",
    ",",
    ", ",
    "*",
    ":",
    "%",
    "0",
    "9",
    "x",
    "-",
    ".5",
    " ; ,\n",
    "\n  , align 2",
    ", !note !0",
  ],
  ...[
    "\n  addrspace(1)",
    " addrspace(1)",
    "i32",
    "i1",
    "ptr",
    "void",
    "label",
    "double",
    "%a",
    "%p",
    "%9",
    "@g",
    "nsw ",
    "\r",
    "\r\n",
    "\n  nounwind",
    " #0",
    ")",
    "@f",
    "@h",
  ],
];

test("a damaged line gives the same module or the same error, however it is spaced", () => {
  const edit = fc.tuple(fc.nat(BODY.length), fc.nat(4), fc.constantFrom(...PIECES));
  const property = fc.property(fc.array(edit, { minLength: 1, maxLength: 2 }), (edits) => {
    const body = edits.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), BODY);
    // `! 0` may have a space, but no tab.
    const slow = body.replace(/(?<!! *) /g, "\t");
    expect(outcomeOf(textWith(body))).toBe(outcomeOf(textWith(slow)));
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});
