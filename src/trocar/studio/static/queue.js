// The frames that Box goes through: this annotator's share of the queue, or those that Browse found.

import { FrameAnnotations } from "./annotations.js";
import { post } from "./api.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";
import { idOf } from "./stills.js";

const AHEAD = 3;

/** Fetches ahead, so that the next frame is there at once. Fires `change` when `done` and `left` may have changed. */
export class Queue extends EventTarget {
  #split;
  /** Upcoming frames as `{ key, annotations }`, where the annotations may still be a promise. */
  #ahead = [];
  /** Frames handed out, by id. They stay this annotator's, and are not offered twice. */
  #given = new Map();
  #refreshing = Promise.resolve();
  done = 0;
  left = 0;

  constructor(split) {
    super();
    this.#split = split;
  }

  /** Undefined at the end. A frame that fails to open is passed over the next time. */
  async next() {
    if (!this.#ahead.length) await this.refresh();
    const [upcoming] = this.#ahead;
    if (upcoming) this.hold(upcoming.key);
    return upcoming?.annotations;
  }

  /** For a frame that the user has now been shown. */
  hold(key) {
    this.#given.set(idOf(key), key);
    this.#ahead = this.#ahead.filter((each) => idOf(each.key) !== idOf(key));
  }

  /** Start over with the frames left for later, and select new ones if none is free. */
  async fill() {
    await outbox.sent;
    await post("queue/fill", { annotator: session.annotator, surgeon: session.person.surgeon, split: this.#split });
    this.#given.clear();
    await this.refresh();
  }

  refresh() {
    this.#refreshing = this.#refreshing.catch(() => {}).then(() => this.#take());
    return this.#refreshing;
  }

  /** The very next frame keeps its turn, because its picture is already here. The order after it may change. */
  async #take() {
    await outbox.sent; // fetching ahead can wait, and would hold the save up
    const keep = [...this.#ahead.slice(0, 1).map(({ key }) => key), ...[...this.#given.values()].reverse()];
    const { annotator, person } = session;
    const count = this.#ahead.length ? AHEAD - 1 : AHEAD;
    const wanted = { annotator, surgeon: person.surgeon, split: this.#split, keep, count };
    const { frames, kept, done, left } = await post("queue/take", wanted);

    const first = this.#ahead.slice(0, 1).filter(({ key }) => kept.map(idOf).includes(idOf(key)));
    const isNew = (key) => !this.#given.has(idOf(key)) && !first.some((each) => idOf(each.key) === idOf(key));
    // One after another, so that the frame which is needed first does not share the decoder.
    let turn = Promise.allSettled(first.map((each) => this.#reopen(each)));
    const upcoming = (key) => {
      const annotations = turn.then(() => FrameAnnotations.open(key));
      turn = Promise.allSettled([annotations]);
      return { key, annotations };
    };
    this.#ahead = [...first, ...frames.filter(isNew).map(upcoming)];
    Object.assign(this, { done, left }).dispatchEvent(new Event("change"));
  }

  /** For newer proposals. The old annotations stay ready until the new ones are. */
  async #reopen(upcoming) {
    upcoming.annotations = await FrameAnnotations.open(upcoming.key);
  }
}

/** The frames that a grid last showed, and the address that shows them. */
export const browsed = { address: "#browse", keys: [] };

/** Those after one of them, in the grid's order. */
export class Browsed extends EventTarget {
  #rest;

  constructor(key) {
    super();
    const place = browsed.keys.findIndex((each) => idOf(each) === idOf(key));
    this.#rest = place < 0 ? [] : browsed.keys.slice(place + 1);
  }

  async next() {
    return this.#rest.length ? FrameAnnotations.open(this.#rest.shift()) : undefined;
  }

  hold() {}

  async refresh() {}
}
