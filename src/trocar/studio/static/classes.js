// Adding, renaming, merging and deleting classes, and naming their points, all at once or not at all.

import { post } from "./api.js";
import { dialog } from "./dialogs.js";
import { h } from "./dom.js";
import { GuideEditor } from "./guides.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";

const POINTS_WORDS =
  "A class may have points to place on each box, such as: left tip, right tip. Motion is measured at tips.";

const listed = (text) => text.split(",").filter((name) => name.trim());

export class ClassEditor {
  #added = h("input", { placeholder: "Grasper, Hook, Clipper", autofocus: true });
  #warning = h("p.problem");
  #rows = session.classes.map((each) => this.#row(each));

  elements = [
    this.#rows.length > 0 &&
      h(
        "div.class-rows",
        {},
        this.#rows.map((row) => row.element),
      ),
    this.#rows.length > 0 && h("p.quiet", {}, POINTS_WORDS),
    this.#warning,
    h("label", {}, "New classes, with commas between", this.#added),
    h("p.quiet", {}, "You can add more later. Frames labelled before then say nothing about a new class."),
  ];

  async save() {
    const classes = this.#rows.map(({ id, name, points, fate }) => ({
      id,
      name: name.value,
      points: points.value === points.defaultValue ? null : listed(points.value),
      deleted: fate.value === "delete",
      into: Number(fate.value) || null,
    }));
    await outbox.sent;
    await post("classes", { classes, added: listed(this.#added.value) });
    await session.refresh();
  }

  #row({ id, name: value, colour, points: names }) {
    const option = (choice, text) => h("option", { value: choice }, text);
    const others = session.classes.filter((other) => other.id !== id);
    const name = h("input", { value, ariaLabel: `Rename ${value}` });
    const points = h("input", {
      defaultValue: names.join(", "),
      placeholder: "No points",
      ariaLabel: `Points of ${value}`,
    });
    const fate = h(
      "select",
      { ariaLabel: `What becomes of ${value}`, onchange: () => this.#warn() },
      option("", "Keep"),
      option("delete", "Delete, with its labels"),
      others.map((other) => option(other.id, `Merge into ${other.name}`)),
    );
    return { id, name, points, fate, element: h("div", { colour }, h("span.dot"), name, points, fate) };
  }

  #warn() {
    const lasting = "Undo does not take back a merge or a deletion. A snapshot is kept for `trocar restore`.";
    this.#warning.textContent = this.#rows.some((row) => row.fate.value) ? lasting : "";
  }
}

export function editClasses() {
  const editor = new ClassEditor();
  return dialog(
    { title: "Classes", button: "Save", cancellable: true, submit: () => editor.save(), kind: "wide" },
    ...editor.elements,
  );
}

export function editGuides(label) {
  const editor = new GuideEditor(label);
  return dialog(
    { title: "What to box", button: "Save", cancellable: true, submit: () => editor.save(), kind: "wide" },
    editor.element,
  );
}
