// Browse: every frame that someone has worked on, a click from editing.

import { address } from "../address.js";
import { get } from "../api.js";
import { clockTime, h } from "../dom.js";
import { frameCaption, Grid } from "../grid.js";
import { outbox } from "../outbox.js";
import { picker } from "../picker.js";
import { session } from "../session.js";
import { frameAddress } from "./box.js";

const STATES = {
  accepted: "Boxed",
  begun: "Draft",
  skipped: "Skipped",
  passed: "Passed to the surgeon",
  judged: "Crops judged",
  discussed: "With a question",
};
const WRONG = "#ff7a85";

export class BrowseMode {
  #query;
  #grid;
  #toolbar = h("div.toolbar.filters");
  keys = [];

  constructor(place, signal) {
    this.#query = { ...place.query };
    delete this.#query.after;
    delete this.#query.at;
    this.#grid = new Grid(place, (after) => this.#load(after), signal);
    this.elements = [h("section", {}, this.#toolbar, this.#grid.element)];
  }

  async start() {
    const operations = [...new Set(session.videos.map((video) => video.operation))];
    const filter = (name, label, all, options) =>
      picker(label, [["", all], ...options], this.#query[name], (value) =>
        address(["browse"], { ...this.#query, [name]: value }),
      );
    const named = (names) => names.map((name) => [name, name]);
    this.#toolbar.append(
      filter(
        "class_id",
        "Class",
        "Every class",
        session.classes.map(({ id, name }) => [id, name]),
      ),
      filter("operation", "Operation", "Every operation", named(operations)),
      filter("split", "Side", "Training and held out", [
        ["train", "Training"],
        ["test", "Held out"],
      ]),
      filter("person", "Person", "Everyone", named(session.people)),
      filter("state", "State", "Every state", Object.entries(STATES)),
    );
    await outbox.sent;
    await this.#grid.start("No frames here", "Frames appear once they are boxed, skipped, passed on or judged.");
  }

  async #load(after) {
    const page = await get("browse", { ...this.#query, ...(after && { after }) });
    const isJudged = (each) => this.#query.state === "judged" || each.state === "judged";
    return { ...page, frames: page.frames.map((each) => tile(each, isJudged(each))) };
  }
}

function tile({ video, frame, time, size, split, state, boxes, verdicts, annotator, remarks }, isJudged) {
  const judged = verdicts.map((each) => ({ ...each, ...(!each.right && { colour: WRONG, dashed: true }) }));
  const names = [...new Set((isJudged ? judged : boxes).map(({ label }) => session.classes[label]?.name))].join(", ");
  const who = annotator ?? (state === "accepted" && "imported");
  const facts = [state === "accepted" && !boxes.length ? "No instruments" : STATES[state], who];
  facts.push({ test: "held out", null: "set aside" }[split]);
  return {
    video,
    frame,
    size,
    isJudged,
    boxes: isJudged ? judged : boxes.map((box) => ({ ...box, dashed: state !== "accepted" })),
    href: isJudged ? address(["verify"], { video, frame }) : frameAddress({ video, frame }, "browse"),
    caption: [
      frameCaption({ video, frame }, clockTime(time)),
      h("p.quiet", {}, facts.filter(Boolean).join(" · ")),
      names && h("p.quiet", { title: names }, names),
      remarks.map(({ who: name, text }) => h("p.remark", { title: text }, `${name}: ${text}`)),
    ],
  };
}
