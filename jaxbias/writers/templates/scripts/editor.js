// The chosen words, and what can be done to them.

const AROUND = 1.2; // seconds that are played on each side of an edit
const NAME_WORDS = 4; // so few words are retyped as a whole, since together they may be a term
const [typed, every] = [one("#typed"), one("#every")];
let chosen = [];

const chosenChange = () => (chosen.length === 1 && chosen[0].isChange ? chosen[0] : null);

function choose(run) {
  for (const word of chosen) word.element.classList.remove("chosen");
  for (const word of (chosen = run)) word.element.classList.add("chosen");
  one("#editor").hidden = !run.length;
  one("#hint").hidden = run.length > 0;
  if (!run.length) return;
  const change = chosenChange();
  const toRetype = likeRuns(run).length;
  const toJudge = change ? likeChanges(change).length : toRetype;
  const isDoubt = change && change.text !== change.accepted;
  typed.value = said(run).trim();
  every.checked = false;
  one("#verdicts").hidden = !change;
  one("#confidence").value = (isDoubt ? "Suggestion" : "Edit") + percent(change?.confidence);
  one("#likes").hidden = Math.max(toJudge, toRetype) < 2;
  one("#likes output").value = toJudge === toRetype ? toJudge : `${toJudge} to judge, ${toRetype} to retype`;
  one("#restore").hidden = !run.some((word) => word.decision);
}

const percent = (confidence) => (confidence >= 0 ? `, ${Math.round(100 * confidence)}% sure` : "");

function tell(message) {
  choose([]);
  one("#hint").textContent = message;
}

/** Chooses `word` and plays on from it, or plays only what is `around` it. */
function goTo(word, around) {
  choose(whole(word));
  reveal(chosen[0].element);
  if (around) playFrom(word.from - around, word.to + around);
  else playFrom(word.from);
}

/** The first edit or suggestion after (1) or before (-1) the chosen words that `isWanted`, going round at the end. */
function following(direction, isWanted = () => true) {
  const sureness = (word) => (Number.isNaN(word.confidence) ? 1 : word.confidence);
  const byDoubt = one("#least-sure").checked;
  const order = byDoubt ? changes.toSorted((a, b) => sureness(a) - sureness(b)) : [...changes];
  if (direction < 0) order.reverse();
  const here = chosen.at(direction < 0 ? 0 : -1)?.index;
  const first = byDoubt ? order.indexOf(words[here]) + 1 : order.findIndex((word) => (word.index - here) * direction > 0);
  return [...order.slice(Math.max(first, 0)), ...order].find(isWanted);
}

function step(direction) {
  const next = following(direction);
  if (next) goTo(next, AROUND);
  else tell("The list made no edits or suggestions here. Click any word to retype it.");
}

/** Accepts or rejects the chosen edit or suggestion, and goes on to the next that is open. */
function judge(kind) {
  const change = chosenChange();
  if (!change) return;
  decide((every.checked ? likeChanges(change) : [change]).map((word) => ({ ...spanOf([word]), kind })));
  const next = following(1, (word) => !word.decision);
  if (next) return goTo(next, AROUND);
  audio.pause();
  tell("Every edit and suggestion is decided. Click any word to retype it, or save the review.");
}

/** With nothing chosen, it is the word that is being played. */
function startTyping() {
  if (!chosen.length && current.length) choose(whole(wordOf.get(current[0])));
  typed.focus();
  typed.select();
}

function retype() {
  const text = typed.value.trim().replace(/\s+/g, " ");
  const runs = every.checked ? likeRuns(chosen) : [chosen];
  const isNew = (run) => said(run).trim() !== retypedLike(run, chosen, text);
  const decisions = runs.filter(isNew).map((run) => narrowed(run, retypedLike(run, chosen, text)));
  if (decisions.length) decide(decisions);
  typed.blur();
  choose(whole(chosen[0], chosen.at(-1)));
}

/** The decision that `run` says `text`. A long run loses the words at its ends that stay as they are. */
function narrowed(run, text) {
  const stays = (word) => !word.decision && word.text.endsWith(" ");
  if (run.length > NAME_WORDS) {
    while (run.length > 1 && stays(run[0]) && text.startsWith(run[0].text)) {
      [text, run] = [text.slice(run[0].text.length), run.slice(1)];
    }
    while (run.length > 1 && !run.at(-1).decision && text.endsWith(` ${run.at(-1).text.trim()}`)) {
      [text, run] = [text.slice(0, -run.at(-1).text.trim().length - 1), run.slice(0, -1)];
    }
  }
  return { ...spanOf(run), kind: "retype", text };
}

function restore() {
  decide([{ ...spanOf(chosen), kind: "undo" }]);
  choose(chosen);
}

function takeBack() {
  const span = undo();
  if (!span || !wordsIn(span).length) return;
  choose(whole(wordsIn(span)[0], wordsIn(span).at(-1)));
  reveal(chosen[0].element);
}
