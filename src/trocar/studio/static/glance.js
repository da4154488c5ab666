// A look at the second before and after a frame. An instrument that is hard to make out in a still is plain in motion.

import { post } from "./api.js";
import { clamp } from "./dom.js";
import { Reel, rowAt } from "./reel.js";
import { session } from "./session.js";

const STEPS_A_SECOND = 12;
const SIDE = 1280;

export class Glance {
  #sheet;
  #nearby;
  /** In steps from the frame itself. */
  offset = 0;

  constructor(sheet) {
    this.#sheet = sheet;
  }

  /** The picture one step on and its distance in seconds, or null if that is the frame itself or was overtaken. */
  async step(direction) {
    const { reel, times, rows, home } = await (this.#nearby ??= this.#load());
    const offset = (this.offset = clamp(this.offset + direction, -home, rows.length - 1 - home));
    const picture = offset && (await reel.picture(rows[home + offset]));
    if (!picture || offset !== this.offset) return null;
    return { picture, seconds: times[rows[home + offset]] - times[rows[home]] };
  }

  async #load() {
    const { video, frame } = this.#sheet.key;
    const reach = Math.ceil(session.videos.find((each) => each.name === video).fps);
    const { frames, times } = await post("lanes", {
      video,
      start: Math.max(0, frame - reach),
      stop: frame + reach + 1,
    });
    const [own, stride] = [rowAt(frames, frame), Math.max(1, Math.floor(frames.length / 2 / STEPS_A_SECOND))];
    const rows = [...frames.keys()].filter((row) => (row - own) % stride === 0);
    const reel = new Reel(video, frames, SIDE);
    reel.load(rows);
    return { reel, times, rows, home: rows.indexOf(own) };
  }
}
