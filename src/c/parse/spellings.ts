// Most parameters are a few words and stars, then a name, and a header repeats the same few spellings thousands of
// times. Remembering the type of each spelling saves most of the work of reading it.
import type { CParameter, CType } from "../types.ts";
import type { Parser } from "./parser.ts";
import type { Token } from "./tokens.ts";

/** A tree of spellings, with a token on each edge. */
export class Spellings {
  readonly after = new Map<Token, Spellings>();
  type: CType | undefined = undefined;
}

/** Reads a parameter whose type has been spelt this way before, or leaves the cursor where it is. */
export function recallParameter(p: Parser): CParameter | undefined {
  let node = p.scope.spellings;
  let length = 0;
  let token = p.token;
  for (let next = node.after.get(token); next; next = node.after.get(token)) {
    node = next;
    token = p.peek(++length);
  }
  const name = token.kind === "name" ? token.text : undefined;
  const { text } = name === undefined ? token : p.peek(++length);
  if (node.type === undefined || (text !== "," && text !== ")")) return undefined;
  p.advance(length);
  return { name, type: node.type };
}

/** Remembers the parameter that took the last `length` tokens, if its spelling is plain. */
export function rememberParameter(p: Parser, { name, type }: CParameter, length: number): void {
  const last = name === undefined ? 0 : 1;
  // An error has to point to the declaration that is in use.
  if (type.kind === "unsupported" || (name !== undefined && p.peek(-1).text !== name)) return;
  for (let back = length; back > last; back--) if (!isPlain(p.peek(-back))) return;

  let node = p.scope.spellings;
  for (let back = length; back > last; back--) {
    const next = node.after.get(p.peek(-back)) ?? new Spellings();
    node.after.set(p.peek(-back), next);
    node = next;
  }
  node.type = type;
}

function isPlain({ kind, text }: Token): boolean {
  // The word after _Complex may be a type or a name.
  if (kind === "basic type") return text !== "_Complex";
  return kind === "name" || kind === "tag" || kind === "qualifier" || text === "*";
}
