// The checked form of C's expressions and statements. Names are resolved, every expression has its type, and every
// conversion that C makes implicitly is a node, so a code generator needs to know none of C's typing rules.
import type { Constant } from "../../ir/value.ts";
import type { ExactFloat } from "../../support/floats.ts";
import type { CFieldLayout } from "../layout.ts";
import type { FunctionDeclaration, VariableDeclaration } from "../parse/entities.ts";
import type { CFunctionType, CType } from "../types.ts";

type Node<Kind extends string, Parts = unknown> = Readonly<{ kind: Kind; offset: number } & Parts>;
type Typed<Kind extends string, Parts = unknown> = Node<Kind, { type: CType } & Parts>;

export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>";
export type ComparisonOperator = "==" | "!=" | "<" | ">" | "<=" | ">=";

export type IntegerLiteral = Typed<"integer", { value: bigint }>;
/** `value` is rounded to the type already. `decimal` is the number as it was written. */
export type FloatLiteral = Typed<"float", { value: ExactFloat; decimal?: string }>;
/** `units` are the array's elements, without the final NUL. */
export type StringLiteral = Typed<"string", { units: readonly number[] }>;
export type VariableUse = Typed<"variable", { variable: Variable }>;
/** `field` is measured from the start of `object`, through any anonymous members. */
export type Member = Typed<"member", { object: Expression; field: CFieldLayout }>;
/** The operands have the result's type, except for the count of a shift and a real operand beside a complex one. */
export type Arithmetic = Typed<"arithmetic", { operator: ArithmeticOperator; left: Expression; right: Expression }>;
export type Comparison = Typed<"comparison", { operator: ComparisonOperator; left: Expression; right: Expression }>;
export type Logical = Typed<"logical", { operator: "&&" | "||"; left: Expression; right: Expression }>;
export type Unary = Typed<"unary", { operator: "-" | "~" | "!"; operand: Expression }>;
export type Conditional = Typed<"conditional", { condition: Expression; ifTrue: Expression; ifFalse: Expression }>;
/** A pointer plus or minus a number of elements. */
export type Advance = Typed<"advance", { pointer: Expression; index: Expression; isBackward: boolean }>;
export type Call = Typed<"call", { callee: Expression; signature: CFunctionType; args: readonly Expression[] }>;
export type BuiltinCall = Typed<"builtin", { name: string; args: readonly Expression[] }>;

/** Stands for a value or an object that is computed elsewhere, and only once. */
export type Placeholder = Typed<"placeholder", { isLvalue: boolean }>;

/** A compound assignment, `++` or `--`. `result` computes the new value from the two placeholders. */
export type Update = Typed<
  "update",
  {
    operator: ArithmeticOperator;
    target: Expression;
    operand: Expression;
    oldValue: Placeholder;
    operandValue: Placeholder;
    result: Expression;
    isPostfix: boolean;
  }
>;

export type Expression =
  | IntegerLiteral
  | FloatLiteral
  | StringLiteral
  | VariableUse
  | Typed<"function", { declaration: FunctionDeclaration }>
  | Member
  | Typed<"dereference", { pointer: Expression }>
  /** A lane of a vector, or a part of a complex number: 0 is the real one. */
  | Typed<"element", { object: Expression; index: Expression }>
  | Typed<"compound literal", { variable: Variable; initializer: Initializer }>
  | Placeholder
  /** `&`, and the decay of an array or function. */
  | Typed<"address", { operand: Expression }>
  | Typed<"label address", { label: Label }>
  | Typed<"linked", { base: LinkedAddress }>
  /** Reads an lvalue. */
  | Typed<"load", { operand: Expression }>
  | Typed<"convert", { operand: Expression }>
  /** Takes the bytes of a value as another type of the same size. */
  | Typed<"reinterpret", { operand: Expression }>
  /** A vector or a complex number, from its elements. */
  | Typed<"elements", { elements: readonly Expression[] }>
  | Unary
  | Arithmetic
  | Comparison
  | Logical
  | Conditional
  | Advance
  /** The number of elements between two pointers. */
  | Typed<"distance", { left: Expression; right: Expression }>
  | Typed<"assign", { target: Expression; value: Expression }>
  | Update
  | Typed<"comma", { effects: readonly Expression[]; value: Expression }>
  | Typed<"let", { placeholder: Placeholder; value: Expression; body: Expression }>
  | Call
  | BuiltinCall
  /** GNU's `({ ... })`. Its last statement initialises `result`. */
  | Typed<"statements", { body: Statement; result: LocalVariable | undefined }>
  /** Evaluates the length of a variable-length array, at the place where its type is written. */
  | Typed<"set length", { length: VariableLength }>
  /** `sizeof` a type that has a variable length. */
  | Typed<"variable size", { measured: CType }>;

/** The length of a variable-length array. `[*]` has no expression. */
export interface VariableLength {
  readonly expression: Expression | undefined;
}

export type Variable = LocalVariable | VariableDeclaration;

/** A parameter, or a variable with automatic storage. */
export interface LocalVariable {
  readonly kind: "local";
  readonly name: string;
  readonly offset: number;
  /** An initialiser completes the type of an array. */
  type: CType;
  align: number | undefined;
  isRegister: boolean;
  /** Whether the function does more with it than read its whole value. */
  isReferenced: boolean;
  /** The register named by `register int x asm("r0")`. */
  register: string | undefined;
  /** Kept for a `const` variable, whose value constant expressions may use. */
  initializer: Initializer | undefined;
}

/** What an object starts as: zero, and then these parts. They are in order of address, outer ones first. */
export type Initializer = readonly InitializerPart[];

