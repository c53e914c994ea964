// Shows a control-flow graph.
import { placeholder } from "../dom.ts";
import type { Drawing } from "./graphviz-worker.ts";
import { type Graph, MAX_GRAPH_BLOCKS } from "./messages.ts";

const SVG = "http://www.w3.org/2000/svg";
/** Only shapes and text reach the page. Colours are left to the style sheet. */
const ELEMENTS = new Set(["svg", "g", "polygon", "path", "text"]);
const ATTRIBUTES = ["viewBox", "transform", "class", "points", "d", "x", "y", "text-anchor", "stroke-dasharray"];

export class GraphPane {
  readonly #parent: HTMLElement;
  #worker: Worker | undefined;
  #isBusy = false;
  #dot: string | undefined;

  constructor(parent: HTMLElement) {
    this.#parent = parent;
    parent.tabIndex = 0;
  }

  say(text: string): void {
    this.#abandon();
    this.#parent.replaceChildren(placeholder(text));
  }

  draw({ name, dot }: Graph): void {
    if (dot === undefined) {
      this.say(`${name} has more than ${MAX_GRAPH_BLOCKS} blocks, which is too many to draw here.`);
      return;
    }
    if (dot === this.#dot) return;
    this.#abandon();
    this.#dot = dot;
    this.#isBusy = true;
    if (!this.#worker) this.#parent.replaceChildren(placeholder("Drawing…"));
    this.#worker ??= new Worker(new URL("./graphviz-worker.ts", import.meta.url), { type: "module" });
    this.#worker.onerror = () => this.say("Graphviz could not be loaded.");
    this.#worker.onmessage = ({ data }: MessageEvent<Drawing>) => {
      this.#isBusy = false;
      if ("error" in data) this.say(`Graphviz could not draw ${name}. ${data.error}`);
      else this.#parent.replaceChildren(toPicture(data.svg, name));
    };
    this.#worker.postMessage(dot);
  }

  #abandon(): void {
    this.#dot = undefined;
    if (!this.#isBusy) return;
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#isBusy = false;
  }
}

function toPicture(svg: string, name: string): Element {
  const source = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  const picture = copyShapes(source);
  picture.querySelector(".graph > polygon")?.remove();
  // Graphviz's points are taken as pixels, so that its text is the size of the page's.
  for (const side of ["width", "height"])
    picture.setAttribute(side, `${Number.parseFloat(source.getAttribute(side) ?? "0")}`);
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", `The control-flow graph of ${name}`);
  return picture;
}

function copyShapes(source: Element): Element {
  const copy = document.createElementNS(SVG, ELEMENTS.has(source.localName) ? source.localName : "g");
  for (const name of ATTRIBUTES) {
    const value = source.getAttribute(name);
    if (value !== null) copy.setAttribute(name, value);
  }
  if (source.localName === "text") copy.textContent = source.textContent;
  else for (const child of source.children) if (ELEMENTS.has(child.localName)) copy.append(copyShapes(child));
  return copy;
}
