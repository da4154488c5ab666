// Placing the points of a frame's boxes: it asks for each one that is unknown in turn, and one click or key answers.

import { fill, h, toast } from "./dom.js";
import { contains, overlap } from "./geometry.js";
import { HIDDEN, placedPoints, pointNames, VISIBLE, withPoint } from "./keypoints.js";
import { keyButton } from "./keys.js";
import { session } from "./session.js";

const SAME_OBJECT = 0.3; // intersection over union; a young model's boxes are loose

export class PointPlacer {
  #editor;
  #changed;
  /** It stays on from frame to frame. */
  #isOn = sessionStorage.getItem("placing points") === "true";
  #passedOver = new Set();
  #chosen = null;
  #asked;
  prompt = h("div.prompt");

  /** `changed` is called when it has turned to another point without any edit. */
  constructor(editor, changed) {
    [this.#editor, this.#changed] = [editor, changed];
    editor.onClick = (place, { shiftKey }) => this.#click(place, shiftKey);
  }

  get keys() {
    if (!session.classes.some((each) => each.points.length)) return [];
    return [
      { keys: ["Q"], text: "Place points, such as tips, or stop", buttons: ["Points"], run: () => this.#toggle() },
      { shown: "Shift+click", text: "The point is hidden, but lies here" },
      { keys: ["W"], text: "Take the model's point", run: () => this.#takeProposal() },
      { keys: ["H"], text: "The point is hidden", run: () => this.#answer([null, null, HIDDEN]) },
      { keys: ["X"], text: "Leave the point unknown", run: () => this.#answer(null) },
    ];
  }

  /** `{ index, name }`: a box, and its point that the next click places. */
  get target() {
    const boxes = this.#editor.annotations?.boxes ?? [];
    const all = boxes.flatMap((box, index) => pointNames(box).map((name) => ({ index, name })));
    const isOpen = (each) => !boxes[each.index].points?.[each.name] && !this.#passedOver.has(idOf(each));
    return all.find((each) => idOf(each) === this.#chosen) ?? (this.#isOn ? all.find(isOpen) : undefined);
  }

  /** Ask for one point again. */
  choose(target) {
    this.#chosen = idOf(target);
    this.#changed();
  }

  reset() {
    this.#passedOver.clear();
    this.#chosen = null;
  }

  draw() {
    const { target } = this;
    const [box, proposal] = target ? [this.#editor.annotations.boxes[target.index], this.#proposal(target)] : [];
    this.#editor.aim = target && { index: target.index, proposal };
    const words = target && `Click the ${target.name} of ${session.classes[box.label].name}`;
    const asked = String([words, Boolean(proposal)]);
    if (asked === this.#asked) return;
    this.#asked = asked;
    const answers = [proposal && keyButton("W", "The ringed one"), keyButton("H", "Hidden"), keyButton("X", "Unknown")];
    fill(this.prompt, target && [h("span", {}, words), answers]);
  }

  #toggle() {
    sessionStorage.setItem("placing points", (this.#isOn = !this.#isOn));
    this.reset();
    this.#changed();
    if (!this.target) toast(this.#isOn ? "Each box will ask for its points." : "Boxes no longer ask for their points.");
  }

  /** Where the model puts it, on its own box of the same object. */
  #proposal({ index, name }) {
    const { boxes, detections } = this.#editor.annotations;
    const fit = ({ label, xyxy }) => (label === boxes[index].label ? overlap(xyxy, boxes[index].xyxy) : 0);
    const [match] = detections.filter((each) => fit(each) > SAME_OBJECT).sort((a, b) => fit(b) - fit(a));
    return match && new Map(placedPoints(match)).get(name);
  }

  #takeProposal() {
    const proposal = this.target && this.#proposal(this.target);
    if (!proposal) return;
    this.#editor.annotations.assisted = true;
    this.#answer([proposal[0], proposal[1], VISIBLE]);
  }

  /** Returns whether the click was meant for a point. */
  #click(place, isHidden) {
    if (!this.target || !contains([0, 0, ...this.#editor.annotations.size], place)) return false;
    this.#answer([...place, isHidden ? HIDDEN : VISIBLE]);
    return true;
  }

  #answer(point) {
    const [{ target }, { annotations }] = [this, this.#editor];
    if (!target) return;
    const box = annotations.boxes[target.index];
    this.#chosen = null;
    if (!point) this.#passedOver.add(idOf(target));
    if (!point && !box.points?.[target.name]) return this.#changed();
    annotations.edit(
      annotations.boxes.with(target.index, { ...box, points: withPoint(box, target.name, point), score: 1 }),
    );
  }
}

const idOf = ({ index, name }) => `${index} ${name}`;
