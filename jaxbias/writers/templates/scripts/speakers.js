// Who says each word. A decision of the kind "speaker" gives its words a name, whatever becomes of their text.
// Renaming is one such decision for each of the speaker's turns. jaxbias/transcript/turns.py follows the same rule.

const [naming, speakerName] = [one("#naming"), one("#speaker-name")];
const marginOf = (word) => word.element.closest("section").querySelector(".voice");
for (const word of words) word.modelVoice = marginOf(word).dataset.voice;
let toName = [];

addEventListener("decided", () => {
  for (const word of words) word.voice = word.modelVoice;
  for (const decision of work.log.filter(({ kind }) => kind === "speaker").toSorted((a, b) => a.time - b.time)) {
    for (const word of wordsIn(decision)) word.voice = decision.text;
  }
  const voices = [...new Set(words.map((word) => word.voice))];
  for (const word of words) {
    const before = words[word.index - 1];
    const opens = !before || !sameParagraph(before, word);
    if (opens && marginOf(word).textContent !== word.voice) marginOf(word).textContent = word.voice;
    if (opens) marginOf(word).className = `link voice voice-${voices.indexOf(word.voice) % 4}`;
    if (opens || before.voice === word.voice) delete word.element.dataset.voice;
    else word.element.dataset.voice = word.voice || "…";
  }
  one("#known-speakers").replaceChildren(...voices.filter(Boolean).map((voice) => new Option(voice)));
});

/** Decisions that give `some` words the names that `nameOf` has for them: one for each run of neighbours. */
function asTurns(some, nameOf) {
  const turns = [];
  for (const word of some) {
    const [last, next] = [turns.at(-1), words[word.index + 1]];
    const [first, stop] = marginOf(word).dataset.span.split(" ").map(Number); // with what clean text leaves out
    const start = word.element.previousElementSibling ? word.start : first;
    const end = word.element.nextElementSibling ? next.start : stop;
    if (last?.end === start && last.text === nameOf(word)) last.end = end;
    else turns.push({ start, end, kind: "speaker", text: nameOf(word) });
  }
  return turns;
}

function giveName(some, name) {
  if (!name || some.every((word) => word.voice === name)) return;
  work.steps.push({ spans: [], displaced: asTurns(some, (word) => word.voice) });
  record(asTurns(some, () => name));
  keep();
}

/** Asks who says `run`. Enter then renames its speaker if `isRename`, and else moves the words. */
function askSpeaker(run, isRename) {
  if (!run.length) return;
  toName = run;
  speakerName.value = "";
  speakerName.placeholder = run[0].voice;
  one("#rename").textContent = run[0].voice ? `Rename ${run[0].voice} everywhere` : "Name all the unnamed words";
  one("#move").textContent = isRename ? "Move only this paragraph" : "Move the chosen words";
  one("#naming menu").prepend(one(isRename ? "#rename" : "#move"));
  audio.pause();
  naming.showModal();
}

naming.addEventListener("submit", ({ submitter }) => {
  const [name, voice] = [speakerName.value.trim().replace(/\s+/g, " "), toName[0].voice];
  if (submitter.id === "rename") giveName(words.filter((word) => word.voice === voice), name);
  if (submitter.id === "move") giveName(toName, name);
});
// The page's own keys and clicks must not reach past the dialog.
for (const type of ["keydown", "click"]) naming.addEventListener(type, (event) => event.stopPropagation());

for (const button of all(".voice")) {
  button.addEventListener("click", (event) => {
    event.stopPropagation();
    askSpeaker([...button.closest("section").querySelectorAll("[data-at]")].map((element) => wordOf.get(element)), true);
  });
}
one("#speaker").addEventListener("click", (event) => {
  event.stopPropagation();
  askSpeaker(chosen, false);
});
