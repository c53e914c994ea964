import type { DataLayout } from "../ir/data-layout.ts";
import type { CallSite } from "../ir/instruction.ts";
import type { MetadataNode } from "../ir/metadata.ts";
import type { IRModule } from "../ir/module.ts";
import type { Type } from "../ir/types.ts";
import { UsageError } from "../support/errors.ts";
import { Lexer } from "./lexer.ts";
import { AttributeTables } from "./parse-attributes.ts";
import { NodeTable } from "./parse-metadata.ts";
import { type Forward, type Key, Scope } from "./scope.ts";
import type { SourcePositions } from "./source-positions.ts";
import { Trie } from "./trie.ts";

/** How deep types, constants and inline metadata can nest. Chains of numbered nodes or of blocks have no limit. */
export const MAX_NESTING = 1000;

/** The state of reading one file. The grammar is in the parse-*.ts files, as functions that take this. */
export class Parser extends Lexer {
  readonly module: IRModule;
  readonly positions: SourcePositions | undefined;
  readonly scope: Scope = new Scope(this);
  readonly attributes: AttributeTables = new AttributeTables();
  readonly nodes: NodeTable = new NodeTable(this);
  readonly namedTypes = new Map<Key, Type>();
  /** Where each type or comdat that has no definition yet was first used. */
  readonly undefinedTypes = new Map<Key, number>();
  readonly undefinedComdats = new Map<string, number>();
  /** How deep each named type nests, as far as was known at its definition. */
  readonly typeDepths = new Map<Type, number>();
  /** The addresses of blocks that are not resolved yet, by function. */
  readonly blockAddresses = new Map<Key, Forward[]>();
  readonly tbaaTags: MetadataNode[] = [];
  readonly callSites = new Trie<CallSite>();
  /** Where the opcode of the current instruction is. */
  instructionStart = 0;
  /** Whether the current instruction's parser took the comma before its attachments. */
  tookComma = false;
  private depth = 0;

  constructor(bytes: Uint8Array, file: string, module: IRModule, positions: SourcePositions | undefined) {
    super(bytes, file);
    this.module = module;
    this.positions = positions;
  }

  get layout(): DataLayout {
    return this.module.dataLayout;
  }

  /** Goes one level deeper into nested syntax. */
  enter(): void {
    if (++this.depth > MAX_NESTING)
      this.fail(`this is nested more than ${MAX_NESTING} levels deep, which is the limit`);
  }

  leave(): void {
    this.depth--;
  }

  /** Calls a part of the model that checks its arguments, and gives its refusal a position. */
  checked<T>(offset: number, make: () => T): T {
    try {
      return make();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      const reason = error.message.replace(/\.$/, "").replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
      return this.fail(reason, offset);
    }
  }

  /** Parses any number of items with commas between them, and the token that closes the list. */
  listUntil<T>(closer: string, parseItem: (p: Parser) => T): T[] {
    const items: T[] = [];
    if (this.token !== closer) {
      do items.push(parseItem(this));
      while (this.accept(","));
    }
    this.close(closer);
    return items;
  }

  /** Takes the token that closes a list. */
  close(closer: string): void {
    if (!this.accept(closer)) this.expected(`',' or '${closer}'`);
  }

  /** Takes the current token if it is one of `choices`. */
  acceptOneOf<T extends string>(choices: readonly T[]): T | undefined {
    const token = this.token as T;
    if (!choices.includes(token)) return undefined;
    this.next();
    return token;
  }

  expectOneOf<T extends string>(what: string, choices: readonly T[]): T {
    return this.acceptOneOf(choices) ?? this.expected(`${what} (${choices.join(", ")})`);
  }
}
