// Editing a step in place, checking it in its own context, and putting it back.

import { warmUp } from "./checker.ts";
import { all, button, element } from "./dom.ts";
import { display, preview } from "./maths.ts";
import type { Verdict } from "./messages.ts";
import { inWords, outcome, recipeOf, run } from "./verdicts.ts";

async function edit(opener: HTMLElement): Promise<void> {
  const step = opener.closest<HTMLElement>(".tagged-equation") ?? opener;
  const recipe = await recipeOf(opener);
  if (step.hidden) return;
  const value = recipe.question!.text.replace(/\n +/g, "\n");
  const rows = value.split("\n").length + 1;
  const box = element("textarea", { value, rows, spellcheck: false, ariaLabel: "The step, in LaTeX" });
  const maths = display(), result = outcome();
  const check = async () => {
    const verdict = await run<Verdict>({ step: box.value, recipe }, result);
    if (verdict) result.append(inWords(verdict));
  };
  const putBack = () => {
    editor.remove();
    step.hidden = false;
    opener.focus();
  };
  const actions = element("p", { className: "actions" }, button("Check", check), button("Put back", putBack));
  const editor = element("div", { className: "editor" }, maths, box, actions, result);
  box.oninput = () => result.querySelector(".verdict")?.remove();
  editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) check();
  };
  step.hidden = true;
  step.after(editor);
  preview(box, maths);
  box.focus();
  warmUp();
}

export function offerSteps(): void {
  for (const opener of all("button.edit-step")) {
    opener.onclick = () => edit(opener);
    // A folded cell is one stop for Tab, however many steps it has, until it is unfolded.
    const fold = opener.closest(".cell")?.querySelector("details");
    if (!fold) continue;
    opener.tabIndex = -1;
    fold.addEventListener("toggle", () => opener.tabIndex = fold.open ? 0 : -1);
  }
}