export interface InitializerPart {
  /** Its first bit, counted from the start of the object. */
  readonly start: number;
  readonly bits: number;
  readonly isBitField: boolean;
  readonly type: CType;
  /** A value of `type`, or a string for an array. The parts that one range designator makes share it. */
  readonly value: Expression;
  /** The value, where it is known before the program runs. */
  readonly constant: ConstantValue | undefined;
}

/** A bigint is an integer, or a pointer to an absolute address. `Elements` is a vector or a complex number. */
export type ConstantValue = bigint | ExactFloat | Address | LabelDistance | Elements;

export interface Address {
  readonly kind: "address";
  readonly base: Variable | FunctionDeclaration | StringLiteral | Label | LinkedAddress;
  readonly offset: bigint;
}

/** An address that comes from the module and has no name in C, such as a global that is given to a macro. */
export interface LinkedAddress {
  readonly kind: "linked";
  readonly value: Constant;
}

export interface LabelDistance {
  readonly kind: "label distance";
  readonly to: Label;
  readonly from: Label;
}

export interface Elements {
  readonly kind: "elements";
  readonly elements: readonly ConstantValue[];
}

/** A place to jump to: a named label, a `case`, or where `break` or `continue` goes. */
export interface Label {
  readonly kind: "label";
  readonly name: string;
  /** The innermost region around it. */
  region: Region | undefined;
  isDefined: boolean;
}

/** Code that no jump may enter: a statement expression, or the scope of a variable length or of a cleanup. */
export interface Region {
  readonly outer: Region | undefined;
  /** For errors: "the scope of 'buffer'". */
  readonly description: string;
  /** Whether leaving it runs code. */
  readonly hasCleanup: boolean;
}

export interface SwitchCase {
  readonly low: bigint;
  readonly high: bigint;
  readonly label: Label;
  readonly offset: number;
}

export interface AssemblyOperand {
  readonly name: string | undefined;
  readonly constraint: string;
  readonly value: Expression;
}

export type Block = Node<"block", { body: readonly Statement[] }>;
export type Declaration = Node<"declaration", { variable: LocalVariable; initializer: Initializer | undefined }>;
/** An `if` with all its `else if`s. */
export type If = Node<"if", { arms: { condition: Expression; body: Statement }[]; otherwise: Statement | undefined }>;

/** With `isTailCall`, the value is a call that must reuse the frame. */
export type Return = Node<"return", { value: Expression | undefined; isTailCall: boolean }>;

export type Loop = Node<
  "loop",
  {
    condition: Expression | undefined;
    step: Expression | undefined;
    body: Statement;
    testsFirst: boolean;
    exit: Label;
    next: Label;
  }
>;

export type Switch = Node<
  "switch",
  { value: Expression; cases: readonly SwitchCase[]; otherwise: Label | undefined; body: Statement; exit: Label }
>;

/** The rest of a block after a declaration that needs cleaning up: by a call, or by freeing a variable-length array. */
export type Cleanup = Node<
  "cleanup",
  { declaration: Declaration; call: Expression | undefined; region: Region; body: readonly Statement[] }
>;

export type Assembly = Node<
  "assembly",
  {
    template: string;
    /** Without operand lists, `%` has no meaning in the template. */
    isBasic: boolean;
    isVolatile: boolean;
    outputs: readonly AssemblyOperand[];
    inputs: readonly AssemblyOperand[];
    clobbers: readonly string[];
    labels: readonly Label[];
  }
>;

export type Statement =
  | Node<"expression", { value: Expression }>
  | Block
  | Declaration
  | Node<"static", { variable: VariableDeclaration }>
  | Cleanup
  | If
  | Loop
  | Switch
  | Node<"label", { label: Label; isCase: boolean }>
  /** Also `break` and `continue`. */
  | Node<"goto", { label: Label }>
  | Node<"computed goto", { address: Expression }>
  | Return
  | Assembly;

export interface FunctionBody {
  readonly params: readonly LocalVariable[];
  readonly statements: readonly Statement[];
  /** The labels that are written in the source. */
  readonly labels: readonly Label[];
  /** Those whose address is taken, which a computed goto may reach. */
  readonly addressedLabels: ReadonlySet<Label>;
  /** The symbols of the other functions that it names. Through a builtin or an `asm` label, one may be its own. */
  readonly foreignCallees: ReadonlySet<string>;
  /** Its static variables that are marked `used`, which exist even where their declaration is never reached. */
  readonly usedStatics: readonly VariableDeclaration[];
  readonly hasTailCall: boolean;
  /** Where the closing brace is. */
  readonly end: number;
}

export function localVariable(name: string, type: CType, offset: number): LocalVariable {
  return {
    kind: "local",
    name,
    offset,
    type,
    align: undefined,
    isRegister: false,
    isReferenced: false,
    register: undefined,
    initializer: undefined,
  };
}

/** Whether an expression designates an object (C17 6.3.2.1). */
export function isLvalue(expression: Expression): boolean {
  switch (expression.kind) {
    case "variable":
    case "dereference":
    case "string":
    case "compound literal":
      return true;
    case "member":
    case "element":
      return isLvalue(expression.object);
    case "placeholder":
      return expression.isLvalue;
    default:
      return false;
  }
}

/** Whether the size of a type is known only at run time. */
export function hasVariableSize(type: CType): boolean {
  return type.kind === "array" && (type.variableLength !== undefined || hasVariableSize(type.element));
}

/** Whether a type has a variable size, or leads to one that has (C17 6.7.6). */
export function isVariablyModified(type: CType): boolean {
  let inner = type;
  while (inner.kind === "pointer" || inner.kind === "array") {
    if (inner.kind === "array" && inner.variableLength) return true;
    inner = inner.kind === "pointer" ? inner.pointee : inner.element;
  }
  return false;
}
