// Verify: a page of the model's crops of one class. Only the wrong ones need a click.

import { get, post } from "../api.js";
import { paintCrop } from "../crops.js";
import { clamp, fill, h, notice, SEEING_MS, singleClick, sleep, toast } from "../dom.js";
import { saveEdit } from "../history.js";
import { ARROWS } from "../keys.js";
import { outbox } from "../outbox.js";
import { Palette } from "../palette.js";
import { session } from "../session.js";

const COLUMNS = 5;
const TILE = 360; // pixels of canvas

export class VerifyMode {
  #signal;
  #query;
  #title = h("span.title");
  #grid = h("div.crops");
  #palette = new Palette("The class to verify", (label) => this.#load(label));
  #label = 0;
  #counts = {};
  /** Each is `{ crop, element, shown }`. A crop's `right` is its verdict, or null. */
  #tiles = [];
  #cursor = -1;
  #turn = 0;
  #asking = false;

  keys = [
    { keys: ["Enter"], text: "All the others are right", buttons: ["The rest are right"], run: () => this.#submit() },
    { keys: ["Space"], text: "Wrong, as with a click", buttons: ["Wrong"], run: () => this.#toggle(this.#cursor) },
    { keys: Object.keys(ARROWS), shown: "Arrows", text: "Move", run: (index) => this.#move(index), repeats: true },
    this.#palette.keys,
  ];

  constructor({ query }, signal) {
    [this.#signal, this.#query] = [signal, query];
    const advice = "A crop is right if it is this instrument and the box fits it. Doubtful ones come first.";
    this.elements = [
      h("section", {}, h("div.toolbar", {}, this.#title), this.#grid),
      h("aside", {}, this.#palette.element, h("p.quiet", {}, advice)),
    ];
    const retry = () => this.#tiles.length || this.#asking || this.#load(this.#label, true);
    session.addEventListener("news", retry, { signal });
  }

  /** An address with a frame shows the crops that have been judged on it. */
  async start() {
    if (!this.#query.video) return this.#load(0, true);
    this.#asking = true;
    const crops = await outbox.readStored(() => get("crops", this.#query)).finally(() => (this.#asking = false));
    this.#show(crops);
  }

  /** Bring back the page whose edit was undone or redone. */
  revisit({ change, direction }) {
    if (change.kind !== "verdicts") return false;
    this.#show(change.crops.map((crop) => ({ ...crop, right: direction === "undo" ? crop.was : crop.right })));
    return Promise.resolve();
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
    this.#show(crops);
  }

  #show(crops) {
    [this.#tiles, this.#cursor, this.#label] = [
      crops.map((crop) => this.#tile(crop)),
      -1,
      crops[0]?.label ?? this.#label,
    ];
    const names = new Set(
      [this.#label, ...crops.map((crop) => crop.label)].map((label) => session.classes[label].name),
    );
    fill(this.#title, [...names].join(", "), h("span.quiet", {}, "Click the wrong ones, then press Enter"));
    fill(
      this.#grid,
      crops.length ? this.#tiles.map((tile) => tile.element) : notice("Nothing to verify yet", whyNone()),
    );
    this.#palette.draw((label) => ({ pressed: label === this.#label, remark: String(this.#counts[label] ?? "") }));
    this.#grid.classList.remove("loading");
    this.#mark();
    this.#paint(++this.#turn);
  }

  #tile(crop) {
    const tile = { crop, canvas: h("canvas", { width: TILE, height: TILE }), shown: false };
    const onclick = singleClick(() => this.#toggle(this.#tiles.indexOf(tile)));
    const title = `${session.classes[crop.label].name} on ${crop.video}, frame ${crop.frame}`;
    const score = crop.score < 1 && h("span", {}, `${Math.round(100 * crop.score)}% sure`);
    return Object.assign(tile, { element: h("button.crop", { onclick, disabled: true, title }, tile.canvas, score) });
  }

  /** Two at a time, in reading order. A crop whose picture fails is never shown, and so is not judged. */
  async #paint(turn) {
    const waiting = [...this.#tiles];
    const paintOn = async () => {
      for (let tile; turn === this.#turn && !this.#signal.aborted && (tile = waiting.shift());) {
        const painted = paintCrop(tile.canvas, tile.crop, session.classes[tile.crop.label].colour);
        tile.shown = await painted.then(
          () => true,
          (error) => toast(error.message),
        );
        tile.element.disabled = !tile.shown;
      }
    };
    this.#grid.ariaBusy = "true";
    await Promise.all([paintOn(), paintOn()]);
    await sleep(SEEING_MS);
    if (turn === this.#turn) this.#grid.ariaBusy = "false";
  }

  #move(arrow) {
    const [x, y] = Object.values(ARROWS)[arrow];
    this.#cursor = this.#cursor < 0 ? 0 : clamp(this.#cursor + x + COLUMNS * y, 0, this.#tiles.length - 1);
    this.#mark();
  }

  /** A second click takes the first back. Only a crop that came as wrong becomes right by a click. */
  #toggle(index) {
    const tile = this.#tiles[index];
    if (!tile?.shown) return;
    const { edit, was } = tile.last ?? { was: tile.crop.right };
    const saved = this.#save(new Map([[tile, tile.last ? was : was === false]]), edit);
    [tile.last, this.#cursor] = [tile.last ? null : { edit: saved, was }, index];
    this.#mark();
  }

  #mark() {
    for (const [index, { element, crop }] of this.#tiles.entries()) {
      element.ariaPressed = String(crop.right === false);
      element.classList.toggle("right", crop.right === true);
      element.classList.toggle("cursor", index === this.#cursor);
    }
  }

  #submit() {
    if (!this.#tiles.length) return;
    if (this.#grid.ariaBusy === "true") return toast("Some crops are still on their way.");
    const rest = this.#tiles.filter((tile) => tile.shown && tile.crop.right === null);
    if (rest.length) this.#save(new Map(rest.map((tile) => [tile, true])));
    if (this.#query.video) history.back();
    else this.#load(this.#label, true);
  }

  /** The edit holds the whole page, so that undoing it can show that again. */
  #save(verdicts, edit) {
    const crops = this.#tiles.map((tile) => {
      if (!verdicts.has(tile)) return { ...tile.crop, was: tile.crop.right };
      const was = edit ? tile.last.was : tile.crop.right;
      return { ...Object.assign(tile.crop, { right: verdicts.get(tile) }), was };
    });
    return saveEdit({ kind: "verdicts", crops }, { edit });
  }
}

function whyNone() {
  const { enabled, refits } = session.model;
  if (refits) return "New crops appear here as the model works through the videos.";
  if (enabled) return "The model draws these once it has learned from a few boxed frames.";
  return "This studio was started with proposals off, so no model draws any.";
}
