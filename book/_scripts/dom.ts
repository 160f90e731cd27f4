// Making and finding elements, and loading data. Strings become text nodes, and never markup.

/** The address of the folder that holds the book's scripts. */
export const STATIC = new URL(".", (document.currentScript as HTMLScriptElement).src);

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(label: string, onclick: () => unknown): HTMLButtonElement {
  return element("button", { type: "button", className: "action", onclick }, label);
}

export function all<Found extends Element = HTMLElement>(selector: string): Found[] {
  return [...document.querySelectorAll<Found>(selector)];
}

/** Data that the build has wrapped in a script, the one kind of file that a page on disk may load. */
export function load<Data>(address: string | URL): Promise<Data> {
  const script = element("script", { src: String(address) }) as HTMLScriptElement & { data: Data };
  return new Promise<Data>((resolve, reject) => {
    script.onload = () => resolve(script.data);
    script.onerror = () => reject(new Error(`${script.src} could not be loaded`));
    document.head.append(script);
  }).finally(() => script.remove());
}

/** `act`, put off until the calls have paused. */
export function afterAPause(milliseconds: number, act: () => unknown): () => void {
  let timer: ReturnType<typeof setTimeout>;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, milliseconds);
  };
}
