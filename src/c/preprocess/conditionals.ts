// Which lines `#if` and its kin leave in.
import type { Source } from "../parse/source.ts";

interface Group {
  readonly offset: number;
  /** Whether the lines around the whole conditional are left in. */
  readonly isInLiveText: boolean;
  wasTaken: boolean;
  hasElse: boolean;
}

const OPENERS = new Set(["if", "ifdef", "ifndef"]);
const ALTERNATIVES = new Set(["elif", "elifdef", "elifndef", "else"]);

export class Conditionals {
  /** Whether the current line is left in. */
  isLive = true;
  private readonly source: Source;
  private readonly open: Group[] = [];

  constructor(source: Source) {
    this.source = source;
  }

  /** Takes a directive if it is a conditional one. `holds` is called only where its answer matters. */
  take(name: string, offset: number, holds: () => boolean): boolean {
    if (OPENERS.has(name)) this.open.push({ offset, isInLiveText: this.isLive, wasTaken: false, hasElse: false });
    else if (name !== "endif" && !ALTERNATIVES.has(name)) return false;

    const group = this.open.at(-1);
    if (!group) throw this.source.error(`this #${name} has no #if`, offset);
    if (name === "endif") {
      this.open.pop();
      this.isLive = group.isInLiveText;
      return true;
    }
    if (group.hasElse) throw this.source.error(`this #${name} comes after #else`, offset);
    group.hasElse = name === "else";
    this.isLive = group.isInLiveText && !group.wasTaken && (group.hasElse || holds());
    group.wasTaken ||= this.isLive;
    return true;
  }

  checkClosed(): void {
    const group = this.open.at(-1);
    if (group) throw this.source.error("this conditional has no #endif", group.offset);
  }
}
