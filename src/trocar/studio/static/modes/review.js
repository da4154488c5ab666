// Review: play a video under the model's boxes, stop where they are wrong, and correct that frame.

import { address } from "../address.js";
import { get, post } from "../api.js";
import { fill, h, toast } from "../dom.js";
import { Interpolation } from "../interpolation.js";
import { outbox } from "../outbox.js";
import { picker, videoOptions } from "../picker.js";
import { Player, playerKeys } from "../player.js";
import { rowAt } from "../frame-buffer.js";
import { session } from "../session.js";
import { FrameAnnotations } from "../annotations.js";
import { union } from "../spans.js";
import { Timeline, zoomKeys } from "../timeline.js";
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
  #seen = { predictions: [], moments: [], boxed: [] };
  #settling;

  constructor({ parts: [name] }, signal) {
    const videos = session.videos.filter((video) => video.split === "train");
    this.#video = videos.find((video) => video.name === name) ?? videos[0];
    this.#signal = signal;
    this.#bench = new Workbench(() => this.#decided(), signal);
    const { stage, panel, keys } = this.#bench;
    const choice = picker("Video", videoOptions(videos), this.#video?.name, (chosen) => address(["review", chosen]));
    const toolbar = h("div.toolbar", {}, this.#title, stage.zoomButtons, choice);
    this.elements = [h("section", {}, toolbar, stage.element, this.#below), panel];
    stage.canvas.addEventListener("pointerdown", () => this.#player?.pause());
    const jump = (index) => this.#jump(index ? -1 : 1);
    this.keys = [
      ...playerKeys(() => this.#player),
      {
        keys: ["J", "K"],
        text: "The next moment worth a look, the last",
        buttons: ["Next worth a look", "Last"],
        run: jump,
      },
      zoomKeys(() => this.#timeline),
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
    for (const track of this.#timeline.tracks) this.#timeline.seekBy(track);
    fill(this.#below, this.#timeline.element);
    player.addEventListener("show", () => this.#show());
    player.addEventListener("state", () => this.#playingChanged());
    session.addEventListener("pulse", () => session.online && this.#ask(), { signal: this.#signal });
    this.#signal.addEventListener("abort", () => player.pause());
    await player.seek(0);
  }

  /** Show the frame whose edit was undone or redone, if it is this video's. */
  revisit({ change }) {
    const row =
      change.kind === "frame" && change.video === this.#video.name && this.#player?.frames.indexOf(change.frame);
    if (!Number.isInteger(row) || row < 0) return false;
    this.#player.pause();
    return this.#player.seek(row).then(() => this.#edit());
  }

  get #key() {
    return { video: this.#video.name, frame: this.#player.frame };
  }

  #lanes() {
    const { frames, last } = this.#player;
    const around = (marked, seconds) => {
      const reach = Math.floor(seconds * this.#video.fps);
      const span = (frame) => [rowAt(frames, frame - reach), Math.min(rowAt(frames, frame + reach), last) + 1];
      return union(marked.map(span)).map((each) => ["present", each]);
    };
    const predicted = () => this.#seen.predictions.map(({ frame }) => frame);
    return [
      { name: "Model has looked", colour: "#4d5b6b", marks: () => around(predicted(), 1) },
      { name: "Worth a look", colour: "#f2b84b", marks: () => around(this.#momentFrames, MARK_SECONDS) },
      { name: "Boxed", colour: "#3fc8b4", marks: () => around(this.#seen.boxed, MARK_SECONDS) },
    ];
  }

  async #ask() {
    this.#seen = await post("review", { ...this.#key, paused: !this.#player.playing });
    this.#predictions = new Interpolation(this.#seen.predictions, this.#video.fps);
    this.#timeline.draw();
    this.#propose();
    this.#explain();
  }

  get #momentFrames() {
    return this.#seen.moments.map((moment) => moment.frame);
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
    outbox.put("review/watched", this.#key);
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
    annotations.propose(this.#predictions.boxes(annotations.key.frame));
  }

  #explain() {
    const { frame, playing } = this.#player;
    const moment = !playing && this.#seen.moments.find((each) => each.frame === frame);
    let text = moment && `${session.classes[moment.label]?.name}: ${moment.reason}`;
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
    if (target === undefined) return toast("Nothing more is worth a look that way, as far as the model has looked.");
    this.#player.pause();
    this.#player.seek(rowAt(frames, target));
  }
}
