import { UsageError } from "../support/errors.ts";
import { listOf } from "../support/lists.ts";
import { AttributeSet } from "./attributes.ts";
import { type ConstantInput, toConstant } from "./constants.ts";
import { type Attachment, attachedNode, type MetadataNode, type ValueMetadata, withAttachment } from "./metadata.ts";
import type { IRModule } from "./module.ts";
import { spellName } from "./spelling.ts";
import { type PointerType, pointerType, type Type } from "./types.ts";
import { checkUnused, forgetInMetadata, noteUse } from "./uses.ts";
import { Constant, type User, type Value } from "./value.ts";
import { writable } from "./writable.ts";

export const LINKAGES = [
  "external",
  "private",
  "internal",
  "available_externally",
  "linkonce",
  "linkonce_odr",
  "weak",
  "weak_odr",
  "common",
  "appending",
  "extern_weak",
] as const;
/** A global's linkage: whether other modules can refer to it, and how the linker resolves two of the same name. */
export type Linkage = (typeof LINKAGES)[number];

export const VISIBILITIES = ["default", "hidden", "protected"] as const;
/** Whether other shared objects can see or replace a global. */
export type Visibility = (typeof VISIBILITIES)[number];

export const DLL_STORAGES = ["dllimport", "dllexport"] as const;
/** A DLL storage class: whether a global is imported from a DLL or exported by one. */
export type DllStorage = (typeof DLL_STORAGES)[number];

export const TLS_MODELS = ["generaldynamic", "localdynamic", "initialexec", "localexec"] as const;
/** The TLS model: how code accesses a thread-local variable. */
export type TlsModel = (typeof TLS_MODELS)[number];

export const UNNAMED_ADDRS = ["unnamed_addr", "local_unnamed_addr"] as const;
/**
 * Marks a global's address as not significant, either anywhere (`unnamed_addr`) or in this module
 * (`local_unnamed_addr`).
 */
export type UnnamedAddr = (typeof UNNAMED_ADDRS)[number];

export const COMDAT_SELECTIONS = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"] as const;
/** How the linker chooses among comdats of one name. */
export type ComdatSelection = (typeof COMDAT_SELECTIONS)[number];

export const CODE_MODELS = ["tiny", "small", "kernel", "medium", "large"] as const;
/** A code model, which limits how far a variable's address may be from the code. */
export type CodeModel = (typeof CODE_MODELS)[number];

export const SANITIZER_FLAGS = [
  "no_sanitize_address",
  "no_sanitize_hwaddress",
  "sanitize_memtag",
  "sanitize_address_dyninit",
] as const;
/** A flag that controls how sanitizers treat a global variable. */
export type SanitizerFlag = (typeof SANITIZER_FLAGS)[number];

const NONE: readonly never[] = [];

/** A group of globals that the linker keeps or drops together. */
export interface Comdat {
  /** Its name. */
  readonly name: string;
  /** How the linker chooses among groups of that name. */
  selection: ComdatSelection;
}

/** A function, variable, alias or ifunc. As a value it is the address. */
export abstract class GlobalValue extends Constant<PointerType> implements User {
  declare readonly type: PointerType;
  /** The module that it belongs to. */
  readonly module: IRModule;
  /** The type of what is at the address. */
  readonly valueType: Type;
  /** Its linkage, which determines whether other modules can refer to it. */
  linkage: Linkage = "external";
  /** Whether other shared objects can see or replace it. */
  visibility: Visibility = "default";
  /** Its DLL storage class: `dllimport` or `dllexport`. */
  dllStorage: DllStorage | undefined = undefined;
  /** Its TLS model if it is thread-local, and otherwise undefined. */
  threadLocal: TlsModel | undefined = undefined;
  /** Set if its address is not significant (`unnamed_addr` or `local_unnamed_addr`). */
  unnamedAddr: UnnamedAddr | undefined = undefined;
  /**
   * Whether it is `dso_local`: known to resolve within the same executable or shared library. Local linkage and hidden
   * visibility imply this.
   */
  dsoLocal = false;
  /** The loadable partition that it goes in. */
  partition: string | undefined = undefined;
  /** Its metadata attachments. A global may have several of one kind. */
  attachments: readonly Attachment[] = NONE;
  /** @internal See `ValueMetadata`. */
  metadataUsers: ValueMetadata[] | null = null;
  /** @internal Whether a stream has written a use of it, in text that no edit can reach. */
  isStreamed = false;
  /** @internal Whether it is in its module's lists: see `IRModule.owns`. */
  isListed = false;
  /** @internal */
  symbol: string;
  /** @internal The initialiser, aliasee or resolver; or a function's personality, prefix and prologue. */
  held: readonly (Value | undefined)[] = NONE;

  /** @internal It is not yet in the module's lists: see `IRModule.adopt`. */
  constructor(module: IRModule, name: string, valueType: Type, addressSpace: number) {
    super();
    this.type = pointerType(addressSpace);
    this.module = module;
    this.symbol = name;
    this.valueType = valueType;
  }

  /** Which kind of global it is. */
  abstract override get kind(): "function" | "variable" | "alias" | "ifunc";

