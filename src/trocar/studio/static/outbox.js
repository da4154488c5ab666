// Edits on their way to the disk: sent in order, tried until they arrive, and never dropped unasked.

import { Clash, post, Refusal } from "./api.js";
import { takeSeconds } from "./clock.js";
import { sleep } from "./dom.js";
import { session } from "./session.js";

const RETRY_MS = 700;

/**
 * A job is `{ path, body, subject? }`, all plain data, and outlasts a reload. Each carries a receipt's number, so the
 * server can tell when it is sent twice. Fires `change`.
 */
class Outbox extends EventTarget {
  jobs = [];
  failing = false;
  /** Resolves when nothing is left to send. */
  sent = Promise.resolve();
  #answers = new Map();
  #count = 0;
  #resolve;

  /** `resolve(refusal, jobs)` asks the user about a subject's jobs, and gives "mine", "theirs", "retry" or "discard". */
  start(resolve) {
    this.#resolve = resolve;
    this.jobs = JSON.parse(sessionStorage.getItem(this.#storageKey)) ?? [];
    this.sent = this.#drain();
  }

  /** Resolves with the server's answer. A job that still waits gives way to the next version of the same edit. */
  put(path, body, subject) {
    const job = { path, subject, body: { ...body, annotator: session.annotator, seconds: takeSeconds() } };
    job.body.receipt = crypto.randomUUID();
    if (body.edit && this.jobs.length > 1 && this.jobs.at(-1).body.edit === body.edit) {
      const older = this.jobs.pop();
      this.#answers.delete(older);
      job.body.seconds += older.body.seconds;
      job.body.growing &&= older.body.growing;
    }
    this.#count++;
    if (this.jobs.push(job) === 1) this.sent = this.#drain();
    this.#changed();
    return new Promise((resolve) => this.#answers.set(job, resolve));
  }

  /** What `read` finds in the store once that has all of this page's edits, so that it can go on the screen. */
  async readStored(read) {
    for (;;) {
      const count = this.#count;
      await this.sent;
      const answer = await read();
      if (count === this.#count) return answer;
    }
  }

  async #drain() {
    while (this.jobs.length) {
      const [job] = this.jobs;
      const answer = await this.#deliver(job);
      this.jobs.shift();
      this.#answers.get(job)?.(answer);
      this.#answers.delete(job);
      this.#changed();
    }
  }

  async #deliver(job) {
    for (;;) {
      try {
        const answer = await post(job.path, job.body, true);
        this.failing = false;
        return answer;
      } catch (error) {
        this.failing = true;
        this.#changed();
        if (!(error instanceof Refusal)) await sleep(RETRY_MS);
        else if (await this.#isGivenUp(job, error)) return null;
      }
    }
  }

  /** The answer to a clash also holds for the later edits of the same subject, which were built on this one. */
  async #isGivenUp(job, refusal) {
    const related = this.jobs.filter((each) => each === job || (job.subject && each.subject === job.subject));
    const choice = await this.#resolve(refusal, related);
    if (refusal instanceof Clash) for (const each of related) each.body.winner = choice;
    this.failing = false;
    session.labels = null; // so that the next pulse brings the screen back to what is stored
    return choice === "discard";
  }

  get #storageKey() {
    return `outbox ${session.id}`;
  }

  #changed() {
    sessionStorage.setItem(this.#storageKey, JSON.stringify(this.jobs));
    this.dispatchEvent(new Event("change"));
  }
}

export const outbox = new Outbox();

addEventListener("beforeunload", (event) => outbox.failing && event.preventDefault());
