import type { Block } from "../../ir/block.ts";
import { formatCallingConvention } from "../../ir/calling-conventions.ts";
import type { IRFunction } from "../../ir/function.ts";
import {
  type GlobalAlias,
  GlobalIFunc,
  type GlobalObject,
  type GlobalValue,
  type GlobalVariable,
  SANITIZER_FLAGS,
} from "../../ir/globals.ts";
import { flattenRecords } from "../../ir/record-list.ts";
import type { Value } from "../../ir/value.ts";
import { Literal } from "../../support/byte-writer.ts";
import { printDebugRecords, putInstruction } from "./instruction.ts";
import { COMMA, NEWLINE, type Printer, SPACE } from "./printer.ts";

const LABEL_END = new Literal(":\n");

/** Writes linkage, visibility and the like, each with a space after it. */
function printLinkage({ out }: Printer, global: GlobalValue): void {
  const { linkage, visibility, dllStorage } = global;
  if (linkage !== "external") out.ascii(`${linkage} `);
  const isImplied = global.isLocal || (visibility !== "default" && linkage !== "extern_weak");
  if (global.dsoLocal && !isImplied) out.ascii("dso_local ");
  if (visibility !== "default") out.ascii(`${visibility} `);
  if (dllStorage !== undefined) out.ascii(`${dllStorage} `);
}

function printHeading(printer: Printer, global: GlobalValue): void {
  const { out } = printer;
  const { threadLocal, unnamedAddr } = global;
  printer.globalName(global);
  out.ascii(global.isDeclaration && global.linkage === "external" ? " = external " : " = ");
  printLinkage(printer, global);
  if (threadLocal !== undefined)
    out.ascii(threadLocal === "generaldynamic" ? "thread_local " : `thread_local(${threadLocal}) `);
  if (unnamedAddr !== undefined) out.ascii(`${unnamedAddr} `);
}

function printQuotedProperty({ out }: Printer, lead: string, text: string | undefined): void {
  if (text === undefined || text === "") return;
  out.ascii(lead);
  out.quoted(text);
}

function printComdatAndAlignment({ out }: Printer, global: GlobalObject, separator: string): void {
  const { comdat, align } = global;
  if (comdat !== undefined) out.ascii(`${separator}comdat`);
  if (comdat !== undefined && comdat.name !== global.name) {
    out.ascii("($");
    out.name(comdat.name);
    out.ascii(")");
  }
  if (align !== undefined) out.ascii(`${separator}align ${align}`);
}

function printSanitizerFlags({ out }: Printer, { sanitizers }: GlobalVariable): void {
  for (const flag of SANITIZER_FLAGS) if (sanitizers.includes(flag)) out.ascii(`, ${flag}`);
}

export function printVariable(printer: Printer, variable: GlobalVariable): void {
  const { out } = printer;
  const { addressSpace } = variable.type;
  printHeading(printer, variable);
  if (addressSpace !== 0) out.ascii(`addrspace(${addressSpace}) `);
  if (variable.externallyInitialized) out.ascii("externally_initialized ");
  out.ascii(variable.constant ? "constant " : "global ");
  if (variable.initializer === undefined) printer.type(variable.valueType);
  else printer.typed(variable.initializer);
  printQuotedProperty(printer, ", section ", variable.section);
  printQuotedProperty(printer, ", partition ", variable.partition);
  printQuotedProperty(printer, ", code_model ", variable.codeModel);
  if (variable.sanitizers.length > 0) printSanitizerFlags(printer, variable);
  printComdatAndAlignment(printer, variable, ", ");
  printer.attachments(variable.attachments, ", ");
  printer.attributeGroup(variable.attributes);
  out.byte(NEWLINE);
}

