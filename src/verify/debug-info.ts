// How debug info fits the function that it describes. Every problem here is a warning: LLVM drops the debug info.

import { isIntrinsic } from "../analysis/calls.ts";
import { isInstruction } from "../analysis/operands.ts";
import { inSameScope, isNode } from "../analysis/scopes.ts";
import { debugNodes } from "../ir/debug-nodes.ts";
import { dwarfOperations } from "../ir/dwarf.ts";
import { Argument, IRFunction } from "../ir/function.ts";
import type { Instruction } from "../ir/instruction.ts";
import { type DebugRecord, type MetadataField, MetadataNode, ValueMetadata } from "../ir/metadata.ts";
import type { Checker } from "./checker.ts";
import { describeNode, fragmentViolation } from "./debug-nodes.ts";
import { foreignValueViolation } from "./metadata.ts";
import { mayBeSameMetadata } from "./queries/metadata.ts";
import type { Violation } from "./violation.ts";

/** Checks the `!dbg` of a function. */
export function checkSubprogram(checker: Checker, subject: IRFunction, node: MetadataNode): void {
  checker.roots.debug.push(node);
  if (subject.isDeclaration) checker.warn(subject, node.distinct && "the !dbg of a declaration cannot be distinct");
  else if (node.kind !== "DISubprogram" || !node.distinct) {
    checker.warn(subject, "the !dbg of a function must be a distinct DISubprogram");
  } else {
    const other = checker.subprograms.get(node) ?? subject;
    checker.subprograms.set(node, subject);
    if (other === subject) return;
    checker.warn(subject, `${describeNode(node)} describes more than one function: ${checker.name(other)} too`);
  }
}

const VALUE = "value";
const VARIABLE_OPERANDS = [VALUE, "DILocalVariable", "DIExpression"];
const RECORD_OPERANDS: Readonly<Record<DebugRecord["kind"], readonly string[]>> = {
  declare: [...VARIABLE_OPERANDS, "DILocation"],
  declare_value: [...VARIABLE_OPERANDS, "DILocation"],
  value: [...VARIABLE_OPERANDS, "DILocation"],
  assign: [...VARIABLE_OPERANDS, "DIAssignID", VALUE, "DIExpression", "DILocation"],
  label: ["DILabel", "DILocation"],
};

function fitsOperand(operand: MetadataField | undefined, wanted: string): boolean {
  if (!(operand instanceof MetadataNode)) return wanted === VALUE && operand instanceof ValueMetadata;
  return wanted === VALUE ? operand.kind === "DIArgList" || operand.fields.length === 0 : operand.kind === wanted;
}

const isLocation = ({ schema }: MetadataNode): boolean => schema === debugNodes.DILocation;

const INTERPOSABLE = ["weak", "linkonce"];

/** Checks the locations and debug records of one function after another. */
export class DebugInfoChecker {
  private readonly checker: Checker;
  private subprogram: MetadataNode | undefined = undefined;
  /** Neighbouring instructions mostly share these. */
  private lastLocation: MetadataNode | undefined = undefined;
  private lastScope: MetadataField | undefined = undefined;
  private strangers: Set<MetadataNode> | undefined = undefined;
  /** The variable that describes each argument, by its number. */
  private parameters: (MetadataNode | undefined)[] = [];

  constructor(checker: Checker) {
    this.checker = checker;
  }

  enter(owner: IRFunction): void {
    const node = owner.attachments.length === 0 ? undefined : owner.getMetadata("dbg");
    this.lastLocation = this.lastScope = this.strangers = undefined;
    this.parameters = [];
    this.subprogram = node?.kind === "DISubprogram" ? node : undefined;
  }

  checkLocation(instruction: Instruction, location: MetadataNode): void {
    const last = this.lastLocation;
    if (location === last) return;
    this.lastLocation = location;
    // No rule is about a location's numbers, so most locations need no second look.
    if (last === undefined || !isLocation(location) || !isLocation(last) || !inSameScope(location, last)) {
      this.checkNewScope(instruction, location);
    }
  }

