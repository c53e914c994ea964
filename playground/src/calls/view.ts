// The "C calls" view.
import { debounce } from "../debounce.ts";
import { byId, copyOnClick, placeholder, setOptions } from "../dom.ts";
import { Editor } from "../editor.ts";
import { C_EXAMPLES } from "../examples.ts";
import type { CallsState } from "../link.ts";
import { Picker } from "../picker.ts";
import { analyse, type Column, mergeProblems } from "./analyse.ts";
import { drawReport } from "./report.ts";
import { groupBoxes, targetBoxes } from "./targets.ts";

export class CallsView {
  readonly #editor: Editor;
  readonly #examples: Picker;
  readonly #ir = new Editor(byId("declarations-text", "div"), { label: "IR of the declarations", language: "ir" });
  readonly #irTarget = byId("declarations-target", "select");
  readonly #boxes = targetBoxes();
  #columns: readonly Column[] = [];
  #isStale = false;

  constructor(onChange: () => void) {
    const changed = () => {
      this.#update();
      onChange();
    };
    const changedSoon = debounce(150, changed);
    this.#editor = new Editor(byId("calls-editor", "div"), {
      label: "C declarations",
      language: "c",
      problems: byId("calls-problems", "ul"),
      onEdit: () => {
        this.#examples.edited(this.#editor.text);
        changedSoon();
      },
    });
    this.#examples = new Picker(byId("calls-examples", "select"), C_EXAMPLES, (text) => {
      this.#editor.reset(text);
      changed();
    });
    const chips = byId("targets", "div");
    chips.append(...groupBoxes(this.#boxes));
    chips.addEventListener("change", changed);
    this.#irTarget.addEventListener("change", () => {
      this.#showIr(this.#irTarget.value);
      onChange();
    });
    copyOnClick(byId("declarations-copy", "button"), () => {
      // The last edit may not have been read yet.
      this.#update();
      return this.#isStale ? undefined : this.#ir.text;
    });
  }

  get state(): CallsState {
    const targets = this.#boxes.filter((box) => box.checked).map((box) => box.value);
    return { declarations: this.#editor.text, targets, irTarget: this.#irTarget.value };
  }

  restore({ declarations, targets, irTarget }: CallsState): void {
    this.#editor.reset(declarations);
    this.#examples.opened(declarations);
    for (const box of this.#boxes) box.checked = targets.includes(box.value);
    this.#columns = [];
    byId("report", "div").replaceChildren(placeholder("Fix the declarations to see how they are called."));
    this.#update(irTarget);
  }

  #update(irTarget = this.#irTarget.value): void {
    const { declarations, targets } = this.state;
    const columns = targets.map((target) => analyse(declarations, target));
    this.#editor.showProblems(mergeProblems(columns));
    // Half-typed text rarely parses, so the last report stays, dimmed.
    this.#isStale = columns.length > 0 && columns.every(({ report }) => !report);
    byId("calls-results", "div").classList.toggle("stale", this.#isStale);
    if (!this.#isStale) {
      this.#columns = columns;
      byId("report", "div").replaceChildren(...drawReport(columns));
    }
    this.#showIr(irTarget);
  }

  #showIr(wanted: string): void {
    const readable = this.#columns.filter(({ report }) => report);
    const names = readable.map(({ target }) => target);
    setOptions(this.#irTarget, names, wanted);
    byId("declarations", "section").hidden = readable.length === 0;
    this.#ir.text = readable[this.#irTarget.selectedIndex]?.ir ?? "";
  }
}
