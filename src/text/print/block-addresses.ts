import { LocalNames } from "../../analysis/local-names.ts";
import type { Block } from "../../ir/block.ts";
import type { IRFunction } from "../../ir/function.ts";
import { spellName } from "../../ir/spelling.ts";
import { UsageError } from "../../support/errors.ts";

/** Labels for `blockaddress`, which can name a block from outside its function, before or after that is printed. */
export class BlockAddresses {
  /** The labels of all blocks of a function are found at once, since a jump table names many. */
  private readonly labels = new Map<IRFunction, Map<Block, string>>();
  private readonly printed = new Map<IRFunction, Map<Block, string>>();

  /** A block's label, with its `%`. */
  labelOf(block: Block): string {
    const owner = block.function;
    if (!this.labels.get(owner)?.has(block)) this.labels.set(owner, labelBlocks(owner, block));
    const label = this.labels.get(owner)?.get(block) ?? "<badref>";
    const printed = this.printed.get(owner) ?? new Map<Block, string>();
    this.printed.set(owner, printed.has(block) ? printed : printed.set(block, label));
    return label;
  }

  /** For a stream, which can print a block's address long before the block: refuses a label that has since changed. */
  recheck(owner: IRFunction): void {
    const printed = this.printed.get(owner);
    if (printed === undefined) return;
    const labels = labelBlocks(owner, undefined);
    this.labels.set(owner, labels);
    for (const [block, label] of printed) {
      if (labels.get(block) === label) continue;
      throw new UsageError(
        `The stream wrote the address of block ${label} of @${spellName(owner.name)}, but that block has since ` +
          "been erased, renamed or renumbered. Give it a name of its own before its address is written.",
      );
    }
  }
}

/** A function that a stream has released no longer lists its blocks, but they are still linked to `member`. */
function labelBlocks(owner: IRFunction, member: Block | undefined): Map<Block, string> {
  let first = owner.released ? member : owner.firstBlock;
  while (first?.previous !== undefined) first = first.previous;
  const { blocks, blockLabels } = new LocalNames(spellName).load(owner, first);
  return new Map(blocks.items.map((block, index) => [block, `%${blockLabels[index]}`]));
}
