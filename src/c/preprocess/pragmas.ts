// The pragmas that change a layout, a symbol or a macro. Others make no difference to the code, and are ignored.

import type { SourceError } from "../../support/errors.ts";
import { printable } from "../../support/printable.ts";
import type { Directives } from "../parse/directives.ts";
import type { LayoutPragmas } from "../parse/tokens.ts";
import { isFunctionLike, type MacroTable } from "./macro-table.ts";

const COMMENT = /("(?:[^"\\]|\\.)*")|\/\*[\s\S]*?\*\/|\/\/.*/g;
const PACK_VALUES = [0, 1, 2, 4, 8, 16];
const ATTRIBUTE_THAT_MATTERS = /call|_abi|regparm|aligned|packed|_struct|overloadable|preserve_(most|all|none)|\bpcs/;
const CHANGES_CODE =
  /^(?:weak\s|STDC\s+(?:FENV_ACCESS\s+ON|FENV_ROUND)|clang\s+(?:section|fp\s+exceptions)|fenv_access\s*\(\s*on|(?:data|code|bss|const)_seg\s*\(.*")/;

export function withoutComments(text: string): string {
  return (text.includes("/") ? text.replace(COMMENT, (_, string) => string ?? " ") : text).trim();
}

export class Pragmas implements Directives {
  readonly renamed = new Map<string, string>();
  readonly weak = new Set<string>();
  readonly unsupportedInPrograms: SourceError[] = [];
  /** What holds for a record that starts here. It is a new object after each change. */
  layout: LayoutPragmas = { pack: undefined, msStruct: false };
  private readonly table: MacroTable;
  private readonly packStack: { label: string | undefined; pack: number | undefined }[] = [];

  constructor(table: MacroTable) {
    this.table = table;
  }

  /** Takes the text that follows `#pragma`. */
  take(written: string, offset: number): void {
    const { table } = this;
    const fail = (reason: string) => table.source.error(reason, offset);
    const text = withoutComments(written);
    const [name, ...words] = text.match(/[\w$]+/g) ?? [];
    if (name === "pack") {
      if (!/^pack\s*\([\w\s,]*\)[\s;]*$/.test(text)) throw fail("this #pragma pack is malformed");
      this.pack(words, offset);
    } else if (name === "align" || (name === "options" && words[0] === "align")) {
      const mode = words.at(-1);
      if (mode === "mac68k") throw fail("mac68k alignment is not supported");
      this.pack(mode === "reset" ? ["pop"] : ["push", mode === "packed" ? "1" : "0"], offset);
    } else if (name === "ms_struct") {
      this.layout = { ...this.layout, msStruct: words[0] === "on" };
    } else if (name === "push_macro" || name === "pop_macro") {
      if (words.length !== 1 || !text.includes('"'))
        throw fail(`#pragma ${name} takes the name of a macro as a string`);
      if (name === "push_macro") table.push(words[0]);
      else table.pop(words[0]);
    } else if (name === "redefine_extname" && words.length === 2) {
      this.renamed.set(words[0], words[1]);
    } else if (name === "weak" && words.length === 1) {
      this.weak.add(words[0]);
    } else if (name === "GCC" && words[0] === "error") {
      throw fail(printable(text.replace(/^GCC\s*/, "#pragma GCC ")));
    } else if (CHANGES_CODE.test(text)) {
      const reason = `#pragma ${printable(text.slice(0, 60))} is not supported`;
      if (this.unsupportedInPrograms.length === 0) this.unsupportedInPrograms.push(fail(reason));
    } else if (name === "clang" && words[0] === "attribute") {
      if (!ATTRIBUTE_THAT_MATTERS.test(text.replace(/"[^"]*"/g, ""))) return;
      throw fail("#pragma clang attribute is not supported with attributes that change the ABI");
    }
  }

  private pack(words: readonly string[], offset: number): void {
    const action = ["push", "pop", "show"].includes(words[0]) ? words[0] : undefined;
    const operands = words.slice(action ? 1 : 0).map((word) => this.expandWord(word));
    const value = operands.find((operand) => /^\d/.test(operand));
    const label = operands.find((operand) => operand !== value);
    const amount = value === undefined ? undefined : Number(value.replace(/[ul]+$/i, ""));
    if ((amount !== undefined && !PACK_VALUES.includes(amount)) || (label && !action)) {
      throw this.table.source.error(`#pragma pack takes 1, 2, 4, 8 or 16, not ${value ?? label}`, offset);
    }

    let pack = action ? this.layout.pack : undefined;
    if (action === "push") this.packStack.push({ label, pack });
    if (action === "pop") {
      const index = this.packStack.findLastIndex((entry) => label === undefined || entry.label === label);
      if (index >= 0) pack = this.packStack.splice(index)[0].pack;
    }
    if (amount !== undefined) pack = amount || undefined;
    this.layout = { ...this.layout, pack };
  }

  /** Preprocessors leave the macros in a pragma as they are, as in `#pragma pack(push, _CRT_PACKING)`. */
  private expandWord(word: string): string {
    let text = word;
    for (let step = 0; step < 16; step++) {
      const macro = this.table.macros.get(text);
      if (!macro || isFunctionLike(macro)) break;
      text = withoutComments(macro.text);
    }
    return text;
  }
}
