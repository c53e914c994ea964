// The functions and variables of a header, which each redeclaration adds to.
import type { SourceError, SourcePosition } from "../../support/errors.ts";
import type { CFunctionDeclaration, CVariableDeclaration } from "../header.ts";
import type { CFunctionType, CType } from "../types.ts";
import type { Source } from "./source.ts";

export class Declaration<T extends CType> {
  readonly name: string;
  type: T;
  asmLabel: string | undefined = undefined;
  static = false;
  weak = false;
  dllimport = false;
  error: SourceError | undefined = undefined;
  readonly #source: Source;
  readonly #offset: number;

  constructor(name: string, type: T, source: Source, offset: number) {
    this.name = name;
    this.type = type;
    this.#source = source;
    this.#offset = offset;
  }

  get position(): SourcePosition {
    return this.#source.position(this.#offset);
  }
}

export class FunctionDeclaration extends Declaration<CFunctionType> implements CFunctionDeclaration {
  hasBody = false;
  importModule: string | undefined = undefined;
  importName: string | undefined = undefined;
}

export class VariableDeclaration extends Declaration<CType> implements CVariableDeclaration {
  threadLocal = false;
  align: number | undefined = undefined;
}
