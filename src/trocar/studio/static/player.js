// Playing pictures that the server decodes. It waits for a late picture and never skips one, so "watched" is true.

import { tick } from "./clock.js";
import { clamp, sleep } from "./dom.js";
import { FrameBuffer, rowAt } from "./frame-buffer.js";

const SPEEDS = [1, 2, 4, 8, 16];
const PICTURES_A_SECOND = 25;
const RUN = 50; // pictures in a request
const SIDE = 960;
const CATCH_UP_MS = 400;
const REACTION_SECONDS = 0.3;

/** Keys for whichever player is current. */
export const playerKeys = (current) => [
  { keys: ["Space"], text: "Play or pause", run: () => current()?.toggle() },
  { keys: ["↑", "↓"], text: "Faster, slower", run: (n) => current()?.changeSpeed(n ? -1 : 1) },
  { keys: ["←", "→"], text: "A second back, on", run: (n) => current()?.skip(n ? 1 : -1), repeats: true },
  { keys: [",", "."], text: "A frame back, on", run: (n) => current()?.skip(n ? 1e-3 : -1e-3), repeats: true },
  { keys: ["PageUp", "PageDown"], text: "A minute back, on", run: (n) => current()?.skip(n ? 60 : -60) },
];

/** Fires `show` with `from`, the row that it played from, or null after a jump; and `state`. */
export class Player extends EventTarget {
  row = 0;
  picture = null;
  playing = false;
  speed = 1;
  #buffer;
  #run = 0;
  #sought = null;
  #rowsASecond;
  #playedFrom = 0;

  /** `options` are the frame buffer's. */
  constructor(video, { frames, times }, options) {
    super();
    Object.assign(this, { video, frames, times, last: frames.length - 1 });
    const steps = times.slice(1, 100).map((time, row) => time - times[row]);
    this.#rowsASecond = 1 / (steps.sort((a, b) => a - b)[steps.length >> 1] || 1);
    this.#buffer = new FrameBuffer(video, frames, SIDE, options);
  }

  get frame() {
    return this.frames[this.row];
  }

  /** The row that a key means: the one asked for even while it loads, or in playback the one that was reacted to. */
  get meantRow() {
    if (this.#sought !== null || !this.playing) return this.#sought ?? this.row;
    return Math.max(this.#playedFrom, rowAt(this.times, this.times[this.row] - REACTION_SECONDS * this.speed));
  }

  /** When a row begins. The row after the last stands for the end. */
  timeOf(row) {
    return this.times[row] ?? this.times[this.last] + 1 / this.#rowsASecond;
  }

  /** Forget the pictures, as when the masks have changed. */
  async reload(options) {
    this.#buffer = new FrameBuffer(this.video, this.frames, SIDE, options);
    if (!this.playing) await this.seek(this.meantRow);
  }

  toggle() {
    if (this.playing) this.pause();
    else if (this.meantRow === this.last) this.seek(0).then(() => this.last && this.toggle());
    else this.#play();
  }

  pause() {
    this.#run++;
    if (this.playing) this.#setPlaying(false);
  }

  changeSpeed(step) {
    this.speed = SPEEDS[clamp(SPEEDS.indexOf(this.speed) + step, 0, SPEEDS.length - 1)];
    this.dispatchEvent(new Event("state"));
  }

  /** By at least one row, however sparse the frames are. */
  skip(seconds) {
    const from = this.#sought ?? this.row;
    const row = rowAt(this.times, this.times[from] + seconds + 1e-4);
    return this.seek(row === from ? from + Math.sign(seconds) : row);
  }

  /** While one picture is on its way, only the latest request is remembered. */
  async seek(row) {
    const busy = this.#sought !== null;
    this.#sought = clamp(row, 0, this.last);
    if (busy) return;
    this.#run++;
    try {
      for (let shown, buffer; shown !== this.#sought || buffer !== this.#buffer;) {
        [shown, buffer] = [this.#sought, this.#buffer];
        this.#show(shown, await buffer.picture(shown), null);
      }
    } catch (error) {
      this.pause();
      throw error;
    } finally {
      this.#sought = null;
    }
    if (this.playing) this.#play();
  }

  async #play() {
    const run = ++this.#run;
    this.#setPlaying(true);
    if (this.#sought !== null) return; // the seek carries on when it is done
    this.#playedFrom = this.row;
    try {
      for (let due = performance.now(); this.row < this.last;) {
        const stride = Math.max(1, Math.floor((this.speed * this.#rowsASecond) / PICTURES_A_SECOND + 0.1));
        const next = Math.min(this.row + stride - (this.row % stride), this.last);
        this.#loadAhead(next, stride);
        const picture = await this.#buffer.picture(next);
        due += (1000 * Math.min(this.times[next] - this.times[this.row], stride)) / this.speed;
        if (performance.now() > due + CATCH_UP_MS) due = performance.now();
        await sleep(due - performance.now());
        if (run !== this.#run) return;
        if (document.hidden) break;
        tick();
        this.#show(next, picture, this.row);
      }
    } finally {
      if (run === this.#run) this.pause();
    }
  }

  #loadAhead(row, stride) {
    const rows = (first) => Array.from({ length: RUN }, (_, n) => first + n * stride);
    const missing = rows(row).find((each) => !this.#buffer.has(each));
    if (missing !== undefined) this.#buffer.load(rows(missing));
  }

  #show(row, picture, from) {
    Object.assign(this, { row, picture: picture ?? this.picture });
    this.dispatchEvent(Object.assign(new Event("show"), { from }));
  }

  #setPlaying(playing) {
    this.playing = playing;
    this.dispatchEvent(new Event("state"));
  }
}
