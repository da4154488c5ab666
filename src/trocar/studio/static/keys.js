// One table of keys drives the keyboard, the buttons in the footer and the help overlay.

import { $, fill, h, singleClick } from "./dom.js";

const SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc" };
export const ARROWS = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };

/**
 * Each is `{ keys, text, run(index of the key), shown?, buttons?, repeats? }`, with a button's text for any of its keys.
 * Without `keys` it only explains.
 */
let bindings = [];
let held = null;

export function setKeys(list) {
  bindings = list;
  fill(
    $("footer"),
    list.map((each) => each.buttons?.map((text, index) => button(each, text, index))),
  );
}

/** Keys wait their turn until the screen is ready for them, and then act on what it shows. */
export function holdKeysUntil(ready) {
  const own = (held = ready.catch(() => {}).then(() => held === own && (held = null)));
}

export async function press(name) {
  while (held) await held;
  const binding = bindings.find((each) => each.keys?.includes(name));
  await binding?.run(binding.keys.indexOf(name));
}

function button({ keys, text: title, repeats }, text, index) {
  const run = () => press(keys[index]);
  return h("button.plain", { onclick: repeats ? run : singleClick(run), title }, h("kbd", {}, keys[index]), text);
}

/** A button outside the footer that does what a key does. */
export const keyButton = (key, text) =>
  h("button", { onclick: singleClick(() => press(key)) }, h("kbd", {}, key), text);

export const keyTable = () => bindings.map((each) => h("div", {}, h("span", {}, caps(each)), each.text));

const caps = ({ keys, shown }) => (shown ? [shown] : keys).map((key) => h("kbd", {}, key));

/** Digits go by their place on the keyboard, since on some layouts they need Shift. */
function nameOf(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const key = digit ?? SIGNS[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  const isSign = /^[^\w←→↑↓]$/.test(key); // whatever it took to type it
  const held = { Ctrl: event.ctrlKey || event.metaKey, Alt: event.altKey, Shift: event.shiftKey };
  if (isSign && !(held.Ctrl && !held.Alt)) return key;
  return [...Object.keys(held).filter((name) => held[name]), key].join("+");
}

addEventListener("keydown", (event) => {
  if ($("dialog[open]") || event.target.matches("input, select, textarea")) return;
  const name = nameOf(event);
  if (event.target.matches("button, a") && ["Enter", "Space", "Tab", "Shift+Tab"].includes(name)) return;
  const binding = bindings.find((each) => each.keys?.includes(name));
  if (!binding) return;
  event.preventDefault();
  if (binding.repeats || !event.repeat) press(name);
});

// A control that was used with the mouse must not keep Enter and Space from the work.
addEventListener("click", (event) => event.detail && event.target.closest("button, a")?.blur());
addEventListener("change", (event) => event.target.matches("main select, main [type=range]") && event.target.blur());
