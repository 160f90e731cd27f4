// The one script that every page loads. It is a classic script, since a page on disk may load no module.

import { offerTheCheckPage } from "./check_page.ts";
import { offerExercises } from "./exercises.ts";
import { configureMaths, refitMaths } from "./maths.ts";
import { closeTheDrawer, keepPunctuation, saveNotebooks, showWhatScrolls } from "./reading.ts";
import { searchPassages } from "./search.ts";
import { offerSteps } from "./steps.ts";

const PARTS = [
  searchPassages,
  saveNotebooks,
  closeTheDrawer,
  keepPunctuation,
  showWhatScrolls,
  refitMaths,
  offerSteps,
  offerExercises,
  offerTheCheckPage,
];

configureMaths();
// While capturing, so as to come before Sphinx's own search starts.
addEventListener("DOMContentLoaded", () => PARTS.forEach((start) => start()), { capture: true });
