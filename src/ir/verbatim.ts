/** LLVM adds no prefix or decoration to the symbol of a name that starts with this byte. */
export const VERBATIM = "\x01";

/** A name less the byte by which IR asks for it to be left undecorated. */
export function unmarkedName(name: string): string {
  return name.startsWith(VERBATIM) ? name.slice(1) : name;
}
