// Where a formula may break: before the name of a function, but not between that and its argument.

interface Node {
  kind: string;
  parent: Node;
  childNodes: Node[];
  attributes: { set(name: string, value: string): void };
  factory: { create(kind: string, properties?: object, children?: Node[]): Node };
  getText(): string;
  setText(text: string): Node;
  walkTree(visit: (node: Node) => void): void;
}

const INVISIBLE_TIMES = "\u2062", APPLICATION = "\u2061";

const isSign = (node: Node | undefined, signs: RegExp) => node?.kind === "mo" && signs.test(node.getText());

/** The opening bracket with which a node starts, if any. */
function opening(node?: Node): Node | undefined {
  return node?.kind === "mrow" ? opening(node.childNodes[0]) : isSign(node, /[([{]/) ? node : undefined;
}

function guide(row: Node): void {
  const parts = row.childNodes.filter((own) => !isSign(own, new RegExp(APPLICATION)));
  parts.forEach((part, at) => {
    const before = parts[at - 1], bracket = opening(parts[at + 1]);
    if (part.kind === "mo" && before?.kind === "mo" && opening(before)) {
      part.attributes.set("linebreak", "nobreak");
    }
    if (isSign(part, /∣/)) part.attributes.set("linebreak", "nobreak");
    if (!bracket || !["mi", "TeXAtom", "msub"].includes(part.kind)) return;
    bracket.attributes.set("linebreak", "nobreak");
    if (!before || before.kind === "mi" || isSign(before, /[^)\]}]/)) return; // IG is two letters
    const times = row.factory.create("mo", { texClass: -1 }, [
      row.factory.create("text").setText(INVISIBLE_TIMES),
    ]);
    times.attributes.set("linebreakmultchar", "×"); // shown if the line does break here
    times.parent = row;
    row.childNodes.splice(row.childNodes.indexOf(part), 0, times);
  });
}

/** A filter on what MathJax has parsed. */
export function guideBreaks({ data }: { data: { root: Node } }): void {
  data.root.walkTree((node) => /mrow|inferredMrow/.test(node.kind) && guide(node));
}
