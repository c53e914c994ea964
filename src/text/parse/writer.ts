/** How Clang, Flang and rustc's LLVM name themselves in `!llvm.ident`. Apple's Clang has numbers of its own. */
const IDENT = /!\{!"(?!Apple)[^"\n]{0,40}?(?:clang|flang|LLVM) version (\d+)\./;
/** The text is searched in pieces, since a file can be longer than a string. */
const PIECE = 1 << 24;
const OVERLAP = 128;

/** The major version of the LLVM that says it wrote a text, or 0. */
export function writerOf(bytes: Uint8Array): number {
  const decoder = new TextDecoder();
  for (let start = 0; start < bytes.length; start += PIECE) {
    const match = IDENT.exec(decoder.decode(bytes.subarray(start, start + PIECE + OVERLAP)));
    if (match !== null) return Number(match[1]);
  }
  return 0;
}
