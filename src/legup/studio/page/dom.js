// Building elements. Strings become text nodes, so nothing from a run is ever read as markup.

export const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const table = ([head, ...rows], attributes = {}) =>
  html(
    "table",
    attributes,
    html("thead", {}, html("tr", {}, head.map((cell) => html("th", {}, cell)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))))),
  );

export const number = (value) => value?.toLocaleString("en", { maximumSignificantDigits: 4 }) ?? "–";

export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

let hiding;
export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => ($("toast").hidden = true), 4000);
}
