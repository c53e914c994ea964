// A header's text, and the way back from a place in it to the original file.
import { SourceError, type SourcePosition } from "../../support/errors.ts";
import { decodeText } from "../../support/text.ts";

/** Thrown for text that cannot be read until a preprocessor has been over it. */
export class NeedsPreprocessing extends SourceError {}

/** The fix for such text. */
export const PREPROCESS_HINT = 'Run the text through preprocess from "irsmith/run" first';

/** A line marker: the line that starts at `offset` is `line` of `file`. */
interface Marker {
  readonly offset: number;
  readonly file: string;
  readonly line: number;
}

/** Clang and GCC both start their output with line markers, one of which names the compiler's own macros. */
const PREPROCESSOR_OUTPUT = /^\s*(?:# \d+ ".*\n){0,3}# \d+ "<built-in>"/;
const SPLICE = /\\[ \t]*\n/g;

export class Source {
  /** The text with every line ending as "\n", and with spliced lines joined. */
  readonly text: string;
  /** Whether the text came out of a preprocessor, so that its macros are expanded already. */
  readonly isPreprocessed: boolean;
  private readonly unspliced: string;
  /** Where each splice was in `text`, and how many characters had been removed up to and with it. */
  private readonly splices: { offset: number; removed: number }[] = [];
  private readonly markers: Marker[];
  private lineStarts: { offset: number }[] | undefined;

  constructor(input: string | Uint8Array, file: string) {
    const decoded = typeof input === "string" ? input : decodeText(input);
    if (/^(\udcff\udcfe|\udcfe\udcff)/.test(decoded)) {
      throw new SourceError("the text is UTF-16; save it as UTF-8", { file, line: 1, column: 1 });
    }
    this.unspliced = decoded.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
    this.markers = [{ offset: 0, file, line: 1 }];
    this.isPreprocessed = PREPROCESSOR_OUTPUT.test(this.unspliced);
    let removed = 0;
    this.text = this.unspliced.replace(SPLICE, (splice, offset: number) => {
      this.splices.push({ offset: offset - removed, removed: removed + splice.length });
      removed += splice.length;
      return "";
    });
  }

  /** The file that the latest marker named. */
  get currentFile(): string {
    return this.markers[this.markers.length - 1].file;
  }

  /** Each file that a marker names, with where its first marker ends. */
  get files(): ReadonlyMap<string, number> {
    return new Map(this.markers.toReversed().map(({ file, offset }) => [file, offset]));
  }

  mark(offset: number, line: number, file = this.currentFile): void {
    this.markers.push({ offset, file, line });
  }

  position(offset: number): SourcePosition {
    const text = this.unspliced;
    if (!this.lineStarts) {
      this.lineStarts = [{ offset: 0 }];
      for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
        this.lineStarts.push({ offset: at + 1 });
      }
    }
    const marker = this.markers[lastAtOrBefore(this.markers, offset)];
    const place = this.unsplice(offset);
    const index = lastAtOrBefore(this.lineStarts, place);
    const start = this.lineStarts[index].offset;
    const end = (this.lineStarts[index + 1]?.offset ?? text.length + 1) - 1;
    const line = marker.line + index - lastAtOrBefore(this.lineStarts, this.unsplice(marker.offset - 1) + 1);
    return { file: marker.file, line, column: place - start + 1, lineText: text.slice(start, end) };
  }

  error(reason: string, offset: number): SourceError {
    return new SourceError(reason, this.position(offset));
  }

  private unsplice(offset: number): number {
    return offset + (this.splices[lastAtOrBefore(this.splices, offset)]?.removed ?? 0);
  }
}

/** The index of the last of some ordered entries that starts at or before `offset`, or -1. */
function lastAtOrBefore(entries: readonly { readonly offset: number }[], offset: number): number {
  let low = 0;
  let high = entries.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (entries[middle].offset <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
