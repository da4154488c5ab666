// One frame's picture and boxes. Every change is an edit in the history.

import { get } from "./api.js";
import { same } from "./dom.js";
import { overlap } from "./geometry.js";
import { newEditId, saveEdit } from "./history.js";
import { pointNames } from "./keypoints.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { idOf, still } from "./stills.js";

const SAME_OBJECT = 0.5; // intersection over union
const SAME_BOX = 0.7;

/**
 * The model's boxes without those that were judged wrong, and with those that were judged right. Of two names for one
 * object only the surer stays, since the other would be accepted unseen beneath it.
 */
function heldToVerdicts(boxes, verdicts = []) {
  const isJudged = (box) =>
    verdicts.some((each) => each.label === box.label && overlap(each.xyxy, box.xyxy) > SAME_OBJECT);
  const confirmed = verdicts.filter((each) => each.right).map(({ xyxy, label }) => ({ xyxy, label, score: 1 }));
  const held = [...confirmed, ...boxes.filter((box) => !isJudged(box))];
  return held.filter((box) => !held.some((each) => each.score > box.score && overlap(each.xyxy, box.xyxy) > SAME_BOX));
}

/** What a person would notice of some boxes, in whatever order they come. */
const gist = (boxes) =>
  boxes
    .map((box) => String([box.xyxy, box.label, Boolean(box.ignore), pointNames(box).map((name) => box.points?.[name])]))
    .sort();

/**
 * Fires `change`. Before it comes `edit` for the user's own, or `replaced` for boxes or a state from elsewhere.
 * `boxes` is replaced and never altered.
 */
export class FrameAnnotations extends EventTarget {
  /** The `{ state, boxes }` that the store has once the outbox is empty. Proposals are not among them. */
  #stored;
  #facts;
  #last = {};
  #turn = 0;
  /** The classes of which an accepted frame says nothing. */
  unchecked = [];
  boxes = [];

  /** It exists only once both picture and labels are there, so nothing can be edited too early. */
  static async open({ video, frame }) {
    const key = { video, frame: Number(frame) };
    const annotations = Object.assign(new FrameAnnotations(), { key, id: idOf(key) });
    [annotations.picture] = await Promise.all([still(key), annotations.refresh()]);
    return annotations;
  }

  /** Nobody has decided anything here, so the model may still fill it in. */
  get isUntouched() {
    return this.state === "waiting";
  }

  /** Follow the store. Proposals that are there already stay. */
  async refresh() {
    const turn = ++this.#turn;
    const { state, boxes, proposals, ...facts } = await outbox.readStored(() => get("frame", this.key));
    if (turn !== this.#turn) return;
    const keepsProposals = state === "waiting" && this.isUntouched && this.boxes.length;
    const shown =
      state === "waiting" ? heldToVerdicts(keepsProposals ? this.#proposals : proposals, facts.verdicts) : boxes;
    const isNews = state !== this.state || !same(gist(shown), gist(this.boxes));
    if (!isNews && same(facts, this.#facts)) return;
    Object.assign(this, facts, { state });
    [this.#stored, this.#facts] = [{ state, boxes }, facts];
    if (isNews) this.#replace(shown);
    else this.dispatchEvent(new Event("change"));
  }

  propose(boxes) {
    const held = heldToVerdicts(boxes, this.verdicts);
    if (!same(held, this.boxes)) this.#replace(held);
  }

  /** An accepted or passed frame stays so. */
  edit(boxes, gesture) {
    const state = ["accepted", "passed"].includes(this.state) ? this.state : "begun";
    this.unchecked = this.unchecked.filter((label) => !boxes.some((box) => box.label === label));
    this.#save({ state, boxes }, {}, gesture);
  }

  /** Accepting speaks for every class. */
  accept(boxes) {
    if (this.state === "accepted" && !this.unchecked.length && boxes.length === this.boxes.length) return;
    this.unchecked = [];
    this.#save({ state: "accepted", boxes: boxes.map((box) => ({ ...box, score: 1 })) }, { confirms: true });
  }

  /** Skip or pass the frame, which withdraws any labels, or with its present state only add a remark. */
  setState(state, remark = "") {
    if (remark) this.remarks = [...this.remarks, { who: session.annotator, text: remark }];
    if (remark || state !== this.state) this.#save({ state, boxes: this.boxes }, { remark });
  }

  get #proposals() {
    return this.boxes.filter((box) => box.score < 1);
  }

  #replace(boxes) {
    [this.boxes, this.#last] = [boxes, {}];
    this.dispatchEvent(new Event("replaced"));
    this.dispatchEvent(new Event("change"));
  }

  #save(after, extras, gesture) {
    this.assisted ||= this.isUntouched && this.boxes.length > 0;
    if (!gesture || gesture !== this.#last.gesture) {
      this.#last = { gesture, edit: newEditId(), before: this.#stored };
    }
    const { edit, before } = this.#last;
    const change = { kind: "frame", ...this.key, before, after, assisted: this.assisted, ...extras };
    // A class that was added since is on the screen by now. After a merge, the server refuses the old numbering.
    if (this.classes.every((id, label) => id === session.classIds[label])) this.classes = session.classIds;
    saveEdit(change, { edit, classes: this.classes });
    Object.assign(this, (this.#stored = after), { annotator: session.annotator });
    this.#facts = null;
    this.dispatchEvent(new Event("edit"));
    this.dispatchEvent(new Event("change"));
  }
}
