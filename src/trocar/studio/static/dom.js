// Building the page. Strings always become text, so no name can ever be read as markup.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(2).filter((child) => child || child === 0);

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

/** A key that comes sooner after a picture was meant for the one before. */
export const SEEING_MS = 250;

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("x") ? "es" : "s"}`;
}

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export function clockTime(seconds, decimals = 0) {
  const text = new Date(Math.round(1000 * seconds)).toISOString();
  return text.slice(seconds < 3600 ? 14 : 11, decimals ? 20 + decimals : 19);
}

/** A handler for clicks that decide something. The second half of a double click must not decide it again. */
export const singleClick = (run) => (event) => event.detail < 2 && run();

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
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

export const card = (title, ...content) => h("div.card", {}, h("h3", {}, title), ...content);

export const progressBar = ({ done, left }) =>
  h("span.progress", {}, h("progress", { value: done, max: done + left || 1 }), `${done} of ${done + left} done`);

/** Links of which one is chosen. Each is `[address, text, whether it is chosen]`. */
export const linkSwitch = (...links) =>
  h(
    "span.switch",
    {},
    links.map(([href, text, chosen]) => h("a", { href, ariaCurrent: chosen ? "true" : null }, text)),
  );

let toastTimer;

export function toast(text) {
  Object.assign($("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), 2000 + 50 * text.length);
}
