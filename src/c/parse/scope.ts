// The names that a header has declared so far.
import type { SourceError } from "../../support/errors.ts";
import type { Target } from "../../target/target.ts";
import type { CIntegerConstant } from "../header.ts";
import type { IntegerLiteral } from "../syntax/tree.ts";
import type { CEnumType, CRecordDefinition, CRecordType, CType } from "../types.ts";
import type { Directives } from "./directives.ts";
import type { FunctionDeclaration, VariableDeclaration } from "./entities.ts";
import { predefinedTypes } from "./predefined.ts";
import { Spellings } from "./spellings.ts";

export class Scope {
  readonly functions = new Map<string, FunctionDeclaration>();
  readonly variables = new Map<string, VariableDeclaration>();
  readonly typedefs = new Map<string, CType>();
  readonly tags = new Map<string, CRecordType | CEnumType>();
  readonly enumConstants = new Map<string, CIntegerConstant>();
  /** The enum constants whose values are unknown. */
  readonly unknownConstants = new Map<string, SourceError>();
  /** The functions and variables that have been declared in a block, which hides them from the rest of the file. */
  readonly blockExterns = new Map<string, FunctionDeclaration | VariableDeclaration>();
  /** In a program, the static functions that share each `overloadable` name. */
  readonly overloads = new Map<string, FunctionDeclaration[]>();
  /** The library functions that builtins have called. */
  readonly libraryFunctions = new Map<string, FunctionDeclaration>();
  /** The text of each `asm` at file scope. */
  readonly assembly: string[] = [];
  /** How deeply each record holds other types by value. */
  readonly depths = new Map<CRecordDefinition, number>();
  /** The types in another address space, to which not even a pointer can be described. */
  readonly outOfReach = new Set<SourceError>();
  /** One object for each pointer and `const` type, which saves memory and lets later work be remembered by type. */
  readonly pointerTypes = new Map<CType, CType>();
  readonly constTypes = new Map<CType, CType>();
  /** The type of the value of each type of object that has been read. */
  readonly valueTypes = new Map<CType, CType>();
  /** The integer constants that have been read, by spelling. A program repeats the same few. */
  readonly integers = new Map<string, IntegerLiteral>();
  /** The parameter types seen so far. They are forgotten when a type's name changes its meaning. */
  spellings = new Spellings();
  /** The names that need no declaration, and give way to one. */
  readonly predefined: ReadonlyMap<string, CType>;
  /** Set at the end of the header, after which reading a macro or a type name declares nothing. */
  isSealed = false;
  /** Whether C89's rules apply: a missing type is `int`, a call declares its function, and `inline` is GNU's. */
  isC89 = false;

  readonly target: Target;
  readonly directives: Directives;
  /** Whether `()` means no parameters. */
  readonly isC23: boolean;

  constructor(target: Target, directives: Directives, isC23: boolean) {
    this.target = target;
    this.directives = directives;
    this.isC23 = isC23;
    this.predefined = predefinedTypes(target);
  }

  /** The type that `name` stands for, if it is a typedef. */
  typeNamed(name: string): CType | undefined {
    const declared = this.typedefs.get(name);
    if (declared) return declared;
    const predefined = this.predefined.get(name);
    return predefined && !this.kindOf(name) ? predefined : undefined;
  }

  /** What the header has declared `name` to be. */
  kindOf(name: string): "function" | "variable" | "typedef" | "enum constant" | undefined {
    if (this.functions.has(name)) return "function";
    if (this.variables.has(name)) return "variable";
    if (this.typedefs.has(name)) return "typedef";
    return this.enumConstants.has(name) || this.unknownConstants.has(name) ? "enum constant" : undefined;
  }
}
