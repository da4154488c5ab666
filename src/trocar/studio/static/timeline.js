// Lanes of time under a ruler and a filmstrip, with the player's controls, zoom and a legend.

import { clamp, clockTime, fill, h, same, svg } from "./dom.js";
import { Filmstrip } from "./filmstrip.js";
import { rowAt } from "./frame-buffer.js";

const FIRST_VIEW_SECONDS = 120;
const LEAST_ROWS = 10;
const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const MOST_TICKS = 12;

export const zoomKeys = (current) => ({
  keys: ["Z", "Shift+Z"],
  text: "Zoom the timeline in, out, as does the wheel on its ruler",
  run: (index) => current()?.zoom(index ? 1 / 2 : 2),
});

/**
 * A lane is `{ name, colour, cap?, marks(), curve?(), isIdle?() }`. A mark is `[kind, [start, stop]]` in rows, where
 * the kind is its CSS class. A curve is `[row, score]` points. An idle lane is left out.
 * `legend` gives the words for each kind of mark.
 */
export class Timeline {
  #player;
  #lanes;
  #drawn = [];
  #view;
  #film;
  #ruler = h("div.ruler");
  #playhead = h("div.playhead");
  #play = h("button.play", { onclick: () => this.#player.toggle() });
  #clock = h("span.clock");
  #speed = h("span.speed");
  #position = h("input", { type: "range", ariaLabel: "Position" });

