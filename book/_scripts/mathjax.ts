// The parts of MathJax that the book uses. They leave out every command that could act on the page.

export const TEX_PACKAGES = ["ams", "boldsymbol", "noundefined"];
export const PARTS = ["input/tex-base", "output/chtml", "a11y/assistive-mml", "ui/safe"];
