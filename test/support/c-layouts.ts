// Compares record layouts with those that Clang dumps.
import { layoutOf } from "../../src/c/layout.ts";
import { spell } from "../../src/c/spell.ts";
import type { CType } from "../../src/c/types.ts";
import { tool } from "./tools.ts";

const DUMPED = /Type: (.*)\n[\s\S]*? Size:(\d+)\n[\s\S]*? Alignment:(\d+)\n[\s\S]*?FieldOffsets: \[(.*)\]/g;

/** Each record of `source` that has a tag, as `SIZE ALIGN [OFFSETS]` in bits. */
export function clangLayouts(source: string, records: readonly CType[], target: string): Map<string, string> {
  const uses = records.map((record, index) => `char use_${index}[sizeof(${spell(record)}) > 0];\n`);
  const flags = ["-fsyntax-only", "-w", "-Xclang", "-fdump-record-layouts-simple", "-x", "c", "-"];
  const { stdout } = tool("clang-22", [`--target=${target}`, ...flags], { input: source + uses.join("") });
  const dumped = [...stdout.matchAll(DUMPED)];
  return new Map(dumped.map(([, name, size, align, offsets]) => [name, `${size} ${align} [${offsets}]`]));
}

/** Our layout of a record, in the same form. */
export function ourLayout(record: CType, target: string): string {
  const { size, align, fields } = layoutOf(record, target);
  return `${size * 8} ${align * 8} [${fields.map((field) => field.offsetBits).join(", ")}]`;
}
