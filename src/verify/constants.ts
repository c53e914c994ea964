import { isIntrinsic } from "../analysis/calls.ts";
import type { Block } from "../ir/block.ts";
import { ConstantExpression } from "../ir/constant-expression.ts";
import { CompoundConstant } from "../ir/constants.ts";
import { GlobalValue } from "../ir/globals.ts";
import type { Value } from "../ir/value.ts";
import type { Checker, Subject } from "./checker.ts";
import { addressWidthViolation } from "./instructions.ts";
import type { Violation } from "./violation.ts";

/** Checks a constant that `user` holds, and all that it is made of. */
export function checkConstant(checker: Checker, user: Subject, constant: Value, mayBeIntrinsic = false): void {
  if (constant instanceof GlobalValue) checker.error(user, referenceViolation(checker, constant, mayBeIntrinsic));
  if (!(constant instanceof CompoundConstant) || checker.seenConstants.has(constant)) return;

  const pending: CompoundConstant[] = [constant];
  checker.seenConstants.add(constant);
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (next instanceof ConstantExpression) checker.error(user, expressionViolation(checker, next));
    for (const operand of next.operands) {
      if (operand instanceof GlobalValue) checker.error(user, referenceViolation(checker, operand, false));
      else if (operand instanceof CompoundConstant && !checker.seenConstants.has(operand)) {
        checker.seenConstants.add(operand);
        pending.push(operand);
      }
    }
  }
}

function referenceViolation(checker: Checker, global: GlobalValue, mayBeIntrinsic: boolean): Violation {
  if (global.module !== checker.module) {
    return `${checker.name(global)} belongs to another module; declare it in this one, or link the two`;
  }
  if (!checker.module.owns(global)) return `${checker.name(global)} was erased from the module`;
  if (mayBeIntrinsic || !global.symbol.startsWith("llvm.")) return undefined;
  if (isReservedList(global)) return `${checker.name(global)} is reserved for LLVM, and cannot be used as an operand`;
  return isIntrinsic(global) && `the intrinsic ${checker.name(global)} has no address; it can only be called`;
}

export function isReservedList(global: GlobalValue): boolean {
  return global.kind === "variable" && /^llvm\.(global_ctors|global_dtors|used|compiler\.used)$/.test(global.name);
}

function expressionViolation(checker: Checker, expression: ConstantExpression): Violation {
  const { opcode, operands, type } = expression;
  if (opcode === "ptrtoaddr") return addressWidthViolation(checker, operands[0].type, type);
  if (opcode === "ptrauth") {
    const symbol = operands[4];
    const isWrong = symbol !== undefined && !(symbol instanceof GlobalValue) && symbol.kind !== "zero";
    return isWrong && "the deactivation symbol of ptrauth must be a global or null";
  }
  if (opcode !== "blockaddress") return undefined;
  const block = operands[1] as Block;
  if (block.function.released) return undefined;
  if (!block.isPlaced) return `blockaddress names ${checker.name(block)}, which is not in its function`;
  return block.previous === undefined && `blockaddress cannot name the entry block of ${checker.name(block.function)}`;
}
