// Choosing a video. The choice goes into the address, so it outlasts a reload.

import { h } from "./dom.js";

/** `first` names an entry that stands for no video in particular. */
export function videoPicker(mode, videos, chosen, first) {
  const option = (value, text) => h("option", { value, selected: value === chosen }, text);
  const options = videos.map(({ name, split }) => option(name, split === "test" ? `${name} (held out)` : name));
  const onchange = ({ target }) => (location.hash = `${mode}/${encodeURIComponent(target.value)}`);
  return h("select", { ariaLabel: "Video", onchange }, first && option("", first), options);
}
