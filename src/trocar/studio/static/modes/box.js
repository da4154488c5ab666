// Box: the queue, one frame after another.

import { clockTime, counted, fill, h, notice } from "../dom.js";
import { Scrubber } from "../scrubber.js";
import { outbox } from "../outbox.js";
import { Queue } from "../queue.js";
import { session } from "../session.js";
import { FrameAnnotations } from "../annotations.js";
import { Workbench } from "../workbench.js";

const REMEMBERED = 30;

export class BoxMode {
  #signal;
  #queue;
  #bench;
  #title = h("span.title");
  #cover = h("div.cover");
  /** The frames seen so far, and the place of the current one. Past the end, none is open. */
  #seen = [];
  #place = 0;
  #loading = false;
  #scrubber = null;

  constructor([which], signal) {
    const heldOut = which === "held-out";
    const count = h("span.quiet");
    this.#signal = signal;
    this.#queue = new Queue(heldOut ? "test" : "train");
    this.#queue.addEventListener("change", () => fill(count, `${this.#queue.left} in the queue`));
    this.#bench = new Workbench(() => this.#go(1), signal);
    const { stage, panel, keys } = this.#bench;
    stage.element.append(this.#cover);
    stage.canvas.addEventListener("pointerdown", () => this.#endScrubbing(), true);
    this.elements = [h("section", {}, h("div.toolbar", {}, this.#title, count, queues(heldOut)), stage.element), panel];

    const skip = {
      keys: ["S"],
      text: "Skip the frame for good",
      button: "Skip",
      run: () => this.#bench.decide("skipped"),
    };
    const onFrame = [
      ...keys.toSpliced(2, 0, skip),
      { keys: ["↑"], text: "Back to the last frame", button: "Back", run: () => this.#go(-1) },
      { keys: ["↓"], text: "On, and leave this frame for later", run: () => this.#go(1) },
    ];
    const look = (index) => this.#look(index ? 1 : -1);
    this.keys = [
      ...onFrame.map((each) => ({ ...each, run: (index) => this.#endScrubbing() ?? each.run(index) })),
      { keys: ["←", "→"], text: "Scrub a second either way", button: "Scrub", run: look, repeats: true },
    ];
  }

  async start() {
    await this.#queue.refresh();
    if (!this.#queue.left) await this.#queue.fill();
    session.addEventListener("news", () => this.#catchUp(), { signal: this.#signal });
    await this.#go(0);
  }

  get #annotations() {
    return this.#seen[this.#place] ?? null;
  }

  async #go(step) {
    if (this.#loading || this.#place + step < 0) return;
    this.#place = Math.min(this.#place + step, this.#seen.length);
    this.#show();
    if (this.#annotations) return;
    this.#loading = true;
    try {
      const annotations = await this.#queue.next();
      if (!annotations) return this.#showEnd();
      this.#seen = [...this.#seen.slice(-REMEMBERED), annotations];
      this.#place = this.#seen.length - 1;
      this.#show();
      this.#catchUp();
    } catch (error) {
      this.#offer("This frame cannot be shown", error.message, "Next frame", () => this.#go(0));
    } finally {
      this.#loading = false;
    }
  }

  #show() {
    const [annotations, { stage }] = [this.#annotations, this.#bench];
    this.#scrubber = null;
    this.#bench.open(annotations);
    stage.element.classList.toggle("loading", !annotations);
    fill(stage.caption);
    fill(this.#cover);
    fill(this.#title);
    if (!annotations) return;
    stage.fit();
    const note = annotations.split === "test" ? " · held out for scoring, so nothing is proposed" : "";
    fill(
      this.#title,
      annotations.key.video,
      h("span.quiet", {}, `${clockTime(annotations.time)} · frame ${annotations.key.frame}${note}`),
    );
  }

  #showEnd() {
    const { left } = this.#queue;
    const more = () => this.#queue.fill().then(() => this.#go(0));
    const rest = left ? `${counted(left, "frame")} left for later, or in other hands.` : "No frame is waiting.";
    this.#offer("You have reached the end of the queue", rest, "Get more frames", more);
  }

  #offer(title, text, action, onclick) {
    const button = h("button.primary", { onclick }, action);
    fill(this.#cover, notice(title, text, button, h("a.button", { href: "#overview" }, "Overview")));
    button.focus();
  }

  /** Fresh proposals never replace boxes that are on the screen: Enter must accept what the user has looked at. */
  async #catchUp() {
    const annotations = this.#annotations;
    const isBlank = () => annotations?.isUntouched && !annotations.boxes.length;
    try {
      await outbox.sent; // fetching ahead can wait, and would hold the save up
      await this.#queue.refresh();
      const fresh = isBlank() && session.model.refits && (await FrameAnnotations.open(annotations.key));
      if (fresh && fresh.isUntouched && isBlank()) annotations.propose(fresh.boxes);
    } catch {
      // The header shows that the server is away, and its return counts as news.
    }
  }

  async #look(direction) {
    if (!this.#annotations) return;
    const scrubber = (this.#scrubber ??= new Scrubber(this.#annotations));
    const seen = await scrubber.step(direction);
    if (scrubber !== this.#scrubber) return;
    if (!scrubber.offset) this.#endScrubbing();
    if (!seen) return;
    const { stage } = this.#bench;
    this.#bench.open(null);
    stage.show({ picture: seen.picture, size: this.#annotations.size });
    const side = seen.seconds < 0 ? "before" : "after";
    fill(stage.caption, `${Math.abs(seen.seconds).toFixed(2)} s ${side} the frame · Esc returns`);
  }

  #endScrubbing() {
    if (!this.#scrubber) return;
    this.#scrubber.offset = 0;
    this.#bench.open(this.#annotations);
    fill(this.#bench.stage.caption);
  }
}

function queues(heldOut) {
  const link = (href, chosen, text) => h("a", { href, ariaCurrent: chosen ? "true" : null }, text);
  const both = [link("#box", !heldOut, "Training"), link("#box/held-out", heldOut, "Held out")];
  return session.videos.some((video) => video.hasHeldOut) && h("span.switch", {}, both);
}
