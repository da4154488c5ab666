// Small pictures along the stretch of time that a timeline shows.

import { freshContext, h } from "./dom.js";
import { FrameBuffer, rowAt } from "./frame-buffer.js";

const THUMBNAILS = 14;
const SIDE = 160;
const SETTLE_MS = 300;

export class Filmstrip {
  canvas = h("canvas.film");
  #player;
  #pictures = [];

  constructor(player) {
    this.#player = player;
    new ResizeObserver(() => this.#draw()).observe(this.canvas);
  }

  /** Pictures are asked for only once the view has stopped changing. */
  show({ start, length }) {
    const pictures = (this.#pictures = []);
    const at = (_, n) => rowAt(this.#player.times, start + ((n + 0.5) / THUMBNAILS) * length);
    const load = () => this.#load(pictures, Array.from({ length: THUMBNAILS }, at)).catch(() => {});
    setTimeout(() => pictures === this.#pictures && this.canvas.clientHeight && load(), SETTLE_MS);
    this.#draw();
  }

  async #load(pictures, rows) {
    const buffer = new FrameBuffer(this.#player.video, this.#player.frames, SIDE);
    buffer.load([...new Set(rows)]);
    for (const row of rows) {
      pictures.push(await buffer.picture(row));
      this.#draw();
    }
  }

  #draw() {
    const context = freshContext(this.canvas);
    const [cell, height] = [this.canvas.clientWidth / THUMBNAILS, this.canvas.clientHeight];
    for (const [n, picture] of this.#pictures.entries()) {
      if (!picture || !height) continue;
      const scale = Math.min(picture.width / cell, picture.height / height);
      const middle = [(picture.width - cell * scale) / 2, (picture.height - height * scale) / 2];
      context.drawImage(picture, ...middle, cell * scale, height * scale, n * cell, 0, cell - 1, height);
    }
  }
}
