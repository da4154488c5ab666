// The few questions that the studio asks.

import { $, h } from "./dom.js";
import { keyTable } from "./keys.js";
import { session } from "./session.js";

/**
 * Resolves with the key of the choice that closed it, or "" if it was cancelled. A lone `button` is the choice "done".
 * It stays open, with the error shown, while `submit` fails. A `required` one cannot be cancelled.
 */
export function dialog({ title, button, choices = { done: button }, submit, kind = "", ...options }, ...content) {
  const problem = h("p.problem", { role: "alert" });
  const buttons = Object.entries(choices).map(([value, text]) =>
    h(button ? "button.primary" : "button", { value }, text),
  );
  const cancel = options.cancellable && h("button", { type: "button", onclick: () => element.close("") }, "Cancel");
  // The heading takes the focus, so that a key which was meant for the work answers nothing.
  const heading = h("h2", button ? {} : { tabIndex: -1, autofocus: true }, title);
  const form = h("form", {}, heading, ...content, problem, h("div.actions", {}, cancel, buttons));
  const element = h("dialog", { className: kind }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    for (const each of buttons) each.disabled = true;
    try {
      await submit?.();
      element.close(event.submitter.value);
    } catch (error) {
      problem.textContent = error.message;
    }
    for (const each of buttons) each.disabled = false;
  };
  document.activeElement.blur(); // or the focus would return to the button that opened it, and Enter press that again
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.onclose = () => {
      if (options.required && !element.returnValue) return element.showModal();
      element.remove();
      resolve(element.returnValue);
    };
  });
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

/** Resolves with a line of text, which may be empty, or with null if cancelled. */
export async function askText(title, label, button) {
  const text = h("input", { maxLength: 1000 });
  return (await dialog({ title, button, cancellable: true }, h("label", {}, label, text))) ? text.value.trim() : null;
}

/** Edits that wait in this tab go through once it has the new token. */
export function askForAddress() {
  if ($("dialog.address")) return;
  const given = h("input", { required: true, placeholder: "http://127.0.0.1:8750/?token=…" });
  function submit() {
    const token = /token=([\w-]+)/.exec(given.value)?.[1];
    if (!token) throw new Error("That address has no token. Copy the whole line.");
    location.assign(`/?token=${token}${location.hash}`);
  }
  dialog(
    { title: "The studio has a new address", button: "Reconnect", submit, kind: "address", required: true },
    h("label", {}, "Paste the address that `trocar annotate` printed. Your unsaved edits are kept.", given),
  );
}

export const showHelp = () => dialog({ title: "Keys", button: "Close", kind: "wide" }, h("div.keys", {}, keyTable()));
