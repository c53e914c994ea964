import { describeArgument } from "../../ir/arguments.ts";
import { isScalable, isSized } from "../../ir/data-layout.ts";
import { debugNodes } from "../../ir/debug-nodes.ts";
import { subprogramFlags } from "../../ir/dwarf.ts";
import { GlobalVariable } from "../../ir/globals.ts";
import {
  AttachmentObject,
  DebugRecordObject,
  type Metadata,
  type MetadataField,
  MetadataNode,
  ValueMetadata,
} from "../../ir/metadata.ts";
import { spellName } from "../../ir/spelling.ts";
import type { Type } from "../../ir/types.ts";
import { Value } from "../../ir/value.ts";
import { UsageError } from "../../support/errors.ts";
import { listOf, mapped } from "../../support/lists.ts";
import { checkOptions } from "../../support/options.ts";
import { didYouMean } from "../../support/suggest.ts";
import type { Builder } from "../builder.ts";
import { refuseAsync } from "../core.ts";
import { defaultGlobalScope, linkageNameOf } from "./names.ts";
import { checkColumn, checkLine, checkName, codeOf, debugFlag, debugNode, locationNode, tupleOf } from "./nodes.ts";
import { addRecord, allocatedType, moveIntoPrologue } from "./records.ts";
import { type DebugTemplateParams, templateParamsOf } from "./templates.ts";
import { checkDebugType, type DebugType, namedEntries } from "./type.ts";
import { DebugTypes } from "./types.ts";
import { addToList, DECLARATION_KEYS, type DebugDeclaration, declaredAt, scopeNode } from "./unit.ts";

/** A source position. Other properties are ignored, so you can pass a token or a syntax node. */
export interface DebugPosition {
  /** Counted from 1; 0 marks code that belongs to no line. */
  readonly line: number;
  /** Counted from 1; 0 or absent if unknown. */
  readonly column?: number;
  /** The path of its file, if that is not the file of the block or function around it. */
  readonly file?: string;
}

/** A parameter of a function in the source program. */
export interface DebugParameter {
  /** Its name. */
  name: string;
  /** Its type. */
  type: DebugType;
}

/** Describes a function of the source program. */
export interface DebugFunctionOptions extends DebugDeclaration {
  /** Its name in the source. Defaults to its symbol name. */
  name?: string;
  /** The type of its result. Defaults to void. */
  returns?: DebugType;
  /** Its parameters in the source: types by name, as in `{ count: int }`, or a list. */
  params?: Readonly<Record<string, DebugType>> | readonly DebugParameter[];
  /** Whether the function is variadic. */
  variadic?: boolean;
  /** Marks it as compiler-generated. Coverage reports leave it out. */
  artificial?: boolean;
  /** For a method, whose `scope` is a struct: marks it static. Otherwise its first parameter is the `this` object. */
  static?: boolean;
  /** The template arguments of a generic function. */
  templateParams?: DebugTemplateParams;
}

/** A function of the source program. */
export interface DebugFunction {
  /** The `DISubprogram`. */
  readonly node: MetadataNode;
  /** Its parameters. */
  readonly params: readonly DebugParameter[];
}

/** Where a variable is stored: in memory at an address, like one from `b.variable`, or in an SSA value. */
export type DebugStorage = { readonly address: Value } | { readonly value: Value };

/** A local variable or parameter of the source program. */
export interface DebugVariable {
  /** The `DILocalVariable`. */
  readonly node: MetadataNode;
  /** Its type. */
  readonly type: DebugType;
}

const FUNCTION_KEYS = [
  ...DECLARATION_KEYS,
  "name",
  "returns",
  "params",
  "variadic",
  "artificial",
  "static",
  "templateParams",
];
const { scope: SCOPE, inlinedAt: INLINED_AT } = debugNodes.DILocation.indexOf;

function parentOf(scope: MetadataNode): MetadataNode {
  return scope.get("scope") as MetadataNode;
}

function subprogramOf(location: MetadataNode): MetadataNode {
  let scope = parentOf(location);
  while (scope.schema !== debugNodes.DISubprogram) scope = parentOf(scope);
  return scope;
}

function outermost(location: MetadataNode): MetadataNode {
  let outer = location;
  while (outer.fields[INLINED_AT] !== null) outer = outer.fields[INLINED_AT] as MetadataNode;
  return outer;
}

function objectFlags(): number {
  return debugFlag("Artificial") | debugFlag("ObjectPointer");
}

