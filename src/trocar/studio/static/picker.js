// Choosing from a list. The choice goes into the address, so it outlasts a reload.

import { h } from "./dom.js";

/** `options` are `[value, text]`, and `addressOf(value)` says where each leads. */
export function picker(label, options, chosen, addressOf) {
  const option = ([value, text]) => h("option", { value, selected: String(value) === (chosen ?? "") }, text);
  const onchange = ({ target }) => location.assign(addressOf(target.value));
  return h("select", { ariaLabel: label, onchange }, options.map(option));
}

export const videoOptions = (videos) =>
  videos.map(({ name, split }) => [name, split === "test" ? `${name} (held out)` : name]);
