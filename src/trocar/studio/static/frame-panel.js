// Beside the box editor: the classes, what to box, and the state, remarks and boxes of the open frame.

import { editGuides } from "./classes.js";
import { fill, h, same, singleClick } from "./dom.js";
import { examplePicture } from "./guides.js";
import { HIDDEN, pointNames, VISIBLE } from "./keypoints.js";
import { STATE_WORDS } from "./refusals.js";
import { session } from "./session.js";

const TONES = { begun: "busy", passed: "busy", accepted: "good" };
const MOST_NAMED = 2;

export class FramePanel {
  #editor;
  #palette;
  #placer;
  #answer;
  #accepts;
  #guide = h("button.guide", { onclick: () => editGuides(this.#editor.pen), title: "Change what to box" });
  #guideShown;
  #frame = h("div.this-frame");

  /** `accepts` is whether Enter accepts the frame. */
  constructor(editor, palette, placer, answer, accepts) {
    [this.#editor, this.#palette, this.#placer] = [editor, palette, placer];
    [this.#answer, this.#accepts] = [answer, accepts];
    this.element = h("aside", { ariaBusy: "true" }, palette.element, this.#guide, this.#frame);
  }

  draw() {
    const { pen, annotations } = this.#editor;
    this.#palette.draw((label) => ({ pressed: label === pen }));
    this.#drawGuide(session.classes[pen]);
    fill(this.#frame, h("h3", {}, "This frame"), annotations && this.#describe(annotations));
  }

  #drawGuide(guide) {
    if (same(guide, this.#guideShown)) return;
    this.#guideShown = guide;
    const note = guide.note || h("span.quiet", {}, "Add a note and an example of what to box");
    fill(this.#guide, guide.example && examplePicture(guide), h("span", {}, note));
  }

  #describe({ boxes, state, annotator, unchecked, remarks }) {
    const by = annotator && annotator !== session.annotator ? ` by ${annotator}` : "";
    const hint = state === "begun" ? ": Enter accepts it" : "";
    const empty = state === "accepted" ? "No instruments." : "Drag on the picture to draw a box.";
    return [
      h("p.state", { className: `status ${TONES[state] ?? ""}` }, STATE_WORDS[state] + by + hint),
      ...remarks.map(({ who, text }) => h("p.remark", {}, h("strong", {}, `${who}: `), text)),
      remarks.length > 0 && h("button.reply", { onclick: this.#answer }, h("kbd", {}, "A"), "Answer"),
      ...boxes.flatMap((box, index) => [this.#boxRow(box, index), this.#pointRow(box, index)]),
      !boxes.length && h("p.quiet", {}, empty),
      state === "accepted" && unchecked.length > 0 && this.#uncheckedNote(unchecked),
    ];
  }

  #uncheckedNote(labels) {
    const title = labels.map((label) => session.classes[label]?.name).join(", ");
    const which = labels.length > MOST_NAMED ? `${labels.length} of the classes` : title;
    return h("p.quiet", { title }, `Not checked for ${which}.`, this.#accepts && " Enter confirms every class.");
  }

  #pointRow(box, index) {
    const chip = (name) => {
      const state = { [HIDDEN]: "hidden", [VISIBLE]: "visible" }[box.points?.[name]?.[2]] ?? "unknown";
      const ariaPressed = String(same(this.#placer.target, { index, name }));
      const onclick = () => this.#placer.choose({ index, name });
      return h(
        `button.point.${state}`,
        { onclick, ariaPressed, title: `${name}: ${state}`, colour: session.classes[box.label].colour },
        name,
      );
    };
    return pointNames(box).length > 0 && h("div.point-row", {}, pointNames(box).map(chip));
  }

  #boxRow({ label, score, ignore }, index) {
    const [editor, { name, colour } = {}] = [this.#editor, session.classes[label]];
    const remark = ignore ? "ignored" : score < 1 && "proposed";
    const choice = { colour, onclick: () => editor.select(index), ariaPressed: `${index === editor.selected}` };
    return h(
      "div.box-row",
      {},
      h("button.row", choice, h("span.dot"), h("span.name", {}, name), h("span.quiet", {}, remark)),
      h("button.plain", { onclick: singleClick(() => editor.remove(index)), ariaLabel: `Remove ${name}` }, "×"),
    );
  }
}
