import type { CallSite } from "../../ir/call-site.ts";
import type { DataLayout } from "../../ir/data-layout.ts";
import type { MetadataNode } from "../../ir/metadata.ts";
import type { IRModule } from "../../ir/module.ts";
import type { Type } from "../../ir/types.ts";
import { UsageError } from "../../support/errors.ts";
import { printable } from "../../support/printable.ts";
import { decodeText } from "../../support/text.ts";
import { AttributeTables } from "./attributes.ts";
import type { Host } from "./host.ts";
import { Lexer, MAX_ID } from "./lexer.ts";
import { NodeTable } from "./metadata.ts";
import { QuickParser } from "./quick.ts";
import { type Forward, type Key, Scope } from "./scope.ts";
import type { SourcePositions } from "./source-positions.ts";
import { Trie } from "./trie.ts";
import type { Word } from "./words.ts";

/** How deep types, constants and inline metadata can nest. Chains of numbered nodes or of blocks have no limit. */
export const MAX_NESTING = 1000;

const TOKEN_DESCRIPTIONS: Readonly<Record<string, string>> = {
  "<end>": "the end of the file",
  "<string>": "a string",
  "<bytes>": "a string",
  "<integer>": "an integer",
  "%name": "a local name",
  "@name": "a global name",
  $name: "a comdat's name",
  "name:": "a label",
  "!0": "a metadata number, as in !0",
  "#0": "an attribute group, as in #0",
};

/** The state of reading one file. The grammar is in the other files here, as functions that take this. */
export class Parser extends Lexer {
  readonly module: IRModule;
  readonly positions: SourcePositions | undefined;
  readonly scope: Scope = new Scope(this);
  readonly attributes: AttributeTables = new AttributeTables();
  readonly nodes: NodeTable = new NodeTable(this);
  /** The module that the text adds to, if it is not a whole file. `module` then holds what is new, until it is all read. */
  readonly host: Host | undefined;
  readonly namedTypes = new Map<Key, Type>();
  /** Where each type or comdat that has no definition yet was first used. */
  readonly undefinedTypes = new Map<Key, number>();
  readonly undefinedComdats = new Map<string, number>();
  /** How deep each named type nests, as far as was known at its definition. */
  readonly typeDepths = new Map<Type, number>();
  /** The addresses of blocks that are not resolved yet, by function. */
  readonly blockAddresses = new Map<Key, Forward[]>();
  readonly tbaaTags: MetadataNode[] = [];
  readonly subprograms: MetadataNode[] = [];
  readonly callSites = new Trie<CallSite>();
  /** Where the opcode of the current instruction is. */
  instructionStart = 0;
  /** Whether the current instruction's parser took the comma before its attachments. */
  tookComma = false;
  private depth = 0;
  private quickParser: QuickParser | undefined = undefined;

  constructor(bytes: Uint8Array, file: string, module: IRModule, positions?: SourcePositions, host?: Host) {
    super(bytes, file);
    this.host = host;
    this.module = module;
    this.positions = positions;
  }

  /** Made on first need, since its tables would be most of the cost of reading a short text. */
  get quick(): QuickParser {
    this.quickParser ??= new QuickParser(this);
    return this.quickParser;
  }

  get layout(): DataLayout {
    return this.module.workingLayout;
  }

  /** Fails, saying what should have stood in place of the current token. */
  expected(what: string, hint = ""): never {
    const shown = printable(decodeText(this.bytes, this.start, Math.min(this.end, this.start + 40)));
    const found = this.token === "<end>" ? "the end of the file" : `'${shown}'`;
    return this.fail(`expected ${what}, but found ${found}${hint === "" ? "" : `.${hint}`}`);
  }

  /** Whether the current token is `token`. Unlike a comparison, this does not narrow its type past a call of `next`. */
  at(token: string): boolean {
    return this.token === token;
  }

  get atKeyword(): boolean {
    return this.token === this.word.key;
  }

  accept(token: string): boolean {
    if (this.token !== token) return false;
    this.next();
    return true;
  }

  expect(token: string): void {
    if (this.token !== token) this.expected(TOKEN_DESCRIPTIONS[token] ?? `'${token}'`);
    this.next();
  }

  /** Takes a token that has a text. */
  takeWord(token: string): Word {
    const word = this.word;
    this.expect(token);
    return word;
  }

  takeString(): string {
    return this.takeWord("<string>").text;
  }

  /** Takes an integer from 0 to `most`. */
  takeCount(most = MAX_ID): number {
    const value = this.number;
    if (this.token !== "<integer>" || value < 0 || value > most) this.expected(`an integer from 0 to ${most}`);
    this.next();
    return value;
  }

  /** Takes an integer of any size, which is a number wherever that is exact. */
  takeInteger(): number | bigint {
    const value = this.big ?? this.number;
    this.expect("<integer>");
    return value;
  }

  takeUnsigned64(): number | bigint {
    if (this.token !== "<integer>" || this.number < 0 || (this.big !== null && this.big >> 64n !== 0n)) {
      this.expected("an unsigned 64-bit integer");
    }
    return this.takeInteger();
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
