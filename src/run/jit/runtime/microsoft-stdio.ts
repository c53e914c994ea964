// Microsoft's C library has exported no `printf` or `scanf` since 2015. Its headers define them inline, and linked
// programs take them from legacy_stdio_definitions.lib. The JIT has no such file, so it defines them the same way.
import type { Target } from "../../../target/target.ts";
import { wordOf } from "./system.ts";

/** corecrt_stdio_config.h */
const LEGACY_NULL_TERMINATION = 1;
const STANDARD_SNPRINTF = 2;

interface Row {
  /** The function's name. The one that takes a `va_list` has a "v" before it. */
  readonly name: string;
  /** What it calls, after `__stdio_common_`. */
  readonly common: string;
  /** Where the text is: a standard stream's number, a stream that is passed, or a buffer with or without its size. */
  readonly place: 0 | 1 | "stream" | "buffer" | "sized buffer";
  readonly options?: number;
}

const ROWS: readonly Row[] = [
  { name: "printf", common: "vfprintf", place: 1 },
  { name: "fprintf", common: "vfprintf", place: "stream" },
  { name: "sprintf", common: "vsprintf", place: "buffer", options: LEGACY_NULL_TERMINATION },
  { name: "snprintf", common: "vsprintf", place: "sized buffer", options: STANDARD_SNPRINTF },
  { name: "scanf", common: "vfscanf", place: 0 },
  { name: "fscanf", common: "vfscanf", place: "stream" },
  { name: "sscanf", common: "vsscanf", place: "buffer" },
  { name: "wprintf", common: "vfwprintf", place: 1 },
  { name: "fwprintf", common: "vfwprintf", place: "stream" },
  { name: "swprintf", common: "vswprintf", place: "sized buffer" },
  { name: "wscanf", common: "vfwscanf", place: 0 },
  { name: "fwscanf", common: "vfwscanf", place: "stream" },
  { name: "swscanf", common: "vswscanf", place: "buffer" },
];

export const MICROSOFT_STDIO = ROWS.flatMap(({ name }) => [name, `v${name}`]);

function definitions({ name, common, place, options = 0 }: Row, word: string): string {
  const own =
    typeof place === "number" ? [] : place === "sized buffer" ? ["ptr %place", `${word} %size`] : ["ptr %place"];
  const passed = place === "buffer" ? [...own, `${word} -1`] : typeof place === "number" ? ["ptr %place"] : own;
  const params = [...own, "ptr %format"].join(", ");
  // The library has several negative results for what C calls -1.
  return `
define i32 @v${name}(${params}, ptr %arguments) {
  ${typeof place === "number" ? `%place = call ptr @__acrt_iob_func(i32 ${place})` : ""}
  %count = call i32 @__stdio_common_${common}(i64 ${options}, ${passed.join(", ")}, ptr %format, ptr null, ptr %arguments)
  %failed = icmp slt i32 %count, 0
  %result = select i1 %failed, i32 -1, i32 %count
  ret i32 %result
}

define i32 @${name}(${params}, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %arguments = load ptr, ptr %list
  %result = call i32 @v${name}(${params}, ptr %arguments)
  ret i32 %result
}`;
}

export function microsoftStdioIR(target: Target): string {
  const word = wordOf(target);
  const declarations = ROWS.map(({ common, place }) => {
    const size = String(place).endsWith("buffer") ? `${word}, ` : "";
    return `declare i32 @__stdio_common_${common}(i64, ptr, ${size}ptr, ptr, ptr)`;
  });
  return `
declare void @llvm.va_start(ptr)
declare ptr @__acrt_iob_func(i32)
${[...new Set(declarations)].join("\n")}
${ROWS.map((row) => definitions(row, word)).join("\n")}`;
}
