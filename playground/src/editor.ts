import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { element } from "./dom.ts";
import { LANGUAGES } from "./languages.ts";
import type { Problem } from "./problem.ts";

interface EditorOptions {
  readonly label: string;
  readonly language: keyof typeof LANGUAGES;
  /** Where problems are listed. */
  readonly problems?: HTMLElement;
  /** Called when the user changes the text. Without it the editor is read-only. */
  readonly onEdit?: () => void;
}

const MAX_PROBLEMS = 50;
const setByPage = Annotation.define<true>();
/** Ctrl+Enter runs the program. Tab is left unbound too, so that it moves the focus on. */
const KEYS = [...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap];

/** A CodeMirror editor, with a list of problems that lead to their lines. */
export class Editor {
  readonly #view: EditorView;
  readonly #problems: HTMLElement | undefined;
  readonly #extensions: Extension;

  constructor(parent: HTMLElement, { label, language, problems, onEdit }: EditorOptions) {
    this.#problems = problems;
    this.#extensions = [
      LANGUAGES[language],
      syntaxHighlighting(classHighlighter),
      lineNumbers(),
      highlightSpecialChars(),
      keymap.of(KEYS),
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      // Wrapped lines leave no code out of sight for someone who reads a link's code before running it.
      onEdit ? [history(), bracketMatching(), indentOnInput(), EditorView.lineWrapping] : EditorState.readOnly.of(true),
      EditorView.updateListener.of(({ transactions }) => {
        if (transactions.some((each) => each.docChanged && !each.annotation(setByPage))) onEdit?.();
      }),
    ];
    this.#view = new EditorView({ parent, extensions: this.#extensions });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  set text(insert: string) {
    if (insert === this.text) return;
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, annotations: setByPage.of(true) });
  }

  /** Starts afresh, with no problems and nothing to undo. */
  reset(doc: string): void {
    this.#view.setState(EditorState.create({ doc, extensions: this.#extensions }));
    this.#problems?.replaceChildren();
  }

  showProblems(problems: readonly Problem[]): void {
    const shown = problems.slice(0, MAX_PROBLEMS);
    const marks = shown.flatMap((problem) => this.#mark(problem) ?? []);
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
    const items = shown.map((problem) =>
      element("li", { class: problem.severity }, this.#link(problem), problem.message),
    );
    if (problems.length > shown.length) items.push(element("li", {}, `and ${problems.length - shown.length} more`));
    this.#problems?.replaceChildren(...items);
  }

  #mark({ severity, message, line, column }: Problem): Diagnostic | undefined {
    if (line === undefined) return undefined;
    const { doc } = this.#view.state;
    const { from, to, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    if (column === undefined) return { severity, message, from: to - text.trimStart().length, to };
    const start = Math.max(0, Math.min(column - 1, text.length));
    const token = /^(\w+|.?)/u.exec(text.slice(start))?.[0] ?? "";
    return { severity, message, from: from + start, to: from + start + token.length };
  }

  #link(problem: Problem): HTMLElement | undefined {
    if (problem.line === undefined) return undefined;
    const button = element("button", { type: "button" }, `Line ${problem.line}`);
    button.addEventListener("click", () => {
      this.#view.dispatch({ selection: { anchor: this.#mark(problem)?.from ?? 0 }, scrollIntoView: true });
      this.#view.focus();
    });
    return button;
  }
}
