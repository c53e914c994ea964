// Compares record layouts with those that Clang dumps.

import { layoutOf } from "../../src/c/layout.ts";
import { parseC } from "../../src/c/parse/index.ts";
import { spell } from "../../src/c/spell.ts";
import type { CType } from "../../src/c/types.ts";
import { TypeGenerator } from "./c-types.ts";
import { llvmTool } from "./llvm-tools.ts";
import { tool } from "./tools.ts";

const DUMPED = /Type: (.*)\n[\s\S]*? Size:(\d+)\n[\s\S]*? Alignment:(\d+)\n[\s\S]*?FieldOffsets: \[(.*)\]/g;

/** Each record of `source` that has a tag, as `SIZE ALIGN [OFFSETS]` in bits. */
function clangLayouts(source: string, records: readonly CType[], target: string): Map<string, string> {
  const uses = records.map((record, index) => `char use_${index}[sizeof(${spell(record)}) > 0];\n`);
  const flags = ["-fsyntax-only", "-w", "-Xclang", "-fdump-record-layouts-simple", "-x", "c", "-"];
  const { stdout } = tool(llvmTool("clang"), [`--target=${target}`, ...flags], { input: source + uses.join("") });
  const dumped = [...stdout.matchAll(DUMPED)];
  return new Map(dumped.map(([, name, size, align, offsets]) => [name, `${size} ${align} [${offsets}]`]));
}

/** Our layout of a record, in the same form. */
function ourLayout(record: CType, target: string): string {
  const { size, align, fields } = layoutOf(record, target);
  return `${size * 8} ${align * 8} [${fields.map((field) => field.offsetBits).join(", ")}]`;
}

/** Makes random records, and gives those whose layout, as described or as parsed, is not Clang's. */
export function compareLayouts(target: string, seed: number, count: number): string[] {
  const generator = new TypeGenerator(seed, target);
  const records = Array.from({ length: count }, () => generator.record());
  const expected = clangLayouts(generator.source, records, target);
  const header = parseC(generator.source, { target });
  return records.flatMap((record) => {
    const name = spell(record);
    const [described, parsed] = [ourLayout(record, target), ourLayout(header.type(name), target)];
    if (described === expected.get(name) && parsed === described) return [];
    return [`${target}, seed ${seed}, ${name}: Clang ${expected.get(name)}, described ${described}, parsed ${parsed}`];
  });
}
