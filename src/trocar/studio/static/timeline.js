// Lanes under a filmstrip, a page of time at once, with the player's controls.

import { clockTime, fill, freshContext, h } from "./dom.js";
import { FrameBuffer, rowAt } from "./frame-buffer.js";

const PAGE_SECONDS = 120;
const FILM_HEIGHT = 44;
const LANES_HEIGHT = 170; // at most, however many there are
const THUMBNAILS = 12;
const THUMBNAIL_SIDE = 160;

/** Keys for whichever player is current. */
export const playerKeys = (current) => [
  { keys: ["Space"], text: "Play or pause", button: "Play", run: () => current()?.toggle() },
  { keys: ["↑", "↓"], text: "Faster, slower", button: "Speed", run: (n) => current()?.changeSpeed(n ? -1 : 1) },
  { keys: ["←", "→"], text: "A second back, on", run: (n) => current()?.skip(n ? 1 : -1), repeats: true },
  { keys: [",", "."], text: "A frame back, on", run: (n) => current()?.skip(n ? 1e-3 : -1e-3), repeats: true },
  { keys: ["PageUp", "PageDown"], text: "A minute back, on", run: (n) => current()?.skip(n ? 60 : -60) },
];

/** A lane is `{ name, colour, shade(row) }`, where the shade is a colour or nothing. */
export class Timeline {
  #player;
  #lanes;
  #laneHeight;
  #page = {};
  #canvas = h("canvas");
  #play = h("button", { onclick: () => this.#player.toggle() });
  #clock = h("span.clock");
  #speed = h("span.speed");
  #position = h("input", { type: "range", ariaLabel: "Position" });

  constructor(player, lanes) {
    [this.#player, this.#lanes] = [player, lanes];
    this.#laneHeight = Math.min(18, Math.floor(LANES_HEIGHT / lanes.length));
    const name = ({ name, colour }) => h("div", { colour, title: name }, h("span.dot"), h("span.name", {}, name));
    const controls = h("div.transport", {}, this.#play, this.#speed, this.#position, this.#clock);
    this.element = h("div.timeline", {}, controls, h("div.lane-names", {}, lanes.map(name)), this.#canvas);
    this.element.style.setProperty("--lane", `${this.#laneHeight}px`);
    this.element.style.setProperty("--film", `${FILM_HEIGHT}px`);
    this.#canvas.style.height = `${FILM_HEIGHT + lanes.length * this.#laneHeight}px`;

    this.#position.max = player.last;
    this.#position.oninput = () => player.seek(this.#position.valueAsNumber);
    this.#canvas.onpointerdown = this.#canvas.onpointermove = (event) => {
      if (event.buttons) player.seek(this.#rowAt(event.offsetX / this.#canvas.clientWidth));
    };
    for (const event of ["show", "state"]) player.addEventListener(event, () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.#canvas);
  }

  reloadFilm() {
    this.#page = {};
  }

  draw() {
    const { row, last, times, playing, speed, picture } = this.#player;
    if (!picture) return;
    fill(this.#play, playing ? "Pause" : "Play");
    fill(this.#speed, `${speed}×`);
    fill(this.#clock, `${clockTime(times[row])} / ${clockTime(times[last])}`);
    if (!this.#position.matches(":active")) this.#position.value = row;
    if (!(times[row] >= this.#page.start && times[row] <= this.#page.start + this.#page.length)) this.#turnPage();

    const context = freshContext(this.#canvas);
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#drawFilm(context, width / THUMBNAILS);
    const rows = Array.from({ length: width }, (_, x) => this.#rowAt((x + 0.5) / width));
    this.#lanes.forEach((lane, n) => this.#drawLane(context, rows.map(lane.shade), FILM_HEIGHT + n * this.#laneHeight));
    context.fillStyle = "#fff";
    context.fillRect(((times[row] - this.#page.start) / this.#page.length) * (width - 2), 0, 2, height);
  }

  #rowAt(share) {
    return rowAt(this.#player.times, this.#page.start + share * this.#page.length);
  }

  #turnPage() {
    const { video, frames, times, row, last } = this.#player;
    const length = Math.min(PAGE_SECONDS, times[last] - times[0]) + 1e-3;
    const start = Math.max(times[0], Math.min(times[row] - length / 10, times[last] + 1e-3 - length));
    const page = (this.#page = { start, length, film: [] });
    setTimeout(() => page === this.#page && this.#loadFilm(page, new FrameBuffer(video, frames, THUMBNAIL_SIDE)), 300);
  }

  async #loadFilm(page, buffer) {
    const rows = Array.from({ length: THUMBNAILS }, (_, n) => this.#rowAt((n + 0.5) / THUMBNAILS));
    buffer.load([...new Set(rows)]);
    for (const row of rows) {
      page.film.push(await buffer.picture(row));
      this.draw();
    }
  }

  #drawFilm(context, cell) {
    const height = FILM_HEIGHT - 3;
    for (const [n, picture] of this.#page.film.entries()) {
      if (!picture) continue;
      const scale = Math.min(picture.width / cell, picture.height / height);
      const middle = [(picture.width - cell * scale) / 2, (picture.height - height * scale) / 2];
      context.drawImage(picture, ...middle, cell * scale, height * scale, n * cell, 0, cell - 1, height);
    }
  }

  #drawLane(context, shades, top) {
    for (let start = 0, x = 1; x <= shades.length; x++) {
      if (x < shades.length && shades[x] === shades[start]) continue;
      context.fillStyle = shades[start] || "#181e26";
      context.fillRect(start, top + 1, x - start, this.#laneHeight - 2);
      start = x;
    }
  }
}
