// The texts that the user has written or opened. They are kept in the browser's storage, so that none is ever lost.

export interface Draft {
  /** "typed", "link", or the name of the example that it began as. */
  readonly origin: string;
  text: string;
  /** Whether it is code from a link that the user has not yet asked to run. Editing it is not asking. */
  isUnasked: boolean;
}

/** Storage may be full or switched off. The drafts then last until the page is closed. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export class Drafts {
  readonly #prefix: string;
  /** Oldest first. */
  readonly all: Draft[];
  /** What this tab last read or wrote for each draft, which shows whether another tab has changed it since. */
  readonly #stored = new Map<Draft, { key: string; json: string }>();

  constructor(view: string) {
    this.#prefix = `irsmith/${view}/`;
    const entries = withStorage((storage) => Object.entries<string>(storage)) ?? [];
    const own = entries.filter(([key]) => key.startsWith(this.#prefix)).sort(([a], [b]) => (a < b ? -1 : 1));
    for (const [key, json] of own) {
      const draft: Draft | undefined = withStorage(() => JSON.parse(json));
      if (typeof draft?.text === "string") this.#stored.set(draft, { key, json });
    }
    this.all = [...this.#stored.keys()];
  }

  add(origin: string, text: string, isUnasked: boolean): Draft {
    const draft = { origin, text, isUnasked };
    this.all.push(draft);
    return draft;
  }

  /** Stores a draft, or forgets it if it is empty. It never replaces what another tab has written. */
  save(draft: Draft): void {
    withStorage((storage) => {
      const before = this.#stored.get(draft);
      const isOurs = before !== undefined && storage.getItem(before.key) === before.json;
      const key = isOurs ? before.key : `${this.#prefix}${Date.now()}-${Math.random()}`;
      const json = JSON.stringify(draft);
      if (draft.text.trim() === "") storage.removeItem(key);
      else storage.setItem(key, json);
      this.#stored.set(draft, { key, json });
    });
  }
}
