import { Labels } from "../analysis/labels.ts";
import { Scopes } from "../analysis/scopes.ts";
import type { AttributeList, AttributeSet } from "../ir/attributes.ts";
import { Block } from "../ir/block.ts";
import { Argument } from "../ir/function.ts";
import { GlobalValue } from "../ir/globals.ts";
import { Instruction } from "../ir/instruction.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import type { IRModule } from "../ir/module.ts";
import type { Type } from "../ir/types.ts";
import type { Value } from "../ir/value.ts";
import type { AttributeFacts } from "./attributes.ts";
import type { IntrinsicFacts } from "./intrinsics/call.ts";
import type { Violation } from "./violation.ts";

/** What a problem is found in. Undefined stands for the module as a whole. */
export type Subject = Instruction | Block | GlobalValue | MetadataNode | undefined;

export interface Finding {
  readonly severity: "error" | "warning";
  readonly subject: Subject;
  readonly message: string;
  /** For a warning: LLVM reads the module, but would crash while compiling it. */
  readonly stopsCompilation?: true;
}

/** The state of one run of the verifier. */
export class Checker {
  readonly module: IRModule;
  readonly isForAmdGpu: boolean;
  readonly findings: Finding[] = [];
  /** Whether LLVM would drop the module's debug info for what has been found. */
  dropsDebugInfo = false;
  readonly labels = new Labels();
  readonly scopes = new Scopes();

  /** The metadata found so far, to be walked at the end: see metadata.ts. */
  readonly roots = {
    /** Attachments and arguments that stay when debug info is dropped. */
    attached: [] as MetadataNode[],
    debug: [] as MetadataNode[],
  };
  /** What has been checked already, and needs no second look. */
  readonly seenConstants = new Set<Value>();
  readonly seenAttributes = new Set<AttributeSet>();
  readonly attributeLists = new Map<AttributeList, AttributeFacts>();
  readonly seenAttachments = new Map<string, Set<MetadataNode>>();
  readonly storableTypes = { stack: new Set<Type>(), global: new Set<Type>() };
  readonly intrinsics = new Map<GlobalValue, IntrinsicFacts>();
  /** How many locals each function hands to llvm.localescape. */
  readonly escapeCounts = new Map<GlobalValue, number>();
  /** The function that each subprogram describes. */
  readonly subprograms = new Map<MetadataNode, GlobalValue>();

  constructor(module: IRModule) {
    this.module = module;
    this.isForAmdGpu = /^(amdgcn|r600)/.test(module.triple);
  }

  /** Reports a problem for which LLVM refuses the module, if there is one. */
  error(subject: Subject, violation: Violation): void {
    if (violation) this.findings.push({ severity: "error", subject, message: violation });
  }

  /** Reports a problem for which LLVM drops the debug info, if there is one. */
  warn(subject: Subject, violation: Violation): void {
    if (!violation) return;
    this.findings.push({ severity: "warning", subject, message: violation });
    this.dropsDebugInfo = true;
  }

  /** Reports IR that LLVM's own verifier accepts, but that its passes cannot compile. */
  cannotCompile(subject: Subject, message: string): void {
    this.findings.push({ severity: "warning", subject, message, stopsCompilation: true });
  }

  /** How a message refers to a value. */
  name(value: Value): string {
    if (value instanceof GlobalValue) return this.labels.ofGlobal(value);
    const isLocal = value instanceof Instruction || value instanceof Block || value instanceof Argument;
    return isLocal ? this.labels.ofLocal(value) : "a constant";
  }
}