export function printIndirectSymbol(printer: Printer, symbol: GlobalAlias | GlobalIFunc): void {
  const target = symbol.operand(0) as Value;
  printHeading(printer, symbol);
  printer.out.ascii(`${symbol.kind} `);
  printer.type(symbol.valueType);
  printer.out.literal(COMMA);
  // LLVM reads these four with no type before them, and only so.
  const isBare =
    "opcode" in target && ["bitcast", "getelementptr", "addrspacecast", "inttoptr"].includes(String(target.opcode));
  if (isBare) printer.operand(target);
  else printer.typed(target);
  printQuotedProperty(printer, ", partition ", symbol.partition);
  if (symbol instanceof GlobalIFunc) printer.attachments(symbol.attachments, ", ");
  printer.out.byte(NEWLINE);
}

function printParameters(printer: Printer, fn: IRFunction): void {
  const { out } = printer;
  out.ascii("(");
  for (let index = 0; index < fn.params.length; index++) {
    const param = fn.params[index];
    const attributes = fn.attributes.param(index);
    if (index > 0) out.literal(COMMA);
    printer.type(param.type);
    if (!attributes.isEmpty) {
      out.byte(SPACE);
      out.literal(printer.attributeLiteral(attributes));
    }
    if (fn.isDeclaration) continue;
    out.byte(SPACE);
    printer.operand(param);
  }
  if (fn.functionType.variadic) out.ascii(fn.params.length > 0 ? ", ..." : "...");
  out.ascii(")");
}

function printSignature(printer: Printer, fn: IRFunction): void {
  const { out } = printer;
  const { addressSpace } = fn.type;
  printLinkage(printer, fn);
  if (fn.callingConvention !== "ccc") out.ascii(`${formatCallingConvention(fn.callingConvention)} `);
  printer.attributes(fn.attributes.result);
  printer.type(fn.functionType.returns);
  out.byte(SPACE);
  printer.globalName(fn);
  printParameters(printer, fn);
  if (fn.unnamedAddr !== undefined) out.ascii(` ${fn.unnamedAddr}`);
  if (addressSpace !== 0 || fn.module.workingLayout.programAddressSpace !== 0) out.ascii(` addrspace(${addressSpace})`);
  printer.attributeGroup(fn.attributes.function);
  printQuotedProperty(printer, " section ", fn.section);
  printQuotedProperty(printer, " partition ", fn.partition);
  printComdatAndAlignment(printer, fn, " ");
  if (fn.preferredAlign !== undefined) printer.out.ascii(` prefalign(${fn.preferredAlign})`);
  printQuotedProperty(printer, " gc ", fn.gc);
  if (fn.operandCount > 0) printFunctionOperands(printer, fn);
}

function printFunctionOperands(printer: Printer, fn: IRFunction): void {
  for (const property of ["prefix", "prologue", "personality"] as const) {
    const value = fn[property];
    if (value === undefined) continue;
    printer.out.ascii(` ${property} `);
    printer.typed(value);
  }
}

export function printBlock(printer: Printer, block: Block): void {
  const { out, view } = printer;
  const label = printer.locals.ofBlock(block) ?? 0;
  if (typeof label !== "number" || block.previous !== undefined) {
    printer.label(label);
    out.literal(LABEL_END);
  }
  for (let instruction = block.first; instruction !== undefined; instruction = instruction.next) {
    if (instruction.extras !== null) printDebugRecords(printer, instruction.debugRecords);
    const end = putInstruction(printer, out.reserve(), instruction);
    view.setUint8(end, NEWLINE);
    out.position = end + 1;
  }
  if (block.trailingRecords !== null) printDebugRecords(printer, flattenRecords(block.trailingRecords));
}

export function printFunction(printer: Printer, fn: IRFunction): void {
  const { out } = printer;
  fn.checkNotReleased();
  if (fn.isDeclaration) {
    out.ascii("declare");
    printer.attachments(fn.attachments, " ");
    out.byte(SPACE);
    printSignature(printer, fn);
    out.byte(NEWLINE);
    return;
  }
  printer.locals.load(fn);
  out.ascii("define ");
  printSignature(printer, fn);
  printer.attachments(fn.attachments, " ");
  out.ascii(" {");
  for (let block = fn.firstBlock; block !== undefined; block = block.next) {
    out.byte(NEWLINE);
    printBlock(printer, block);
  }
  out.ascii("}\n");
  printer.locals.unload();
}
