// A model's mistakes on held-out frames, one kind at a time, each frame a click from its labels.

import { address } from "../address.js";
import { FLATTERS } from "../advice.js";
import { get } from "../api.js";
import { fill, h, linkSwitch } from "../dom.js";
import { frameCaption, Grid } from "../grid.js";
import { session } from "../session.js";
import { frameAddress } from "./box.js";

const confused = (found, truth) => `${truth} taken for ${found}`;

/** For each kind, its plain name and the words for one such mistake. */
const KINDS = {
  miss: ["Missed", (_, truth) => `${truth} not found`],
  background: ["Nothing there", (found) => `${found} seen where none is`],
  "wrong class": ["Wrong instrument", confused],
  "loose box": ["Box does not fit", (found) => `${found} boxed badly`],
  "wrong class and loose box": ["Wrong, and does not fit", confused],
  duplicate: ["Found twice", (found) => `${found} found twice`],
};

export class Errors {
  #model;
  #kind;
  #grid;
  #kinds = h("span.title");
  keys = [];

  constructor(place, signal) {
    [this.#model, this.#kind] = [place.parts[0], place.query.kind];
    this.#grid = new Grid(place, (after) => this.#load(after), signal);
    const back = h("a.button", { href: "#results" }, "All models");
    const legend = `The dashed boxes are model ${this.#model}'s, and the solid ones are the labels. `;
    const words = h("p.legend-line.quiet", {}, legend, h("span.caveat", {}, FLATTERS));
    this.elements = [h("section", {}, h("div.toolbar", {}, this.#kinds, back), words, this.#grid.element)];
  }

  async start() {
    await this.#grid.start("No mistake of this kind", "These are from the last time that the model was scored.");
  }

  async #load(after = 0) {
    const page = await get("errors", { model: this.#model, after, ...(this.#kind && { kind: this.#kind }) });
    const link = ([kind, [name]]) => [
      address(["errors", this.#model], { kind }),
      `${name} (${page.counts[kind]})`,
      kind === page.kind,
    ];
    fill(this.#kinds, linkSwitch(...Object.entries(KINDS).map(link)));
    return { ...page, frames: page.frames.map((each) => tile(each, KINDS[page.kind][1])) };
  }
}

function tile({ errors, ...key }, describe) {
  const name = (box) => session.classes[box?.label]?.name;
  const words = [...new Set(errors.map(({ found, truth }) => describe(name(found), name(truth))))];
  return {
    ...key,
    boxes: errors.flatMap(({ found, truth }) => [truth, found && { ...found, dashed: true }]).filter(Boolean),
    href: frameAddress(key, "browse"),
    caption: [frameCaption(key, `frame ${key.frame}`), words.map((text) => h("p.quiet.whole", {}, text))],
  };
}
