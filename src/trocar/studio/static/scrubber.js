// A look at the second before and after a frame. An instrument that is hard to make out in a still is plain in motion.

import { post } from "./api.js";
import { clamp } from "./dom.js";
import { FrameBuffer, rowAt } from "./frame-buffer.js";
import { spanAt } from "./spans.js";
import { session } from "./session.js";

const STEPS_A_SECOND = 12;
const SIDE = 1280;

export class Scrubber {
  #annotations;
  #nearby;
  /** In steps from the frame itself. */
  offset = 0;

  constructor(annotations) {
    this.#annotations = annotations;
  }

  /** The picture one step on and its distance in seconds, or null if that is the frame itself or was overtaken. */
  async step(direction) {
    const { buffer, times, rows, hidden, home } = await (this.#nearby ??= this.#load());
    const offset = (this.offset = clamp(this.offset + direction, -home, rows.length - 1 - home));
    const picture = offset && (await buffer.picture(rows[home + offset]));
    if (!picture || offset !== this.offset) return null;
    const row = rows[home + offset];
    return { picture, seconds: times[row] - times[rows[home]], hidden: Boolean(spanAt(hidden, buffer.frames[row])) };
  }

  async #load() {
    const { video, frame } = this.#annotations.key;
    const reach = Math.ceil(session.video(video).fps);
    const { frames, times, hidden } = await post("frames", {
      video,
      start: Math.max(0, frame - reach),
      stop: frame + reach + 1,
    });
    const [own, stride] = [rowAt(frames, frame), Math.max(1, Math.floor(frames.length / 2 / STEPS_A_SECOND))];
    const rows = [...frames.keys()].filter((row) => (row - own) % stride === 0);
    const buffer = new FrameBuffer(video, frames, SIDE);
    buffer.load(rows);
    return { buffer, times, rows, hidden, home: rows.indexOf(own) };
  }
}
