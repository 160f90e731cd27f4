// Small aids to reading, which the theme lacks.

import { all, element, load } from "./dom.ts";
import { shrinkToFit } from "./maths.ts";

/** The theme's link would show a notebook's JSON in a new tab. */
export function saveNotebooks(): void {
  for (const link of all<HTMLAnchorElement>("a.btn-download-source-button[href$='.ipynb']")) {
    link.onclick = async (event) => {
      event.preventDefault();
      const notebook = new Blob([await load<string>(`${link.href}.js`)], {
        type: "application/x-ipynb+json",
      });
      const download = link.pathname.split("/").pop();
      element("a", { href: URL.createObjectURL(notebook), download }).click();
      const words = `To run ${download}, install bayesteps: type "pip install ." in a copy of the project.`;
      const advice = element("p", { className: "download-advice", role: "status" }, words);
      advice.onclick = () => advice.remove();
      document.querySelector(".download-advice")?.remove();
      document.body.append(advice);
    };
  }
}

/** On a phone, the drawer of contents would cover the section that was picked from it. */
export function closeTheDrawer(): void {
  addEventListener("click", (event) => {
    (event.target as Element).closest("dialog.bd-sidebar-secondary a")?.closest("dialog")?.close();
  });
}

/** A line must not break between a formula and the punctuation after it. */
export function keepPunctuation(): void {
  for (const maths of all("span.math")) {
    const text = maths.nextSibling;
    if (!(text instanceof Text) || !/^[.,;:?)]/.test(text.data)) continue;
    text.splitText(1);
    const together = element("span", { className: "together" });
    maths.replaceWith(together);
    together.append(maths, text);
  }
}

const SCROLLERS = "article :is(div.math, .pst-scrollable-table-container, .cell_output .output.text_html)";

/** Mark a table or a formula that is wider than the page, so that the style sheet can say so. */
export function showWhatScrolls(): void {
  const mark = (box: Element) => {
    box.classList.toggle("is-wide", box.scrollWidth > box.clientWidth + 2);
    box.classList.toggle("has-more", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);
  };
  const fit = (boxes: Element[]) => {
    shrinkToFit(boxes);
    boxes.forEach(mark);
  };
  const sizes = new ResizeObserver((entries) =>
    requestAnimationFrame(() => fit(entries.map((own) => own.target)))
  );
  document.fonts.addEventListener("loadingdone", () => fit(all(SCROLLERS)));
  for (const box of all(SCROLLERS)) {
    sizes.observe(box);
    box.addEventListener("scroll", () => mark(box), { passive: true });
    new MutationObserver(() => {
      sizes.unobserve(box); // observing it afresh has it measured, with the rest, at the next frame
      sizes.observe(box);
    }).observe(box, { childList: true, subtree: true });
  }
}
