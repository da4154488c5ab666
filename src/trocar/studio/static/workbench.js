// The box editor with its side panel and keys, as Box and Review both use it.

import { askText } from "./dialogs.js";
import { SEEING_MS, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { FramePanel } from "./frame-panel.js";
import { moved, stretched } from "./geometry.js";
import { ARROWS } from "./keys.js";
import { Palette } from "./palette.js";
import { PointPlacer } from "./point-placer.js";
import { session } from "./session.js";
import { Stage } from "./stage.js";

const NUDGE = 1 / 200; // of the picture's width

export class Workbench {
  stage = new Stage();
  editor = new Editor(this.stage);
  #palette = new Palette("The class of the next box, and of a selected one", (label) => this.#setClass(label));
  #placer = new PointPlacer(this.editor, () => this.#draw());
  #panel;
  #decided;
  #closing = new AbortController();
  #showing = 0;
  #gesture = 0;

  #decisionKeys = [
    { keys: ["Enter"], text: "Accept the boxes", buttons: ["Accept"], run: () => this.#accept() },
    { keys: ["N"], text: "There are no instruments", buttons: ["No instruments"], run: () => this.#acceptEmpty() },
    { keys: ["P"], text: "Pass the frame to the surgeon", buttons: ["Ask the surgeon"], run: () => this.#pass() },
    { keys: ["A"], text: "Answer the frame's question", run: () => this.#answer() },
  ];

  editingKeys = [
    { shown: "Drag", text: "Draw a box, resize one by its edge, or move a selected or proposed one" },
    { shown: "Shift+drag", text: "Draw a box over others" },
    this.#palette.keys,
    { keys: ["Tab"], text: "Select the next box, as does a click", run: () => this.#selectNext() },
    { keys: ["Esc"], text: "Select nothing", run: () => this.editor.select(-1) },
    { keys: ["Delete", "Backspace"], text: "Remove the box", run: () => this.editor.remove(this.editor.selected) },
    { keys: ["I"], text: "Ignore region: neither object nor background", run: () => this.#toggleIgnore() },
    { keys: ["D"], text: "Add a box in the middle", run: () => this.#addInMiddle() },
    this.#nudgeKeys("Shift", "Move the box", moved),
    this.#nudgeKeys("Alt", "Resize the box", (xyxy, [x, y], size) =>
      stretched(xyxy, [2, 3], [xyxy[2] + x, xyxy[3] + y], size),
    ),
    ...this.#placer.keys,
    ...this.stage.keys,
  ];

  keys = [...this.#decisionKeys, ...this.editingKeys];

  /** `decided` is called when the user is done with the frame. It is null where frames are only corrected. */
  constructor(decided, signal) {
    this.#decided = decided;
    this.#panel = new FramePanel(this.editor, this.#palette, this.#placer, () => this.#answer(), Boolean(decided));
    this.panel = this.#panel.element;
    this.editor.addEventListener("select", () => {
      this.#gesture++;
      this.#panel.draw();
    });
    for (const event of ["classes", "labels"]) session.addEventListener(event, () => this.#followStore(), { signal });
    session.addEventListener("news", () => this.#placer.target && this.#followStore(), { signal });
    this.stage.element.append(this.#placer.prompt);
    this.#panel.draw();
  }

  get annotations() {
    return this.editor.annotations;
  }

  /** With null, editing is off. */
  open(annotations) {
    if (annotations === this.annotations) return;
    this.#closing.abort();
    const { signal } = (this.#closing = new AbortController());
    annotations?.addEventListener("replaced", () => this.#present(annotations), { signal });
    annotations?.addEventListener("edit", () => (this.panel.ariaBusy = "false"), { signal });
    annotations?.addEventListener("change", () => this.#draw(), { signal });
    this.#present(annotations);
  }

  skip() {
    this.#decide((annotations) => annotations.setState("skipped"));
  }

  /** Whether what is open has been on the screen for long enough to be decided, or has been edited. */
  get isSeen() {
    return this.panel.ariaBusy === "false";
  }

  #present(annotations) {
    const showing = ++this.#showing;
    const seen = () => showing === this.#showing && (this.panel.ariaBusy = "false");
    this.panel.ariaBusy = "true";
    this.#placer.reset();
    this.editor.open(annotations);
    this.#draw();
    if (annotations) requestAnimationFrame(() => setTimeout(seen, SEEING_MS));
  }

  #decide(decision) {
    if (!this.isSeen) return;
    decision(this.annotations);
    this.#decided();
  }

  /** An empty frame takes a key of its own, so that a hasty Enter cannot teach instruments as background. */
  #accept() {
    if (this.annotations?.boxes.length || this.annotations?.state === "accepted") {
      this.#decide((annotations) => annotations.accept(annotations.boxes));
    } else if (this.isSeen) toast("Drag to draw a box, or press N if there are no instruments.");
  }

  #acceptEmpty() {
    this.#decide((annotations) => annotations.accept([]));
  }

  async #pass() {
    const { annotations } = this;
    if (!this.isSeen) return;
    const question = await askText("Ask the surgeon", "Your question, if the picture does not ask it", "Pass it on");
    if (question === null) return;
    annotations.setState("passed", question);
    if (annotations === this.annotations) this.#decided();
  }

  async #answer() {
    const { annotations } = this;
    if (!annotations?.remarks.length) return;
    const answer = await askText(annotations.remarks.at(-1).text, "Your answer", "Send");
    if (answer) annotations.setState(annotations.state, answer);
  }

  #setClass(label) {
    this.editor.pen = label;
    this.editor.change({ label });
    this.#panel.draw();
  }

  #selectNext() {
    const count = this.annotations?.boxes.length;
    if (count) this.editor.select((this.editor.selected + 1) % count);
  }

  #toggleIgnore() {
    this.editor.change({ ignore: !this.editor.box?.ignore });
  }

  #addInMiddle() {
    if (!this.annotations) return;
    this.editor.add([0.4, 0.4, 0.6, 0.6].map((share, n) => share * this.annotations.size[n % 2]));
    this.editor.select(this.annotations.boxes.length - 1);
  }

  #nudgeKeys(modifier, text, reshape) {
    const run = (index) => {
      if (!this.editor.box) return;
      const { size } = this.annotations;
      const shift = Object.values(ARROWS)[index].map((step) => step * NUDGE * size[0]);
      this.editor.change({ xyxy: reshape(this.editor.box.xyxy, shift, size) }, `${modifier} ${this.#gesture}`);
    };
    const keys = Object.keys(ARROWS).map((arrow) => `${modifier}+${arrow}`);
    return { keys, shown: `${modifier}+arrows`, text, run, repeats: true };
  }

  #followStore() {
    this.#draw();
    this.annotations?.refresh().catch(() => {}); // the header shows that the server is away
  }

  #draw() {
    this.#placer.draw();
    this.editor.draw();
    this.#panel.draw();
  }
}
