// The tags of a stretch of video while someone watches it. Every change saves itself.

import { outbox } from "./outbox.js";
import { session } from "./session.js";

export const [UNKNOWN, ABSENT, PRESENT] = [-1, 0, 1];

const UNDO_STEPS = 50;

/** One lane per class and a last one for out-of-body, each with a tag per row. */
export class Lanes {
  path = "tags";
  /** The lanes whose interval has been opened and not yet closed. */
  open = new Set();
  #classes = session.classNames;
  #stored;
  #past = [];

  /** `discard` should read the lanes afresh. */
  constructor(video, { frames, lanes }, discard) {
    Object.assign(this, { video, frames, discard, tags: lanes.map((lane) => Int8Array.from(lane)) });
    this.#stored = this.tags.map((lane) => lane.slice());
  }

  /** Rows that have been played. Nothing is said of any other row. */
  watch(from, to) {
    for (const [lane, tags] of this.tags.entries()) {
      for (let row = from; row <= to; row++) {
        if (this.open.has(lane)) tags[row] = PRESENT;
        else if (tags[row] === UNKNOWN) tags[row] = tags[row - 1] === PRESENT ? PRESENT : ABSENT;
      }
    }
  }

  /** Open an interval at a row, or end there the one that runs through it. */
  toggle(lane, row) {
    const tags = this.#remember(lane);
    if (tags[row] === PRESENT) return this.#erase(lane, row);
    this.open.add(lane);
    tags[row] = PRESENT;
    this.save();
  }

  /** Remove the whole interval that runs through a row. */
  remove(lane, row) {
    const tags = this.#remember(lane);
    let start = row;
    while (tags[row] === PRESENT && tags[start - 1] === PRESENT) start--;
    this.#erase(lane, start);
  }

  /** Take back the last key, as if it had not been pressed. What has been watched since stays watched. */
  undo() {
    if (!this.#past.length) return;
    const { lane, before, wasOpen } = this.#past.pop();
    const tags = this.tags[lane];
    for (const [row, tag] of before.entries()) {
      if (tag !== UNKNOWN) tags[row] = tag;
      else if (tags[row] !== UNKNOWN) tags[row] = tags[row - 1] === PRESENT ? PRESENT : ABSENT;
    }
    this.open[wasOpen ? "add" : "delete"](lane);
    this.save();
  }

  save() {
    outbox.put(this);
  }

  body() {
    const changes = this.tags.flatMap((tags, lane) => this.#changes(lane, tags, this.#stored[lane]));
    return changes.length ? { video: this.video, classes: this.#classes, changes } : null;
  }

  saved(_, { changes }) {
    for (const { lane, rows, present } of changes) this.#stored[lane].fill(present ? PRESENT : ABSENT, ...rows);
  }

  #remember(lane) {
    const step = { lane, before: this.tags[lane].slice(), wasOpen: this.open.has(lane) };
    this.#past = [...this.#past.slice(1 - UNDO_STEPS), step];
    return this.tags[lane];
  }

  #erase(lane, from) {
    this.open.delete(lane);
    for (let row = from; this.tags[lane][row] === PRESENT; row++) this.tags[lane][row] = ABSENT;
    this.save();
  }

  #changes(lane, tags, stored) {
    const changes = [];
    for (let start = 0, stop = 1; stop <= tags.length; stop++) {
      if (tags[stop] === tags[start] && stored[stop] === stored[start]) continue;
      if (tags[start] !== stored[start]) {
        const span = { start: this.frames[start], stop: this.frames[stop - 1] + 1, rows: [start, stop] };
        changes.push({ lane, ...span, was: stored[start], present: tags[start] === PRESENT });
      }
      start = stop;
    }
    return changes;
  }
}
