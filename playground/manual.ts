// Serves the manual beside the playground, as a page for each file in docs/.
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Marked } from "marked";
import type { Plugin } from "vite";

const DOCS = fileURLToPath(new URL("../docs/", import.meta.url));
const STYLE = readFileSync(new URL("styles/manual.css", import.meta.url), "utf8");

/** Undefined for a file of the repository that is not part of the manual. */
function addressOf(href: string, page: string): string | undefined {
  const { pathname } = new URL(href, `file:///docs/${page}`);
  if (/^https?:/.test(href)) return href;
  return pathname.startsWith("/docs/") ? href.replace(/\.md(?=#|$)/, ".html") : undefined;
}

function toHtml(page: string): string {
  const markdown = new Marked({
    renderer: {
      heading({ tokens, depth, text }) {
        // As GitHub makes them, since the manual's links rely on that.
        const id = text
          .toLowerCase()
          .replace(/[^\w\- ]/g, "")
          .replaceAll(" ", "-");
        return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
      },
      link({ href, tokens }) {
        const [address, text] = [addressOf(href, page), this.parser.parseInline(tokens)];
        return address === undefined ? text : `<a href="${encodeURI(address)}">${text}</a>`;
      },
    },
  });
  const index = `${"../".repeat(page.split("/").length - 1)}README.html`;
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>irsmith manual</title><style>${STYLE}</style><nav><a href="${index}">irsmith manual</a></nav>
<main>${markdown.parse(readFileSync(DOCS + page, "utf8"))}</main></html>`;
}

/** What makes each file of the manual, by its path on the site. */
function files(): Map<string, () => string | Uint8Array> {
  const made = new Map<string, () => string | Uint8Array>();
  for (const entry of readdirSync(DOCS, { recursive: true, encoding: "utf8" })) {
    const path = entry.replaceAll("\\", "/");
    if (path.endsWith(".md")) made.set(`manual/${path.replace(/md$/, "html")}`, () => toHtml(path));
    else if (/\.(png|txt)$/.test(path)) made.set(`manual/${path}`, () => readFileSync(DOCS + path));
  }
  return made;
}

export const manual: Plugin = {
  name: "manual",
  generateBundle() {
    for (const [fileName, make] of files()) this.emitFile({ type: "asset", fileName, source: make() });
  },
  configureServer({ middlewares }) {
    middlewares.use((request, response, next) => {
      const make = files().get(request.url?.slice(1) ?? "");
      if (make) response.end(make());
      else next();
    });
  },
};
