// The page's state, and the part of a link that holds it: JSON, deflated, in URL-safe base64.

export const TABS = ["calls", "builder"] as const;
export type Tab = (typeof TABS)[number];

export interface CallsState {
  readonly declarations: string;
  readonly targets: readonly string[];
  /** The target whose IR is shown. */
  readonly irTarget: string;
}

export interface BuilderState {
  readonly code: string;
  /** The function whose graph is drawn. */
  readonly graph: string;
}

export interface State extends CallsState, BuilderState {
  readonly tab: Tab;
}

const PREFIX = "#state=";
const MAX_BYTES = 4 << 20;

const isText = (value: unknown) => typeof value === "string";
const CHECKS: Record<keyof State, (value: unknown) => boolean> = {
  tab: (value) => TABS.some((tab) => tab === value),
  declarations: isText,
  targets: (value) => Array.isArray(value) && value.every(isText),
  irTarget: isText,
  code: isText,
  graph: isText,
};

export async function toFragment(state: Partial<State>): Promise<string> {
  const deflated = new Blob([JSON.stringify(state)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(deflated).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** What a link holds. Throws if it is damaged, or unpacks to more than the limit. */
export async function fromFragment(fragment: string): Promise<Partial<State>> {
  if (!fragment.startsWith(PREFIX)) return {};
  const base64 = fragment.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const state: Record<string, unknown> = await new Response(inflated.pipeThrough(sizeLimit())).json();
  for (const [name, isValid] of Object.entries(CHECKS)) {
    if (name in state && !isValid(state[name])) throw new Error(`The link's "${name}" is not valid.`);
  }
  return state;
}

function sizeLimit(): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error("The link is too large.");
      controller.enqueue(chunk);
    },
  });
}
