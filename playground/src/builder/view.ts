// The "Builder" view. Edits are previewed in one worker; programs run in another, which keeps the compiler.
import { debounce } from "../debounce.ts";
import { byId, copyOnClick, element, setOptions } from "../dom.ts";
import { Editor } from "../editor.ts";
import { BUILDER_EXAMPLES } from "../examples.ts";
import type { BuilderState } from "../link.ts";
import { Picker } from "../picker.ts";
import { GraphPane } from "./graph.ts";
import type { Graph, Job, Listing, Message } from "./messages.ts";
import { Runner } from "./runner.ts";
import { placeSyntaxError } from "./syntax.ts";

export class BuilderView {
  readonly #editor: Editor;
  readonly #examples: Picker;
  readonly #ir = new Editor(byId("ir", "div"), {
    label: "IR of the module",
    language: "ir",
    problems: byId("ir-problems", "ul"),
  });
  readonly #graph = new GraphPane(byId("graph", "div"));
  readonly #functions = byId("graph-function", "select");
  readonly #output = byId("output", "pre");
  readonly #progress = byId("progress", "progress");
  readonly #runners = { preview: new Runner(), run: new Runner() };
  readonly #previewSoon = debounce(400, () => this.#preview());
  readonly #scrollSoon = debounce(30, () => this.#output.scrollTo(0, this.#output.scrollHeight));
  #graphs: readonly Graph[] = [];
  #wantedGraph = "";
  #outputOf: Job | undefined;
  #isOpen = false;
  /** Whether the code is from a link, and the user has not yet asked for it to run. Editing it is not asking. */
  #isHeld = false;
  /** The job whose IR is shown, unless a later one has failed or was stopped. */
  #listed: Job | undefined;
  #latest: Job | undefined;
  #isValid = true;

  constructor(onChange: () => void) {
    this.#editor = new Editor(byId("builder-editor", "div"), {
      label: "TypeScript program",
      language: "typescript",
      problems: byId("builder-problems", "ul"),
      onEdit: () => {
        this.#examples.edited(this.#editor.text, this.#isHeld);
        this.#previewSoon();
        onChange();
      },
    });
    this.#examples = new Picker(byId("builder-examples", "select"), BUILDER_EXAMPLES, (code) => {
      this.#load({ code, graph: "" }, this.#examples.isUnasked);
      this.open();
      onChange();
    });
    this.#functions.addEventListener("change", () => {
      this.#wantedGraph = this.#functions.value;
      this.#drawGraph();
      onChange();
    });
    byId("run", "button").addEventListener("click", () => this.#ask("run"));
    byId("build", "button").addEventListener("click", () => {
      byId("run", "button").focus();
      this.#ask("preview");
    });
    byId("stop", "button").addEventListener("click", () => this.#stop());
    addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || byId("builder", "div").hidden) return;
      event.preventDefault();
      this.#ask("run");
    });
    copyOnClick(byId("ir-copy", "button"), () =>
      this.#listed?.code === this.#editor.text ? this.#ir.text : undefined,
    );
    this.#output.tabIndex = 0;
  }

  get state(): BuilderState {
    return { code: this.#editor.text, graph: this.#wantedGraph };
  }

  restore(state: BuilderState, { held }: { held: boolean }): void {
    this.#examples.opened(state.code);
    this.#load(state, held);
  }

  /** Nothing is built, and no worker is started, until the view is first seen. */
  open(): void {
    if (!this.#isOpen) this.#preview();
    this.#isOpen = true;
  }

  #load({ code, graph }: BuilderState, held: boolean): void {
    this.#stop();
    this.#isOpen = false;
    this.#wantedGraph = graph;
    this.#editor.reset(code);
    this.#output.replaceChildren();
    this.#clearListing();
    this.#hold(held);
    this.#setStatus("");
  }

  #hold(held: boolean): void {
    this.#isHeld = held;
    byId("held", "div").hidden = !held;
  }

  #ask(mode: Job["mode"]): void {
    if (this.#runners.run.isBusy) return;
    this.#examples.asked();
    this.#hold(false);
    this.#start(mode);
  }

  #preview(): void {
    if (!this.#isHeld && !this.#runners.run.isBusy) this.#start("preview");
  }

  #start(mode: Job["mode"]): void {
    this.#previewSoon.cancel();
    this.#runners.preview.discard();
    // The output of a run stays through edits, until there is other output to show.
    if (mode === "run" || this.#outputOf?.mode !== "run") this.#output.replaceChildren();
    const job = { code: this.#editor.text, mode };
    this.#latest = job;
    this.#runners[mode].start(job, (message) => this.#receive(job, message));
    this.#setStatus(mode === "run" ? "Running…" : "Building…");
  }

  #stop(): void {
    this.#previewSoon.cancel();
    const busy = Object.values(this.#runners).filter(({ isBusy }) => isBusy);
    for (const runner of busy) runner.stop();
    if (busy.length === 0) return;
    this.#editor.showProblems([]);
    if (this.#listed !== this.#latest || this.#listed?.code !== this.#editor.text) this.#clearListing();
    this.#setStatus("Stopped");
  }

  #receive(job: Job, message: Message): void {
    switch (message.kind) {
      case "module":
        this.#listed = job;
        this.#showListing(message.listing);
        break;
      case "output":
        if (this.#outputOf !== job) this.#output.replaceChildren();
        this.#outputOf = job;
        this.#output.append(element("span", message.isError ? { class: "error" } : {}, message.text));
        this.#scrollSoon();
        break;
      case "loading":
        this.#setStatus(`Loading the compiler (${Math.round(message.totalBytes / 1e6)} MB)…`);
        Object.assign(this.#progress, { hidden: false, max: message.totalBytes, value: message.doneBytes });
        break;
      case "running":
        this.#setStatus("Compiling and running…");
        break;
      case "done": {
        const { problem, status } = message;
        this.#runners.preview.discard();
        this.#editor.showProblems(problem ? [problem.isRough ? placeSyntaxError(problem, job.code) : problem] : []);
        // Half-typed code rarely builds, so the last IR stays, dimmed.
        if (this.#listed !== job) this.#listed = undefined;
        byId("builder-results", "div").classList.toggle("stale", this.#listed === undefined);
        const built = this.#isValid ? "Built" : "The IR is not valid";
        const success = status === undefined ? built : `Exited with status ${status}`;
        this.#setStatus(problem ? "Failed" : success);
        // Edits made while a program ran have not been previewed.
        if (job.code !== this.#editor.text) this.#previewSoon();
      }
    }
  }

  #setStatus(text: string): void {
    const { preview, run } = this.#runners;
    const status = byId("status", "span");
    if (status.textContent !== text) status.textContent = text;
    this.#progress.hidden = true;
    // A button that is really disabled would drop the keyboard's focus.
    byId("run", "button").setAttribute("aria-disabled", String(run.isBusy));
    byId("stop", "button").setAttribute("aria-disabled", String(!run.isBusy && !preview.isBusy));
  }

  #clearListing(): void {
    this.#listed = undefined;
    this.#showListing({ ir: "", graphs: [], problems: [] });
    this.#graph.say("Nothing is built yet.");
  }

  #showListing({ ir, graphs, problems }: Listing): void {
    this.#isValid = problems.every(({ severity }) => severity !== "error");
    byId("builder-results", "div").classList.remove("stale");
    this.#ir.text = ir;
    this.#ir.showProblems(problems);
    this.#graphs = graphs;
    const names = graphs.map(({ name }) => name);
    setOptions(this.#functions, names, this.#wantedGraph);
    this.#drawGraph();
  }

  #drawGraph(): void {
    const graph = this.#graphs[this.#functions.selectedIndex];
    if (graph) this.#graph.draw(graph);
    else this.#graph.say("The module defines no function.");
  }
}