/** The type of a method's first parameter, marked as the object. */
function objectPointer({ node }: DebugType): MetadataNode {
  const isPointer = node.kind === "DIDerivedType" && node.get("size") !== 0;
  if (!isPointer) return node;
  const copy = new MetadataNode(node.schema, [...node.fields], false);
  copy.set("flags", objectFlags());
  return copy;
}

/**
 * Describes a module's source program for debuggers and coverage tools. The module is complete after every call, so
 * there is nothing to finalise. The current scope is that of the builder's `location`.
 * @example
 * const debug = new DebugInfo(module, { file: "sum.toy" });
 * const int = debug.basicType("int", i32);
 * module.define("twice", { returns: i32, params: [i32] }, (b, argument) => {
 *   debug.function(b, { line: 1, returns: int, params: { n: int } });
 *   const n = b.variable(argument);
 *   debug.parameter(b, "n", n);
 *   debug.at(b, 2, 5);
 *   b.ret(b.mul(n.get(), 2));
 * });
 */
export class DebugInfo extends DebugTypes {
  /** Weak, so that a function that a stream has written can go. */
  readonly #functions = new WeakMap<MetadataNode, DebugFunction>();
  readonly #emptyExpression = new MetadataNode(debugNodes.DIExpression, [], false);
  readonly #globalScope = defaultGlobalScope(this.unit);

  /**
   * Describes the function that a builder is in, and sets the builder's source location to its first line. Call it
   * before emitting any code.
   */
  function(b: Builder, options: DebugFunctionOptions = {}): DebugFunction {
    const fn = this.#checkBuilder("function", b).function;
    if (fn.getMetadata("dbg") !== undefined) throw new UsageError(`@${spellName(fn.name)} has debug info already.`);
    const { name = fn.name } = options;
    const described = this.#describeFunction(name, linkageNameOf(this.unit, name, fn.name), fn.isLocal, options);
    fn.setMetadata("dbg", described.node);
    b.location = locationNode(options.line ?? 0, 0, described.node, null);
    return described;
  }

  /** Describes a function that has no code of its own, because you emit its body at each call: see {@link inlined}. */
  inlineFunction(name: string, options: Omit<DebugFunctionOptions, "name"> = {}): DebugFunction {
    return this.#describeFunction(name, undefined, true, options);
  }

