// What the report and the comparison share: the top bar, the theme, the notes and the footer.
import { button, type Child, h, reveal } from "./dom";

function themeButton(): HTMLElement {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const toggle = button("", () => apply(root.dataset.theme !== "dark"));
  function apply(isDark: boolean) {
    root.dataset.theme = isDark ? "dark" : "light";
    toggle.textContent = isDark ? "Light" : "Dark";
    toggle.title = `Switch to the ${isDark ? "light" : "dark"} theme`;
    dispatchEvent(new Event("themechange"));
  }
  system.onchange = () => apply(system.matches);
  apply(system.matches);
  return toggle;
}

export function notes(sentences: string[]): HTMLElement[] {
  return sentences.map((text) => h("p.note", {}, h("b", {}, "Note"), text));
}

/** Not a link, which would take the place of the choices in the address. */
function sectionButton(section: HTMLElement): HTMLElement {
  section.tabIndex = -1;
  return button(section.dataset.link, () => reveal(section, section), "section");
}

export function mount(title: string, version: string, status: Child, content: Child[]): void {
  const main = h("main", {}, ...content);
  const links = [...main.querySelectorAll<HTMLElement>("[data-link]")].map(sectionButton);
  const brand = h("span.brand", {}, "gc", h("b", {}, "blame"));
  document.title = `${title} – gcblame`;
  document.body.append(
    h("header.top", {}, h("div", {}, brand, h("nav", {}, ...links), status, themeButton())),
    main,
    h("footer", {}, `Made by gcblame ${version}. A word is 8 bytes; words include headers.`),
  );
}

/** Gives a section a link in the top bar. */
export function linked(label: string, section: HTMLElement): HTMLElement {
  section.dataset.link = label;
  return section;
}
