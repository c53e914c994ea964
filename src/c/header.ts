// What `parseC` finds in a header.
import type { SourceError, SourcePosition } from "../support/errors.ts";
import type { Target } from "../target/target.ts";
import type { Attributes } from "./parse/attributes.ts";
import type { CEnumType, CFunctionType, CRecordType, CType } from "./types.ts";

/** The declarations of a header, by name, in the order in which they first appear. */
export interface CHeader {
  /** The target that it was read for. */
  readonly target: Target;
  /** The functions, `static` and `inline` ones included. */
  readonly functions: ReadonlyMap<string, CFunctionDeclaration>;
  /** The variables at file scope. */
  readonly variables: ReadonlyMap<string, CVariableDeclaration>;
  /** The header's own typedefs. */
  readonly typedefs: ReadonlyMap<string, CType>;
  /** Structs, unions and enums, by their tag alone. */
  readonly tags: ReadonlyMap<string, CRecordType | CEnumType>;
  /** The constants of all enums. */
  readonly enumConstants: ReadonlyMap<string, CIntegerConstant>;
  /** The macros that expand to a number or a string, excluding the compiler's predefined ones. */
  readonly macros: ReadonlyMap<string, CConstant>;
  /** Names that have no entry above because irsmith could not work out their value, with the reason. */
  readonly unusable: ReadonlyMap<string, SourceError>;
  /** Reads a type name, such as `struct point *` or `div_t`, as it would be read after the header. */
  type(text: string): CType;
}

/** What functions and variables have in common. */
export interface CDeclaration {
  /** Its name in C. */
  readonly name: string;
  /** The symbol that an `asm("label")` or `#pragma redefine_extname` gave it, to be used without name mangling. */
  readonly asmLabel: string | undefined;
  /** Whether it is `static`, and so has no symbol to link against. */
  readonly static: boolean;
  /** Whether it has the `weak` attribute. */
  readonly weak: boolean;
  /** Whether it has the `dllimport` attribute. */
  readonly dllimport: boolean;
  /** The error that makes it unusable, if its type does not already carry one. Throw it at the point of use. */
  readonly error: SourceError | undefined;
  /** @internal */
  readonly attributes: Attributes | undefined;
  /** Where it is first declared, in the original file. */
  readonly position: SourcePosition;
}

/** A function in a header. */
export interface CFunctionDeclaration extends CDeclaration {
  readonly type: CFunctionType;
  /** Whether the header holds a body for it. */
  readonly hasBody: boolean;
  /** The module named by the `import_module` attribute, on WebAssembly. */
  readonly importModule: string | undefined;
  /** The name given by the `import_name` attribute, on WebAssembly. */
  readonly importName: string | undefined;
}

/** A variable in a header. */
export interface CVariableDeclaration extends CDeclaration {
  readonly type: CType;
  /** Whether it is thread-local. */
  readonly threadLocal: boolean;
  /** The alignment from `aligned` or `_Alignas`. */
  readonly align: number | undefined;
}

/** The value of an enum constant or a macro. */
export type CConstant = CIntegerConstant | CFloatConstant | CStringConstant;

/** An integer, with the type that C gives it. */
export interface CIntegerConstant {
  readonly kind: "integer";
  readonly type: CType;
  /** The value, with its sign. */
  readonly value: bigint;
}

/** A floating value, with the type that C gives it. */
export interface CFloatConstant {
  readonly kind: "float";
  readonly type: CType;
  /** Exact for `float` and `double`, and the nearest `number` for a wider type. */
  readonly value: number;
  /** For a type wider than `double`: the exact value as a decimal, to round from. If absent, `value` is exact. */
  readonly literal?: string;
}

/** A string of `char`. */
export interface CStringConstant {
  readonly kind: "string";
  /** An array of `char`, with room for the final NUL. */
  readonly type: CType;
  /** The text without that NUL. A byte that is not part of valid UTF-8 is encoded as U+DC00 plus the byte. */
  readonly value: string;
}

/** The functions of a header that have a symbol to call. */
export function externalFunctions(header: CHeader): CFunctionDeclaration[] {
  return [...header.functions.values()].filter((declaration) => !declaration.static);
}
