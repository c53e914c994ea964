// Tokens, and the keywords of C with its GNU and Microsoft dialects.
import type { Target } from "../../target/target.ts";

/** What a token is. A keyword's kind is the part that it plays in a declaration. */
export type TokenKind =
  | "name"
  | "number"
  | "string"
  | "character"
  | "punctuator"
  | "stray"
  | "end"
  | "basic type"
  | "tag"
  | "type operator"
  | "qualifier"
  | "storage"
  | "attribute"
  | "pragma"
  | "keyword";

/** A token. Names, keywords and punctuators that are spelt alike share one object. */
export interface Token {
  readonly kind: TokenKind;
  /** For a keyword or a punctuator, its standard spelling. */
  readonly text: string;
  /** How it was written, if not as `text`. */
  readonly spelling?: string;
  /** On a `{`: what pragmas say about a record that it opens. */
  readonly layout?: LayoutPragmas;
}

/** The state of `#pragma pack` and `#pragma ms_struct`. */
export interface LayoutPragmas {
  readonly pack: number | undefined;
  readonly msStruct: boolean;
}

/** Tokens, ending in `END`, and where each starts in the source. */
export interface TokenList {
  readonly tokens: Token[];
  readonly offsets: Int32Array;
}

export const END: Token = { kind: "end", text: "" };

/** Each entry is a keyword followed by its other spellings. */
type Keywords = Partial<Record<TokenKind, string>>;

const KEYWORDS: Keywords = {
  "basic type": `void char short int long float double signed=__signed=__signed__ unsigned _Bool __int128 _Float16
    __fp16 __bf16 __float128=__ieee128 _Complex=__complex=__complex__`,
  tag: "struct union enum",
  pragma: "_Pragma __pragma",
  "type operator": "typeof=__typeof=__typeof__ __typeof_unqual__=__typeof_unqual _BitInt=_ExtInt",
  qualifier: `const=__const=__const__ volatile=__volatile=__volatile__ restrict=__restrict=__restrict__ _Atomic
    _Nonnull _Nullable _Nullable_result _Null_unspecified`,
  storage: "typedef extern static auto register _Thread_local=__thread inline=__inline=__inline__ __extension__",
  attribute: `__attribute__=__attribute __declspec _Alignas _Noreturn __cdecl __stdcall __fastcall __thiscall
    __vectorcall __regcall __pascal`,
  keyword: `sizeof _Alignof __alignof__=__alignof _Static_assert asm=__asm=__asm__ _Generic default if else for while do
    switch case break continue goto return`,
  punctuator: `[=<: ]=:> {=<% }=%> ( ) . ... -> ++ -- & * + - ~ ! / % << >> < > ^ | && || ? : :: ; , #=%: ##=%:%:`,
};

const WINDOWS_KEYWORDS: Keywords = {
  "basic type": "char=__int8=_int8 short=__int16=_int16 int=__int32=_int32 __int64=_int64",
  qualifier: "__unaligned __w64 __ptr32 __ptr64 __sptr __uptr",
  storage: "inline=__forceinline=_inline",
  attribute: "__declspec=_declspec __cdecl=_cdecl __stdcall=_stdcall __fastcall=_fastcall __thiscall=_thiscall",
  keyword: "_Alignof=_alignof",
};

const ALTIVEC_KEYWORDS: Keywords = { "basic type": "__vector unsigned=__bool" };

const OPERATORS_WITH_EQUALS = "= == != <= >= += -= *= /= %= &= |= ^= <<= >>=";

/** The tokens that every header on `target` starts with, by spelling. */
export function reservedTokens(target: Target): Map<string, Token> {
  const known = new Map<string, Token>();
  const dialects = [KEYWORDS];
  if (target.dataModel.dialect !== "gnu") dialects.push(WINDOWS_KEYWORDS);
  if (target.family === "powerpc") dialects.push(ALTIVEC_KEYWORDS);
  for (const [kind, entries] of dialects.flatMap(Object.entries) as [TokenKind, string][]) {
    for (const entry of entries.split(/\s+/)) {
      const [text, ...others] = entry.split("=");
      const token = known.get(text) ?? { kind, text };
      known.set(text, token);
      for (const spelling of others) known.set(spelling, { ...token, spelling });
    }
  }
  for (const text of OPERATORS_WITH_EQUALS.split(" ")) known.set(text, { kind: "punctuator", text });
  return known;
}

const NOT_WORDS = new Set<TokenKind>(["punctuator", "number", "string", "character", "stray", "end"]);

/** Whether a token is a name or a keyword. */
export function isWord({ kind }: Token): boolean {
  return kind === "name" || !NOT_WORDS.has(kind);
}

/** A token as it was written. */
export function spellingOf(token: Token): string {
  return token.spelling ?? token.text;
}
