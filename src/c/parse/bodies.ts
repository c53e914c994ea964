// The bodies of functions (C23 6.9.2).
import { isComplete } from "../constraints.ts";
import { parameterType } from "../resolve.ts";
import { spell } from "../spell.ts";
import {
  type Expression,
  type FunctionBody,
  type Label,
  type LocalVariable,
  localVariable,
  type Statement,
  type SwitchCase,
} from "../syntax/tree.ts";
import type { CParameter, CType } from "../types.ts";
import type { FunctionDeclaration, VariableDeclaration } from "./entities.ts";
import { Jumps } from "./jumps.ts";
import { declareLocally } from "./locals.ts";
import type { Parser } from "./parser.ts";
import { parseBlockItems } from "./statements.ts";

/** The `switch` whose cases are being read. */
export interface OpenSwitch {
  readonly type: CType;
  readonly cases: SwitchCase[];
  readonly exit: Label;
  otherwise: Label | undefined;
}

/** What the parser knows of the function that it is in. */
export class OpenFunction {
  /** Absent in the expansion of a macro, which goes into a function that is not written in C. */
  readonly declaration: FunctionDeclaration | undefined;
  readonly jumps: Jumps;
  readonly foreignCallees = new Set<string>();
  readonly usedStatics: VariableDeclaration[] = [];
  breakTo: Label | undefined = undefined;
  continueTo: Label | undefined = undefined;
  switch: OpenSwitch | undefined = undefined;
  hasTailCall = false;

  constructor(p: Parser, declaration: FunctionDeclaration | undefined) {
    this.declaration = declaration;
    this.jumps = new Jumps(p);
  }
}

/** The parameters of a definition, and the array lengths in their types, which are evaluated on entry. */
export interface Parameters {
  readonly params: readonly CParameter[];
  readonly lengths: readonly Expression[];
}

const parameterVariables = new WeakMap<CParameter, LocalVariable>();

/** A parameter as a variable. The lengths of later parameters and the body must both get the same one. */
export function variableOf(p: Parser, param: CParameter, offset: number): LocalVariable {
  let variable = parameterVariables.get(param);
  if (!variable) {
    const type = param.type.kind === "va_list" ? parameterType(param.type, p.target) : param.type;
    variable = localVariable(param.name ?? "", type, offset);
    parameterVariables.set(param, variable);
  }
  return variable;
}

/** Reads a body, from its opening brace. */
export function parseBody(p: Parser, declaration: FunctionDeclaration, { params, lengths }: Parameters): FunctionBody {
  const offset = declaration.definitionOffset;
  const { returns } = declaration.type;
  if (returns.kind !== "void" && !isComplete(returns)) {
    throw p.error(`'${declaration.name}' returns '${spell(returns)}', which is only declared`, offset);
  }
  const open = new OpenFunction(p, declaration);
  p.function = open;
  p.blocks.enter();
  const variables = params.map((param) => variableOf(p, param, offset));
  for (const variable of variables) {
    const { name, type } = variable;
    if (!isComplete(type)) throw p.error(`the parameter '${name}' is '${spell(type)}', which has no size`, offset);
    if (name !== "") declareLocally(p, name, variable, offset);
  }
  const prologue = lengths.map((value): Statement => ({ kind: "expression", offset, value }));
  p.expect("{");
  const statements = parseBlockItems(p, prologue);
  const end = p.offset;
  p.expect("}");
  open.jumps.check();
  const { labels, addressed } = open.jumps;
  return {
    params: variables,
    statements,
    labels,
    addressedLabels: addressed,
    foreignCallees: open.foreignCallees,
    usedStatics: open.usedStatics,
    hasTailCall: open.hasTailCall,
    end,
  };
}
