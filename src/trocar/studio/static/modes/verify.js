// Verify: a page of the model's crops of one class. Only the wrong ones need a click.

import { post } from "../api.js";
import { clamp, fill, h, notice, toast } from "../dom.js";
import { ARROWS } from "../keys.js";
import { outbox } from "../outbox.js";
import { classKeys, palette } from "../palette.js";
import { session } from "../session.js";
import { still } from "../stills.js";

const COLUMNS = 5;
const TILE = 360; // pixels of canvas
const EDGE = 24; // beyond the picture, so that a box which touches its border shows whole
const SURROUNDINGS = 1.35;

export class VerifyMode {
  #signal;
  #title = h("span.title");
  #grid = h("div.crops");
  #panel = h("aside");
  #label = 0;
  #counts = {};
  /** Each is `{ crop, element, shown, wrong }`. */
  #tiles = [];
  #last = [];
  #cursor = -1;
  #turn = 0;
  #asking = false;

  keys = [
    { keys: ["Enter"], text: "All the others are right", button: "The rest are right", run: () => this.#submit() },
    { keys: ["Space"], text: "Wrong, as with a click", button: "Wrong", run: () => this.#toggle(this.#cursor) },
    { keys: Object.keys(ARROWS), shown: "Arrows", text: "Move", run: (index) => this.#move(index), repeats: true },
    { keys: ["Ctrl+Z"], text: "Judge the last page again", button: "Last page", run: () => this.#back() },
    classKeys("The class to verify", (label) => this.#load(label)),
  ];

  constructor(_, signal) {
    this.#signal = signal;
    this.elements = [h("section", {}, h("div.toolbar", {}, this.#title), this.#grid), this.#panel];
    const retry = () => this.#tiles.length || this.#asking || this.#load(this.#label, true);
    session.addEventListener("news", retry, { signal });
    session.addEventListener("classes", () => this.#load(0), { signal });
  }

  start() {
    return this.#load(0, true);
  }

  /** With `orAnother`, a class that has no crops gives way to one that has. */
  async #load(label, orAnother = false) {
    const turn = ++this.#turn;
    [this.#label, this.#tiles, this.#asking] = [label, [], true];
    this.#grid.classList.add("loading");
    await outbox.sent;
    const wanted = { annotator: session.annotator, label };
    const { crops, counts } = await post("crops/take", wanted).finally(() => (this.#asking = false));
    if (turn !== this.#turn || this.#signal.aborted) return;
    this.#counts = counts;
    const [other] = Object.keys(counts);
    if (orAnother && !counts[label] && other) return this.#load(Number(other));
    this.#show(crops.map((crop) => this.#tile(crop)));
    // Two at a time, in reading order. A crop whose picture fails is never shown, and so gets no verdict.
    const waiting = [...this.#tiles];
    const paintOn = async () => {
      while (waiting.length && turn === this.#turn && !this.#signal.aborted) await paint(waiting.shift());
    };
    paintOn();
    paintOn();
  }

  #tile(crop) {
    const canvas = h("canvas", { width: TILE, height: TILE });
    const tile = { crop, canvas, shown: false, failed: false, wrong: false };
    const onclick = () => this.#toggle(this.#tiles.indexOf(tile));
    const score = h("span", {}, `${Math.round(100 * crop.score)}%`);
    tile.element = h(
      "button.crop",
      { onclick, disabled: true, title: `${crop.video}, frame ${crop.frame}` },
      canvas,
      score,
    );
    return tile;
  }

  #show(tiles) {
    [this.#tiles, this.#cursor] = [tiles, -1];
    const { name } = session.classes[this.#label];
    const describe = (label) => ({ pressed: label === this.#label, note: String(this.#counts[label] ?? 0) });
    const why = session.model.refits
      ? "New crops appear here as the model works through the videos."
      : "The model draws these once it has learned from a few boxed frames.";
    fill(this.#title, name, h("span.quiet", {}, "Click the wrong ones, then press Enter"));
    fill(this.#grid, tiles.length ? tiles.map((tile) => tile.element) : notice("Nothing to verify yet", why));
    fill(
      this.#panel,
      palette((label) => this.#load(label), describe),
      h("p.quiet", {}, "A crop is right if it is this instrument and the box fits it. Doubtful ones come first."),
    );
    this.#grid.classList.remove("loading");
    this.#mark();
  }

  #move(arrow) {
    const [x, y] = Object.values(ARROWS)[arrow];
    this.#cursor = this.#cursor < 0 ? 0 : clamp(this.#cursor + x + COLUMNS * y, 0, this.#tiles.length - 1);
    this.#mark();
  }

  #toggle(index) {
    const tile = this.#tiles[index];
    if (!tile?.shown) return;
    tile.wrong = !tile.wrong;
    this.#cursor = index;
    this.#mark();
    this.#save([tile]);
  }

  #mark() {
    for (const [index, { element, wrong }] of this.#tiles.entries()) {
      element.ariaPressed = String(wrong);
      element.classList.toggle("cursor", index === this.#cursor);
    }
  }

  #submit() {
    if (!this.#tiles.length) return;
    if (this.#tiles.some((tile) => !tile.shown && !tile.failed)) return toast("Some crops are still on their way.");
    this.#last = this.#tiles.filter((tile) => tile.shown);
    this.#save(this.#last);
    this.#load(this.#label, true);
  }

  #save(tiles) {
    const verdicts = tiles.map(({ crop, wrong }) => ({ ...crop, right: !wrong }));
    outbox.put({ path: "verdicts", body: () => ({ verdicts }) });
  }

  #back() {
    if (!this.#last.length) return;
    this.#turn++;
    this.#label = this.#last[0].crop.label;
    this.#show(this.#last);
  }
}

/** The box in a square of its surroundings. */
async function paint(tile) {
  const { crop, canvas, element } = tile;
  const picture = await still(crop).catch((error) => toast(error.message));
  tile.failed = !picture;
  if (!picture) return;
  const [x1, y1, x2, y2] = crop.xyxy;
  const scale = TILE / (SURROUNDINGS * Math.max(x2 - x1, y2 - y1, picture.width / 16));
  const context = canvas.getContext("2d");
  const offset = (from, to, side) => {
    const spare = TILE - scale * side;
    return spare > 0 ? spare / 2 : clamp((TILE - scale * (from + to)) / 2, spare - EDGE, EDGE);
  };
  context.setTransform(scale, 0, 0, scale, offset(x1, x2, picture.width), offset(y1, y2, picture.height));
  context.drawImage(picture, 0, 0);
  Object.assign(context, { strokeStyle: session.classes[crop.label].colour, lineWidth: 3 / scale });
  context.strokeRect(x1, y1, x2 - x1, y2 - y1);
  tile.shown = true;
  element.disabled = false;
}
