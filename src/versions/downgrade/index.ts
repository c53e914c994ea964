// Turns a module into one that an older LLVM reads with the same meaning. The printer is given an edited copy,
// which may hold spellings that later versions no longer have.

import { callingConventionSince } from "../../ir/calling-conventions.ts";
import { copyModule } from "../../ir/copy-module.ts";
import { DataLayout } from "../../ir/data-layout.ts";
import { IRFunction } from "../../ir/function.ts";
import { type GlobalValue, GlobalVariable } from "../../ir/globals.ts";
import { IRModule } from "../../ir/module.ts";
import { SINCE } from "../../ir/versions.ts";
import { PASSING_SINCE } from "../../target/history.ts";
import { findTarget } from "../../target/target.ts";
import { inSyntaxOf } from "../layouts.ts";
import { keepArgumentPassing } from "./arguments.ts";
import { OlderAttributes } from "./attributes.ts";
import { olderConstant } from "./constants.ts";
import { Downgrade } from "./context.ts";
import { downgradeDebugNodes } from "./debug-nodes.ts";
import { downgradeRecords } from "./debug-records.ts";
import { checkType, downgradeInstruction, olderAttachments } from "./instructions.ts";
import { downgradeIntrinsics } from "./intrinsics.ts";
import { Padding } from "./padding.ts";

/** A module to print for an older LLVM. `toolTriple` stands in for the triple of a module that has none. */
export function downgradeModule(original: IRModule, llvm: number, toolTriple = ""): IRModule {
  const triple = original.triple || toolTriple;
  const stated = original.statedLayout;
  // LLVM gives a module without a layout that of its target.
  const text = stated || (triple && findTarget(triple)?.dataLayout) || "";
  const module = new IRModule(original.name);
  const context = new Downgrade(module, llvm, triple, new DataLayout(text));
  if (context.target?.arch === "arm64ec") context.require(PASSING_SINCE.arm64ec, "the target Arm64EC");
  if (/^x86_64-.*\buefi\b/.test(triple)) context.require(PASSING_SINCE.uefi, "the target x86-64 UEFI");

  const padding = Padding.ifNeeded(context);
  const nodes = copyModule(original, module, {
    onGlobal: (global) => {
      context.place = global;
    },
    constant: (copy) => olderConstant(context, padding?.address(copy) ?? copy),
  });
  if (context.lacks(SINCE.assemblyTargets)) module.assemblyTargets = [];
  if (stated !== "") {
    context.place = undefined;
    const refuse = (since: number, entry: string): void => context.require(since, `"${entry}" in the data layout`);
    module.dataLayout = new DataLayout(inSyntaxOf(String(context.olderLayout), llvm, refuse));
  }

  // This comes first because later steps insert instructions, which would move the records.
  downgradeRecords(context);
  downgradeDebugNodes(context, nodes);
  downgradeIntrinsics(context);
  keepArgumentPassing(context);
  const attributes = new OlderAttributes(context);
  attributes.downgradeModuleFlags();
  for (const global of module.globals) {
    context.place = global;
    downgradeGlobal(context, global, attributes);
    padding?.padGlobal(global);
    if (!(global instanceof IRFunction)) continue;
    for (const instruction of global.instructions) {
      context.place = instruction;
      downgradeInstruction(context, instruction, attributes);
      padding?.padInstruction(instruction);
    }
  }
  return module;
}

function downgradeGlobal(context: Downgrade, global: GlobalValue, attributes: OlderAttributes): void {
  checkType(context, global.valueType);
  global.attachments = olderAttachments(context, global.attachments);
  if (global instanceof IRFunction) {
    const { callingConvention } = global;
    context.require(callingConventionSince(callingConvention), `the calling convention ${callingConvention}`);
    if (context.lacks(SINCE.preferredAlign)) global.preferredAlign = undefined;
    global.attributes = attributes.list(global.attributes, global.functionType.parts);
  } else if (global instanceof GlobalVariable) {
    if (global.codeModel !== undefined) context.require(SINCE.codeModel, "a variable's code_model");
    global.attributes = attributes.set(global.attributes);
  } else if (context.lacks(SINCE.ifuncMetadata)) global.attachments = [];
}
