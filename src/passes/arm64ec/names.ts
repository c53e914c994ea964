// The symbols of Arm64EC. A function's plain name is its address as x64 code sees it; native code has a marked name.
import { describeArgument } from "../../ir/arguments.ts";
import { spellName } from "../../ir/spelling.ts";
import { UnsupportedError, UsageError } from "../../support/errors.ts";
import { endOfQualifiedName } from "./cpp-names.ts";

const CPP_MARK = "$$h";

/** The pointers that the Windows loader fills in. */
export const RUNTIME = {
  guardedCheck: "__os_arm64x_check_icall_cfg",
  check: "__os_arm64x_check_icall",
  dispatchPatchable: "__os_arm64x_dispatch_call",
  enterEmulator: "__os_arm64x_dispatch_call_no_redirect",
} as const;

export const SYMBOL_MAP = "llvm.arm64ec.symbolmap";
export const UNMANGLED_NAME = "arm64ec_unmangled_name";
export const THUNK_SECTION = ".wowthk$aa";

/** What a row of the symbol map, or of the section `.hybmp$x`, says of its two symbols. */
export const MAP_KINDS = { guestExit: 0, entry: 1, exit: 4 } as const;

export function isNativeName(name: string): boolean {
  return name.startsWith("?") ? name.includes(CPP_MARK) : name.startsWith("#");
}

/** The marked form of a name; undefined if it is marked already, or is a C++ name that cannot be read. */
export function nativeName(name: string): string | undefined {
  if (isNativeName(name)) return undefined;
  if (!name.startsWith("?")) return `#${name}`;
  // A name that is too long is replaced by its hash, which has no parts to put the mark between.
  if (name.startsWith("??@") && name.endsWith("@")) return `${name}${CPP_MARK}@`;
  const end = endOfQualifiedName(name);
  return end === undefined ? undefined : name.slice(0, end) + CPP_MARK + name.slice(end);
}

/**
 * The symbol of a function's native code on Arm64EC. A name that is already mangled is returned unchanged.
 * @example mangleArm64EC("f") // "#f"
 * @example mangleArm64EC("?f@@YAHH@Z") // "?f@@$$hYAHH@Z"
 */
export function mangleArm64EC(name: string): string {
  if (typeof name !== "string" || name === "")
    throw new UsageError(`A function's name must be a non-empty string, not ${describeArgument(name)}.`);
  const native = isNativeName(name) ? name : nativeName(name);
  if (native !== undefined) return native;
  throw new UnsupportedError(
    `@${spellName(name)} starts with "?" but cannot be read as a Microsoft C++ name, so it has no Arm64EC symbol.`,
  );
}

/** The name of a helper of one function. In a C++ name the suffix joins the first identifier. */
export function helperName(native: string, suffix: string): string {
  const at = native.startsWith("?") ? native.indexOf("@") : -1;
  return at < 0 ? native + suffix : native.slice(0, at) + suffix + native.slice(at);
}
