// The theme's link would show a notebook's JSON in a new tab.
addEventListener("DOMContentLoaded", () => {
  for (const link of document.querySelectorAll("a.btn-download-source-button")) link.download = "";
});

// A line must not break between a formula and the punctuation after it.
addEventListener("DOMContentLoaded", () => {
  for (const maths of document.querySelectorAll("span.math")) {
    const text = maths.nextSibling;
    if (text?.nodeType !== Node.TEXT_NODE || !/^[.,;:?)]/.test(text.data)) continue;
    text.splitText(1);
    const together = document.createElement("span");
    together.style.whiteSpace = "nowrap";
    maths.replaceWith(together);
    together.append(maths, text);
  }
});
