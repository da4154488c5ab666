// The box editor with its side panel and keys, as Box and Review both use it.

import { clamp, fill, h, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { moved, stretched } from "./geometry.js";
import { ARROWS } from "./keys.js";
import { classKeys, palette } from "./palette.js";
import { session } from "./session.js";
import { Stage } from "./stage.js";

const NUDGE = 1 / 200; // of the picture's width

const STATES = {
  waiting: ["", "Not accepted yet"],
  begun: ["busy", "Draft: Enter accepts it"],
  passed: ["busy", "Passed to the surgeon"],
  skipped: ["", "Skipped"],
  accepted: ["good", "Accepted"],
};

export class Workbench {
  stage = new Stage();
  editor = new Editor(this.stage);
  panel = h("aside");
  #decided;
  #closing = new AbortController();

  keys = [
    { keys: ["Enter"], text: "Accept the boxes", button: "Accept", run: () => this.#accept() },
    { keys: ["N"], text: "There are no instruments", button: "No instruments", run: () => this.#acceptEmpty() },
    { keys: ["P"], text: "Pass the frame to the surgeon", button: "Ask the surgeon", run: () => this.decide("passed") },
    { shown: "Drag", text: "Draw a box, resize one by its edge, or move the selected one" },
    classKeys("The class of the selected box, and of the next", (label) => this.#setClass(label)),
    { keys: ["Tab"], text: "Select the next box, as does a click", run: () => this.#selectNext() },
    { keys: ["Esc"], text: "Select nothing", run: () => this.editor.select(-1) },
    { keys: ["Delete", "Backspace"], text: "Remove the box", run: () => this.editor.remove(this.editor.selected) },
    { keys: ["I"], text: "Ignore region: neither object nor background", run: () => this.#toggleIgnore() },
    { keys: ["D"], text: "Add a box in the middle", run: () => this.#addInMiddle() },
    this.#nudgeKeys("Shift", "Move the box", moved),
    this.#nudgeKeys("Alt", "Resize the box", (xyxy, [x, y], size) =>
      stretched(xyxy, [2, 3], [xyxy[2] + x, xyxy[3] + y], size),
    ),
    { keys: ["Ctrl+Z"], text: "Undo", run: () => this.annotations?.undo() },
    { keys: ["Ctrl+Shift+Z", "Ctrl+Y"], shown: "Ctrl+Shift+Z", text: "Redo", run: () => this.annotations?.redo() },
    ...this.stage.keys,
  ];

  /** `decided` is called when the user is done with the frame. */
  constructor(decided, signal) {
    this.#decided = decided;
    this.editor.addEventListener("select", () => this.#render());
    session.addEventListener("classes", () => this.#refresh(), { signal });
    this.#render();
  }

  get annotations() {
    return this.editor.annotations;
  }

  /** With null, editing is off. */
  open(annotations) {
    if (annotations === this.annotations) return;
    this.#closing.abort();
    this.#closing = new AbortController();
    annotations?.addEventListener("change", () => this.#refresh(), { signal: this.#closing.signal });
    this.editor.open(annotations);
  }

  decide(state) {
    if (!this.annotations) return;
    if (this.annotations.state !== "accepted" || state === "passed") this.annotations.decide(state);
    this.#decided();
  }

  /** An empty frame takes a key of its own, so that a hasty Enter cannot teach instruments as background. */
  #accept() {
    if (this.annotations?.boxes.length || this.annotations?.state === "accepted") this.decide("accepted");
    else if (this.annotations) toast("Drag to draw a box, or press N if there are no instruments.");
  }

  #acceptEmpty() {
    this.annotations?.edit([]);
    this.decide("accepted");
  }

  #setClass(label) {
    this.editor.pen = label;
    this.editor.change({ label });
    this.#render();
  }

  #selectNext() {
    if (this.annotations?.boxes.length) this.editor.select((this.editor.selected + 1) % this.annotations.boxes.length);
  }

  #toggleIgnore() {
    this.editor.change({ ignore: !this.editor.box?.ignore });
  }

  #addInMiddle() {
    if (this.annotations) this.editor.add([0.4, 0.4, 0.6, 0.6].map((share, n) => share * this.annotations.size[n % 2]));
  }

  #nudgeKeys(modifier, text, reshape) {
    const run = (index) => {
      if (!this.editor.box) return;
      const { size } = this.annotations;
      const shift = Object.values(ARROWS)[index].map((step) => step * NUDGE * size[0]);
      this.editor.change({ xyxy: reshape(this.editor.box.xyxy, shift, size) });
    };
    const keys = Object.keys(ARROWS).map((arrow) => `${modifier}+${arrow}`);
    return { keys, shown: `${modifier}+arrows`, text, run, repeats: true };
  }

  #refresh() {
    this.editor.pen = clamp(this.editor.pen, 0, session.classes.length - 1);
    this.editor.draw();
    this.#render();
  }

  #render() {
    const classes = palette(
      (label) => this.#setClass(label),
      (label) => ({ pressed: label === this.editor.pen }),
    );
    fill(this.panel, classes, this.annotations && this.#boxList());
  }

  #boxList() {
    const { boxes, state, annotator } = this.annotations;
    const [tone, words] = STATES[state];
    const by = state === "passed" && annotator ? ` by ${annotator}` : "";
    return [
      h("h3", {}, "This frame"),
      h("p.state", { className: `status ${tone}` }, words + by),
      ...boxes.map((box, index) => this.#boxRow(box, index)),
      !boxes.length &&
        h("p.quiet", {}, state === "accepted" ? "No instruments." : "Drag on the picture to draw a box."),
    ];
  }

  #boxRow({ label, score, ignore }, index) {
    const { name, colour } = session.classes[label] ?? {};
    const note = ignore ? "ignored" : score < 1 && "proposed";
    const choice = {
      colour,
      onclick: () => this.editor.select(index),
      ariaPressed: `${index === this.editor.selected}`,
    };
    return h(
      "div.box-row",
      {},
      h("button.row", choice, h("span.dot"), h("span.name", {}, name), h("span.quiet", {}, note)),
      h("button.plain", { onclick: () => this.editor.remove(index), ariaLabel: `Remove ${name}` }, "×"),
    );
  }
}
