import { describeArgument, refuseArgument } from "../ir/arguments.ts";
import { Block } from "../ir/block.ts";
import type { IRFunction } from "../ir/function.ts";
import { Instruction } from "../ir/instruction.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import { IRModule } from "../ir/module.ts";
import type { Builder } from "./builder.ts";
import { CORE, Core } from "./core.ts";
import type { Module } from "./module.ts";

/** A JavaScript value that is converted to a constant of the expected type. */
export type Immediate = number | bigint | boolean;

/** The last argument of most of the builder's methods: the result's name, or an object with it and other options. */
export type Named<Options = object> = string | (Options & { name?: string });

/** A builder's insertion point. */
export interface Position {
  /** The block. */
  readonly block: Block;
  /** The instruction before which it goes, or undefined for the end of the block. */
  readonly before: Instruction | undefined;
}

const NO_OPTIONS = {};

/** The options of a method that also takes a bare name. */
export function optionsOf<Options extends object>(options: Named<Options> | undefined): Partial<Options> {
  return typeof options === "object" ? options : NO_OPTIONS;
}

/** The name among a method's options. */
export function nameOf(options: Named | undefined): string | undefined {
  return typeof options === "string" ? options : options?.name;
}

/** The part of the builder that tracks the insertion point. */
export abstract class BuilderBase {
  /** The module that it builds in. */
  readonly module: Module;
  /** @internal */
  readonly [CORE]: Core;

  /** A builder with no position yet. `module.define` makes and places one for you. */
  constructor(module: Module) {
    if (!(module instanceof IRModule)) refuseArgument("Builder", "a module", module);
    this.module = module;
    // Every builder is a `Builder`: the classes between the two are only its parts.
    this[CORE] = new Core(this as BuilderBase as Builder);
  }

  /** The source location, a `DILocation`, that new instructions get. */
  get location(): MetadataNode | undefined {
    return this[CORE].location;
  }

  set location(location: MetadataNode | undefined) {
    this[CORE].location = location;
  }

  /** The block that it is adding to. */
  get block(): Block {
    return this[CORE].block;
  }

  /** The function that it is adding to. */
  get function(): IRFunction {
    return this.block.function;
  }

  /** Whether its position is after a terminator, such as `ret` or `break`, where nothing can be added. */
  get isTerminated(): boolean {
    return this[CORE].isTerminated;
  }

  /**
   * Whether the current block is reachable from the entry by the branches built so far. It is false after an `if` whose
   * arms both return. It walks the function, so check it once at the end, not at each statement.
   */
  get isReachable(): boolean {
    const reached = new Set(this.function.blocks.slice(0, 1));
    for (const block of reached) for (const successor of block.successors) reached.add(successor);
    return reached.has(this.block);
  }

  /** The insertion point. Assign a saved position to go back to it. */
  get position(): Position {
    return { block: this.block, before: this[CORE].before };
  }

  set position({ block, before }: Position) {
    if (before === undefined) this.positionAtEnd(block);
    else this.positionBefore(before);
  }

  /** Moves the insertion point to the end of a block. */
  positionAtEnd(block: Block): void {
    const core: Core = this[CORE];
    if (!(block instanceof Block)) core.fail("positionAtEnd", `it takes a block, not ${describeArgument(block)}`);
    if (block.function.module !== this.module) core.fail("positionAtEnd", "the block is in another module");
    this[CORE].moveByHand(block);
  }

  /** Moves the insertion point to just before an instruction. */
  positionBefore(instruction: Instruction): void {
    const core: Core = this[CORE];
    if (!(instruction instanceof Instruction) || instruction.block === undefined) {
      core.fail("positionBefore", "it takes an instruction that is in a block");
    }
    this.positionAtEnd(instruction.block);
    core.before = instruction;
  }

  /**
   * Runs `emit` at the end of a block or before an instruction, and then restores the insertion point and the source
   * location.
   */
  at<R>(place: Block | Instruction, emit: () => R): R {
    return this[CORE].excursion(() => {
      if (place instanceof Instruction) this.positionBefore(place);
      else this.positionAtEnd(place);
      return emit();
    });
  }

  /** Adds an empty block at the end of the function. The builder stays where it is. */
  addBlock(name = ""): Block {
    return this.function.addBlock(name);
  }
}
