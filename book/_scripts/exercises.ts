// A box for the answer to each exercise, which is typeset as it is typed and marked on request.

import { warmUp } from "./checker.ts";
import { all, element } from "./dom.ts";
import { display, preview, typeset } from "./maths.ts";
import type { Verdict } from "./messages.ts";
import { inWords, outcome, recipeOf, run } from "./verdicts.ts";

export function offerExercises(): void {
  for (const form of all<HTMLFormElement>("form.exercise")) {
    const box = form.querySelector("input")!, maths = display(), result = outcome();
    form.append(element("div", { className: "typed" }, maths), result);
    preview(box, maths);
    box.oninput = () => {
      warmUp();
      result.querySelector(".verdict")?.remove();
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      const mark = await run<Verdict>({ answer: box.value, recipe: await recipeOf(form) }, result);
      if (mark) result.append(inWords(mark));
      if (mark?.tex) typeset(maths, mark.tex); // as the checker read it
    };
  }
}
