// Binds keys, clicks and the address to the other scripts, and starts the page.

const SKIP = 5; // seconds

const BUTTONS = {
  previous: () => step(-1),
  next: () => step(1),
  accept: () => judge("accept"),
  reject: () => judge("reject"),
  undo: takeBack,
  save,
  finish,
  restore,
  before: () => widen(-1),
  after: () => widen(1),
};
const KEYS = {
  " ": playOrPause,
  arrowleft: (event) => move(-1, event.shiftKey),
  arrowright: (event) => move(1, event.shiftKey),
  arrowup: () => moveByParagraph(-1),
  arrowdown: () => moveByParagraph(1),
  j: () => (audio.currentTime -= SKIP),
  l: () => (audio.currentTime += SKIP),
  escape: () => choose([]),
  p: BUTTONS.previous,
  n: BUTTONS.next,
  a: BUTTONS.accept,
  r: BUTTONS.reject,
  e: startTyping,
  m: () => (every.checked = !every.checked && !one("#likes").hidden),
  s: () => askSpeaker(chosen, false),
  u: takeBack,
};
const COMMANDS = { s: save, z: takeBack };

for (const [id, action] of Object.entries(BUTTONS)) {
  const isVerdict = id === "accept" || id === "reject"; // these go on to the next edit, which a double click would judge
  one(`#${id}`).addEventListener("click", (event) => {
    if (["previous", "next"].includes(id)) applyTyping();
    if (!(isVerdict && event.detail > 1)) action();
  });
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (event.target === typed && !(isCommand && key === "s")) {
    if (key !== "escape" || event.isComposing) return;
    choose(chosen);
    return typed.blur();
  }
  // A capital, or a character that is no shortcut, begins a word in place of the chosen ones.
  const isCharacter = [...event.key].length === 1 && key !== " " && !isCommand;
  if (isCharacter && chosen.length && (event.key !== key || !KEYS[key])) return startTyping();
  if (event.altKey || (key === " " && event.target.matches("button, input, summary"))) return;
  if (key.startsWith("arrow") && (event.target === audio || (!chosen.length && /up|down/.test(key)))) return;
  const action = (isCommand ? COMMANDS : KEYS)[key];
  if (!action) return;
  event.preventDefault();
  if (!(event.repeat && "ar".includes(key))) action(event);
});

// What the mouse has pressed gives the keys back, so that Space plays instead of pressing it again.
addEventListener("click", (event) => {
  const isMouse = event.detail > 0;
  if (isMouse) setTimeout(() => document.activeElement !== typed && document.activeElement.blur());
});
audio.addEventListener("focus", () => audio.matches(":focus-visible") || audio.blur());
typed.addEventListener("focus", () => {
  audio.pause();
  selectWords();
});
one("#editor").addEventListener("submit", (event) => {
  event.preventDefault();
  retype();
});

/** The words that the mouse has dragged over, within the paragraph of the first. */
function draggedOver(range) {
  const covers = ({ element }) => {
    if (!range.intersectsNode(element)) return false;
    const part = range.cloneRange();
    if (!element.contains(range.startContainer)) part.setStartBefore(element);
    if (!element.contains(range.endContainer)) part.setEndAfter(element);
    return part.toString().trim() !== "";
  };
  const paragraph = all("main p").find((p) => range.intersectsNode(p) && [...p.children].some((element) => covers({ element })));
  return [...(paragraph?.children ?? [])].map((element) => wordOf.get(element)).filter(covers);
}

main.addEventListener("click", (event) => {
  const [range, element] = [selectedRange(), event.target.closest("[data-start]")];
  const run = range ? draggedOver(range) : [];
  applyTyping();
  if (event.shiftKey && chosen.length && wordOf.has(element)) {
    getSelection().removeAllRanges();
    extendTo(wordOf.get(element));
  } else if (run.length) choose(whole(run[0], run.at(-1)));
  else if (wordOf.has(element)) goTo(wordOf.get(element));
  else if (element) playFrom(Number(element.dataset.start));
});

// A finger selects by a long press and handles, which end in no click.
let isTouch = false;
addEventListener("pointerdown", (event) => (isTouch = event.pointerType !== "mouse"));
document.addEventListener("selectionchange", () => {
  const range = isTouch && document.activeElement !== typed && selectedRange();
  const run = range ? draggedOver(range) : [];
  if (run.length) choose(whole(run[0], run.at(-1)));
});

function goToTime(time, term) {
  const distance = (word) => Math.abs(word.from - time) - 0.001 * (word.element.dataset.term === term);
  const near = channels.flatMap((channel) => {
    const place = countBelow(channel, "from", time);
    return channel.slice(Math.max(place - 1, 0), place + 1);
  });
  if (near.length) goTo(near.toSorted((a, b) => distance(a) - distance(b))[0]);
}

for (const button of all("[data-find]")) {
  const times = button.dataset.times.split(" ").map(Number);
  let clicks = 0;
  button.addEventListener("click", () => goToTime(times[clicks++ % times.length], button.dataset.find));
}

function followAddress() {
  if (fromAddress("t")) goToTime(Number(fromAddress("t")), fromAddress("term"));
}

function showProgress() {
  const decided = changes.filter((word) => word.decision).length;
  one("#progress").value = changes.length ? `${decided} of ${changes.length} decided` : "";
  one("#undo").disabled = !work.steps.length;
  one("#finish").setAttribute("aria-pressed", isFinished());
  one("#finish").textContent = isFinished() ? "✓ Reviewed" : "Mark reviewed";
}

const showReplaced = () => main.classList.toggle("bare", !one("#show-replaced").checked);

one("#show-replaced").addEventListener("change", showReplaced);
one("#least-sure").addEventListener("change", () => choose([]));
addEventListener("decided", showProgress);
addEventListener("hashchange", followAddress);
showReplaced();
recall();
followAddress();