  /** Its symbol name, which is unique in the module. If this is "", it is numbered in the output. */
  get name(): string {
    return this.symbol;
  }

  set name(name: string) {
    if (name !== this.symbol) this.checkNotStreamed("rename");
    this.module.rename(this, name);
  }

  /** Whether it is only a declaration, which another module defines. */
  get isDeclaration(): boolean {
    return false;
  }

  /** Whether its linkage is private or internal. */
  get isLocal(): boolean {
    return this.linkage === "private" || this.linkage === "internal";
  }

  get operandCount(): number {
    return this.held.length;
  }

  operand(index: number): Value | undefined {
    return this.held[index];
  }

  /** @internal */
  setOperand(index: number, value: Value | undefined): void {
    // An array that grows by assignment takes room for 17 elements, and a module has thousands of these.
    const held = new Array<Value | undefined>(Math.max(this.held.length, index + 1));
    for (let at = 0; at < held.length; at++) held[at] = at === index ? value : this.held[at];
    this.held = held;
    if (value !== undefined) noteUse(this, index, value);
  }

  /** The first attached node of a kind. */
  getMetadata(kind: string): MetadataNode | undefined {
    return attachedNode(this.attachments, kind);
  }

  /** Attaches a metadata node, replacing any of the same kind. Pass undefined to remove them. */
  setMetadata(kind: string, node: MetadataNode | undefined): void {
    this.attachments = withAttachment(this.attachments, kind, node);
  }

  /** Deletes the global from its module. Throws if it still has uses: see `replaceAllUses`. */
  erase(): void {
    this.checkNotStreamed("erase");
    checkUnused(this, (user) => user === this || this.contains(user));
    forgetInMetadata(this);
    this.module.disown(this);
  }

  /** @internal Changes `valueType`. The caller must see to the initialiser, the parameters and the users. */
  retype(valueType: Type): void {
    writable<GlobalValue>(this).valueType = valueType;
  }

  /** @internal */
  checkNotStreamed(edit: string): void {
    if (!this.isStreamed) return;
    throw new UsageError(`Cannot ${edit} @${spellName(this.name)}: a stream has written code that refers to it.`);
  }

  /** @internal Whether a user is part of it, and so goes with it. */
  protected contains(_user: User): boolean {
    return false;
  }

  /** @internal */
  protected setPointerOperand(index: number, what: string, value: Constant | undefined): void {
    if (value !== undefined && !(value instanceof Constant && value.type.kind === "pointer")) {
      throw new UsageError(`The ${what} of @${spellName(this.name)} must be a constant pointer, such as a function.`);
    }
    this.setOperand(index, value);
  }
}

/** A global that has storage of its own: a function or a variable. An ifunc shares their properties. */
export abstract class GlobalObject extends GlobalValue {
  /** The section that it goes in. */
  section: string | undefined;
  /** The comdat that it belongs to. */
  comdat: Comdat | undefined;
  /** Its explicit alignment, or undefined to let LLVM choose. */
  align: number | undefined;

  /** @internal An implicit constructor would spread its arguments, which is slow. */
  constructor(module: IRModule, name: string, valueType: Type, addressSpace: number) {
    super(module, name, valueType, addressSpace);
    this.section = this.comdat = this.align = undefined;
  }
}

/** A variable, or constant data. */
export class GlobalVariable extends GlobalObject {
  /** Whether it is never written. */
  constant = false;
  /** Whether code outside the module may initialise it before the program starts. */
  externallyInitialized = false;
  /** Overrides the module's code model. */
  codeModel: CodeModel | undefined = undefined;
  /** Its sanitizer flags. */
  sanitizers: readonly SanitizerFlag[] = listOf();
  /** Its attributes. */
  attributes: AttributeSet = AttributeSet.empty;

  get kind(): "variable" {
    return "variable";
  }

  /** Its initialiser; undefined if it is defined in another module. */
  get initializer(): Constant | undefined {
    return this.held[0] as Constant | undefined;
  }

  set initializer(value: ConstantInput | undefined) {
    if (value === undefined || (value instanceof Constant && value.type === this.valueType)) this.setOperand(0, value);
    else this.setOperand(0, toConstant(this.valueType, value, `The initialiser of @${spellName(this.name)}`));
  }

  override get isDeclaration(): boolean {
    return this.held[0] === undefined;
  }
}

/** An alias: a second symbol name for an address. */
export class GlobalAlias extends GlobalValue {
  get kind(): "alias" {
    return "alias";
  }

  /** The address that the alias refers to. */
  get aliasee(): Constant {
    return this.held[0] as Constant;
  }

  set aliasee(value: Constant) {
    this.setPointerOperand(0, "aliasee", value);
  }
}

/** An indirect function (ifunc), whose address a resolver function chooses when the program is loaded. */
export class GlobalIFunc extends GlobalObject {
  get kind(): "ifunc" {
    return "ifunc";
  }

  /** The resolver function, which returns the address to use. */
  get resolver(): Constant {
    return this.held[0] as Constant;
  }

  set resolver(value: Constant) {
    this.setPointerOperand(0, "resolver", value);
  }
}
