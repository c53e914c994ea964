// The directives that are left in preprocessed text: line markers, the macros that -dD keeps, and pragmas.
import { decodeText } from "../../support/text.ts";
import { unescaped } from "./literals.ts";
import { lastAtOrBefore, NeedsPreprocessing, PREPROCESS_HINT, type Source } from "./source.ts";

/** A `#define`. Its body is split into tokens only when its value is wanted. */
export interface Macro {
  readonly name: string;
  /** Where the name starts. */
  readonly offset: number;
  /** Absent for an object-like macro. */
  readonly params: readonly string[] | undefined;
  readonly bodyStart: number;
  readonly bodyEnd: number;
}

/** What pragmas say about the records defined from `offset` on. */
interface RecordPragmas {
  readonly offset: number;
  readonly pack: number | undefined;
  readonly msStruct: boolean;
}

const COMMENT = /\/\*[\s\S]*?\*\/|\/\/.*/g;
const DIRECTIVE = /^#(?:\s|\/\*.*?\*\/){0,1000}(\w*)\s*/s;
const LINE_MARKER = /^#\s*(?:line\s+)?(\d{1,10})\b(?:\s*"(.*)")?/;
const DEFINITION = /^([\p{XID_Continue}$]+)(?:\(([^)]*)\))?/u;
const OPEN_PAREN = /\s*\(/y;
const STRING_OPERAND = /\s*\(\s*"([^\n]{0,4096}?[^\\\n]|)"\s*\)/y;
const PLAIN_OPERAND = /\s*\(((?:[^()]|\((?:[^()]|\([^()]*\)){0,4096}\)){0,4096})\)/y;
const PACK_VALUES = [0, 1, 2, 4, 8, 16];
const ATTRIBUTE_THAT_MATTERS = /call|_abi|regparm|aligned|packed|_struct|overloadable|preserve_(most|all|none)|\bpcs/;

export class Directives {
  readonly macros = new Map<string, Macro>();
  /** The compiler's own macros, as they were before the header. */
  readonly predefined = new Map<string, Macro>();
  /** The symbols given by `#pragma redefine_extname`. */
  readonly renamed = new Map<string, string>();
  /** The names given to `#pragma weak`. */
  readonly weak = new Set<string>();

  /** Whether macros have been defined in text that no preprocessor has seen. */
  hasUnexpandedMacros = false;

  private readonly source: Source;
  private readonly history: RecordPragmas[] = [{ offset: 0, pack: undefined, msStruct: false }];
  private readonly packStack: { label: string | undefined; pack: number | undefined }[] = [];

  constructor(source: Source) {
    this.source = source;
  }

  recordPragmasAt(offset: number): RecordPragmas {
    return this.history[lastAtOrBefore(this.history, offset)];
  }

  /** A macro's replacement, as written. */
  bodyOf({ bodyStart, bodyEnd }: Macro): string {
    return this.source.text.slice(bodyStart, bodyEnd).replace(COMMENT, " ").trim();
  }

  /** Takes the directive that spans `start` to `end`. */
  directive(start: number, end: number): void {
    const line = this.source.text.slice(start, end);
    const marker = LINE_MARKER.exec(line);
    if (marker) {
      const file = marker[2]?.includes("\\") ? decodeText(Uint8Array.from(unescaped(marker[2], 1))) : marker[2];
      this.source.mark(end + 1, Number(marker[1]), file);
      return;
    }

    const [head = "", name = ""] = DIRECTIVE.exec(line) ?? [];
    const rest = line.slice(head.length);
    if (name === "define") this.define(rest, start + head.length, end);
    else if (name === "undef") this.macros.delete(DEFINITION.exec(rest)?.[1] ?? "");
    else if (name === "pragma") this.pragma(rest.replace(COMMENT, " ").trim(), start);
    else if (name !== "ident" && `${name}${rest}`.replace(COMMENT, "").trim() !== "") {
      throw new NeedsPreprocessing(`#${name} needs a preprocessor. ${PREPROCESS_HINT}`, this.source.position(start));
    }
  }

  /** Takes the `_Pragma("...")` or `__pragma(...)` whose name spans `start` to `nameEnd`, and gives its end. */
  pragmaOperator(start: number, nameEnd: number): number {
    const operand = this.source.text[start + 1] === "P" ? STRING_OPERAND : PLAIN_OPERAND;
    operand.lastIndex = nameEnd;
    const match = operand.exec(this.source.text);
    if (!match) throw this.source.error("expected a pragma in parentheses", nameEnd);
    this.pragma(match[1].trim(), start);
    return nameEnd + match[0].length;
  }

  /** Refuses the token from `start` to `end` if it is a macro, since nothing here expands one. */
  refuseMacroUse(start: number, end: number): void {
    const macro = this.macros.get(this.source.text.slice(start, end));
    // `#define stdin stdin` outlives preprocessing.
    if (!macro || this.bodyOf(macro) === macro.name) return;
    OPEN_PAREN.lastIndex = end;
    if (macro.params && !OPEN_PAREN.test(this.source.text)) return;
    const reason = `'${macro.name}' is a macro, which needs a preprocessor. ${PREPROCESS_HINT}`;
    throw new NeedsPreprocessing(reason, this.source.position(start));
  }

  private define(text: string, offset: number, bodyEnd: number): void {
    const match = DEFINITION.exec(text);
    if (!match) throw this.source.error("expected the name of a macro", offset);
    const [head, name, list] = match;
    const params = list?.match(/[^\s,]+/g) ?? (list === undefined ? undefined : []);
    const macro = { name, offset, params, bodyStart: offset + head.length, bodyEnd };
    this.macros.set(name, macro);
    this.hasUnexpandedMacros = !this.source.isPreprocessed;
    if (this.source.currentFile === "<built-in>") this.predefined.set(name, macro);
  }

  private pragma(text: string, offset: number): void {
    const [name, ...words] = text.match(/[\w$]+/g) ?? [];
    if (name === "pack") {
      if (!/^pack\s*\([\w\s,]*\)[\s;]*$/.test(text)) throw this.source.error("this #pragma pack is malformed", offset);
      this.pack(words, offset);
    } else if (name === "align" || (name === "options" && words[0] === "align")) {
      const mode = words.at(-1);
      if (mode === "mac68k") throw this.source.error("mac68k alignment is not supported", offset);
      this.pack(mode === "reset" ? ["pop"] : ["push", mode === "packed" ? "1" : "0"], offset);
    } else if (name === "ms_struct") {
      this.history.push({ ...this.recordPragmasAt(offset), offset, msStruct: words[0] === "on" });
    } else if (name === "redefine_extname" && words.length === 2) {
      this.renamed.set(words[0], words[1]);
    } else if (name === "weak" && words.length === 1) {
      this.weak.add(words[0]);
    } else if (name === "clang" && words[0] === "attribute") {
      const attributes = text.replace(/"[^"]*"/g, "");
      if (!ATTRIBUTE_THAT_MATTERS.test(attributes)) return;
      throw this.source.error("#pragma clang attribute is not supported with attributes that change the ABI", offset);
    }
  }

  private pack(words: readonly string[], offset: number): void {
    const action = ["push", "pop", "show"].includes(words[0]) ? words[0] : undefined;
    const operands = words.slice(action ? 1 : 0).map((word) => this.expandWord(word));
    const value = operands.find((operand) => /^\d/.test(operand));
    const label = operands.find((operand) => operand !== value);
    const amount = value === undefined ? undefined : Number(value.replace(/[ul]+$/i, ""));
    if ((amount !== undefined && !PACK_VALUES.includes(amount)) || (label && !action)) {
      throw this.source.error(`#pragma pack takes 1, 2, 4, 8 or 16, not ${value ?? label}`, offset);
    }

    const current = this.recordPragmasAt(offset);
    let pack = action ? current.pack : undefined;
    if (action === "push") this.packStack.push({ label, pack });
    if (action === "pop") {
      const index = this.packStack.findLastIndex((entry) => label === undefined || entry.label === label);
      if (index >= 0) pack = this.packStack.splice(index)[0].pack;
    }
    if (amount !== undefined) pack = amount || undefined;
    this.history.push({ ...current, offset, pack });
  }

  /** Preprocessors leave the macros in a pragma as they are, as in `#pragma pack(push, _CRT_PACKING)`. */
  private expandWord(word: string): string {
    let text = word;
    for (let step = 0; step < 16; step++) {
      const macro = this.macros.get(text);
      if (!macro || macro.params) break;
      text = this.bodyOf(macro);
    }
    return text;
  }
}
