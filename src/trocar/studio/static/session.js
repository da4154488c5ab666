// Who is here, and what the server last said about the project.

import { post, WrongToken } from "./api.js";
import { same, sleep } from "./dom.js";

const PULSE_MS = 1000;

/**
 * Fires `pulse` every second, `classes` when those change, `labels` when anyone's edit has changed the store,
 * `news` when the model has predicted something, and `locked` while the server has another token.
 */
class Session extends EventTarget {
  person = JSON.parse(sessionStorage.getItem("person") ?? localStorage.getItem("person"));
  online = true;
  classes = [];
  #turn = 0;

  get annotator() {
    return this.person.name;
  }

  get classIds() {
    return this.classes.map((each) => each.id);
  }

  /** With those of their points. */
  get classNames() {
    return this.classes.map((each) => [each.name, each.points]);
  }

  video(name) {
    return this.videos.find((each) => each.name === name);
  }

  /** A tab keeps its own person, so that several people can share one browser. */
  signIn(person) {
    this.person = person;
    for (const storage of [sessionStorage, localStorage]) storage.setItem("person", JSON.stringify(person));
  }

  async refresh() {
    const turn = ++this.#turn;
    const state = await post("pulse", { annotator: this.annotator });
    if (turn < this.answered) return;
    const changed = ["classes", "labels", "news"].filter((key) => !this.online || !same(this[key], state[key]));
    Object.assign(this, state, { online: true, answered: turn });
    for (const event of [...changed, "pulse"]) this.dispatchEvent(new Event(event));
  }

  async keepInTouch() {
    for (;;) {
      await sleep(PULSE_MS);
      await this.refresh().catch((error) => {
        this.online = false;
        this.dispatchEvent(new Event("pulse"));
        if (error instanceof WrongToken) this.dispatchEvent(new Event("locked"));
      });
    }
  }
}

export const session = new Session();
