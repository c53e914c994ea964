import { callingConventionSince } from "../../ir/calling-conventions.ts";
import { isScalable } from "../../ir/data-layout.ts";
import type { Instruction } from "../../ir/instruction.ts";
import { type Attachment, MetadataNode } from "../../ir/metadata.ts";
import { FAST_MATH_BITS, flagsAsOf, OPCODES, type OpcodeInfo } from "../../ir/opcodes.ts";
import { atomicRmwSince } from "../../ir/since.ts";
import type { Type } from "../../ir/types.ts";
import { variantOf } from "../../ir/variant.ts";
import { ATTACHMENTS_SINCE, BUNDLES_SINCE, SINCE, TARGET_TYPES_SINCE } from "../../ir/versions.ts";
import type { OlderAttributes } from "./attributes.ts";
import type { Downgrade } from "./context.ts";

export function olderOpcode(context: Downgrade, info: OpcodeInfo): OpcodeInfo {
  if (!context.lacks(info.since)) return info;
  // It gives the same bits, and only promises the optimiser less.
  if (info === OPCODES.ptrtoaddr) return OPCODES.ptrtoint;
  return context.refuse(`the instruction ${info.name} needs LLVM ${info.since} or later`);
}

/** Refuses a type that the version does not have. */
export function checkType(context: Downgrade, type: Type): void {
  if (type.kind === "target") context.require(TARGET_TYPES_SINCE.get(type.name), `the type ${type}`);
  else if (type.kind === "function") for (const part of type.parts) checkType(context, part);
  else if (type.kind === "array") {
    if (isScalable(type)) context.require(SINCE.scalableArray, `the type ${type}`);
    checkType(context, type.element);
  }
}

export function olderAttachments(context: Downgrade, attachments: readonly Attachment[]): readonly Attachment[] {
  if (attachments.length === 0) return attachments;
  return attachments.flatMap(({ kind, node }) => {
    if (context.lacks(ATTACHMENTS_SINCE.get(kind))) return [];
    if (kind !== "prof") return [{ kind, node }];
    const [label, origin] = node.fields;
    if (label === "unknown" && context.lacks(SINCE.unknownWeights)) return [];
    if (origin !== "expected" || !context.lacks(SINCE.expectedWeights)) return [{ kind, node }];
    return [{ kind, node: new MetadataNode(null, node.fields.toSpliced(1, 1), false) }];
  });
}

export function downgradeInstruction(context: Downgrade, instruction: Instruction, attributes: OlderAttributes): void {
  const { info, type, extras } = instruction;
  checkType(context, type);
  const olderInfo = info.since === undefined ? info : olderOpcode(context, info);
  instruction.variant = variantOf(olderInfo, flagsAsOf(info, instruction.bits, context.llvm), instruction.detail);
  if (type.kind === "struct" && context.lacks(SINCE.floatStructHints)) instruction.bits &= ~FAST_MATH_BITS;
  if (extras !== null) extras.attachments = olderAttachments(context, extras.attachments);
  switch (info.form) {
    case "call":
      downgradeCall(context, instruction, attributes);
      break;
    case "alloca":
      checkInMemory(context, instruction.elementType);
      break;
    case "load":
    case "store": {
      const accessed = info.form === "load" ? type : instruction.operand(0).type;
      checkInMemory(context, accessed);
      if (instruction.ordering !== undefined && accessed.kind === "vector") {
        context.require(SINCE.vectorAtomicAccess, `an atomic ${info.name} of a vector`);
      }
      break;
    }
    case "atomicrmw": {
      const what = `atomicrmw ${instruction.operation}${type.kind === "vector" ? " on a vector" : ""}`;
      context.require(atomicRmwSince(instruction), what);
    }
  }
}

function checkInMemory(context: Downgrade, type: Type): void {
  checkType(context, type);
  if (type.kind === "struct" && isScalable(type)) context.require(SINCE.scalableStructInMemory, `${type} in memory`);
}

function downgradeCall(context: Downgrade, call: Instruction, attributes: OlderAttributes): void {
  const { site } = call;
  const { callingConvention, functionType } = site;
  if (callingConvention !== "ccc") {
    context.require(callingConventionSince(callingConvention), `the calling convention ${callingConvention}`);
  }
  for (const { tag } of site.bundles) context.require(BUNDLES_SINCE.get(tag), `the operand bundle "${tag}"`);
  const older = attributes.list(site.attributes, functionType.parts);
  if (older !== site.attributes) call.detail = { ...site, attributes: older };
}
