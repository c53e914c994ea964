// Finds where the qualified name of a Microsoft C++ symbol ends. Template arguments and local scopes hold whole types
// and symbols, so the name cannot be crossed without the grammar of both. Nothing is decoded, only skipped.

const MAX_DEPTH = 1000;

const BACK_REFERENCE = /\d/y;
const IDENTIFIER = /[^@]+@/y;
const NUMBER = /\??(?:\d|[A-P]*@)/y;
const OPERATOR = /\?(?:__K[^@]+@|_{0,2}[0-9A-Z])/y;
const LOCAL_SCOPE = /\?(?:\d|@|[B-P][A-P]*@)\?/y;
const HASHED_SYMBOL = /\?\?@[^@]*@/y;
const PACK_MARK = /\$S|\$\$\$?V|\$\$Z/y;
const POINTER = /\$\$Q|[APQRS]/y;
const POINTER_QUALIFIERS = /E?I?F?/y;
const QUALIFIER = /[A-D]/y;
const MEMBER_QUALIFIER = /[Q-T]/y;
const THIS_QUALIFIERS = /E?I?F?[GH]?[A-D]/y;
const TAG = /[TUV]|W4/y;
const PRIMITIVE = /\$\$T|_[JKNPQSTUW]|[C-KMNOX]/y;
const ANY = /./y;
const VARIABLE = /[0-4]/y;
const FREE_FUNCTION = /[CDKLSTYZ]/y;
const METHOD = /[ABEFIJMNQRUV]/y;

/** The methods that adjust `this`, and how many offsets follow the mark of each. */
const ADJUSTORS: readonly [RegExp, number][] = [
  [/[GHOPWX]/y, 1],
  [/\$[0-5]/y, 2],
  [/\$R[0-5]/y, 4],
];

/** Template arguments that are values: whether a symbol may follow the letter, and how many numbers then do. */
const VALUE_ARGUMENTS: Readonly<Record<string, { symbol: boolean; numbers: number } | undefined>> = {
  0: { symbol: false, numbers: 1 },
  1: { symbol: true, numbers: 0 },
  E: { symbol: true, numbers: 0 },
  F: { symbol: false, numbers: 2 },
  G: { symbol: false, numbers: 3 },
  H: { symbol: true, numbers: 1 },
  I: { symbol: true, numbers: 2 },
  J: { symbol: true, numbers: 3 },
};

class Unreadable extends Error {}

class Skipper {
  at = 0;
  private depth = 0;
  private readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  private sees(prefix: string): boolean {
    return this.text.startsWith(prefix, this.at);
  }

  private take(token: string | RegExp): boolean {
    if (typeof token === "string") {
      if (!this.sees(token)) return false;
      this.at += token.length;
      return true;
    }
    token.lastIndex = this.at;
    if (!token.test(this.text)) return false;
    this.at = token.lastIndex;
    return true;
  }

  private need(token: string | RegExp, times = 1): void {
    for (let count = 0; count < times; count++) if (!this.take(token)) throw new Unreadable();
  }

  private nested(skip: () => void): void {
    if (++this.depth > MAX_DEPTH) throw new Unreadable();
    skip();
    this.depth--;
  }

  symbolName(): void {
    this.need("?");
    this.ownName();
    this.scopes();
  }

  private ownName(): void {
    if (!this.take(OPERATOR)) this.plainName();
  }

  private plainName(): void {
    if (this.take("?$")) this.nested(() => this.template());
    else if (!this.take(BACK_REFERENCE)) this.need(IDENTIFIER);
  }

  private scopes(): void {
    while (!this.take("@")) {
      if (this.take(LOCAL_SCOPE)) this.nested(() => this.symbol());
      else this.plainName();
    }
  }

  private typeName(): void {
    this.plainName();
    this.scopes();
  }

  private template(): void {
    this.ownName();
    while (!this.take("@")) if (!this.take(PACK_MARK)) this.templateArgument();
  }

  private templateArgument(): void {
    if (this.take("$M")) {
      // An `auto` parameter: the type, then the value without its "$".
      this.type();
      this.valueArgument();
    } else if (this.take("$$Y")) this.typeName();
    else if (!this.sees("$$") && this.take("$")) this.valueArgument();
    else {
      this.take("$$B");
      this.type();
    }
  }

  private valueArgument(): void {
    const form = VALUE_ARGUMENTS[this.text[this.at++]];
    if (form === undefined) throw new Unreadable();
    if (form.symbol && this.sees("?")) this.symbol();
    this.need(NUMBER, form.numbers);
  }

  private symbol(): void {
    if (this.take(HASHED_SYMBOL)) return;
    this.symbolName();
    this.take("$$J0");
    if (this.take(VARIABLE)) {
      this.type();
      this.storage();
    } else if (this.take("$B")) {
      // A thunk that calls through a slot of the virtual table.
      this.need(NUMBER);
      this.need(ANY, 2);
    } else if (this.take(FREE_FUNCTION)) this.signature();
    else if (!this.take("9")) {
      const adjustor = ADJUSTORS.find(([mark]) => this.take(mark));
      if (adjustor === undefined) this.need(METHOD);
      else this.need(NUMBER, adjustor[1]);
      this.methodSignature();
    }
  }

  /** The qualifiers of a variable or of what a pointer points to, with the class if that is a member. */
  private storage(): void {
    this.take(POINTER_QUALIFIERS);
    if (this.take(MEMBER_QUALIFIER)) this.typeName();
    else this.need(QUALIFIER);
  }

  private type(): void {
    this.nested(() => {
      if (this.take("$$C")) this.need(QUALIFIER);
      if (this.take(TAG)) this.typeName();
      else if (this.take(POINTER)) this.pointee();
      else if (this.take("Y")) this.array();
      else if (this.take("$$A8@@")) this.methodSignature();
      else if (this.take("$$A6")) this.signature();
      else if (this.take("?")) this.typeName();
      else this.need(PRIMITIVE);
    });
  }

  private pointee(): void {
    if (this.take("6")) this.signature();
    else if (this.take("8")) {
      this.typeName();
      this.methodSignature();
    } else {
      this.storage();
      this.type();
    }
  }

  private array(): void {
    // The rank is one digit, which stands for itself plus one, or hexadecimal in the letters A to P.
    const start = this.at;
    this.need(NUMBER);
    const digits = [...this.text.slice(start, this.at - 1)].map((letter) => letter.charCodeAt(0) - 65);
    const rank = digits.length === 0 ? Number(this.text[start]) + 1 : digits.reduce((sum, digit) => sum * 16 + digit);
    this.need(NUMBER, rank);
    this.type();
  }

  private methodSignature(): void {
    this.need(THIS_QUALIFIERS);
    this.signature();
  }

  /** The convention, the result, the parameters and the exception specification. */
  private signature(): void {
    this.need(ANY);
    if (!this.take("@")) {
      if (this.take("?")) this.need(QUALIFIER);
      this.type();
    }
    if (!this.take("X")) {
      while (!this.take("@") && !this.take("Z")) if (!this.take(BACK_REFERENCE)) this.type();
    }
    if (!this.take("_E")) this.need("Z");
  }
}

/** The index just past the qualified name, or undefined if the symbol does not follow the grammar. */
export function endOfQualifiedName(symbol: string): number | undefined {
  const skipper = new Skipper(symbol);
  try {
    skipper.symbolName();
    return skipper.at;
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}
