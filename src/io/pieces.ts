// Reading text that is less than a module.

import { isBitcode } from "../bitcode/magic.ts";
import { refuseArgument } from "../ir/arguments.ts";
import type { GlobalValue } from "../ir/globals.ts";
import { IRModule } from "../ir/module.ts";
import type { Type } from "../ir/types.ts";
import type { Constant } from "../ir/value.ts";
import { UsageError } from "../support/errors.ts";
import { checkOptions } from "../support/options.ts";
import { encodeText } from "../support/text.ts";
import { moveIntoHost, parserFor } from "../text/parse/host.ts";
import { parseEntities, parseWhole } from "../text/parse/module.ts";
import type { Parser } from "../text/parse/parser.ts";
import { Forward } from "../text/parse/scope.ts";
import { PositionList, SourcePositions } from "../text/parse/source-positions.ts";
import { parseResultType } from "../text/parse/type.ts";
import { parseTypedConstant } from "../text/parse/value.ts";
import { bytesOf, keepsPositions, type ParseOptions } from "./parse.ts";

function parserOf(operation: string, text: string, module: IRModule, file: string): Parser {
  if (typeof text !== "string") refuseArgument(operation, "a string", text);
  if (!(module instanceof IRModule)) refuseArgument(operation, "a text and then a module", module);
  return parserFor(module, encodeText(text), file);
}

/**
 * Reads a type from LLVM's text. The names of structs in it are looked up in `module`.
 * @example const pair = parseType("{ i32, ptr }");
 */
export function parseType(text: string, module: IRModule = new IRModule("")): Type {
  const p = parserOf("parseType", text, module, "<type>");
  return parseWhole(p, () => parseResultType(p));
}

/**
 * Reads a constant, with its type before it, from LLVM's text. The structs and globals that it names are looked up in
 * `module`.
 * @example const limits = parseConstant("[2 x i32] [i32 0, i32 255]");
 */
export function parseConstant(text: string, module: IRModule = new IRModule("")): Constant {
  const p = parserOf("parseConstant", text, module, "<constant>");
  const constant = parseWhole(p, () => parseTypedConstant(p));
  return (constant instanceof Forward ? constant.target : constant) as Constant;
}

/**
 * Reads functions, variables, types and metadata from LLVM's text into a module, and returns the globals that the text
 * declares or defines. The text can refer to the module's named structs and globals, internal ones too, and can define
 * what the module only declares. On an error it throws a `SourceError` with the position, and adds no globals.
 * @example parseInto(module, "define internal i32 @one() {\n  ret i32 1\n}", { file: "runtime.ll" });
 */
export function parseInto(module: IRModule, text: string | Uint8Array, options: ParseOptions = {}): GlobalValue[] {
  if (!(module instanceof IRModule)) refuseArgument("parseInto", "a module and then a text", module);
  checkOptions("parseInto", options, ["file", "positions"]);
  const bytes = bytesOf("parseInto", text);
  if (isBitcode(bytes))
    throw new UsageError("parseInto takes text. Read bitcode with parseModule, and add it with link.");
  const file = options.file ?? "<input>";
  const positions = keepsPositions(bytes, options) ? new SourcePositions(file, bytes) : undefined;
  const p = parserFor(module, bytes, file, positions);
  parseEntities(p);
  const read = p.module.globals;
  const isDefined = read.map((global) => !global.isDeclaration);
  const globals = moveIntoHost(p, read);
  if (positions === undefined) return globals;
  for (const [index, global] of globals.entries()) {
    if (global !== read[index] && isDefined[index]) positions.inherit(global, read[index]);
  }
  module.positions = PositionList.of(module.positions, positions);
  return globals;
}
