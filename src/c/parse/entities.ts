// The functions and static variables of a file, which each redeclaration adds to.
import type { SourceError, SourcePosition } from "../../support/errors.ts";
import type { CFunctionDeclaration, CVariableDeclaration } from "../header.ts";
import type { FunctionBody, Initializer } from "../syntax/tree.ts";
import type { CFunctionType, CType } from "../types.ts";
import type { Attributes } from "./attributes.ts";
import type { Source } from "./source.ts";

export class Declaration<T extends CType> {
  readonly name: string;
  type: T;
  asmLabel: string | undefined = undefined;
  static = false;
  weak = false;
  dllimport = false;
  align: number | undefined = undefined;
  error: SourceError | undefined = undefined;
  /** Those of all its declarations. */
  attributes: Attributes | undefined = undefined;
  /** Where its definition names it, or else its first declaration. */
  definitionOffset: number;
  readonly #source: Source;
  readonly #offset: number;

  constructor(name: string, type: T, source: Source, offset: number) {
    this.name = name;
    this.type = type;
    this.definitionOffset = offset;
    this.#source = source;
    this.#offset = offset;
  }

  get source(): Source {
    return this.#source;
  }

  get position(): SourcePosition {
    return this.#source.position(this.#offset);
  }
}

export class FunctionDeclaration extends Declaration<CFunctionType> implements CFunctionDeclaration {
  readonly kind = "function";
  hasBody = false;
  importModule: string | undefined = undefined;
  importName: string | undefined = undefined;
  /** How it has been declared at file scope, which decides whether its body is the program's definition. */
  readonly declaredAs = { plain: false, inline: false, externInline: false };
  /** Gives its body. In a header, that is parsed by the first call. */
  readBody: (() => FunctionBody) | undefined = undefined;

  get isInline(): boolean {
    return this.declaredAs.inline || this.declaredAs.externInline;
  }

  /** Whether its body serves only for inlining, so that the definition is in another file (C23 6.7.5). */
  isInlineOnly(hasGnuRules: boolean): boolean {
    const { plain, inline, externInline } = this.declaredAs;
    if (this.static) return false;
    return hasGnuRules || this.attributes?.gnuInline ? externInline && !inline : inline && !plain && !externInline;
  }
}

export class VariableDeclaration extends Declaration<CType> implements CVariableDeclaration {
  readonly kind = "variable";
  threadLocal = false;
  /** Whether this file gives it storage, with an initialiser or without. */
  isDefined = false;
  initializer: Initializer | undefined = undefined;
  /** Why a header's initialiser cannot be used. */
  initializerError: SourceError | undefined = undefined;
  /** The function of a `static` variable in a block. */
  owner: FunctionDeclaration | undefined = undefined;
}
