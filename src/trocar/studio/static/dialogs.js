// The few questions that the studio asks.

import { post } from "./api.js";
import { h } from "./dom.js";
import { keyTable } from "./keys.js";
import { session } from "./session.js";

/** Resolves when it closes. It stays open, with the error shown, while `submit` fails. */
export function dialog({ title, button, submit, kind = "", required = false }, ...content) {
  const problem = h("p.problem", { role: "alert" });
  const actions = h("div.actions", {}, h("button.primary", {}, button));
  const form = h("form", {}, h("h2", {}, title), ...content, problem, actions);
  const element = h("dialog", { className: kind }, form);
  if (required) element.oncancel = (event) => event.preventDefault();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      await submit?.();
      element.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => (element.onclose = () => resolve(element.remove())));
}

export function askName() {
  const name = h("input", { value: session.person?.name ?? "", required: true, maxLength: 80, pattern: ".*\\S.*" });
  const surgeon = h("input", { type: "checkbox", checked: session.person?.surgeon });
  const submit = () => session.signIn({ name: name.value.trim(), surgeon: surgeon.checked });
  return dialog(
    { title: "Who is annotating?", button: "Continue", submit, required: !session.person },
    h("label", {}, "Your name", name),
    h("label.inline", {}, surgeon, "I am the surgeon: give me the frames that others pass on"),
  );
}

export function editClasses() {
  const old = session.classNames;
  const names = old.map((value) => h("input", { value, required: true, maxLength: 80, ariaLabel: `Rename ${value}` }));
  const added = h("input", { placeholder: "Grasper, Hook, Clipper", required: !old.length, autofocus: true });
  async function submit() {
    for (const [label, { value }] of names.entries()) {
      if (value !== old[label]) await post("classes/rename", { old: old[label], new: value });
      old[label] = value;
    }
    const fresh = added.value.split(",").filter((name) => name.trim());
    if (fresh.length) await post("classes", { names: fresh });
    await session.refresh();
  }
  return dialog(
    { title: old.length ? "Classes" : "What should the detector find?", button: "Save", submit, required: !old.length },
    names,
    h("label", {}, "New classes, with commas between", added),
    h("p.quiet", {}, "You can add more later. Frames labelled before then say nothing about a new class."),
  );
}

export const showHelp = () => dialog({ title: "Keys", button: "Close", kind: "wide" }, h("div.keys", {}, keyTable()));
