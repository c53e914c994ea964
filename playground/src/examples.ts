import callC from "../examples/call-c.ts?raw";
import collatz from "../examples/collatz.ts?raw";
import expressions from "../examples/expressions.ts?raw";
import layouts from "../examples/layouts.h?raw";
import registers from "../examples/registers.h?raw";
import structs from "../examples/structs.h?raw";
import { setOptions } from "./dom.ts";

type Examples = Readonly<Record<string, string>>;

export const C_EXAMPLES = {
  "Structs by value": structs,
  "Bit-fields and unions": layouts,
  "Out of registers": registers,
};

export const BUILDER_EXAMPLES = {
  "Call C": callC,
  "Loops and branches": collatz,
  "A tiny compiler": expressions,
};

const OWN_TEXT = "Your own";

/** A list box of examples. It remembers the user's own text, so that a look at an example loses nothing. */
export class ExamplePicker {
  readonly #select: HTMLSelectElement;
  #texts: Examples;

  constructor(select: HTMLSelectElement, examples: Examples, onPick: (text: string, isExample: boolean) => void) {
    this.#select = select;
    this.#texts = examples;
    select.addEventListener("change", () => onPick(this.#texts[select.value], select.value !== OWN_TEXT));
  }

  /** Shows which entry the editor now holds. */
  follow(text: string): void {
    const name = Object.keys(this.#texts).find((each) => this.#texts[each] === text);
    if (name === undefined) this.#texts = { ...this.#texts, [OWN_TEXT]: text };
    setOptions(this.#select, Object.keys(this.#texts), name ?? OWN_TEXT);
  }
}
