// Lays out graphs, off the page's thread since a tangled one takes long.
import { instance } from "@viz-js/viz";

export type Drawing = { readonly svg: string } | { readonly error: string };

const graphviz = instance();
/** Graphviz has no fonts here, but knows the widths of Courier, which are those of other fixed-width fonts. */
const FONT = 'fontname="Courier", fontsize=12';
const STYLE = `nodesep=0.3; ranksep=0.3; node [${FONT}, margin="0.12,0.08"]; edge [${FONT}, arrowsize=0.7];`;

addEventListener("message", async ({ data: dot }: MessageEvent<string>) => {
  try {
    const styled = dot.replace('fontname="monospace"];', `]; ${STYLE}`);
    postMessage({ svg: (await graphviz).renderString(styled, { format: "svg" }) } satisfies Drawing);
  } catch (error) {
    postMessage({ error: String(error) } satisfies Drawing);
  }
});
