// The names in a generated header. One that the language or a macro has taken gets an underscore at its end.

import { isIdentifier } from "../../c/preprocess/identifier.ts";
import { UsageError } from "../../support/errors.ts";

export type Language = "c" | "c++";

/** The typedefs of the standard headers that every generated header includes. */
export const STANDARD_TYPEDEF =
  /^(u?int(_least|_fast)?(8|16|32|64)_t|u?int(ptr|max)_t|size_t|ptrdiff_t|wchar_t|max_align_t)$/;

/** C23 6.4.1, and the keywords that GCC and Clang add. */
const C_KEYWORDS = `alignas alignof asm auto bool break case char const constexpr continue default do double else enum
  extern false float for goto if inline int long nullptr register restrict return short signed sizeof static
  static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while _Alignas
  _Alignof _Atomic _BitInt _Bool _Complex _Generic _Imaginary _Noreturn _Pragma _Static_assert _Thread_local __asm
  __attribute __auto_type __bf16 __const __declspec __float128 __fp16 __inline __int128 __restrict __signed __thread
  __typeof __volatile`;
/** C++23 [lex.key] and [lex.digraph], and what C++'s forms of the standard headers declare. */
const CPP_KEYWORDS = `and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl
  concept const_cast consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new
  noexcept not not_eq nullptr_t operator or or_eq private protected public reinterpret_cast requires static_cast std
  template this throw try typeid typename using virtual wchar_t xor xor_eq`;
/** What compilers predefine, and what the standard headers define. */
const MACROS = [
  /^(_*(unix|linux|i[36]86|amd64|x86_64|mips|sparc|sun|riscv|arm|wasm(32|64)?|WIN32|WIN64|WINNT|I?LP(32|64)))$/,
  /^(__\w+__|_M_[A-Z0-9_]+|_MSC_\w+|_GNU_SOURCE|_(cdecl|stdcall|fastcall|thiscall|pascal)|__cplusplus|NULL)$/,
  /^(U?INT(\w*\d|PTR|MAX)|PTRDIFF|SIG_ATOMIC|SIZE|WCHAR|WINT)_(MIN|MAX|WIDTH)$/,
];
/** These are in the way only at file scope, or before a parenthesis. */
const STANDARD_NAME = /^(va_(list|start|arg|end|copy)|offsetof|unreachable|U?INT(\d+|MAX)_C)$/;

const KEYWORDS: Record<Language, ReadonlySet<string>> = {
  c: new Set(C_KEYWORDS.split(/\s+/)),
  "c++": new Set(`${C_KEYWORDS} ${CPP_KEYWORDS}`.split(/\s+/)),
};

export function checkIdentifier(what: string, name: string): string {
  if (isIdentifier(name)) return name;
  throw new UsageError(`cHeader: the ${what} ${JSON.stringify(name)} does not have a valid C name.`);
}

export function isReserved(name: string, language: Language): boolean {
  return KEYWORDS[language].has(name) || MACROS.some((pattern) => pattern.test(name));
}

/** The names of one scope: the file, or a record. */
export class Scope {
  private readonly language: Language;
  private readonly isTaken: (name: string) => boolean;
  private readonly given = new Set<string>();

  constructor(language: Language, isTaken: (name: string) => boolean = () => false) {
    this.language = language;
    this.isTaken = isTaken;
  }

  static ofFile(language: Language): Scope {
    return new Scope(language, (name) => STANDARD_TYPEDEF.test(name) || STANDARD_NAME.test(name));
  }

  has(name: string): boolean {
    return this.given.has(name) || this.isTaken(name);
  }

  /** Gives `wanted`, or the nearest name that is free here and that `avoids` does not mind. */
  claim(what: string, wanted: string, avoids: (name: string) => boolean = () => false): string {
    let name = checkIdentifier(what, wanted);
    for (let tries = 1; this.has(name) || isReserved(name, this.language) || avoids(name); tries++) {
      name = tries === 1 ? `${wanted}_` : `${wanted}_${tries}`;
    }
    this.given.add(name);
    return name;
  }
}
