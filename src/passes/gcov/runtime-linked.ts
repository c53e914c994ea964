// Hands the counters to compiler-rt's profile runtime, which `clang --coverage` links.

import { arrayType } from "../../ir/compound-types.ts";
import { i32, i64, voidType } from "../../ir/types.ts";
import { isCounted } from "./format.ts";
import { addToList, callC, defineHelper, defineState, defineTable, type Recording } from "./runtime.ts";

const COLUMNS = 5;

export function addLinkedRuntime({ module, notes, counters, dataPath }: Recording): void {
  let total = 0;
  const rows = notes.functions.map(({ ident, checksum, graphChecksum, arcs }) => {
    const count = arcs.filter(isCounted).length;
    total += count;
    return [ident, checksum, graphChecksum, count, total - count];
  });
  const rowType = arrayType(i32, COLUMNS);
  const table = defineTable(module, "functions", rows.flat());
  // Other threads may go on counting, so what is written is a copy.
  const copy = defineState(module, "copy", arrayType(i64, counters.count));

  const write = defineHelper(module, "write", (b) => {
    b.forRange(0, i32.const(counters.count), (index) => b.store(counters.take(b, index), b.gep(i64, copy, [index])));
    callC(b, "llvm_gcda_start_file", voidType, [b.cString(dataPath), i32.const(notes.version), i32.const(notes.stamp)]);
    b.forRange(0, i32.const(rows.length), (row) => {
      const [ident, checksum, graphChecksum, count, first] = Array.from({ length: COLUMNS }, (_, column) =>
        b.load(i32, b.gep(rowType, table, [row, column])),
      );
      callC(b, "llvm_gcda_emit_function", voidType, [ident, checksum, graphChecksum]);
      callC(b, "llvm_gcda_emit_arcs", voidType, [count, b.gep(i64, copy, [first])]);
    });
    callC(b, "llvm_gcda_summary_info", voidType);
    callC(b, "llvm_gcda_end_file", voidType);
  });
  const reset = defineHelper(module, "reset", (b) => counters.clear(b));
  const start = defineHelper(module, "start", (b) => callC(b, "llvm_gcov_init", voidType, [write, reset]));
  addToList(module, "llvm.global_ctors", 0, start);
}
