// Box: one frame after another, from the queue or from Browse.

import { address } from "../address.js";
import { FrameAnnotations } from "../annotations.js";
import { clockTime, counted, fill, h, linkSwitch, notice, progressBar, singleClick } from "../dom.js";
import { Browsed, Queue } from "../queue.js";
import { Scrubber } from "../scrubber.js";
import { session } from "../session.js";
import { idOf } from "../stills.js";
import { Workbench } from "../workbench.js";

const REMEMBERED = 30;
const NOTES = { test: " · held out for scoring, so nothing is proposed", null: " · set aside, so it needs no boxes" };

export const frameAddress = ({ video, frame }, from) => address(["box"], { video, frame, from });

export class BoxMode {
  #signal;
  #first;
  #queue;
  #bench;
  #title = h("span.title");
  #cover = h("div.cover");
  #back = h("a.button", { href: "#browse" }, "Back to the grid");
  /** The frames seen so far, and the place of the current one. Past the end, none is open. */
  #seen = [];
  #place = 0;
  #loading = false;
  #scrubber = null;

  constructor({ parts: [which], query }, signal) {
    const heldOut = which === "held-out";
    const progress = h("span");
    [this.#signal, this.#first] = [signal, query.video && query];
    const operations = JSON.parse(query.operations ?? "[]");
    this.#queue = query.from === "browse" ? new Browsed(query) : new Queue(heldOut ? "test" : "train", operations);
    this.#queue.addEventListener("change", ({ target }) => fill(progress, progressBar(target)));
    this.#bench = new Workbench(() => this.#go(1), signal);
    const { stage, panel, keys } = this.#bench;
    stage.element.append(this.#cover);
    stage.canvas.addEventListener("pointerdown", () => this.#endScrubbing(), true);
    const others = this.#isBrowsing ? this.#back : queues(heldOut);
    const toolbar = h("div.toolbar", {}, this.#title, progress, stage.zoomButtons, others);
    this.elements = [h("section", {}, toolbar, stage.element), panel];

    const skip = { keys: ["S"], text: "Skip the frame for good", buttons: ["Skip"], run: () => this.#bench.skip() };
    const onFrame = [
      ...keys.toSpliced(2, 0, skip),
      { keys: ["L"], text: "Leave this frame for later", buttons: ["Later"], run: () => this.#go(Infinity) },
      {
        keys: ["↑", "↓"],
        text: "The frame before, the next",
        buttons: ["Back", "Next"],
        run: (n) => this.#go(n || -1),
      },
    ];
    const scrub = (index) => this.#scrub(index ? 1 : -1);
    this.keys = [
      ...onFrame.map((each) => ({ ...each, run: (index) => this.#endScrubbing() ?? each.run(index) })),
      {
        keys: ["←", "→"],
        text: "See up to a second either way",
        buttons: ["Just before", "Just after"],
        run: scrub,
        repeats: true,
      },
    ];
  }

  async start() {
    const listen = (event, run) => session.addEventListener(event, run, { signal: this.#signal });
    listen("news", () => this.#catchUp(true));
    listen("labels", () => this.#cover.firstChild && this.#go(0)); // a colleague may have passed a frame on
    await this.#queue.refresh();
    if (this.#queue.left === 0) await this.#queue.fill().catch(() => {}); // the end of the queue offers it again
    // The address names a frame only on arrival: a reload carries on with the queue.
    if (this.#first && !this.#isBrowsing && !this.#signal.aborted) history.replaceState(null, "", "#box");
    await (this.#first ? this.#open(this.#first) : this.#go(0));
  }

  /** Show the frame whose edit was undone or redone. */
  revisit({ change }) {
    return change.kind === "frame" && this.#open(change);
  }

  get #isBrowsing() {
    return this.#queue instanceof Browsed;
  }

  get #annotations() {
    return this.#seen[this.#place] ?? null;
  }

  async #open(key) {
    await this.#loading;
    let place = this.#seen.findIndex((each) => each.id === idOf(key));
    if (place >= 0) await this.#seen[place].refresh();
    else this.#seen.splice((place = this.#place), 0, await FrameAnnotations.open(key));
    this.#place = place;
    this.#queue.hold(this.#annotations.key);
    this.#show();
    this.#catchUp();
  }

  async #go(step) {
    if (this.#loading || this.#place + step < 0) return;
    this.#place = Math.min(this.#place + step, this.#seen.length);
    if (step) this.#show();
    if (this.#annotations) return this.#annotations.refresh();
    this.#loading = this.#showNext().finally(() => (this.#loading = false));
    await this.#loading;
  }

  async #showNext() {
    try {
      const annotations = await this.#queue.next();
      if (!annotations) return this.#showEnd();
      this.#seen = [...this.#seen.slice(-REMEMBERED).filter((each) => each.id !== annotations.id), annotations];
      this.#place = this.#seen.length - 1;
      this.#show();
      this.#catchUp();
    } catch (error) {
      this.#offer("This frame cannot be shown", error.message, "Next frame", () => this.#go(0));
    }
  }

  #show() {
    const [annotations, { stage }] = [this.#annotations, this.#bench];
    this.#scrubber = null;
    this.#bench.open(annotations);
    stage.element.classList.toggle("loading", !annotations);
    for (const each of [stage.caption, this.#cover, this.#title]) fill(each);
    if (!annotations) return;
    stage.fit();
    const { key, time, split } = annotations;
    fill(this.#title, key.video, h("span.quiet", {}, `${clockTime(time)} · frame ${key.frame}${NOTES[split] ?? ""}`));
    if (!this.#isBrowsing || this.#signal.aborted) return;
    history.replaceState(null, "", frameAddress(key, "browse"));
    this.#back.href = this.#queue.addressOf(key);
  }

  #showEnd() {
    if (this.#signal.aborted) return;
    if (this.#isBrowsing) return location.assign(this.#queue.addressOf(null));
    const { left, operations } = this.#queue;
    const more = () => this.#queue.fill().then(() => this.#go(0));
    const rest = left ? `${counted(left, "frame")} left for later, or in other hands.` : "No frame is waiting.";
    const onward = operations.length ? ["#results", "Adapt the model"] : undefined;
    this.#offer("You have reached the end of the queue", rest, "Get more frames", more, onward);
  }

  #offer(title, text, action, run, [href, onward] = ["#overview", "Overview"]) {
    if (this.#cover.querySelector("p")?.textContent === text) return;
    const button = h("button.primary", { onclick: singleClick(run) }, action);
    fill(this.#cover, notice(title, text, button, h("a.button", { href }, onward)));
  }

  /** Fresh proposals never replace boxes that are on the screen: Enter must accept what the user has looked at. */
  async #catchUp(blankOnly = false) {
    const annotations = this.#annotations;
    try {
      await this.#queue.refresh();
      if (!blankOnly || (annotations?.isUntouched && !annotations.boxes.length)) await annotations?.refresh();
    } catch {
      // The header shows that the server is away, and its return counts as news.
    }
  }

  async #scrub(direction) {
    if (!this.#annotations) return;
    const scrubber = (this.#scrubber ??= new Scrubber(this.#annotations));
    const seen = await scrubber.step(direction);
    if (scrubber !== this.#scrubber) return;
    if (!scrubber.offset) this.#endScrubbing();
    if (!seen) return;
    const { stage } = this.#bench;
    this.#bench.open(null);
    stage.show({ picture: seen.picture, size: this.#annotations.size });
    const when = `${Math.abs(seen.seconds).toFixed(2)} s ${seen.seconds < 0 ? "before" : "after"} the frame`;
    fill(stage.caption, `${seen.hidden ? "Out of body, so hidden · " : ""}${when} · Esc returns`);
  }

  #endScrubbing() {
    if (!this.#scrubber) return;
    this.#scrubber.offset = 0;
    this.#bench.open(this.#annotations);
    fill(this.#bench.stage.caption);
  }
}

const queues = (heldOut) =>
  session.videos.some((video) => video.hasHeldOut) &&
  linkSwitch(["#box", "Training", !heldOut], ["#box/held-out", "Held out", heldOut]);
