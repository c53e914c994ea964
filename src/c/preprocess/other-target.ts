// Tells when a text was preprocessed for another system than the one that it is read for. Its typedefs would then give
// wrong sizes without any error, as `long` does for `int64_t` on Windows.
import { predefinedMacros } from "../../target/macros/index.ts";
import { findTarget, type Target } from "../../target/target.ts";
import type { Source } from "../parse/source.ts";
import { integerBits, STANDARD_INTEGERS } from "../resolve.ts";
import { type CType, isInteger } from "../types.ts";
import type { Macro, MacroTable } from "./macro-table.ts";

/** Clang and GCC agree on these, and they tell processors and systems apart. */
const TELLING_MACROS =
  `__SIZEOF_POINTER__ __SIZEOF_LONG__ __x86_64__ __i386__ __aarch64__ __AARCH64EB__ __arm64ec__ __arm__
  __riscv __powerpc64__ __s390x__ __wasm__ __BPF__ __loongarch__ __NVPTX__ _WIN32 __MINGW32__ __APPLE__ __linux__
  __ANDROID__ __FreeBSD__ __wasi__ __EMSCRIPTEN__`.split(/\s+/);

/** Where Debian keeps the headers that differ by target. */
const TARGET_FOLDER = /^\/usr\/(?:include\/([^/]+-linux-[^/]+)|([^/]+-linux-[^/]+)\/include)\//;

function refusal(source: Source, target: Target, evidence: string, offset = 0): Error {
  return source.error(`this text was preprocessed for another target than ${target.name}: ${evidence}`, offset);
}

/** Checks what a preprocessor left: its own macros, the C library's, and the folders in its line markers. */
export function checkPreprocessedFor(target: Target, table: MacroTable, listed: ReadonlyMap<string, Macro>): void {
  const { source } = table;
  if (!source.isPreprocessed) return;
  const own = listed.has("__SIZEOF_POINTER__") ? predefinedMacros(target) : undefined;
  for (const name of own ? TELLING_MACROS : []) {
    const [value, wanted] = [listed.get(name)?.text.trim(), own?.[name]];
    const isSame = name.startsWith("__SIZEOF") ? (value ?? `${wanted}`) === `${wanted}` : !value === !wanted;
    if (!isSame) throw refusal(source, target, value ? `${name} is ${value}` : `${name} is not defined`);
  }

  const { libc } = target.platform;
  const glibc = table.macros.get("__GLIBC__");
  if (glibc && libc !== "glibc" && libc !== "none")
    throw refusal(source, target, "it has glibc's headers", glibc.offset);
  for (const [file, offset] of own ? [] : source.files) {
    const [, debian, cross] = TARGET_FOLDER.exec(file) ?? [];
    const other = (debian ?? cross) === undefined ? undefined : findTarget(debian ?? cross);
    if (!other || (other.family === target.family && other.platform.libc === libc)) continue;
    throw refusal(source, target, `it includes ${file}`, offset);
  }
}

/** Checks that the typedefs whose width the target determines have that width. */
export function checkStandardTypes(target: Target, source: Source, typedefs: ReadonlyMap<string, CType>): void {
  const widths = new Map(
    [8, 16, 32, 64].flatMap((bits) => [[`int${bits}_t`, bits] as const, [`uint${bits}_t`, bits] as const]),
  );
  const byTarget = new Map<string, number>(widths);
  // Text that was written by hand may have its own idea of these.
  if (source.isPreprocessed) {
    for (const name of ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"]) byTarget.set(name, target.pointerBits);
    byTarget.set("wchar_t", integerBits(STANDARD_INTEGERS[target.dataModel.wcharType], target));
  }
  for (const [name, wanted] of byTarget) {
    const type = typedefs.get(name);
    const bits = type && isInteger(type) && type.kind !== "enum" ? integerBits(type, target) : wanted;
    if (bits !== wanted) throw refusal(source, target, `its ${name} has ${bits} bits here, not ${wanted}`);
  }
}
