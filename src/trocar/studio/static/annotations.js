// One frame's picture and boxes, with its undo history. Every change saves itself.

import { get } from "./api.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { idOf, still } from "./stills.js";

/** Fires `change`. `boxes` is replaced and never altered, so the history can keep earlier ones. */
export class FrameAnnotations extends EventTarget {
  path = "frame";
  #past = [];
  #future = [];

  /** A annotations exists only once both picture and labels are there, so nothing can be edited too early. */
  static async open({ video, frame }) {
    const unsaved = outbox.jobs.find((job) => job instanceof FrameAnnotations && job.id === idOf({ video, frame }));
    if (unsaved) return unsaved;
    const key = { video, frame };
    const [picture, stored] = await Promise.all([still(key), get("frame", key)]);
    return Object.assign(new FrameAnnotations(), stored, { key, id: idOf(key), picture, classes: session.classNames });
  }

  /** Nobody has decided anything here, so the model may still fill it in. */
  get isUntouched() {
    return this.state === "waiting" && !this.revision;
  }

  propose(boxes) {
    this.boxes = boxes;
    this.dispatchEvent(new Event("change"));
  }

  edit(boxes) {
    this.#future = [];
    this.#travel([boxes], this.#past);
  }

  undo() {
    this.#travel(this.#past, this.#future, true);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  decide(state) {
    this.state = state;
    if (state === "accepted") this.boxes = this.boxes.map((box) => ({ ...box, score: 1 }));
    // After a merge the labels mean other classes. The old names go with the edit, and the server refuses it.
    if (session.classes.length >= this.classes.length) this.classes = session.classNames;
    outbox.put(this);
    this.dispatchEvent(new Event("change"));
  }

  body() {
    return { ...this.key, boxes: this.boxes, outcome: this.state, classes: this.classes, revision: this.revision };
  }

  saved({ revision }) {
    this.revision = revision;
  }

  async discard() {
    this.#past.push(this.boxes);
    Object.assign(this, await get("frame", this.key));
    this.dispatchEvent(new Event("change"));
  }

  /** An accepted frame stays so, unless undoing has brought proposals back, or a blank that nobody has vouched for. */
  #travel(from, to, undoing = false) {
    if (!from.length) return;
    to.push(this.boxes);
    this.boxes = from.pop();
    const vouched = this.boxes.every((box) => box.score === 1) && !(undoing && !this.boxes.length);
    const stays = this.state === "passed" || (this.state === "accepted" && vouched);
    this.decide(stays ? this.state : "begun");
  }
}
