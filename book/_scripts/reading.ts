// The theme's link would show a notebook's JSON in a new tab. Each notebook's script calls this instead.
function saveNotebook(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  link.download = name;
  link.click();
  const advice = document.querySelector(".download-advice") ?? document.createElement("p");
  advice.className = "download-advice";
  advice.role = "status";
  advice.textContent = `To run ${name}, install bayesteps: type "pip install ." in a copy of the project.`;
  document.body.append(advice);
  advice.onclick = () => advice.remove();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a.btn-download-source-button[href$='.ipynb']");
  if (!link) return;
  event.preventDefault();
  document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
});

// On a phone, the drawer of contents would cover the section that was picked from it.
addEventListener("click", (event) => {
  event.target.closest("dialog.bd-sidebar-secondary a")?.closest("dialog").close();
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
