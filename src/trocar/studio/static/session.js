// Who is here, and what the server last said about the project.

import { post } from "./api.js";
import { sleep } from "./dom.js";

const PULSE_MS = 1000;

/** Fires `pulse` every second, `classes` when those change, and `news` when the model has predicted something. */
class Session extends EventTarget {
  person = JSON.parse(sessionStorage.getItem("person") ?? localStorage.getItem("person"));
  online = true;
  classes = [];

  get annotator() {
    return this.person.name;
  }

  get classNames() {
    return this.classes.map((each) => each.name);
  }

  /** A tab keeps its own person, so that several people can share one browser. */
  signIn(person) {
    this.person = person;
    for (const storage of [sessionStorage, localStorage]) storage.setItem("person", JSON.stringify(person));
  }

  async refresh() {
    const state = await post("pulse", { annotator: this.annotator });
    const changed = ["classes", "news"].filter((key) => JSON.stringify(this[key]) !== JSON.stringify(state[key]));
    Object.assign(this, state, { online: true });
    for (const event of [...changed, "pulse"]) this.dispatchEvent(new Event(event));
  }

  async keepInTouch() {
    for (;;) {
      await sleep(PULSE_MS);
      await this.refresh().catch(() => {
        this.online = false;
        this.dispatchEvent(new Event("pulse"));
      });
    }
  }
}

export const session = new Session();
