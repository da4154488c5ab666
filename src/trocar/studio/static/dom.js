// Building the page. Strings always become text, so no name can ever be read as markup.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat().filter((child) => child || child === 0);

/** `h("button.primary", { onclick }, "Save")`. A `colour` becomes the CSS variable of that name. */
export function h(selector, { colour, ...properties } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  if (colour) element.style.setProperty("--colour", colour);
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("x") ? "es" : "s"}`;
}

export function clockTime(seconds) {
  return new Date(1000 * seconds).toISOString().slice(seconds < 3600 ? 14 : 11, 19);
}

/** Match a canvas to its size on the screen, and return a cleared context that draws in CSS pixels. */
export function freshContext(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** What stands in for the work when there is none. */
export const notice = (title, text, ...actions) =>
  h("div.notice", {}, h("h2", {}, title), h("p", {}, text), ...actions);

let toastTimer;

export function toast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 2000 + 50 * text.length);
}
