// The check boxes of the targets, grouped by system.
import { getTarget, targetNames } from "irsmith";
import { TARGET_GROUPS } from "../../../src/target/groups.ts";
import { element } from "../dom.ts";

export function targetBoxes(): HTMLInputElement[] {
  const names = targetNames.filter((name) => getTarget(name).supportsC);
  return names.map((value) => element("input", { type: "checkbox", value }));
}

export function groupBoxes(boxes: readonly HTMLInputElement[]): HTMLElement[] {
  return Object.entries(TARGET_GROUPS).map(([title, names]) => {
    const chips = boxes.filter((box) => names.includes(box.value)).map((box) => element("label", {}, box, box.value));
    return element(
      "div",
      { class: "chips", role: "group", "aria-label": title },
      element("small", {}, title),
      ...chips,
    );
  });
}
