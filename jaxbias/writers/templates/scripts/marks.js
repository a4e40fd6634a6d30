// Lays the standing decisions over the text, and gives the text as it reads with them.

const CLASSES = { accept: "accepted", reject: "rejected", retype: "retyped" };
let painted = new Map(); // the words of each decision that is shown

/** What `word` now says, with the space after it. The first of several retyped words says them all. */
function saying(word) {
  const { decision } = word;
  if (!decision) return word.text;
  if (decision.kind !== "retype") return word[CLASSES[decision.kind]] ?? word.text;
  const run = painted.get(decision);
  return word === run[0] && decision.text ? decision.text + run.at(-1).text.match(/\s*$/)[0] : "";
}

/** The words from `first` to `last`, and those that were retyped with them. */
function whole(first, last = first) {
  const together = (word) => painted.get(word.decision) ?? [word];
  return words.slice(together(first)[0].index, together(last).at(-1).index + 1);
}

function paint(decision, run) {
  for (const word of run) {
    word.decision = decision;
    word.nodes ??= [...word.element.childNodes];
    word.element.classList.add(CLASSES[decision.kind]);
    word.element.replaceChildren();
  }
  const text = run.map(saying).join("");
  const other = run.map((word) => (decision.kind === "reject" ? word.accepted : word.rejected) ?? word.text).join("");
  const [[lead, now, tail], [, gone]] = [splitMarks(text), splitMarks(other)];
  const shown = decision.kind === "reject" ? now : make("ins", now);
  run[0].element.append(lead, make("del", gone === now ? "" : gone), shown, tail);
}

function unpaint(decision, run) {
  for (const word of run) {
    word.decision = null;
    word.element.classList.remove(CLASSES[decision.kind]);
    word.element.replaceChildren(...word.nodes);
  }
}

addEventListener("decided", () => {
  const before = painted;
  painted = new Map(standing.map((decision) => [decision, wordsIn(decision)]).filter(([, run]) => run.length));
  for (const [decision, run] of before) if (!painted.has(decision)) unpaint(decision, run);
  for (const [decision, run] of painted) if (!before.has(decision)) paint(decision, run);
});

/** What is selected, as one range. Firefox leaves holes where text cannot be selected. */
function selectedRange() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const [range, last] = [selection.getRangeAt(0).cloneRange(), selection.getRangeAt(selection.rangeCount - 1)];
  range.setEnd(last.endContainer, last.endOffset);
  return range;
}

addEventListener("copy", (event) => {
  const range = selectedRange();
  if (!range || !main.contains(range.commonAncestorContainer) || event.target.matches?.("input")) return;
  const copy = make("div", range.cloneContents());
  for (const extra of copy.querySelectorAll("del, q, .margin, .problem")) extra.remove();
  const paragraphs = copy.querySelector("p") ? [...copy.querySelectorAll("p")] : [copy];
  event.clipboardData.setData("text/plain", paragraphs.map((p) => p.textContent.trim()).filter(Boolean).join("\n\n"));
  event.preventDefault();
});
