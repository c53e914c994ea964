// Uses of a header's macros: expands one with its arguments, and hands the result to the C code generator.

import { refuse } from "../abi/emit/memory.ts";
import type { Builder } from "../build/builder.ts";
import type { ParsedHeader } from "../c/parse/parsed-header.ts";
import type { Parser } from "../c/parse/parser.ts";
import { isFunctionLike, type Macro } from "../c/preprocess/macro-table.ts";
import type { CType } from "../c/types.ts";
import { CInitializer, isObjectType } from "../interop/objects/inputs.ts";
import { withKnownType } from "../interop/objects/known-types.ts";
import type { CObject } from "../interop/objects/object.ts";
import type { Constant } from "../ir/value.ts";
import { SourceError } from "../support/errors.ts";
import type { Binding, Bindings, CodeGenerator, FragmentResult } from "./codegen/index.ts";
import { type BoundArgument, type CMacroArgument, MacroArguments, UNKNOWN_POINTEE } from "./macro-arguments.ts";

/** One use of a macro, as C. */
interface Use {
  readonly macro: Macro;
  readonly text: string;
  readonly bindings: Bindings;
}

/** With more strings that could be code, each is tried alone, and then all together. */
const MAX_COMBINED = 4;

export class Macros {
  private readonly header: ParsedHeader;
  private readonly generator: CodeGenerator;

  constructor(header: ParsedHeader, generator: CodeGenerator) {
    this.header = header;
    this.generator = generator;
  }

  /** Emits a macro's expansion at the builder's position. */
  emit(b: Builder, operation: string, macro: Macro, args: readonly CMacroArgument[] | undefined): FragmentResult {
    const bindings = new Map<string, Binding>();
    const bound = this.bind(b, operation, macro, args, bindings);
    const read = (unquoted: readonly BoundArgument[]) => ({ macro, text: textOfUse(macro, bound, unquoted), bindings });
    const use = this.chooseReading(b, operation, bound, read);
    return this.within(macro, () => this.generator.expression(b, this.parserFor(use), bindings));
  }

  /** The value of a name that is a constant expression. One that needs an object to live in comes as an initialiser. */
  constant(macro: Macro): Constant | CInitializer {
    const use = { macro, text: macro.name, bindings: new Map() };
    const p = this.parserFor(use);
    if (p.is("{")) return this.initializer(macro, undefined);
    return this.within(macro, () => {
      const written = this.generator.check(this.parserFor(use));
      if (isObjectType(written) && written.kind !== "array") return this.initializer(macro, undefined);
      const { type, value } = this.generator.constant(p);
      return withKnownType(value, type, this.header.target);
    });
  }

  initializer(macro: Macro, args: readonly CMacroArgument[] | undefined): CInitializer {
    const toText = (b: Builder, bindings: Map<string, Binding>) =>
      textOfUse(macro, this.bind(b, "initializer", macro, args, bindings), []);
    const emit = (object: CObject) => {
      const bindings = new Map<string, Binding>();
      const text = toText(object.builder, bindings);
      this.within(macro, () => {
        this.generator.initialize(object.builder, object, this.header.expandInitializer(text, macro.offset), bindings);
      });
    };
    return new CInitializer(macro.name, emit, toText);
  }

  /** Whether an object-like macro stands for a function or a pointer to one, as `(*table->open)` does. */
  isCallee(macro: Macro): boolean {
    let type: CType | undefined;
    errorOf(() => {
      type = this.generator.check(this.header.expand(macro.name, macro.offset));
    });
    return (type?.kind === "pointer" ? type.pointee : type)?.kind === "function";
  }

  private parserFor({ macro, text }: Use): Parser {
    return this.header.expand(text, macro.offset);
  }

  private bind(
    b: Builder,
    operation: string,
    macro: Macro,
    given: readonly CMacroArgument[] | undefined,
    bindings: Map<string, Binding>,
  ): BoundArgument[] {
    const args = given ?? [];
    if (isFunctionLike(macro)) this.checkCount(b, operation, macro, args.length);
    const binder = new MacroArguments(b, this.header, bindings);
    const params = this.header.functions.get(macro.name)?.type.params;
    return args.map((arg, index) => binder.bind(arg, params?.[index], subjectOf(operation, macro, index)));
  }

  private checkCount(b: Builder, operation: string, macro: Macro, count: number): void {
    const { least, isVariadic } = this.header.arityOf(macro);
    if (count === least || (isVariadic && count > least)) return;
    const wanted = `${isVariadic ? "at least " : ""}${least} argument${least === 1 ? "" : "s"}`;
    refuse(b, `${operation}: the macro ${macro.name} takes ${wanted}, but was given ${count}`);
  }

  /** A JavaScript string is a C string wherever the macro can take one, and otherwise a type or a name. */
  private chooseReading(
    b: Builder,
    operation: string,
    bound: readonly BoundArgument[],
    read: (unquoted: readonly BoundArgument[]) => Use,
  ): Use {
    const plain = read([]);
    const candidates = bound.filter((arg) => arg.unquoted !== undefined);
    if (candidates.length === 0) return plain;
    if (this.problemWith(plain))
      return (
        subsetsOf(candidates)
          .map(read)
          .find((use) => !this.problemWith(use)) ?? plain
      );

    const ambiguous = candidates.find(
      (arg) => this.namesType(arg.unquoted as string) && !this.problemWith(read([arg])),
    );
    if (!ambiguous) return plain;
    const { text } = ambiguous;
    const fix = `Give type(${text}) for the type, or as("const char *", ${text}) for the string`;
    return refuse(
      b,
      `${subjectOf(operation, plain.macro, bound.indexOf(ambiguous))} could be a string or a type. ${fix}`,
    );
  }

  private namesType(text: string): boolean {
    return errorOf(() => this.header.type(text)) === undefined;
  }

  private problemWith(use: Use): SourceError | undefined {
    return errorOf(() => this.generator.check(this.parserFor(use), use.bindings));
  }

  private within<T>(macro: Macro, run: () => T): T {
    try {
      return run();
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      const hint = error.reason.includes(UNKNOWN_POINTEE) ? ". Give the pointer its C type with as" : "";
      throw new SourceError(`cannot use ${macro.name}: ${error.reason}${hint}`, error.position);
    }
  }
}

function subjectOf(operation: string, macro: Macro, index: number): string {
  return `${operation}: argument ${index + 1} of the macro ${macro.name}`;
}

function textOfUse(macro: Macro, args: readonly BoundArgument[], unquoted: readonly BoundArgument[]): string {
  if (!isFunctionLike(macro) && args.length === 0) return macro.name;
  return `${macro.name}(${args.map((arg) => (unquoted.includes(arg) ? arg.unquoted : arg.text)).join(", ")})`;
}

function errorOf(run: () => unknown): SourceError | undefined {
  try {
    run();
    return undefined;
  } catch (error) {
    if (error instanceof SourceError) return error;
    throw error;
  }
}

/** The subsets that are worth trying, smallest first. */
function subsetsOf<T>(items: readonly T[]): T[][] {
  if (items.length > MAX_COMBINED) return [...items.map((item) => [item]), [...items]];
  let subsets: T[][] = [[]];
  for (const item of items) subsets = subsets.flatMap((subset) => [subset, [...subset, item]]);
  return subsets.slice(1).sort((first, second) => first.length - second.length);
}
