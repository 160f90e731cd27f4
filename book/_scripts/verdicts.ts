// What a reader sees of a request: its progress, with a way to stop it, and then its verdict.

import { ask, isWarm, stop, Stopped } from "./checker.ts";
import { button, element, load } from "./dom.ts";
import type { Progress, Recipe, Request, Verdict } from "./messages.ts";

/** A place for the outcome, which a screen reader speaks when it changes. */
export function outcome(): HTMLElement {
  return element("div", { className: "outcome", role: "status" });
}

const latest = new WeakMap<HTMLElement, Request>();

/** The reply to a request, or nothing if it failed or was stopped; `place` then says so. */
export async function run<Reply>(
  request: Request,
  place: HTMLElement,
  checking: (progress: Progress, row: HTMLElement) => void = () => {},
): Promise<Reply | undefined> {
  const bar = element("progress"), words = element("span");
  const row = element("p", { className: "working" }, bar, words, button("Stop", stop));
  place.replaceChildren(row);
  latest.set(place, request);
  try {
    return await ask<Reply>(request, {
      loading(share) {
        if (share < 1) bar.value = share;
        else bar.removeAttribute("value");
        words.textContent = isWarm
          ? "Checking…"
          : share < 1
          ? "Loading the checker…"
          : "Starting the checker…";
      },
      checking(progress) {
        words.textContent = `Checking line ${progress.line}…`;
        checking(progress, row);
      },
    });
  } catch (error) {
    const className = `verdict ${error instanceof Stopped ? "" : "unread"}`;
    if (latest.get(place) === request) place.append(element("p", { className }, (error as Error).message));
  } finally {
    row.remove();
  }
}

export function inWords({ status, heading, message, basis }: Verdict): HTMLElement {
  const isWhole = /[.?]$/.test(message) || !message; // a mark's message is a sentence, and a verdict's a clause
  const words = element("p", { className: `verdict ${status}` }, element("strong", {}, heading));
  words.append(isWhole ? `. ${message}` : `: ${message}.`);
  if (basis?.length && status !== "proved") words.append(element("small", {}, `Basis: ${basis.join("; ")}.`));
  return words;
}

let recipes: Promise<Recipe[]> | undefined;

/** What the build recorded of the step or the exercise that an element stands for. */
export async function recipeOf(marker: HTMLElement): Promise<Recipe> {
  recipes ??= load(marker.dataset.recipes!);
  return (await recipes)[Number(marker.dataset.number)];
}
