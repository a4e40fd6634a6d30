// What the scripts of both pages use.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const main = one("main");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const fromAddress = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

/** A new element. Strings become text in it, never markup. */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}