  private checkNewScope(instruction: Instruction, location: MetadataNode): void {
    const { checker } = this;
    checker.roots.debug.push(location);
    if (!isLocation(location)) {
      checker.warn(instruction, `!dbg must be a DILocation, not a ${location.kind}`);
      return;
    }
    const scope = checker.scopes.outermostScope(location);
    if (scope === this.lastScope || this.subprogram === undefined) return;
    this.lastScope = scope;
    const found = checker.scopes.subprogramOf(scope);
    if (found === undefined || found === this.subprogram || this.strangers?.has(found)) return;
    this.strangers = (this.strangers ?? new Set()).add(found);
    checker.warn(instruction, `its location is in another function, ${describeNode(found)}, and has no inlinedAt here`);
  }

  /** The inliner needs a call's location to build those of the code that it brings in. */
  callViolation({ location, first: callee }: Instruction): Violation {
    if (this.subprogram === undefined || location !== undefined || !(callee instanceof IRFunction)) return undefined;
    const canInline = !callee.isDeclaration && !INTERPOSABLE.includes(callee.linkage);
    return canInline && callee.getMetadata("dbg") && "a call between functions with debug info needs a !dbg location";
  }

  checkAttachments(instruction: Instruction): void {
    const { checker } = this;
    for (const { kind, node } of instruction.attachments) {
      if (kind === "llvm.loop") {
        for (const field of node.fields) if (isNode(field, "DILocation")) this.checkLocation(instruction, field);
      } else if (kind === "DIAssignID") {
        const assigns =
          isInstruction(instruction, "alloca", "store") || (instruction.isCall && isIntrinsic(instruction.first));
        checker.warn(instruction, !assigns && "!DIAssignID is for allocas, stores and intrinsics that write memory");
      }
    }
  }

  checkRecord(instruction: Instruction, record: DebugRecord): void {
    const { checker } = this;
    const { operands } = record;
    const violation = this.recordViolation(instruction, record);
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index];
      checker.error(instruction, foreignValueViolation(checker, instruction, operand));
      if (operand instanceof MetadataNode && operand !== this.lastLocation) checker.roots.debug.push(operand);
    }
    if (violation) checker.warn(instruction, `in the #dbg_${record.kind} before it, ${violation}`);
  }

  private recordViolation(instruction: Instruction, { kind, operands }: DebugRecord): Violation {
    const { checker } = this;
    if (instruction.opcode === "phi") return "the record is among the phis; it must follow them";
    const wanted = RECORD_OPERANDS[kind];
    for (let index = 0; index < wanted.length; index++) {
      if (!fitsOperand(operands[index], wanted[index])) return `operand ${index + 1} must be a ${wanted[index]}`;
    }

    const location = operands[wanted.length - 1] as MetadataNode;
    const subject = operands[kind === "label" ? 0 : 1] as MetadataNode;
    this.checkLocation(instruction, location);
    const declaredIn = checker.scopes.subprogramOf(subject.get("scope"));
    const locatedIn = checker.scopes.subprogramOf(location.get("scope"));
    if (declaredIn && locatedIn && !mayBeSameMetadata(declaredIn, locatedIn)) {
      return `${describeNode(subject)} and the location are in different subprograms`;
    }
    if (kind === "label") return undefined;
    return (
      valueViolation(kind, operands[0], operands[2] as MetadataNode) ||
      fragmentViolation(subject, operands[2]) ||
      (location.get("inlinedAt") === null && this.parameterViolation(subject))
    );
  }

  private parameterViolation(variable: MetadataNode): Violation {
    const number = variable.get("arg") as number;
    if (number === 0 || this.subprogram === undefined) return undefined;
    const earlier = this.parameters[number] ?? variable;
    this.parameters[number] = variable;
    if (mayBeSameMetadata(earlier, variable)) return undefined;
    return `${describeNode(variable)} and ${describeNode(earlier)} both describe argument ${number}`;
  }
}

function valueViolation(kind: DebugRecord["kind"], operand: MetadataField, expression: MetadataNode): Violation {
  const value = operand instanceof ValueMetadata ? operand.value : undefined;
  if (kind === "declare" && value !== undefined && value.type.kind !== "pointer" && value.type.kind !== "integer") {
    return `the address must be a pointer or an integer, not ${value.type}`;
  }
  if (expression.fields.length === 0 || expression.fields[0] !== dwarfOperations.code("DW_OP_LLVM_entry_value"))
    return undefined;
  const isKept =
    value instanceof Argument
      ? value.attributes.has("swiftasync")
      : value?.kind === "undef" || value?.kind === "poison";
  return !isKept && "an entry value can describe only a swiftasync argument";
}
