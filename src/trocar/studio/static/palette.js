// The list of classes at the side of every way of working.

import { editClasses } from "./classes.js";
import { h, singleClick } from "./dom.js";
import { session } from "./session.js";

const DIGITS = [..."1234567890"];
const KEYS = [...DIGITS, ...DIGITS.map((digit) => `Shift+${digit}`)];

/** How a class's key is written on its swatch. */
export const classCap = (label) => KEYS[label]?.replace("Shift+", "⇧") ?? "";

export function paletteRow({ name, colour, cap, pressed, remark, choose }) {
  const properties = { colour, onclick: singleClick(choose), title: name, ariaPressed: String(pressed) };
  const words = [h("span.name", {}, name), remark && h("span.quiet", {}, remark)];
  return h("button.row", properties, h("kbd.swatch", {}, cap), words);
}

/** One list that keeps its place when it is drawn again. */
export class Palette {
  #rows = h("div.rows");
  #choose;
  element = h(
    "div.palette",
    {},
    h("h3", {}, "Classes", h("button.plain", { onclick: editClasses, ariaLabel: "Edit classes" }, "Edit")),
    this.#rows,
  );

  constructor(text, choose) {
    this.#choose = choose;
    const run = (label) => {
      if (label >= session.classes.length) return;
      this.#rows.children[label]?.scrollIntoView({ block: "nearest" });
      return choose(label);
    };
    this.keys = { keys: KEYS, shown: "1 – 0", text: `${text}. With Shift, classes 11 to 20`, run };
  }

  /** `describe(label)` gives each row's `pressed` and `remark`. A row that is unchanged stays, so a click on it holds. */
  draw(describe) {
    const rows = session.classes.map((each, label) =>
      paletteRow({ ...each, cap: classCap(label), choose: () => this.#choose(label), ...describe(label) }),
    );
    for (const [label, row] of rows.entries()) {
      const old = this.#rows.children[label];
      if (!old) this.#rows.append(row);
      else if (!old.isEqualNode(row)) old.replaceWith(row);
    }
    while (this.#rows.children.length > rows.length) this.#rows.lastChild.remove();
  }
}
