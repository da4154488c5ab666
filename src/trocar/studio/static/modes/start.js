// Start: what a project needs before the first box, and before the model proposes anything.

import { goTo } from "../address.js";
import { holdOut } from "../advice.js";
import { get } from "../api.js";
import { ClassEditor } from "../classes.js";
import { clockTime, counted, fill, h, singleClick } from "../dom.js";
import { GuideEditor } from "../guides.js";
import { session } from "../session.js";

const STEPS = ["Classes", "What to box", "Held out"];

export class Start {
  #page = h("div.page.start");
  #guides = null;
  elements = [this.#page];
  keys = [];

  async start() {
    this.#askClasses();
  }

  #askClasses() {
    const editor = new ClassEditor();
    this.#ask(0, "What should the detector find?", editor.elements, async () => {
      await editor.save();
      if (!session.classes.length) throw new Error("Name at least one class.");
      this.#guides = new GuideEditor();
      this.#askGuides();
    });
  }

  #askGuides() {
    const why =
      "A model learns badly if two people box different parts. Your notes and examples show while boxing. Any can be left for later.";
    const content = [h("p.quiet", {}, why), this.#guides.element];
    this.#ask(
      1,
      "What should a box go around?",
      content,
      () => this.#askHeldOut(),
      () => this.#askClasses(),
    );
  }

  async #askHeldOut() {
    const { operations: proposed, start } = (await get("hold-out")) ?? { operations: [], start: null };
    const names = [...new Set(session.videos.map((video) => video.operation))];
    const [why, choices, save] = start === null ? operationChoices(names, proposed) : blockChoice(proposed, start);
    const content = [h("p.quiet", {}, why), h("div.choices", {}, choices)];
    const finish = async () => {
      await save();
      await this.#guides.save();
      goTo("#box");
    };
    this.#ask(2, "What should be kept back, to score the model on?", content, finish, () => this.#askGuides());
  }

  #ask(step, title, content, submit, back) {
    const problem = h("p.problem", { role: "alert" });
    const on = h(
      "button.primary",
      { onclick: (event) => event.detail < 2 } /* false keeps a double click from answering the next step */,
      step < 2 ? "Continue" : "Start boxing",
    );
    const onsubmit = async (event) => {
      event.preventDefault();
      on.disabled = true;
      await Promise.resolve()
        .then(submit)
        .catch((error) => (problem.textContent = error.message));
      on.disabled = false;
    };
    const actions = h(
      "div.actions",
      {},
      back && h("button", { type: "button", onclick: singleClick(back) }, "Back"),
      on,
    );
    fill(
      this.#page,
      h(
        "ol.steps",
        {},
        STEPS.map((name, n) => h("li", { ariaCurrent: n === step ? "step" : null }, name)),
      ),
      h("form.card", { onsubmit }, h("h2", {}, title), content, problem, actions),
    );
    (this.#page.querySelector("[autofocus]") ?? on).focus();
  }
}

function operationChoices(names, proposed) {
  const videos = (name) => session.videos.filter((video) => video.operation === name);
  const isHeldOut = (name) => videos(name)[0].split === "test";
  const ticks = names.map((name) =>
    h("input", { type: "checkbox", checked: isHeldOut(name) || proposed.includes(name) }),
  );
  const choices = names.map((name, n) =>
    h("label.inline", {}, ticks[n], name, h("span.quiet", {}, counted(videos(name).length, "video"))),
  );
  async function save() {
    if (ticks.every((tick) => tick.checked)) throw new Error("Leave at least one operation to learn from.");
    for (const undo of [true, false]) {
      const operations = names.filter((name, n) => ticks[n].checked !== undo && isHeldOut(name) === undo);
      if (operations.length) await holdOut({ operations, undo });
    }
  }
  const why =
    "A fair score needs operations that the model never learns from. About a quarter is enough. Tagging a few of their clips gives the cheapest honest score, and boxing some of their frames a fuller one.";
  return [why, choices, save];
}

function blockChoice(operations, start) {
  const tick = h("input", { type: "checkbox", checked: true });
  const why =
    "With one operation, its end can be held out. That gives a score, if an optimistic one: more operations are better.";
  const choice = h("label.inline", {}, tick, `${operations[0]} from ${clockTime(start)} on`);
  return [why, choice, () => tick.checked && holdOut({ operations, start })];
}
