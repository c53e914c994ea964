// Makes and finds elements. Strings always become text nodes, never markup.

type Child = Node | string | undefined | false;

export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Readonly<Record<string, string>> = {},
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) if (child) made.append(child);
  return made;
}

export function byId<K extends keyof HTMLElementTagNameMap>(id: string, tag: K): HTMLElementTagNameMap[K] {
  const found = document.querySelector<HTMLElementTagNameMap[K]>(`${tag}#${id}`);
  if (!found) throw new Error(`The page has no <${tag} id="${id}">.`);
  return found;
}

/** A note in place of content. */
export function placeholder(text: string): HTMLElement {
  return element("p", { class: "empty" }, text);
}

/** Fills a list box, and picks `wanted` if that is among the names. */
export function setOptions(select: HTMLSelectElement, names: readonly string[], wanted: string): void {
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === wanted)));
  select.disabled = names.length === 0;
}

const FEEDBACK_MS = 1500;

/** `text` gives nothing when what the page shows is out of date. */
export function copyOnClick(button: HTMLButtonElement, text: () => string | undefined | Promise<string>): void {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const copied = await text();
    try {
      if (copied) await navigator.clipboard.writeText(copied);
      button.textContent = copied ? "Copied" : "Nothing to copy";
    } catch {
      button.textContent = "The browser refused";
    }
    setTimeout(() => {
      button.textContent = label;
    }, FEEDBACK_MS);
  });
}
