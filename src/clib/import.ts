import { Module } from "../build/module.ts";
import type { CHeader } from "../c/header.ts";
import { type ParseCOptions, parseC } from "../c/parse/index.ts";
import { ParsedHeader } from "../c/parse/parsed-header.ts";
import type { CType } from "../c/types.ts";
import { checkNullChecks, type NullChecks } from "../interop/functions/null-checks.ts";
import { describeArgument } from "../ir/arguments.ts";
import { UnsupportedError, UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { CLibrary } from "./library.ts";

/** Options of `importC`. */
export interface ImportCOptions extends Omit<ParseCOptions, "target"> {
  /**
   * Records that must not be copied bitwise, like C++ classes with a copy constructor. This extends to any record that
   * contains one.
   */
  readonly nonCopyable?: readonly (CType | string)[];
  /** How to check for null in a `nonnull` parameter or a `returns_nonnull` result. The default is `"off"`. */
  readonly nullChecks?: NullChecks;
}

/**
 * Makes a C header usable in a module. The header is C text or the result of `parseC`, and may be left out. Each
 * function or variable is added to the module when it is first used.
 * @example
 * const libc = importC(module, "typedef struct { int quot, rem; } div_t; div_t div(int, int);");
 * module.define("third", { returns: i32, params: [i32] }, (b, n) => b.ret(libc.call(b, "div", [n, 3]).get("quot")));
 */
export function importC(
  module: Module,
  header: string | Uint8Array | CHeader = "",
  options: ImportCOptions = {},
): CLibrary {
  if (!(module instanceof Module))
    throw new UsageError(`importC takes a module first, not ${describeArgument(module)}.`);
  checkOptions("importC", options, ["file", "standard", "defines", "nonCopyable", "nullChecks"]);
  checkNullChecks("importC", options.nullChecks);
  const { target } = module;
  if (target === undefined) {
    throw new UsageError(
      'importC needs a module with a known target, as in new Module("demo", { target: "x86_64-linux-gnu" }).',
    );
  }
  if (!target.supportsC) target.refuseC();
  if (target.abi.variant === "spir")
    throw new UnsupportedError(`${target.name} supports only the OpenCL builtins, and cannot call C.`);

  const { file, standard, defines } = options;
  const isText = typeof header === "string" || ArrayBuffer.isView(header);
  const parsed = isText ? parseC(header, { target, file, standard, defines }) : header;
  if (!(parsed instanceof ParsedHeader)) {
    const fix = "then" in Object(parsed) ? " Await it first." : "";
    throw new UsageError(`importC takes C text or the result of parseC, not ${describeArgument(header)}.${fix}`);
  }
  if (parsed.target.name !== target.name) {
    throw new UsageError(`The header was read for ${parsed.target.name}, but the module is for ${target.name}.`);
  }
  return new CLibrary(module, parsed, options);
}
