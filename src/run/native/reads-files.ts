// Finds the assembler's directives that read a file. No hash of an input would cover such a file.
import { isBitcode } from "../../bitcode/magic.ts";
import { parseModule } from "../../io/parse.ts";
import { NEWEST_LLVM } from "../../ir/versions.ts";

const DIRECTIVE = /\.inc(?:bin|lude)\b/i;
/** Text is searched in slices, since a string has a limit. They overlap by more than a directive's length. */
const SLICE_BYTES = 1 << 16;
const OVERLAP = 16;

/** Whether IR may have assembly that reads a file. */
export function mayReadFiles(ir: Buffer): boolean {
  // Bitcode does not keep its strings in whole bytes.
  if (isBitcode(ir)) return DIRECTIVE.test(parseModule(ir).toString({ llvm: NEWEST_LLVM }));
  for (let start = 0; start < ir.length; start += SLICE_BYTES) {
    if (DIRECTIVE.test(ir.toString("latin1", start, start + SLICE_BYTES + OVERLAP))) return true;
  }
  return false;
}
