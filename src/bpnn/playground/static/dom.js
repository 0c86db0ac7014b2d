// Building elements. Text always goes in as text, never as markup.
import { say } from "./words.js";

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An element whose text follows the page's language. */
export const word = (key, tag = "span", attributes = {}) => html(tag, { "data-word": key, ...attributes }, say(key));

export const field = (key, control) => html("label", {}, word(key), control);

/** Each choice is a value, or a pair of a value and the key of its words. */
export const select = (name, choices) =>
  html("select", { name }, ...choices.map((choice) =>
    Array.isArray(choice) ? word(choice[1], "option", { value: choice[0] }) : html("option", { value: choice }, choice)));

export const number = (name, limits = {}) => html("input", { name, type: "number", step: "any", required: "", ...limits });

export const figure = (value, digits = 4) => String(Number(value.toPrecision(digits))).replace("-", "−");
