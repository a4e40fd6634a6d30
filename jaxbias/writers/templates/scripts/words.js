// The model's text, as the page was written with it.

/** Each word, edit or suggestion. `start` and `end` are places in the text; `from` and `to` are seconds. */
const words = all("main span[data-at]").map((element, index) => {
  const [start, end, to] = element.dataset.at.split(" ").map(Number);
  const isChange = element.childElementCount > 0;
  const from = Number(element.dataset.start);
  return { element, index, start, end, from, to, isChange, text: isChange ? textOf(element, "del, q") : element.textContent };
});
const wordOf = new Map(words.map((word) => [word.element, word]));
const changes = words.filter((word) => word.isChange);

for (const change of changes) {
  change.accepted = textOf(change.element, "del, u");
  change.rejected = textOf(change.element, "ins, q");
  change.confidence = Number(change.element.dataset.confidence);
}

function textOf(element, without) {
  return [...element.childNodes].map((node) => (node.matches?.(without) ? "" : node.textContent)).join("");
}

/** How many of `items`, which are in order of `key`, have a key below `value`. */
function countBelow(items, key, value) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle][key] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const wordsIn = ({ start, end }) => words.slice(countBelow(words, "start", start), countBelow(words, "start", end));
const spanOf = (run) => ({ start: run[0].start, end: run.at(-1).end });
const sameParagraph = (first, second) => first.element.parentNode === second.element.parentNode;

/** What stands before the words of `text`, the words, and the possessive, marks and space after them. */
const splitMarks = (text) => text.match(/^([\s"'“‘„«(¿¡]*)(.*?)((?:['’]s)?[\s.,!?;:…—"'”’»)。、，！？]*)$/su).slice(1);
