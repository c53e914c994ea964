import { expect, test } from "vitest";
import { BitWriter } from "../../src/support/bit-writer.ts";

test("words, long runs of bytes and late patches keep their places across chunks", () => {
  const writer = new BitWriter();
  const expected = [];
  for (let index = 0; index < 200_000; index++) {
    writer.fixed(index & 0x7ff, 11);
    writer.fixed(index >> 11, 21);
    expected.push(index);
    if (index % 70_001 !== 50) continue;
    const run = Int32Array.from({ length: index + 100 }, (_, at) => -at - 1);
    writer.alignedBytes(new Uint8Array(run.buffer));
    for (const word of run) expected.push(word);
  }
  expect(writer.wordCount).toBe(expected.length);
  for (let index = 0; index < expected.length; index += index < 1000 ? 1 : 997) {
    expected[index] ^= 0x5555_5555;
    writer.patchWord(index, expected[index]);
  }
  expect(Buffer.concat(writer.finish()).equals(new Uint8Array(Int32Array.from(expected).buffer))).toBe(true);
});
