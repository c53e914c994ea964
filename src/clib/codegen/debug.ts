// Debug info for compiled C.
import type { Place } from "../../abi/emit/memory.ts";
import type { DebugFunction, DebugInfo } from "../../build/debug/debug-info.ts";
import type { DebugType } from "../../build/debug/type.ts";
import { c } from "../../c/constructors.ts";
import { debugTypeOf } from "../../c/debug-types.ts";
import type { FunctionDeclaration, VariableDeclaration } from "../../c/parse/entities.ts";
import type { Source } from "../../c/parse/source.ts";
import { type Block, type FunctionBody, hasVariableSize, type LocalVariable } from "../../c/syntax/tree.ts";
import type { CType } from "../../c/types.ts";
import type { GlobalVariable } from "../../ir/globals.ts";
import type { Frame } from "./frame.ts";
import { lengthAddress } from "./variable-lengths.ts";

/** LLVM keeps 16 bits of a column, and takes 0 as "unknown". */
const MAX_COLUMN = 0xffff;

function positionOf(source: Source, offset: number): { file: string; line: number; column: number } {
  const { file, line = 0, column = 0 } = source.position(offset);
  return { file, line, column: column > MAX_COLUMN ? 0 : column };
}

export class UnitDebug {
  readonly info: DebugInfo;
  readonly source: Source;
  private readonly functions = new Map<FunctionDeclaration, DebugFunction>();

  constructor(info: DebugInfo, source: Source) {
    this.info = info;
    this.source = source;
  }

  /** Describes the function that a frame is for. */
  function(f: Frame, declaration: FunctionDeclaration, body: FunctionBody): FunctionDebug {
    const { info } = this;
    const { name, type } = declaration;
    const { file, line } = positionOf(this.source, declaration.definitionOffset);
    const params = body.params.map((param, index) => ({
      name: param.name || `#${index + 1}`,
      type: debugTypeOf(info, param.type),
    }));
    const returns = type.returns.kind === "void" ? undefined : debugTypeOf(info, type.returns);
    this.functions.set(declaration, info.function(f.b, { name, file, line, returns, params, variadic: type.variadic }));
    return new FunctionDebug(this, f);
  }

  global(global: GlobalVariable, { name, type, owner, definitionOffset }: VariableDeclaration): void {
    if (name === "") return;
    const { file, line } = positionOf(this.source, definitionOffset);
    this.info.global(global, debugTypeOf(this.info, type), {
      name,
      file,
      line,
      scope: owner && this.functions.get(owner),
    });
  }
}

export class FunctionDebug {
  private readonly info: DebugInfo;
  private readonly source: Source;
  private readonly f: Frame;
  /** The offset that the builder's location was made for, and that location. */
  private offset = -1;
  private location: unknown;

  constructor({ info, source }: UnitDebug, f: Frame) {
    this.info = info;
    this.source = source;
    this.f = f;
  }

  at(offset: number): void {
    const { b } = this.f;
    if (offset === this.offset && b.location === this.location) return;
    this.info.at(b, positionOf(this.source, offset));
    this.offset = offset;
    this.location = b.location;
  }

  /** A block that declares nothing needs no scope of its own. */
  block({ body, offset }: Block, emit: () => void): void {
    const declares = body.some(({ kind }) => kind === "declaration" || kind === "cleanup");
    if (declares) this.info.block(this.f.b, positionOf(this.source, offset), emit);
    else emit();
  }

  /** Call it when all have their values. The code so far is the prologue, which a breakpoint must come after. */
  parameters(params: readonly LocalVariable[]): void {
    const { b, variables } = this.f;
    for (const instruction of b.block.instructions) instruction.location = undefined;
    for (const param of params) {
      const place = variables.get(param);
      if (place && param.name !== "") this.info.parameter(b, param.name, place);
    }
  }

  local({ name, type }: LocalVariable, place: Place): void {
    if (name !== "") this.info.local(this.f.b, name, this.typeOf(type), place);
  }

  label(name: string): void {
    this.info.label(this.f.b, name);
  }

  /** A debugger reads each variable length from a variable of its own. */
  private typeOf(type: CType): DebugType {
    const { info, f } = this;
    if (!hasVariableSize(type)) return debugTypeOf(info, type);
    const elements = [];
    let inner = type;
    for (; inner.kind === "array" && hasVariableSize(inner); inner = inner.element) {
      const address = inner.variableLength && lengthAddress(f, inner.variableLength);
      const count = address ? info.local(f.b, "__length", debugTypeOf(info, c.size_t), { address }) : inner.length;
      elements.push(info.node("DISubrange", { count }));
    }
    return info.type(info.node("DICompositeType", { tag: "array_type", baseType: debugTypeOf(info, inner), elements }));
  }
}
