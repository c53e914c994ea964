// Gives a declaration or definition its lowered signature.
import { inMemory, type Operand } from "../../abi/emit/coerce.ts";
import { copyBytes, type Place, storeScalar, temporary } from "../../abi/emit/memory.ts";
import { receiveArgument, resultPlace, returnOperand } from "../../abi/emit/prologue.ts";
import { Builder } from "../../build/builder.ts";
import type { Module } from "../../build/module.ts";
import type { AttributeList } from "../../ir/attributes.ts";
import type { Block } from "../../ir/block.ts";
import { type Argument, IRFunction } from "../../ir/function.ts";
import { Instruction } from "../../ir/instruction.ts";
import { OPCODES } from "../../ir/opcodes.ts";
import { replaceAllUses } from "../../ir/uses.ts";
import { Value } from "../../ir/value.ts";
import type { Reading, ReadValue } from "./reading.ts";
import { fromC, pointee, toC } from "./values.ts";

/** Replaces a function by one of the lowered type, which takes over its name, body and uses. */
export function rewriteFunction(
  module: Module,
  old: IRFunction,
  reading: Reading,
  attributes: AttributeList,
): IRFunction {
  const { type, callingConvention } = reading.lowered.prototype;
  const fn = module.adopt(new IRFunction(module, "", type, old.type.addressSpace));
  const { linkage, visibility, dllStorage, unnamedAddr, dsoLocal, partition, section, comdat, align, gc } = old;
  Object.assign(fn, { linkage, visibility, dllStorage, unnamedAddr, dsoLocal, partition, section, comdat, align, gc });
  const { personality, prefix, prologue, attachments } = old;
  Object.assign(fn, { personality, prefix, prologue, attachments, callingConvention, attributes });
  if (!old.isDeclaration) moveBody(new Builder(module), old, fn, reading);
  replaceAllUses(old, fn);
  const { name } = old;
  old.erase();
  fn.name = name;
  return fn;
}

function moveBody(b: Builder, old: IRFunction, fn: IRFunction, reading: Reading): void {
  const { lowered, result } = reading;
  const { classification, prototype } = lowered;
  // Uses are indexed by function, so the parameters' go to stand-ins that move with the body.
  const standIns = old.params.map(standInFor);
  fn.takeBody(old);
  const returns = fn.instructions.filter(({ opcode }) => opcode === "ret");
  b.positionBefore(fn.entry?.first as Instruction);

  const destination = resultPlace(b, lowered);
  const written = result.inMemory ? ownObject(b, result, destination) : undefined;
  // A tail call must not be given the address of a local, which the result now is.
  if (written && written !== destination) {
    for (const call of fn.instructions) if (call.opcode === "call" && call.tail === "tail") call.tail = undefined;
  }
  const values = reading.args.map((read, index) => {
    const { name } = old.params[index + (written ? 1 : 0)];
    const operand = receiveArgument(b, lowered, classification.args[index], prototype.ranges[index], name || undefined);
    return read.inMemory ? ownObject(b, read, inMemory(b, operand, read.cType), true).address : fromC(b, read, operand);
  });
  if (written) values.unshift(written.address);
  for (const [index, standIn] of standIns.entries()) {
    replaceAllUses(standIn, values[index]);
    standIn.erase();
  }

  for (const ret of returns) {
    b.positionBefore(ret);
    b.location = ret.location;
    const { type } = classification.result;
    const value = written?.address ?? ret.operands[0];
    const operand = value && deliver(b, toC(b, result, value, type, destination), result, destination);
    const returned = operand && returnOperand(b, lowered, operand);
    ret.resetOperands(returned ? [returned] : []);
  }
}

function standInFor(param: Argument): Instruction {
  const entry = param.function.entry as Block;
  const standIn = Instruction.of(OPCODES.freeze, param.type, [param.type.poison()]);
  entry.insert(standIn, entry.first);
  replaceAllUses(param, standIn);
  return standIn;
}

/** Memory for the body's `byval` or `sret` pointer: `offered` if that is aligned as the body assumes. */
function ownObject(b: Builder, read: ReadValue, offered: Place | undefined, isFilled = false): Place {
  const { align } = pointee(b, read, b.function);
  if (offered && offered.align >= align) return offered;
  const place = temporary(b, read.cType, undefined, align);
  if (offered && isFilled) copyBytes(b, place, offered, b.module.dataLayout.sizeOf(read.type));
  return place;
}

/** Puts a scalar that returns in memory there. */
function deliver(b: Builder, operand: Operand, { cType }: ReadValue, destination: Place | undefined): Operand {
  if (destination === undefined || !(operand instanceof Value)) return operand;
  storeScalar(b, destination, cType, operand);
  return destination;
}
