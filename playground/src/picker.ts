import { setOptions } from "./dom.ts";
import { type Draft, Drafts } from "./drafts.ts";

type Examples = Readonly<Record<string, string>>;

const OWN_TEXT = "Your own";

/** A list box of the examples and of the user's drafts. An edit to an example starts a new draft. */
export class Picker {
  readonly #select: HTMLSelectElement;
  readonly #examples: Examples;
  readonly #drafts: Drafts;
  /** A draft, or the name of an example. */
  #current: Draft | string = "";

  constructor(select: HTMLSelectElement, examples: Examples, onPick: (text: string) => void) {
    this.#select = select;
    this.#examples = examples;
    this.#drafts = new Drafts(select.id);
    select.addEventListener("change", () => {
      const draft = this.#namedDrafts().get(select.value);
      this.#current = draft ?? select.value;
      onPick(draft?.text ?? examples[select.value]);
    });
  }

  get isUnasked(): boolean {
    return typeof this.#current !== "string" && this.#current.isUnasked;
  }

  /** The editor has been given `text` by the page's address. */
  opened(text: string): void {
    const example = Object.keys(this.#examples).find((name) => this.#examples[name] === text);
    this.#current =
      example ?? this.#drafts.all.find((draft) => draft.text === text) ?? this.#drafts.add("link", text, true);
    this.#show();
  }

  /** The user has changed the text in the editor. */
  edited(text: string, isUnasked = false): void {
    if (typeof this.#current === "string") {
      this.#current = this.#drafts.add(this.#drafts.all.length === 0 ? "typed" : this.#current, text, isUnasked);
    }
    this.#current.text = text;
    this.#drafts.save(this.#current);
    this.#show();
  }

  /** The user has asked for the text in the editor to run. */
  asked(): void {
    if (typeof this.#current === "string" || !this.#current.isUnasked) return;
    this.#current.isUnasked = false;
    this.#drafts.save(this.#current);
  }

  #namedDrafts(): Map<string, Draft> {
    const { all } = this.#drafts;
    const own =
      all.find(({ origin }) => origin === "typed") ?? all.findLast(({ origin }) => origin === "link") ?? all[0];
    const names: Record<string, string> = { typed: OWN_TEXT, link: "From a link" };
    const named = new Map(own ? [[OWN_TEXT, own]] : []);
    for (const draft of all.filter((each) => each !== own)) {
      const stem = names[draft.origin] ?? `${draft.origin}, edited`;
      let name = stem;
      for (let number = 2; named.has(name); number++) name = `${stem} ${number}`;
      named.set(name, draft);
    }
    return named;
  }

  #show(): void {
    const named = this.#namedDrafts();
    const [name] = [...named].find(([, draft]) => draft === this.#current) ?? [String(this.#current)];
    setOptions(this.#select, [...Object.keys(this.#examples), ...named.keys()], name);
  }
}
