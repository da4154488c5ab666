// Audit: the labels that are most likely to be wrong, worst first. One key fixes a label, and one keeps it.

import { address, readAddress } from "../address.js";
import { FLATTERS } from "../advice.js";
import { FrameAnnotations } from "../annotations.js";
import { post } from "../api.js";
import { editClasses } from "../classes.js";
import {
  counted,
  fill,
  h,
  linkSwitch,
  notice,
  progressBar,
  same,
  SEEING_MS,
  singleClick,
  sleep,
  toast,
} from "../dom.js";
import { frameCaption, Grid } from "../grid.js";
import { saveEdit } from "../history.js";
import { keyButton } from "../keys.js";
import { outbox } from "../outbox.js";
import { session } from "../session.js";
import { idOf } from "../stills.js";
import { isRunning, startTask, taskBar } from "../task.js";
import { Workbench } from "../workbench.js";

export const auditAddress = ({ split }) => address(split === "test" ? ["audit", "held-out"] : ["audit"]);

const keyOf = ({ video, name }) => [video, name];

export class AuditMode {
  #signal;
  #split;
  #bench;
  #bar;
  #title = h("span.title");
  #progress = h("span");
  #question = h("div.question");
  #cover = h("div.cover.opaque");
  #later = [];
  #turn = 0;
  /** The one on the screen. The question is busy until that has been there long enough to be decided. */
  #suspect = null;

  constructor({ parts: [which] }, signal) {
    const heldOut = which === "held-out";
    [this.#signal, this.#split, this.#bench] = [signal, heldOut ? "test" : "train", new Workbench(null, signal)];
    this.#bar = taskBar(() => this.#suspect || this.#next(), signal);
    const { stage, panel, editingKeys } = this.#bench;
    const sides =
      session.videos.some((video) => video.hasHeldOut) &&
      linkSwitch(["#audit", "Training", !heldOut], ["#audit/held-out", "Held out", heldOut]);
    const toolbar = h("div.toolbar", {}, this.#title, this.#progress, stage.zoomButtons, sides);
    stage.element.append(this.#cover);
    this.elements = [h("section", {}, toolbar, this.#question, stage.element), panel];
    this.keys = [
      { keys: ["Y"], text: "Fix the label as suggested", run: () => this.#fix() },
      { keys: ["Enter"], text: "The labels are right as they are now", run: () => this.#decide(null) },
      { keys: ["L"], text: "Leave this one for later", buttons: ["Later"], run: () => this.#putOff() },
      ...editingKeys,
    ];
  }

  start() {
    return this.#next();
  }

  /** Bring back the suspect whose decision was undone, or show an undone edit of the open frame. */
  revisit({ change }) {
    const { annotations } = this.#bench;
    if (change.kind === "frame" && idOf(change) === annotations?.id) return annotations.refresh();
    return change.kind === "audit" && change.split === this.#split && this.#next([change.video, change.suspect]);
  }

  async #next(first) {
    const turn = ++this.#turn;
    this.#suspect = null;
    this.#question.ariaBusy = "true";
    this.#bench.open(null);
    const wanted = { annotator: session.annotator, split: this.#split, later: this.#later, first };
    const work = await outbox.readStored(() => post("suspects/take", wanted));
    const suspect = work?.suspect && { ...work.suspect, classes: session.classIds };
    const annotations = suspect && !suspect.frames && (await FrameAnnotations.open(suspect).catch(showProblem));
    if (turn !== this.#turn || this.#signal.aborted) return;
    for (const each of [this.#title, this.#question, this.#cover]) fill(each);
    fill(this.#progress, work && progressBar(work));
    if (!suspect) return this.#showEnd(work);
    this.#suspect = suspect;
    this.#ask();
    if (annotations) this.#showFrame(annotations);
    else if (suspect.frames) await this.#showTaggedFrames();
    else return fill(this.#cover, notice("This frame cannot be shown", "L leaves it for later."));
    sleep(SEEING_MS).then(() => suspect === this.#suspect && (this.#question.ariaBusy = "false"));
  }

  #ask() {
    const { video, frame, frames, kind, reason, fix, isEdited } = this.#suspect;
    const where = frames?.length > 1 ? `frames ${frames[0]} to ${frames.at(-1)}` : `frame ${frame}`;
    const remedy = kind === "class name" ? "Merge the classes" : fix?.words;
    fill(this.#title, video, h("span.quiet", {}, where));
    fill(
      this.#question,
      h("p", {}, reason, this.#split === "test" && h("span.caveat", {}, FLATTERS)),
      remedy && !isEdited && keyButton("Y", remedy),
      keyButton("Enter", isEdited ? "Done" : "It is right as it is"),
    );
  }

  /** The box in doubt is selected, so a class's key or a drag corrects it by hand. */
  #showFrame(annotations) {
    const [suspect, { editor, stage }] = [this.#suspect, this.#bench];
    annotations.outlines = suspect.suggested ? [{ ...suspect.suggested, score: 0, remark: "suggested" }] : [];
    annotations.addEventListener("edit", () => {
      suspect.isEdited = true;
      this.#ask();
    });
    this.#bench.open(annotations);
    stage.fit();
    const isDoubted = ({ label, xyxy }) => label === suspect.box?.label && same(xyxy, suspect.box.xyxy);
    editor.select(annotations.boxes.findLastIndex(isDoubted));
  }

  async #showTaggedFrames() {
    const { video, frames } = this.#suspect;
    const tile = (frame) => ({
      video,
      frame,
      size: session.video(video).size,
      boxes: [],
      href: address(["tag", video], { at: frame }),
      caption: frameCaption({ video, frame }, `frame ${frame}`),
    });
    const grid = new Grid(readAddress(), () => ({ frames: frames.map(tile), after: null }), this.#signal);
    fill(this.#cover, grid.element);
    await grid.start();
    await grid.painted;
  }

  #showEnd(work) {
    const act = (text, run) => h("button.primary", { onclick: singleClick(run), disabled: isRunning() }, text);
    const audit = act(work ? "Look again" : "Look for wrong labels", () =>
      startTask({ command: "audit", split: this.#split }),
    );
    const again = this.#later.length > 0 && act("Go through those", () => this.#startOver());
    const [title, text] = work
      ? [
          "That was the last",
          work.left ? `${counted(work.left, "label")} left for later, or in other hands.` : "No label is in doubt.",
        ]
      : ["Which labels are wrong?", "A model that has not seen a frame checks its labels. That takes some minutes."];
    fill(this.#cover, notice(title, text, again || audit, this.#bar));
  }

  #startOver() {
    this.#later = [];
    this.#next();
  }

  #fix() {
    const { kind, fix, isEdited } = this.#suspect ?? {};
    if (kind === "class name") return editClasses();
    if (fix && !isEdited) return this.#decide(fix.change);
    if (kind) toast("Correct the boxes by hand, then press Enter.");
  }

  #decide(fix) {
    if (this.#question.ariaBusy !== "false") return;
    const { video, frame, name, classes } = this.#suspect;
    saveEdit({ kind: "audit", video, frame, split: this.#split, suspect: name, fix }, { classes });
    this.#next();
  }

  #putOff() {
    if (!this.#suspect) return;
    this.#later.push(keyOf(this.#suspect));
    this.#next();
  }
}

const showProblem = (error) => void toast(error.message);