  #describeFunction(
    name: string,
    linkageName: string | undefined,
    isLocal: boolean,
    options: DebugFunctionOptions,
  ): DebugFunction {
    checkOptions("A function's debug info", options, FUNCTION_KEYS);
    const { returns, variadic, artificial = false } = options;
    const params = namedEntries("parameter", options.params ?? []);
    const types = mapped(params, (param) => param.type);
    let type = this.functionType(returns, types, { variadic }).node;
    const { file, line, scope = file } = declaredAt(this, options);
    const isMethod = (scope as MetadataNode).kind === "DICompositeType";
    if (options.static !== undefined && !isMethod)
      throw new UsageError(`"static" is for a method, whose "scope" is a struct.`);
    const hasObject = isMethod && !options.static && params.length > 0;
    if (hasObject) {
      const signature = (type.get("types") as MetadataNode).fields;
      type = debugNode("DISubroutineType", { types: tupleOf(signature.with(1, objectPointer(types[0]))) });
    }
    const optimized = this.unit.get("isOptimized") ? codeOf(subprogramFlags, "Optimized") : 0;
    let spFlags = codeOf(subprogramFlags, "Definition") | optimized;
    if (isLocal) spFlags |= codeOf(subprogramFlags, "LocalToUnit");
    const flags =
      debugFlag("Prototyped") | debugFlag("Artificial", artificial) | debugFlag("StaticMember", isMethod && !hasObject);
    checkName("a function", name);
    const templateParams = templateParamsOf(options.templateParams);
    const { unit } = this;
    const fields = {
      name,
      linkageName,
      scope,
      file,
      line,
      scopeLine: line,
      type,
      flags,
      spFlags,
      unit,
      templateParams,
    };
    const node = debugNode("DISubprogram", fields, true);
    if (isMethod) {
      // A method is declared in its struct, and its definition refers to that.
      const declaration = debugNode("DISubprogram", { ...fields, spFlags: optimized, unit: undefined });
      addToList(scope as MetadataNode, "elements", declaration);
      node.set("declaration", declaration);
    }
    const described = { node, params };
    this.#functions.set(node, described);
    return described;
  }

  /**
   * Sets the source location of the builder's next instructions.
   * @example debug.at(b, 12, 5); debug.at(b, token);
   */
  at(b: Builder, line: number, column?: number): void;
  /** Sets the source location from an object with a `line`, and optionally a `column` and a `file`. */
  at(b: Builder, position: DebugPosition): void;
  at(b: Builder, place: number | DebugPosition, column?: number): void {
    const { fields } = this.#locationOf("at", b);
    const position = typeof place === "object" ? place : { line: place, column };
    let scope = fields[SCOPE] as MetadataNode;
    if (scope.schema === debugNodes.DILexicalBlockFile) scope = parentOf(scope);
    const file = position.file === undefined ? undefined : this.file(position.file);
    if (file !== undefined && file !== scope.get("file")) scope = debugNode("DILexicalBlockFile", { scope, file });
    b.location = this.#locate(position, scope, fields[INLINED_AT]);
  }

  /** Runs `emit` in a new lexical block, whose variables are not visible outside it. */
  block<R>(b: Builder, position: DebugPosition, emit: () => R): R {
    const { fields } = this.#locationOf("block", b);
    const scope = fields[SCOPE] as MetadataNode;
    const start = this.#locate(position, scope, fields[INLINED_AT]);
    const file = position.file === undefined ? scope.get("file") : this.file(position.file);
    const block = debugNode(
      "DILexicalBlock",
      { scope, file, line: start.get("line"), column: start.get("column") },
      true,
    );
    start.fields[SCOPE] = block;
    return within(b, start, emit);
  }

  /** Runs `emit` as the body of a function that is inlined at the builder's location. A debugger shows it as a call. */
  inlined<R>(b: Builder, callee: DebugFunction, emit: () => R): R {
    const { fields } = this.#locationOf("inlined", b);
    if (callee?.node?.kind !== "DISubprogram") {
      throw new UsageError(`inlined takes the result of function or inlineFunction, not ${describeArgument(callee)}.`);
    }
    this.#functions.set(callee.node, callee);
    // Distinct, so that two calls from one place remain two.
    const call = new MetadataNode(debugNodes.DILocation, [...fields], true);
    return within(b, locationNode(callee.node.get("line") as number, 0, callee.node, call), emit);
  }

  /** Records where a parameter of the current function, or of the current inlined function, is stored. */
  parameter(b: Builder, name: string, storage: DebugStorage): DebugVariable {
    const location = this.#locationOf("parameter", b);
    const scope = subprogramOf(location);
    const params = this.#functions.get(scope)?.params ?? [];
    const index = params.findIndex((param) => param.name === name);
    if (index < 0) {
      const hint =
        didYouMean(
          String(name),
          params.map((param) => param.name),
        ) || ' List it in the "params" of function.';
      throw new UsageError(`The debug info of ${scope.get("name")} has no parameter "${name}".${hint}`);
    }
    const { type } = params[index];
    const isMethod = scope.get("declaration") !== null;
    const isObject = isMethod && index === 0 && !(Number(scope.get("flags")) & debugFlag("StaticMember"));
    const [file, line, flags] = [scope.get("file"), scope.get("line"), isObject ? objectFlags() : 0];
    const fields = { name, arg: index + 1, scope, file, line, type: type.node, flags };
    const variable = { node: debugNode("DILocalVariable", fields), type };
    this.#setStorage(b, variable, storage);
    if ("address" in storage) moveIntoPrologue(b);
    return variable;
  }

  /**
   * Declares a local variable at the builder's location, and records where it is stored.
   * @example debug.local(b, "total", int, b.variable(i32.const(0)));
   */
  local(b: Builder, name: string, type: DebugType, storage: DebugStorage): DebugVariable {
    const location = this.#locationOf("local", b);
    const scope = parentOf(location);
    checkName("a variable", name);
    checkDebugType(`The type of "${name}"`, type);
    const fields = { name, scope, file: scope.get("file"), line: location.get("line"), type: type.node };
    const variable = { node: debugNode("DILocalVariable", fields), type };
    this.#setStorage(b, variable, storage);
    return variable;
  }

  /** Records a source-level label at the builder's position. */
  label(b: Builder, name: string): void {
    const location = this.#locationOf("label", b);
    const scope = parentOf(location);
    const fields = { scope, name: checkName("a label", name), file: scope.get("file"), line: location.get("line") };
    addRecord(b, new DebugRecordObject("label", [debugNode("DILabel", fields), location]));
  }

  /** Records a new value, from this point on, for a variable that was declared with `{ value }`. */
  setValue(b: Builder, variable: DebugVariable, value: Value): void {
    if (subprogramOf(variable.node) !== subprogramOf(this.#locationOf("setValue", b))) {
      throw new UsageError(`setValue: "${variable.node.get("name")}" is a variable of another function.`);
    }
    this.#setStorage(b, variable, { value });
  }

  /**
   * Describes a global variable, or a static local if `scope` is a function. Its source name defaults to its symbol
   * name.
   */
  global(variable: GlobalVariable, type: DebugType, options: DebugDeclaration & { name?: string } = {}): void {
    if (!(variable instanceof GlobalVariable) || variable.module !== this.module) {
      throw new UsageError(`global describes a variable of this module, not ${describeArgument(variable)}.`);
    }
    checkOptions("A global's debug info", options, [...DECLARATION_KEYS, "name"]);
    const { name = variable.name } = options;
    if (checkName("a global", name) === "") throw new UsageError('A global with no symbol needs a "name".');
    this.#checkSize(name, checkDebugType(`The type of "${name}"`, type), variable.valueType);
    const names = { name, linkageName: linkageNameOf(this.unit, name, variable.name) };
    const fields = {
      ...names,
      ...declaredAt(this, options),
      scope: scopeNode(options.scope) ?? this.#globalScope,
      type: type.node,
      isLocal: variable.isLocal,
    };
    const described = debugNode("DIGlobalVariable", fields, true);
    const node = debugNode("DIGlobalVariableExpression", { var: described, expr: this.#emptyExpression });
    variable.attachments = [...variable.attachments, new AttachmentObject("dbg", node)];
    addToList(this.unit, "globals", node);
  }

  #setStorage(b: Builder, { node, type }: DebugVariable, storage: DebugStorage): void {
    const name = String(node.get("name"));
    const isAddress = storage instanceof Object && "address" in storage;
    const held = isAddress ? storage.address : storage instanceof Value ? undefined : storage?.value;
    if (!(held instanceof Value) || (isAddress && held.type.kind !== "pointer")) {
      throw new UsageError(
        `Say where "${name}" is kept: in a variable from b.variable, { address: pointer } or { value }.`,
      );
    }
    this.#checkSize(name, type, isAddress ? allocatedType(held) : held.type);
    const operands = listOf<Metadata>(
      new ValueMetadata(held),
      node,
      this.#emptyExpression,
      this.#locationOf("local", b),
    );
    addRecord(b, new DebugRecordObject(isAddress ? "declare" : "value", operands));
  }

  /** A debugger would show what lies beyond the variable, or only a part of it. */
  #checkSize(name: string, type: DebugType, holder: Type | undefined): void {
    if (holder === undefined || !isSized(holder) || isScalable(holder) || !type.size) return;
    const size = this.module.dataLayout.sizeOf(holder);
    const isScalar = holder.kind !== "struct" && holder.kind !== "array";
    if (isScalar ? size === type.size : size >= type.size) return;
    throw new UsageError(`"${name}" is kept in ${holder}, of ${size} bytes, but its debug type has ${type.size}.`);
  }

  #locate(position: DebugPosition, scope: MetadataNode, inlinedAt: MetadataField): MetadataNode {
    if (position?.line === undefined) throw new UsageError("A source position needs a line, as in { line: 12 }.");
    return locationNode(checkLine(position.line), checkColumn(position.column), scope, inlinedAt);
  }

  /** The builder's location; the function's first line if the builder has none, or has one from another function. */
  #locationOf(operation: string, b: Builder): MetadataNode {
    const { function: fn, location } = this.#checkBuilder(operation, b);
    const subprogram = fn.getMetadata("dbg");
    if (subprogram === undefined) {
      throw new UsageError(`${operation}: @${spellName(fn.name)} has no debug info. Call debug.function(b, …) first.`);
    }
    if (location !== undefined && subprogramOf(outermost(location)) === subprogram) return location;
    return locationNode(subprogram.get("line") as number, 0, subprogram, null);
  }

  #checkBuilder(operation: string, b: Builder): Builder {
    if (b?.module === this.module && "position" in b) return b;
    throw new UsageError(
      `${operation}: the first argument must be a builder of this module, not ${describeArgument(b)}.`,
    );
  }
}

function within<R>(b: Builder, location: MetadataNode, emit: () => R): R {
  const outer = b.location;
  b.location = location;
  try {
    const result = emit();
    refuseAsync(b, result);
    return result;
  } finally {
    b.location = outer;
  }
}
