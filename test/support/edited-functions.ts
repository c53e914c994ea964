// A function of common instructions, and random edits that may or may not leave it valid.
import fc from "fast-check";

export const FUNCTION = `define i32 @f(i32 %a, ptr %p) {
entry:
  %slot = alloca i32, align 4
  %big = icmp sgt i32 %a, 9
  br i1 %big, label %head, label %side
side:
  %twice = mul i32 %a, 2
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %twice, %side ], [ %next, %latch ]
  %more = icmp slt i32 %i, %a
  br i1 %more, label %body, label %exit
body:
  %wide = sext i32 %i to i64
  %at = getelementptr i32, ptr %p, i64 %wide
  %v = load i32, ptr %at, align 4
  %odd = trunc i32 %v to i1
  br i1 %odd, label %then, label %latch
then:
  %r = call i32 @f(i32 %v, ptr %at)
  br label %latch
latch:
  %w = phi i32 [ %v, %body ], [ %r, %then ]
  store i32 %w, ptr %slot, align 4
  %next = add i32 %i, 1
  br label %head
dead:
  %lost = add i32 %next, %w
  br label %exit
exit:
  %sum = load i32, ptr %slot, align 4
  ret i32 %sum
}
`;

/** The same with a chain of blocks before it, too many for the masks that serve small functions. */
const CHAIN = Array.from({ length: 30 }, (_, index) => `  br label %b${index}\nb${index}:\n`).join("");
export const LARGE_FUNCTION = FUNCTION.replace("entry:\n", `start:\n${CHAIN}  br label %entry\nentry:\n`);

const pick = (list, choice) => list[choice % list.length];

const EDITS = {
  replaceOperand(fn, [user, index, value]) {
    const instruction = pick(fn.instructions, user);
    const { type } = pick(instruction.operands, index);
    const candidates = [...fn.params, ...fn.blocks, ...fn.instructions].filter((other) => other.type === type);
    const canChange = instruction.opcode !== "call" || index % instruction.operandCount > 0;
    if (canChange) instruction.setOperand(index % instruction.operandCount, pick(candidates, value));
  },
  move(fn, [moved, place]) {
    // LLVM would read what follows a terminator as another block.
    const instructions = fn.instructions.filter((instruction) => !instruction.isTerminator);
    pick(instructions, moved).moveBefore(pick(fn.instructions, place));
  },
  addEntry(fn, [phi, block]) {
    const phis = fn.instructions.filter(({ opcode }) => opcode === "phi");
    pick(phis, phi).addIncoming(0, pick(fn.blocks, block));
  },
};

/** Each is a function that makes one or two edits. */
export function randomEdits(seed, count) {
  const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.tuple(fc.nat(999), fc.nat(999), fc.nat(999)));
  const lists = fc.sample(fc.array(edit, { minLength: 1, maxLength: 2 }), { seed, numRuns: count, unbiased: true });
  return lists.map((edits) => (fn) => {
    for (const [name, choices] of edits) EDITS[name](fn, choices);
  });
}
