// The page on which a reader checks a document of their own.

import { warmUp } from "./checker.ts";
import { all, button, element } from "./dom.ts";
import { display, typeset } from "./maths.ts";
import type { Finding, Opened, Report } from "./messages.ts";
import { inWords, run } from "./verdicts.ts";

const DRAFT = "bayesteps draft";
const PATIENCE = 3000; // milliseconds on one step, after which it may be skipped

class CheckPage {
  box = document.querySelector<HTMLTextAreaElement>("#draft")!;
  kind = document.querySelector<HTMLSelectElement>("#draft-kind")!;
  result = document.querySelector<HTMLElement>("#draft-outcome")!;
  list = document.querySelector<HTMLElement>("#findings")!;
  back = document.querySelector<HTMLElement>("#draft-back")!;
  setAside: Opened | undefined; // the reader's own text, while an example or a file has its place

  get draft(): Opened {
    return { text: this.box.value, isTex: this.kind.value === "LaTeX" };
  }

  set draft({ text, isTex }: Opened) {
    [this.box.value, this.kind.value] = [text, isTex ? "LaTeX" : "Markdown"];
  }

  keep(): void {
    this.list.classList.add("stale");
    this.back.hidden = !this.setAside;
    try {
      localStorage.setItem(DRAFT, JSON.stringify([this.draft, this.setAside]));
    } catch {
      this.result.replaceChildren("This browser will not keep the draft, so save a copy before you leave.");
    }
  }

  restore(): void {
    try {
      [this.draft, this.setAside] = JSON.parse(localStorage.getItem(DRAFT)!);
      this.back.hidden = !this.setAside;
    } catch { /* there is none */ }
  }

  /** Put a new text in the box, with a way back to the reader's own. */
  replace(draft: Opened): void {
    const old = this.draft;
    const isTheirs = old.text.trim() &&
      !all(".check-example pre").some((own) => own.textContent === old.text);
    if (draft === this.setAside) this.setAside = undefined;
    if (isTheirs) this.setAside = old;
    this.draft = draft;
    this.keep();
    this.check();
  }

  async check(skipped: number[] = []): Promise<void> {
    const { text, isTex } = this.draft;
    let timer: ReturnType<typeof setTimeout> | undefined, skip: HTMLElement | undefined;
    this.list.replaceChildren();
    const report = await run<Report>({ document: text, isTex, skipped }, this.result, ({ step }, row) => {
      clearTimeout(timer);
      skip?.remove();
      const offer = () => row.append(skip = button("Skip this step", () => this.check([...skipped, step])));
      timer = setTimeout(offer, PATIENCE);
    });
    if (!report) return;
    this.list.classList.toggle("stale", text !== this.box.value);
    this.show(report);
  }

  /** A line is typeset when it comes near the screen, so that a long report cannot hold the page up. */
  show({ findings, count }: Report): void {
    const waiting = new Map<Element, string>();
    const near = new IntersectionObserver((entries) => {
      for (const { target } of entries.filter((own) => own.isIntersecting)) {
        near.unobserve(target);
        typeset(target as HTMLElement, waiting.get(target)!);
      }
    }, { rootMargin: "600px" });
    const items = findings.map((own) => {
      const line = own.tex ? display() : element("pre", {}, own.source);
      if (own.tex) waiting.set(line, own.tex);
      return this.item(own, line);
    });
    const summary = element("p", { className: "verdict" }, element("strong", {}, `${count}.`));
    const first = items[findings.findIndex((own) => own.status === "refuted")];
    if (first) {
      summary.append(
        " ",
        button("Go to the first slip", () => first.scrollIntoView({ block: "center" })),
      );
    }
    this.result.append(summary);
    this.list.replaceChildren(
      ...items,
      ...items.length ? [element("li", { className: "count" }, `${count}.`)] : [],
    );
    waiting.forEach((_, line) => near.observe(line));
  }

  item(finding: Finding, line: HTMLElement): HTMLElement {
    const place = element("button", { type: "button", className: "line" }, `line ${finding.line}`);
    const onclick = () => getSelection()?.isCollapsed !== false && this.goTo(finding.line);
    place.onclick = () => getSelection()?.removeAllRanges();
    return element("li", { className: finding.status, onclick }, place, line, inWords(finding));
  }

  goTo(line: number): void {
    const text = this.box.value, lines = text.split("\n").slice(0, line);
    const end = lines.join("\n").length;
    const ruler = Object.assign(this.box.cloneNode() as HTMLTextAreaElement, {
      id: "",
      value: text.slice(0, end),
    });
    ruler.style.cssText = "height: 0; min-height: 0"; // so that it scrolls by the height of those lines, as they wrap
    this.box.after(ruler);
    const depth = ruler.scrollHeight;
    ruler.remove();
    this.box.focus();
    this.box.setSelectionRange(end - lines.at(-1)!.length, end);
    this.box.scrollTop = depth - this.box.clientHeight / 2;
    this.box.scrollIntoView({ block: "center" });
  }
}

export function offerTheCheckPage(): void {
  const form = document.querySelector<HTMLFormElement>("form#check");
  if (!form) return;
  const page = new CheckPage(), picker = form.querySelector<HTMLInputElement>("input[type=file]")!;
  page.back.onclick = () => page.replace(page.setAside!);
  page.restore();
  page.box.oninput = page.kind.onchange = () => {
    page.keep();
    warmUp();
  };
  page.box.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) page.check();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    page.check();
  };
  form.querySelector<HTMLElement>("#draft-open")!.onclick = () => picker.click();
  picker.onchange = async () => {
    const [file] = picker.files!;
    const request = { file: `opened.${file.name.split(".").pop()}`, bytes: await file.arrayBuffer() };
    picker.value = "";
    const opened = await run<Opened>(request, page.result);
    if (opened) page.replace(opened);
  };
  for (const example of all(".literal-block-wrapper:has(.check-example)")) {
    const draft = { text: example.querySelector("pre")!.textContent!, isTex: false };
    const name = example.querySelector(".caption-text")!.textContent!;
    form.querySelector("#examples")!.append(button(name, () => page.replace(draft)));
  }
}
