// The names that the blocks of a function declare.
import type { Expression, Label, LocalVariable } from "../syntax/tree.ts";
import type { CEnumType, CRecordType, CType } from "../types.ts";
import type { FunctionDeclaration, VariableDeclaration } from "./entities.ts";

/** What an ordinary identifier can stand for. An enum constant and a macro's argument are expressions. */
export type Meaning =
  | LocalVariable
  | VariableDeclaration
  | FunctionDeclaration
  | { readonly kind: "typedef"; readonly type: CType }
  | { readonly kind: "expression"; readonly value: Expression };

interface Entry<T> {
  readonly value: T;
  readonly depth: number;
  readonly hidden: Entry<T> | undefined;
}

/** One of C's name spaces. A look-up takes the same time however deep the blocks are. */
class NameSpace<T> {
  private readonly entries = new Map<string, Entry<T>>();
  /** In order of declaration, so that leaving a block undoes the last of them. */
  private readonly declared: string[] = [];
  private readonly blocks: BlockScopes;

  constructor(blocks: BlockScopes) {
    this.blocks = blocks;
  }

  find(name: string): T | undefined {
    return this.entries.get(name)?.value;
  }

  findInInnermost(name: string): T | undefined {
    const entry = this.entries.get(name);
    return entry?.depth === this.blocks.depth ? entry.value : undefined;
  }

  declare(name: string, value: T): void {
    this.entries.set(name, { value, depth: this.blocks.depth, hidden: this.entries.get(name) });
    this.declared.push(name);
    this.blocks.deepestInUse = this.blocks.depth;
  }

  names(): Iterable<string> {
    return this.entries.keys();
  }

  /** Forgets what was declared in blocks that have ended. */
  trim(): void {
    const { declared, entries } = this;
    while (declared.length > 0) {
      const name = declared[declared.length - 1];
      const { depth, hidden } = entries.get(name) as Entry<T>;
      if (depth <= this.blocks.depth) return;
      if (hidden) entries.set(name, hidden);
      else entries.delete(name);
      declared.pop();
    }
  }
}

export class BlockScopes {
  /** How many blocks are open; 0 at file scope. */
  depth = 0;
  /** No block deeper than this has declared anything. Most declare nothing, and cost nothing to leave. */
  deepestInUse = 0;
  readonly names = new NameSpace<Meaning>(this);
  readonly tags = new NameSpace<CRecordType | CEnumType>(this);
  /** Those of GNU's `__label__`. Other labels belong to the whole function. */
  readonly labels = new NameSpace<Label>(this);

  enter(): void {
    this.depth++;
  }

  leave(): void {
    if (--this.depth >= this.deepestInUse) return;
    this.deepestInUse = this.depth;
    this.names.trim();
    this.tags.trim();
    this.labels.trim();
  }
}
