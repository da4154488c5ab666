// The intervals on a stretch of video while someone watches it. Every change is an edit in the history.

import { post } from "./api.js";
import { same } from "./dom.js";
import { rowAt } from "./frame-buffer.js";
import { newEditId, saveEdit } from "./history.js";
import { outbox } from "./outbox.js";
import { intersect, spanAt, subtract, union } from "./spans.js";

/** A lane for each class, and a last one for out-of-body. Spans are in rows here, and in frames in the store. */
export class Lanes extends EventTarget {
  /** By lane, an interval whose key has been pressed once: `{ edit, start, reach, saved }`. It has been played to `reach`. */
  open = new Map();
  /** The ids of the lanes' classes. */
  classes;
  #clip;
  #frames;
  #closed = [];
  /** By lane, where the class is known to be in view or not. */
  #known = [];
  #unsavedWatching = [];
  #playhead = 0;
  #turn = 0;

  /** Fires `change`. */
  constructor(clip, frames) {
    super();
    [this.#clip, this.#frames] = [clip, frames];
  }

  get outside() {
    return this.classes.length;
  }

  closed(lane) {
    return this.#closed[lane];
  }

  /** An open interval follows the playhead, also over a jump, and keeps what has been played. */
  growing(lane) {
    const open = this.open.get(lane);
    return open ? [[open.start, Math.max(open.reach, this.#playhead) + 1]] : [];
  }

  intervals(lane) {
    return union(this.#closed[lane], this.growing(lane));
  }

  /** The last lane has what has been watched, where every class is known. */
  known(lane) {
    return lane === this.outside ? this.#known.reduce(intersect) : this.#known[lane];
  }

  /** Follow the store, but for lanes that are open: their stored intervals are not all closed ones. */
  async refresh() {
    const turn = ++this.#turn;
    const { classes, present, known } = await outbox.readStored(() => post("lanes", this.#clip));
    if (turn !== this.#turn || (this.#closed.length && !same(classes, this.classes))) return;
    this.classes = classes;
    this.#closed = present.map((spans, lane) => (this.open.has(lane) ? this.#closed[lane] : this.toRows(spans)));
    this.#known = known.map((spans) => union(this.toRows(spans), this.#unsavedWatching));
    this.#changed();
  }

  /** Take up the intervals that were open before a reload. */
  reopen(entries, playhead) {
    this.#playhead = playhead;
    for (const [lane, open] of entries.filter(([lane, { start }]) => spanAt(this.#closed[lane] ?? [], start))) {
      this.open.set(lane, open);
      this.#closed[lane] = subtract(this.#closed[lane], open.saved);
    }
  }

  /** The playhead has reached a row, by playing from another or, with null, by a jump. Only what is played is watched. */
  moveTo(row, from) {
    this.#playhead = row;
    if (from === null) return;
    for (const open of this.open.values()) open.reach = Math.max(open.reach, row);
    const watched = subtract([[from, row + 1]], this.intervals(this.outside));
    this.#unsavedWatching = union(this.#unsavedWatching, watched);
    this.#known = this.#known.map((spans) => union(spans, watched));
  }

  /** Open an interval at a row, or end there the one that is open or runs through it. Returns a row of what is left. */
  toggle(lane, row) {
    const [open, running] = [this.open.get(lane), spanAt(this.#closed[lane], row)];
    if (open) {
      const isLast = row === this.#frames.length - 1 && row > open.start;
      this.#close(lane, row < open.start ? [[row, open.reach + 1]] : union([[open.start, isLast ? row + 1 : row]]));
    } else if (running) {
      this.replace([{ lane, before: [running], after: [[running[0], row]] }]);
    } else {
      this.open.set(lane, { edit: newEditId(), start: row, reach: row });
      this.#saveOpen(lane, false);
      this.#changed();
    }
    return Math.min(row, open?.start ?? running?.[0] ?? row);
  }

  /** One edit that puts the spans `after` in the place of the closed intervals `before`, on one lane or several. */
  replace(changes) {
    const edits = changes.map(({ lane, before, after }) => ({ lane, before, after: union(after) }));
    if (edits.every(({ before, after }) => same(before, after))) return;
    for (const { lane, before, after } of edits)
      this.#closed[lane] = union(subtract(this.#closed[lane], before), after);
    this.#save(edits);
    this.#changed();
  }

  /** End a lane's open interval where it has got to. */
  settle(lane) {
    if (this.open.has(lane)) this.#close(lane, this.growing(lane));
  }

  /** An edit has been undone. If it was an open interval, that is no more. */
  forget(edit) {
    for (const [lane, open] of this.open) if (open.edit === edit) this.open.delete(lane);
  }

  /** Save what has been watched, and how far the open intervals have got. */
  flush() {
    for (const [lane, { saved }] of this.open) if (!same(saved, this.growing(lane))) this.#saveOpen(lane, true);
    const spans = this.#toFrames(this.#unsavedWatching);
    if (spans.length) outbox.put("tags/watched", { video: this.#clip.video, classes: this.classes, spans });
    this.#unsavedWatching = [];
  }

  toRows(spans) {
    const firstFrom = (frame) => (this.#frames[0] >= frame ? 0 : rowAt(this.#frames, frame - 1) + 1);
    return union(spans.map((span) => span.map(firstFrom)));
  }

  #toFrames(spans) {
    return spans.map(([start, stop]) => [this.#frames[start], this.#frames[stop - 1] + 1]);
  }

  #close(lane, spans) {
    const { edit } = this.open.get(lane);
    this.open.delete(lane);
    this.#closed[lane] = union(this.#closed[lane], spans);
    this.#save([{ lane, before: [], after: spans }], { edit });
    this.#changed();
  }

  #saveOpen(lane, growing) {
    const open = Object.assign(this.open.get(lane), { saved: this.growing(lane) });
    this.#save([{ lane, before: [], after: open.saved }], { edit: open.edit, growing });
  }

  #save(edits, options) {
    const inFrames = ({ lane, before, after }) => ({
      lane,
      before: this.#toFrames(before),
      after: this.#toFrames(after),
    });
    saveEdit({ kind: "intervals", ...this.#clip, lanes: edits.map(inFrames) }, { ...options, classes: this.classes });
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
