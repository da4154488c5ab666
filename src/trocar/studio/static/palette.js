// The list of classes at the side of every way of working.

import { editClasses } from "./dialogs.js";
import { h } from "./dom.js";
import { DIGITS } from "./keys.js";
import { session } from "./session.js";

export function paletteRow({ name, colour, key, pressed, note, onclick }) {
  const cap = h("kbd.swatch", {}, key ?? "");
  const properties = { colour, onclick, title: name, ariaPressed: String(pressed) };
  return h("button.row", properties, cap, h("span.name", {}, name), note && h("span.quiet", {}, note));
}

/** `describe(label)` gives each row's `pressed` and `note`. */
export function palette(choose, describe) {
  const row = (each, label) =>
    paletteRow({ ...each, key: DIGITS[label], onclick: () => choose(label), ...describe(label) });
  const edit = h("button.plain", { onclick: editClasses, ariaLabel: "Edit classes" }, "Edit");
  return [h("h3", {}, "Classes", edit), ...session.classes.map(row)];
}

export const classKeys = (text, choose) => ({
  keys: DIGITS,
  shown: "1 – 0",
  text,
  run: (label) => label < session.classes.length && choose(label),
});
