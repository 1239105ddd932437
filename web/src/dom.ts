// Text enters the page only as text nodes and attribute values, never as markup.

export type Child = Node | string | false | null | undefined;

const present = (children: Child[]) => children.filter((child): child is Node | string => !!child);

/** `tag` may end in classes, as in "div.card.wide". */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag | `${Tag}.${string}`,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name as Tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...present(children));
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...present(children));
}

export function button(label: Child, onClick: () => void, style = "plain"): HTMLButtonElement {
  const element = h(`button.${style}`, { type: "button" }, label);
  element.onclick = onClick;
  return element;
}

export function card(id: string, title: string, controls: Child[], ...body: Child[]): HTMLElement {
  const head = h("header", {}, h("h2", {}, title), ...controls);
  return h("section.card", { id, "aria-label": title }, head, ...body);
}

export function bar(share: number, style = "heat"): HTMLElement {
  const width = `width:${(100 * (share || 0)).toFixed(2)}%`;
  return h("span.bar", {}, h(`span.${style}`, { style: width }));
}

export const swatch = (color: string): HTMLElement =>
  h("i.swatch", { style: `background:${color}` });

export const cssValue = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(name);

const tip = h("div.tip", { role: "tooltip" });

export function showTip(x: number, y: number, title: string, rows: [Child, string][]): void {
  const cells = rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  fill(tip, h("strong", {}, title), h("dl", {}, ...cells));
  document.body.append(tip);
  const { offsetWidth: width, offsetHeight: height } = tip;
  tip.style.left = `${Math.max(x + width + 32 > innerWidth ? x - width - 16 : x + 16, 4)}px`;
  tip.style.top = `${y + height + 24 > innerHeight ? y - height - 12 : y + 16}px`;
}

export const hideTip = (): void => tip.remove();

/** Calls `redraw` when the element's width changes from what it was at the first call. */
export function onResize(element: HTMLElement, redraw: () => void): void {
  let width: number | undefined;
  new ResizeObserver(() => {
    if (width !== undefined && element.clientWidth !== width) requestAnimationFrame(redraw);
    width = element.clientWidth;
  }).observe(element);
}

export function reveal(section: HTMLElement, focused: HTMLElement): void {
  section.scrollIntoView();
  focused.focus({ preventScroll: true });
}
