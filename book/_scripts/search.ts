// The search page lists passages, in place of Sphinx's list of pages.

import { element, load } from "./dom.ts";

type Passage = Record<"anchor" | "chapter" | "section" | "text" | "defines", string>;
type Pages = Record<string, Passage[]>;
declare const Search: { performSearch(): void } | undefined; // Sphinx's

const MOST_RESULTS = 40;
const AROUND = 90; // characters of an excerpt on each side of the first match

// A word matches from its start, so that "bootstrap" finds "bootstrapped". A number must be whole.
function patternOf(word: string): string {
  const plain = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return `(?<![\\p{L}\\d])${plain}${/\d$/.test(word) ? "(?!\\d)" : ""}`;
}

function excerpt(text: string, pattern: string): (Node | string)[] {
  const plain = text.replace(/\\[()]|[{}]|\\/g, "");
  const at = Math.max(0, plain.search(new RegExp(pattern, "iu")));
  const start = plain.lastIndexOf(" ", at - AROUND) + 1;
  const end = `${plain} `.indexOf(" ", Math.min(at + 2 * AROUND, plain.length));
  const cut = `${start ? "…" : ""}${plain.slice(start, end)}${end < plain.length ? "…" : ""}`;
  const parts = cut.split(new RegExp(`(${pattern})`, "iu"));
  return parts.map((part, k) => (k % 2 ? element("mark", {}, part) : part));
}

// The best passage of each section that has every word. Those that define a word come first.
function ranked(pages: Pages, patterns: string[]) {
  const tests = patterns.map((own) => new RegExp(own, "iu"));
  const count = (text: string) => tests.filter((own) => own.test(text)).length;
  const best = new Map<string, Passage & { page: string; score: number }>();
  for (const [page, passages] of Object.entries(pages)) {
    for (const passage of passages) {
      if (!count(passage.text) || count(`${passage.text} ${passage.section}`) < tests.length) continue;
      const key = `${page} ${passage.section}`;
      const score = 2 * count(passage.defines) + count(passage.section);
      if (score > (best.get(key)?.score ?? -1)) best.set(key, { ...passage, page, score });
    }
  }
  return [...best.values()].sort((a, b) => b.score - a.score);
}

function showResults(pages: Pages): void {
  const query = new URLSearchParams(location.search).get("q")!;
  const patterns = query.replace(/[()"]/g, " ").split(/\s+/).filter(Boolean).map(patternOf);
  const found = ranked(pages, patterns);
  const items = found.slice(0, MOST_RESULTS).map((own) => {
    const title = own.section === own.chapter ? own.chapter : `${own.chapter} › ${own.section}`;
    const link = element("a", { href: `${own.page}#${own.anchor}` }, title);
    return element("li", {}, link, element("p", {}, ...excerpt(own.text, patterns.join("|"))));
  });
  const shown = found.length > MOST_RESULTS ? ` Here are the first ${MOST_RESULTS}.` : "";
  const summary = `Found in ${found.length} section${found.length === 1 ? "" : "s"}.${shown}`;
  const list = element("ul", { className: "search" }, ...items);
  document.querySelector("#search-results")!.replaceChildren(element("p", {}, summary), list);
}

export function searchPassages(): void {
  if (typeof Search !== "undefined") {
    Search.performSearch = () => load<Pages>("passages.js").then(showResults);
  }
}