  constructor(player, lanes, legend = {}) {
    [this.#player, this.#lanes, this.#film] = [player, lanes, new Filmstrip(player)];
    this.tracks = lanes.map(({ name }) => h("div.track", { ariaLabel: name }));
    const row = ({ name, colour, cap }, n) => {
      const sign = cap ? h("kbd.swatch", {}, cap) : h("span.dot");
      return h("div.lane", { colour }, h("div.lane-name", { title: name }, sign, shortened(name)), this.tracks[n]);
    };
    const scale = h("div.scale", {}, this.#ruler, this.#film.canvas);
    const key = Object.entries(legend).map(([kind, text]) => h("span", {}, h(`i.mark.${kind}`), text));
    const head = h("div.lane.head", {}, h("div.legend", {}, key), scale);
    const body = h("div.lanes", {}, head, lanes.map(row), h("div.playhead-rail", {}, this.#playhead));
    this.element = h("div.timeline", {}, this.#controls(), h("div.lanes-window", {}, body));
    this.element.style.setProperty("--lanes", lanes.length);

    this.#position.max = player.last;
    this.#position.oninput = () => player.seek(this.#position.valueAsNumber);
    this.seekBy(scale);
    scale.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), this.#timeAt(event));
    };
    player.addEventListener("show", () => this.bringIntoView(player.row));
    player.addEventListener("state", () => this.draw());
    this.#setView(player.times[player.row] - FIRST_VIEW_SECONDS / 10, FIRST_VIEW_SECONDS);
  }

  /** Make a press or a drag on an element move the playhead. */
  seekBy(element) {
    element.onpointerdown = element.onpointermove = (event) =>
      event.buttons === 1 && this.#player.seek(this.rowAt(event));
  }

  rowAt(event) {
    return rowAt(this.#player.times, this.#timeAt(event));
  }

  /** The edge between rows that is nearest to a pointer, from 0 to one past the last row. */
  edgeAt(event) {
    const row = this.rowAt(event);
    return this.distance(event, row) <= this.distance(event, row + 1) ? row : row + 1;
  }

  /** In screen pixels, from a pointer to the beginning of a row. */
  distance(event, row) {
    return (Math.abs(this.#timeAt(event) - this.#player.timeOf(row)) / this.#view.length) * this.#ruler.clientWidth;
  }

  zoom(factor, about = this.#player.times[this.#player.row]) {
    const { start, length } = this.#view;
    const zoomed = Math.max(length / factor, this.#player.timeOf(LEAST_ROWS) - this.#player.timeOf(0));
    this.#setView(about - ((about - start) * zoomed) / length, zoomed);
    this.draw();
  }

  reloadFilm() {
    this.#film.show(this.#view);
  }

  bringIntoView(row) {
    const [share, { length }] = [this.#share(row), this.#view];
    if (share < 0 || share > 1) this.#setView(this.#player.times[row] - length / 10, length);
    this.draw();
  }

  draw() {
    const { row, last, times, playing, speed } = this.#player;
    const action = playing ? "Pause" : "Play";
    if (this.#play.textContent !== action) this.#play.textContent = action;
    this.#speed.textContent = `${speed}×`;
    this.#clock.textContent = `${clockTime(times[row])} / ${clockTime(times[last])}`;
    if (!this.#position.matches(":active")) this.#position.value = row;
    this.#playhead.style.left = percent(this.#share(row));
    this.#lanes.forEach((lane, n) => this.#drawLane(lane, n));
  }

  #controls() {
    const button = (text, ariaLabel, onclick) => h("button.plain", { ariaLabel, title: ariaLabel, onclick }, text);
    const speed = [button("−", "Slower", () => this.#player.changeSpeed(-1)), this.#speed];
    speed.push(button("+", "Faster", () => this.#player.changeSpeed(1)));
    const zoom = [button("−", "Show more time", () => this.zoom(1 / 2)), h("span.quiet", {}, "Zoom")];
    zoom.push(button("+", "Show less time", () => this.zoom(2)));
    const [speeds, zooms] = [speed, zoom].map((parts) => h("span.switch", {}, parts));
    return h("div.transport", {}, this.#play, speeds, this.#position, this.#clock, zooms);
  }

  #timeAt({ clientX }) {
    const { left, width } = this.#ruler.getBoundingClientRect();
    return this.#view.start + clamp((clientX - left) / width, 0, 1) * this.#view.length;
  }

  #share(row) {
    return (this.#player.timeOf(row) - this.#view.start) / this.#view.length;
  }

  #setView(from, seconds) {
    const [first, end] = [this.#player.timeOf(0), this.#player.timeOf(this.#player.last + 1)];
    const length = Math.min(seconds, end - first);
    const start = Math.max(first, Math.min(from, end - length));
    [this.#view, this.#drawn] = [{ start, length }, []];
    const step = TICK_SECONDS.find((each) => length / each <= MOST_TICKS) ?? length;
    const ticks = [];
    for (let count = Math.ceil(start / step); count * step < start + length; count++) {
      ticks.push(h("span", {}, clockTime(count * step, step < 1 ? 1 : 0)));
      ticks.at(-1).style.left = percent((count * step - start) / length);
    }
    fill(this.#ruler, ticks);
    this.reloadFilm();
  }

  #drawLane(lane, n) {
    const marks = lane.marks().filter(([, [start, stop]]) => this.#share(stop) > 0 && this.#share(start) < 1);
    const curve = lane.curve?.();
    this.tracks[n].parentElement.hidden = Boolean(lane.isIdle?.());
    if (same(marks, this.#drawn[n]?.marks) && curve === this.#drawn[n].curve) return;
    this.#drawn[n] = { marks, curve };
    const points = curve?.map(([row, score]) => [this.#share(row), 1 - score]).join(" ");
    const line = points && svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, svg("polyline", { points }));
    fill(
      this.tracks[n],
      marks.map(([kind, span]) => this.#mark(kind, span)),
      line,
    );
  }

  #mark(kind, [start, stop]) {
    const [left, right] = [start, stop].map((row) => clamp(this.#share(row), -0.01, 1.01));
    const title = [start, stop].map((row) => clockTime(this.#player.timeOf(row), 1)).join(" to ");
    const mark = h(`div.mark.${kind}`, { title });
    Object.assign(mark.style, { left: percent(left), width: percent(right - left) });
    return mark;
  }
}

const percent = (share) => `${100 * share}%`;

/** Long names often differ only at their ends, so what does not fit is cut from the middle. */
function shortened(name) {
  const letters = [...name];
  const cut = letters.length > 20 ? letters.length - 10 : letters.length;
  return [h("span.start", {}, letters.slice(0, cut).join("")), h("span.end", {}, letters.slice(cut).join(""))];
}
