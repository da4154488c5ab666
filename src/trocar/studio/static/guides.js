// What to box: a note and an example for each class, so that everyone draws the same thing.

import { post } from "./api.js";
import { paintCrop } from "./crops.js";
import { fill, h } from "./dom.js";
import { Editor } from "./editor.js";
import { Player } from "./player.js";
import { session } from "./session.js";
import { Stage } from "./stage.js";

const EXAMPLE_SIDE = 200;

export function examplePicture({ name, colour, example }) {
  if (!example) return h("span.example");
  const canvas = h("canvas.example", { width: EXAMPLE_SIDE, height: EXAMPLE_SIDE, ariaLabel: `An example of ${name}` });
  paintCrop(canvas, example, colour).catch(() => canvas.replaceWith(h("span.example")));
  return canvas;
}

/** The classes with their notes, beside a video on which a drag sets the chosen class's example. */
export class GuideEditor {
  #guides = structuredClone(session.classes);
  #stage = new Stage();
  #editor = new Editor(this.#stage);
  #position = h("input", { type: "range", ariaLabel: "Position" });
  #rows = this.#guides.map((guide, label) => this.#row(guide, label));
  #player = null;

  constructor(chosen = 0) {
    const videos = session.videos.map(({ name }) => h("option", { value: name }, name));
    const choice = h("select", { ariaLabel: "Video", onchange: () => this.#open(choice.value) }, videos);
    this.#position.oninput = () => this.#player?.seek(this.#position.valueAsNumber);
    const finder = h("div.finder", {}, this.#stage.element, h("div", {}, choice, this.#position));
    this.element = h("div.guides", {}, h("div.guide-rows", {}, this.#rows), finder);
    this.#rows[chosen].querySelector("input").autofocus = true;
    this.#choose(chosen);
    this.#open(choice.value);
  }

  async save() {
    await post("guides", { guides: this.#guides.map(({ id, note, example }) => ({ id, note, example })) });
    await session.refresh();
  }

  #row(guide, label) {
    const note = h("input", {
      value: guide.note,
      maxLength: 500,
      placeholder: "For example: the jaws and hinge, not the shaft",
      oninput: () => (guide.note = note.value),
    });
    const row = h("label.guide", { colour: guide.colour }, examplePicture(guide), h("span", {}, guide.name, note));
    row.addEventListener("focusin", () => this.#choose(label));
    return row;
  }

  #choose(label) {
    this.#editor.pen = label;
    for (const [index, row] of this.#rows.entries()) row.ariaCurrent = String(index === label);
    fill(this.#stage.caption, `Find an example of ${this.#guides[label].name}, and drag a box around it`);
  }

  async #open(video) {
    const player = (this.#player = new Player(video, await post("frames", { video })));
    const edit = ([{ xyxy }]) => this.#setExample({ video, frame: player.frame, xyxy });
    const show = () => this.#editor.open({ picture: player.picture, size: session.video(video).size, boxes: [], edit });
    player.addEventListener("show", () => player === this.#player && player.picture && show());
    Object.assign(this.#position, { max: player.last, value: player.last >> 1 });
    await player.seek(player.last >> 1);
  }

  #setExample(example) {
    const guide = Object.assign(this.#guides[this.#editor.pen], { example });
    this.#rows[this.#editor.pen].firstChild.replaceWith(examplePicture(guide));
    this.#editor.draw();
  }
}
