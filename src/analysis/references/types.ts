// References to named structs, and to the types of the debug info.

import { ConstantExpression } from "../../ir/constant-expression.ts";
import { debugFlags } from "../../ir/dwarf.ts";
import { IRFunction } from "../../ir/function.ts";
import type { GlobalValue } from "../../ir/globals.ts";
import { Instruction } from "../../ir/instruction.ts";
import type { MetadataField, MetadataNode } from "../../ir/metadata.ts";
import { spellName } from "../../ir/spelling.ts";
import { type StructType, type Type, TypeBase } from "../../ir/types.ts";
import { structsOf } from "../named-structs.ts";
import { isNode } from "../scopes.ts";
import { addUses, Mentions } from "./globals.ts";
import { fieldOf, type Search } from "./search.ts";

/** Clang calls the struct of `ns::Point` `struct.ns::Point`, perhaps with `.base` or a number after it. */
function sourceName({ name = "" }: StructType): string {
  return name.replace(/^(struct|class|union)\.(.*::)?/, "").replace(/(\.base|\.\d+)+$/, "");
}

/** Whether a node defines or declares a type under a name of its own, as members and pointers do not. */
function isNamedType(node: MetadataNode): boolean {
  const typedef = 0x16;
  return node.kind === "DICompositeType" || (node.kind === "DIDerivedType" && node.get("tag") === typedef);
}

/** The types that a global or an instruction spells, other than those of its operands. */
function ownTypes(user: GlobalValue | Instruction): Type[] {
  const types: unknown[] = user instanceof Instruction ? [user.type, user.detail] : [user.valueType];
  if (user instanceof IRFunction || (user instanceof Instruction && user.isCall)) {
    for (const set of user.attributes.params) for (const { value } of set.entries) types.push(value);
  }
  return types.filter((type) => type instanceof TypeBase) as Type[];
}

function addStructUses(search: Search, all: readonly StructType[], structs: ReadonlySet<Type>): void {
  const known = new Map<Type, boolean>();
  const spells = (type: Type): boolean => {
    if (!type.mentionsNamedStruct) return false;
    if (type.kind === "struct" && type.name !== undefined) return structs.has(type);
    const found = known.get(type) ?? type.parts.some(spells);
    known.set(type, found);
    return found;
  };
  for (const struct of all) if (struct.fields.some(spells)) search.add(struct, undefined);
  const mentions = new Mentions(
    (value) => spells(value.type) || (value instanceof ConstantExpression && spells(value.elementType ?? value.type)),
  );
  addUses(search, mentions, (user) => ownTypes(user).some(spells));
}

/** The declarations whose types are written with one of `types`: as it is, or in pointers, arrays and signatures. */
function declarationsWith(search: Search, types: readonly MetadataNode[]): MetadataNode[] {
  const users = new Map<MetadataField, MetadataNode[]>();
  for (const node of search.nodes) {
    const signature = node.kind === "DISubroutineType" ? node.get("types") : null;
    for (const type of isNode(signature) ? signature.fields : [fieldOf(node, "type") ?? fieldOf(node, "baseType")]) {
      if (!isNode(type)) continue;
      if (!users.has(type)) users.set(type, []);
      users.get(type)?.push(node);
    }
  }
  const declarations = new Set<MetadataNode>();
  const spellings = new Set(types);
  for (const spelling of spellings) {
    for (const user of users.get(spelling) ?? []) (fieldOf(user, "line") ? declarations : spellings).add(user);
  }
  return [...declarations];
}

export function addTypeReferences(search: Search): void {
  if (search.sigil === "@") return;
  const all = structsOf(search.module);
  const numbers = new Map(all.filter(({ name }) => name === "").map((struct, number) => [struct, number]));
  const label = (struct: StructType): string => `%${numbers.get(struct) ?? spellName(struct.name ?? "")}`;
  const structs = new Set(all.filter((struct) => search.matchesSymbol("%", struct.name ?? "", () => label(struct))));

  const names = new Set<MetadataField>([...structs].map(sourceName));
  const described = [...search.nodes].filter(
    (node) => isNamedType(node) && (search.matchesNode(node) || names.has(node.get("name"))),
  );
  const isDebugName = described.some((node) => search.matchesNode(node));
  if (isDebugName) for (const struct of all) if (sourceName(struct) === search.name) structs.add(struct);

  for (const struct of structs) search.add(struct, undefined, undefined, struct.opaque ? undefined : "type");
  if (structs.size > 0) addStructUses(search, all, structs);
  if (described.length === 0) return;
  const forward = debugFlags.code("DIFlagFwdDecl") ?? 0;
  for (const node of described) {
    const isDefined = (Number(node.get("flags")) & forward) === 0;
    search.add(isDebugName ? node : undefined, node, undefined, isDefined ? "type" : undefined);
  }
  for (const node of declarationsWith(search, described)) search.add(isDebugName ? node : undefined, node);
}
