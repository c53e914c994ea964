// Evaluates the expression of an `#if`, in which every integer is 64 bits wide (C23 6.10.2).

import type { SourceError } from "../../support/errors.ts";
import { printable } from "../../support/printable.ts";
import type { Target } from "../../target/target.ts";
import { characterLiteral } from "../parse/literals.ts";
import { MAX_NESTING } from "../parse/parser.ts";
import { END, isWord, spellingOf, type Token } from "../parse/tokens.ts";
import { isSigned } from "../resolve.ts";
import type { Expander } from "./expander.ts";

/** What a condition needs to know. */
export interface ConditionContext {
  readonly target: Target;
  /** Whether `true` is 1. */
  readonly isC23: boolean;
  /** Whether a name is a macro. It is asked about every name that is left after expansion, too. */
  isDefined(name: string): boolean;
  error(reason: string): SourceError;
}

interface Integer {
  readonly value: bigint;
  readonly isUnsigned: boolean;
}

const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];
const PRECEDENCE = new Map(LEVELS.flatMap((level, index) => level.split(" ").map((text) => [text, index])));
const NUMBER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?)(?:l|ll|wb|i(?:8|16|32|64))?(u?)$/;

const ARITHMETIC: Partial<Record<string, (a: bigint, b: bigint) => bigint>> = {
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "&": (a, b) => a & b,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};

const COMPARISONS: Record<string, (a: bigint, b: bigint) => boolean> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
  "&&": (a, b) => a !== 0n && b !== 0n,
  "||": (a, b) => a !== 0n || b !== 0n,
};

function integer(value: bigint | boolean, isUnsigned = false): Integer {
  return { value: isUnsigned ? BigInt.asUintN(64, BigInt(value)) : BigInt.asIntN(64, BigInt(value)), isUnsigned };
}

/** Whether the condition that `expander` holds is true. */
export function evaluateCondition(expander: Expander, context: ConditionContext): boolean {
  return new Condition(expander, context).evaluate();
}

class Condition {
  private readonly expander: Expander;
  private readonly context: ConditionContext;
  private token: Token = END;
  private depth = 0;

  constructor(expander: Expander, context: ConditionContext) {
    this.expander = expander;
    this.context = context;
  }

  evaluate(): boolean {
    this.advance();
    const { value } = this.list(true);
    if (this.token !== END) throw this.expected("the end of the condition");
    return value !== 0n;
  }

  private advance(): void {
    this.token = this.expander.next()?.token ?? END;
  }

  private accept(text: string): boolean {
    if (this.token.text !== text) return false;
    this.advance();
    return true;
  }

  private expected(what: string): SourceError {
    const found = this.token === END ? "the end of the line" : `'${this.token.text.slice(0, 40)}'`;
    return this.context.error(`expected ${what}, but found ${printable(found)}`);
  }

  private nested(read: () => Integer): Integer {
    if (++this.depth > MAX_NESTING) throw this.context.error(`this condition is nested more than ${MAX_NESTING} deep`);
    const result = read();
    this.depth--;
    return result;
  }

  /** `isLive` is false in an operand that is not evaluated, where a division by zero is no error. */
  private list(isLive: boolean): Integer {
    let result = this.conditional(isLive);
    while (this.accept(",")) result = this.conditional(isLive);
    return result;
  }

  private conditional(isLive: boolean): Integer {
    const condition = this.binary(0, isLive);
    if (!this.accept("?")) return condition;
    const holds = condition.value !== 0n;
    const whenTrue = this.nested(() => this.list(isLive && holds));
    if (!this.accept(":")) throw this.expected("':'");
    const whenFalse = this.nested(() => this.conditional(isLive && !holds));
    return integer((holds ? whenTrue : whenFalse).value, whenTrue.isUnsigned || whenFalse.isUnsigned);
  }

  private binary(leastPrecedence: number, isLive: boolean): Integer {
    let left = this.unary(isLive);
    for (;;) {
      const operator = this.token.text;
      const precedence = PRECEDENCE.get(operator);
      if (precedence === undefined || precedence < leastPrecedence) return left;
      this.advance();
      const isDecided = operator === (left.value === 0n ? "&&" : "||");
      const right = this.nested(() => this.binary(precedence + 1, isLive && !isDecided));
      left = this.apply(operator, left, right, isLive);
    }
  }

  private apply(operator: string, left: Integer, right: Integer, isLive: boolean): Integer {
    if (operator === "<<" || operator === ">>") {
      const amount = BigInt.asUintN(64, right.value);
      if (operator === "<<") return integer(amount < 64n ? left.value << amount : 0n, left.isUnsigned);
      return integer(left.value >> (amount < 64n ? amount : 63n), left.isUnsigned);
    }
    const isUnsigned = left.isUnsigned || right.isUnsigned;
    const [a, b] = [integer(left.value, isUnsigned).value, integer(right.value, isUnsigned).value];
    const compute = ARITHMETIC[operator];
    if (!compute) return integer(COMPARISONS[operator](a, b));
    if (b !== 0n || (operator !== "/" && operator !== "%")) return integer(compute(a, b), isUnsigned);
    if (isLive) throw this.context.error("this condition divides by zero");
    return integer(0n, isUnsigned);
  }

  private unary(isLive: boolean): Integer {
    const operator = this.token.text;
    if (!["+", "-", "~", "!", "("].includes(operator)) {
      const result = this.primary();
      this.advance();
      return result;
    }
    this.advance();
    const { value, isUnsigned } = this.nested(() => (operator === "(" ? this.list(isLive) : this.unary(isLive)));
    if (operator === "(" && !this.accept(")")) throw this.expected("')'");
    if (operator === "!") return integer(value === 0n);
    return integer(operator === "-" ? -value : operator === "~" ? ~value : value, isUnsigned);
  }

  private primary(): Integer {
    const { token, context } = this;
    if (token.text === "defined") return integer(context.isDefined(this.definedOperand()));
    if (isWord(token)) {
      context.isDefined(spellingOf(token));
      return integer(context.isC23 && token.text === "true");
    }
    const character = token.kind === "character" ? characterLiteral(token.text, context.target) : undefined;
    if (typeof character?.value === "bigint")
      return integer(character.value, !isSigned(character.type, context.target));

    const number = token.kind === "number" ? NUMBER.exec(token.text.replaceAll("'", "").toLowerCase()) : null;
    if (!number) throw this.expected("an integer");
    const [, digits, before, after] = number;
    const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
    if (value >> 64n !== 0n) throw context.error("this integer does not fit in 64 bits");
    return integer(value, before !== "" || after !== "" || value >> 63n !== 0n);
  }

  private definedOperand(): string {
    const take = () => {
      this.token = this.expander.nextUnexpanded()?.token ?? END;
      return this.token;
    };
    const hasParentheses = take().text === "(";
    const name = hasParentheses ? take() : this.token;
    if (!isWord(name)) throw this.expected("the name of a macro");
    if (hasParentheses && take().text !== ")") throw this.expected("')'");
    return spellingOf(name);
  }
}
