// Review: play a video under the model's boxes, stop where they are wrong, and correct that frame.

import { get, post } from "../api.js";
import { fill, h, toast } from "../dom.js";
import { Interpolation } from "../interpolation.js";
import { outbox } from "../outbox.js";
import { videoPicker } from "../picker.js";
import { Player } from "../player.js";
import { rowAt } from "../frame-buffer.js";
import { session } from "../session.js";
import { FrameAnnotations } from "../annotations.js";
import { playerKeys, Timeline } from "../timeline.js";
import { Workbench } from "../workbench.js";

const SETTLE_MS = 120; // before a paused frame is opened for editing, so that scrubbing stays light
const MARK_SECONDS = 0.15;

export class ReviewMode {
  #signal;
  #video;
  #bench;
  #player;
  #timeline;
  #title = h("span.title");
  #below = h("div");
  #predictions = new Interpolation([], 0);
  #moments = [];
  #momentFrames = [];
  #boxed = [];
  #settling;

  constructor([name], signal) {
    const videos = session.videos.filter((video) => video.split === "train");
    this.#video = videos.find((video) => video.name === name) ?? videos[0];
    this.#signal = signal;
    this.#bench = new Workbench(() => this.#decided(), signal);
    const { stage, panel, keys } = this.#bench;
    const toolbar = h("div.toolbar", {}, this.#title, videoPicker("review", videos, this.#video?.name));
    this.elements = [h("section", {}, toolbar, stage.element, this.#below), panel];
    stage.canvas.addEventListener("pointerdown", () => this.#player?.pause());
    const jump = (index) => this.#jump(index ? -1 : 1);
    this.keys = [
      ...playerKeys(() => this.#player),
      { keys: ["J", "K"], text: "The next doubtful moment, the last", button: "Doubtful moments", run: jump },
      ...keys,
    ];
  }

  async start() {
    if (!this.#video) throw new Error("Every video is held out, and the model is never shown on those.");
    const { name } = this.#video;
    const player = new Player(name, await get("footage", { video: name }));
    if (this.#signal.aborted) return;
    this.#player = player;
    this.#timeline = new Timeline(player, this.#lanes());
    fill(this.#below, this.#timeline.element);
    player.addEventListener("show", () => this.#show());
    player.addEventListener("state", () => this.#playingChanged());
    session.addEventListener("pulse", () => session.online && this.#ask(), { signal: this.#signal });
    this.#signal.addEventListener("abort", () => player.pause());
    await player.seek(0);
  }

  get #key() {
    return { video: this.#video.name, frame: this.#player.frame };
  }

  #lanes() {
    const { frames } = this.#player;
    const reach = MARK_SECONDS * this.#video.fps;
    const near = (marks, frame) => Math.abs(marks[rowAt(marks, frame + reach)] - frame) <= reach;
    const lane = (name, colour, holds) => ({ name, colour, shade: (row) => holds(frames[row]) && colour });
    return [
      lane("Model has looked", "#4d5b6b", (frame) => this.#predictions.covers(frame)),
      lane("Doubtful", "#f2b84b", (frame) => near(this.#momentFrames, frame)),
      lane("Boxed", "#3fc8b4", (frame) => near(this.#boxed, frame)),
    ];
  }

  async #ask() {
    const { predictions, moments, boxed } = await post("review", { ...this.#key, paused: !this.#player.playing });
    this.#predictions = new Interpolation(predictions, this.#video.fps);
    [this.#moments, this.#boxed] = [moments, boxed];
    this.#momentFrames = moments.map((moment) => moment.frame);
    this.#timeline.draw();
    this.#propose();
    this.#explain();
  }

  #show() {
    const { picture, frame, playing } = this.#player;
    this.#bench.open(null);
    if (picture) this.#bench.stage.show({ picture, size: this.#video.size, boxes: this.#predictions.boxes(frame) });
    fill(this.#title, this.#video.name, h("span.quiet", {}, `frame ${frame}`));
    this.#explain();
    clearTimeout(this.#settling);
    if (!playing) this.#settling = setTimeout(() => this.#edit(), SETTLE_MS);
  }

  #playingChanged() {
    if (this.#player.playing) return this.#bench.open(null);
    const key = this.#key;
    outbox.put({ path: "watched", body: () => key });
    if (!this.#bench.annotations) this.#edit();
  }

  async #edit() {
    const annotations = await FrameAnnotations.open(this.#key);
    if (this.#signal.aborted || this.#player.playing || this.#player.frame !== annotations.key.frame) return;
    this.#bench.open(this.#bench.annotations ?? annotations);
    this.#propose();
    await this.#ask();
  }

  /** What the user saw while playing is what they correct. */
  #propose() {
    const { annotations, editor } = this.#bench;
    if (!annotations?.isUntouched || editor.isBusy) return;
    const boxes = this.#predictions.boxes(annotations.key.frame);
    if (JSON.stringify(boxes) !== JSON.stringify(annotations.boxes)) annotations.propose(boxes);
  }

  #explain() {
    const { frame, playing } = this.#player;
    const moment = !playing && this.#moments.find((each) => each.frame === frame);
    let text = moment && `${session.classNames[moment.label]}: ${moment.reason}`;
    if (!session.model.refits)
      text = session.model.enabled && "No model yet. It learns from the frames that you accept";
    else if (!this.#predictions.covers(frame)) text = "The model has not looked here yet";
    fill(this.#bench.stage.caption, text);
  }

  #decided() {
    const accepted = this.#bench.annotations.state === "accepted";
    toast(accepted ? "The frame joins the training set. Space plays on." : "The surgeon will get this frame.");
  }

  #jump(direction) {
    if (!this.#player) return;
    const { frame, frames } = this.#player;
    const target = this.#momentFrames[direction > 0 ? "find" : "findLast"]((each) => (each - frame) * direction > 0);
    if (target === undefined) return toast("No more doubtful moments that way, as far as the model has looked.");
    this.#player.pause();
    this.#player.seek(rowAt(frames, target));
  }
}
