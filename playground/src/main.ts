// Ties the two views to the tabs and to the address bar.
import { BuilderView } from "./builder/view.ts";
import { CallsView } from "./calls/view.ts";
import { debounce } from "./debounce.ts";
import { byId, copyOnClick } from "./dom.ts";
import { BUILDER_EXAMPLES, C_EXAMPLES } from "./examples.ts";
import { fromFragment, type State, TABS, type Tab, toFragment } from "./link.ts";

const DEFAULTS: State = {
  tab: "calls",
  declarations: C_EXAMPLES["Structs by value"],
  targets: ["x86_64-linux-gnu", "x86_64-pc-windows-msvc", "arm64-apple-macosx"],
  irTarget: "",
  code: BUILDER_EXAMPLES["Call C"],
  graph: "",
};

const saveSoon = debounce(300, save);
const calls = new CallsView(saveSoon);
const builder = new BuilderView(saveSoon);
const tabButtons = [...byId("tabs", "div").querySelectorAll("button")];
let tab = DEFAULTS.tab;

function showTab(wanted: Tab): void {
  tab = wanted;
  for (const [index, name] of TABS.entries()) {
    tabButtons[index].setAttribute("aria-selected", String(name === tab));
    tabButtons[index].tabIndex = name === tab ? 0 : -1;
    byId(name, "div").hidden = name !== tab;
  }
  if (tab === "builder") builder.open();
}

async function link(): Promise<string> {
  const { code, ...rest } = builder.state;
  // Without code, a link has nothing to ask about before it shows the first example's IR.
  const state = { tab, ...calls.state, ...rest, code: code === DEFAULTS.code ? undefined : code };
  return new URL(await toFragment(state), location.href).href;
}

async function save(): Promise<void> {
  const before = location.href;
  const address = await link();
  if (location.href === before) history.replaceState(null, "", address);
}

async function restore(): Promise<void> {
  saveSoon.cancel();
  const notice = byId("bad-link", "div");
  notice.hidden = true;
  const linked = await fromFragment(location.hash).catch((): Partial<State> => {
    notice.hidden = false;
    return {};
  });
  const state = { ...DEFAULTS, ...linked };
  calls.restore(state);
  builder.restore(state, { held: linked.code !== undefined });
  showTab(state.tab);
}

for (const [index, button] of tabButtons.entries()) {
  button.addEventListener("click", () => {
    showTab(TABS[index]);
    saveSoon();
  });
  button.addEventListener("keydown", (event) => {
    const moves: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 };
    if (!(event.key in moves) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = tabButtons.at(moves[event.key] % TABS.length);
    next?.focus();
    next?.click();
  });
}
copyOnClick(byId("copy-link", "button"), link);
byId("bad-link-close", "button").addEventListener("click", () => {
  byId("bad-link", "div").hidden = true;
});
addEventListener("hashchange", restore);
await restore();
