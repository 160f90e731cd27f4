// Typesetting with MathJax.

import { afterAPause, element } from "./dom.ts";
import { guideBreaks } from "./line_breaks.ts";
import { PARTS, TEX_PACKAGES } from "./mathjax.ts";

interface Typesetter {
  startup: { promise: Promise<void>; document: { rerenderPromise(state: number): Promise<void> } };
  getMetricsFor(node: Element, display: boolean): object;
  tex2chtmlPromise(tex: string, options: object): Promise<HTMLElement>;
  chtmlStylesheet(): unknown;
  texReset(): void;
  options?: object;
}
declare const MathJax: Typesetter | undefined;

const LONGEST = 4000; // characters of LaTeX; more would hold the page up
const MEASURED = 110; // MathJax's STATE.METRICS

const SMALLEST = 0.7; // of its size, that a formula is shrunk to

/** To be called before MathJax starts. A formula that is a little too wide is shrunk, and not broken. */
export function configureMaths(): void {
  if (typeof MathJax === "undefined") return;
  const nothing = { URLs: "none", classes: "none", cssIDs: "none", styles: "none" };
  Object.assign(MathJax, {
    loader: { load: [...PARTS, ...TEX_PACKAGES.map((own) => `[tex]/${own}`)] },
    tex: { packages: ["base", ...TEX_PACKAGES], postFilters: [guideBreaks] },
    output: {
      font: "mathjax-tex",
      fontPath: "[mathjax]/font",
      displayOverflow: "linebreak",
      linebreaks: { width: "112%" },
    },
    options: { ...MathJax.options, safeOptions: { allow: nothing } },
  });
}

/** Shrink the formulas that are still wider than their boxes. All are measured before any is changed. */
export function shrinkToFit(boxes: Element[]): void {
  const formulas = boxes.flatMap((box) => [...box.querySelectorAll<HTMLElement>(":scope > * > mjx-math")]);
  formulas.forEach((own) => own.style.fontSize = "");
  const shares = formulas.map((own) => (own.closest(".math")!.clientWidth - 4) / own.scrollWidth);
  formulas.forEach((own, at) => {
    if (shares[at] > 0 && shares[at] < 1) own.style.fontSize = `${Math.max(shares[at], SMALLEST)}em`;
  });
}

/** Fill an element of the page with a display, broken to its width. */
export async function typeset(place: HTMLElement, tex: string): Promise<void> {
  if (!tex.trim() || tex.length > LONGEST) return place.replaceChildren();
  await MathJax!.startup.promise;
  MathJax!.texReset();
  const maths = await MathJax!.tex2chtmlPromise(tex, MathJax!.getMetricsFor(place, true)).catch(() => "");
  place.replaceChildren(maths);
  MathJax!.chtmlStylesheet(); // it gains the rules for any new characters
  shrinkToFit([place]);
}

export function display(): HTMLElement {
  return element("div", { className: "math" });
}

/** Keep `place` showing what `box` holds. While that is half written, the last good picture stays, dimmed. */
export function preview(box: HTMLInputElement | HTMLTextAreaElement, place: HTMLElement): void {
  const show = async () => {
    const before = [...place.childNodes];
    const tex = box.value.replace(/^\s*(\$\$?|\\[[(])|(\$\$?|\\[\])])\s*$/g, "");
    await typeset(place, /&|\\\\/.test(tex) ? `\\begin{aligned}${tex}\n\\end{aligned}` : tex);
    const isBroken = place.querySelector("mjx-merror") !== null;
    place.classList.toggle("stale", isBroken);
    if (isBroken) place.replaceChildren(...before);
  };
  box.addEventListener("input", afterAPause(60, show));
  show();
}

/** Break the formulas anew when the column changes its width, as when a phone is turned. */
export function refitMaths(): void {
  const article = document.querySelector("article");
  if (!article || typeof MathJax === "undefined") return;
  let width = article.clientWidth;
  const refit = async () => {
    if (width === article.clientWidth) return;
    width = article.clientWidth;
    await MathJax.startup.promise;
    await MathJax.startup.document.rerenderPromise(MEASURED);
  };
  new ResizeObserver(afterAPause(300, refit)).observe(article);
}
