// The chosen words, and what can be done to them.

const AROUND = 1.2; // seconds that are played on each side of an edit
const NAME_WORDS = 4; // so few words are retyped as a whole, since together they may be a term
const [typed, every] = [one("#typed"), one("#every")];
const NOTICE = 8000; // milliseconds for which one is shown
let chosen = [];
let anchor = null; // the end of the chosen words that stays when they are extended
let offered = ""; // what the box held before any typing
let fading;

const chosenChange = () => (chosen.length === 1 && chosen[0].isChange ? chosen[0] : null);

function choose(run) {
  anchor = run[0];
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
  offered = typed.value;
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

/** Says what has just happened, and leaves the chosen words as they are. */
function notify(...lines) {
  one("#notice").replaceChildren(...lines.slice(0, 3).map((line) => make("div", line)));
  clearTimeout(fading);
  fading = setTimeout(() => one("#notice").replaceChildren(), NOTICE);
}

/** Chooses from the anchor to `word`, if they are in one paragraph. */
function extendTo(word) {
  const fixed = anchor;
  if (!word || !sameParagraph(fixed, word)) return;
  choose(word.index < fixed.index ? whole(word, fixed) : whole(fixed, word));
  anchor = fixed;
  reveal(word.element);
}

/** Takes in the word before (-1) or after (1) the chosen ones. */
function widen(direction) {
  const ends = direction < 0 ? [chosen.at(-1), chosen[0]] : [chosen[0], chosen.at(-1)];
  anchor = ends[0];
  extendTo(words[ends[1].index + direction]);
}

/** Chooses the word to the left (-1) or right (1), and plays it. With `extend`, the choice grows or shrinks by it. */
function move(side, extend) {
  if (!chosen.length) return words.length && goToWord(wordOf.get(current[0]) ?? words[0]);
  const direction = chosen[0].element.matches(":dir(rtl)") ? -side : side;
  const [first, last] = [whole(chosen[0]), whole(chosen.at(-1))];
  const isLast = extend && first[0] !== last[0] ? first.includes(anchor) : direction > 0;
  const next = words[(isLast ? last : first).at(direction < 0 ? 0 : -1).index + direction];
  if (extend) extendTo(next);
  else if (next) goToWord(next);
}

/** Chooses the first word of the paragraph before (-1) or after (1). */
function moveByParagraph(direction) {
  const openers = words.filter((word) => !word.element.previousElementSibling);
  const here = chosen[0].index;
  const next = direction < 0 ? openers.findLast(({ index }) => index < here) : openers.find(({ index }) => index > here);
  if (next) goToWord(next);
}

function goToWord(word) {
  choose(whole(word));
  reveal(chosen[0].element);
  playFrom(chosen[0].from, chosen.at(-1).to);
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
  notify(`${kind === "accept" ? "Accepted" : "Rejected"} “${splitMarks(change.accepted)[1]}”. Undo takes it back.`);
  const next = following(1, (word) => !word.decision);
  if (next) return goTo(next, AROUND);
  audio.pause();
  tell("Every edit and suggestion is decided. Click any word to retype it, or mark the recording as reviewed.");
}

/** With nothing chosen, it is the word that is being played. */
function startTyping() {
  if (!chosen.length && current.length) choose(whole(wordOf.get(current[0])));
  typed.focus();
  selectWords();
}

/** Leaves out the marks around the words, so that typing over them keeps a full stop. */
function selectWords() {
  const [lead, , tail] = splitMarks(typed.value);
  typed.setSelectionRange(lead.length, typed.value.length - tail.replace(/^['’]s/, "").length);
}

const isTyping = () => chosen.length > 0 && typed.value !== offered;
const applyTyping = () => isTyping() && retype();

/** What is in the box. Marks that were kept go with deleted words, and are not doubled by one who types them too. */
function typedText() {
  const [text, [lead, old, tail]] = [typed.value.trim().replace(/\s+/g, " "), splitMarks(said(chosen).trim())];
  const marks = tail.replace(/^['’]s/, "");
  if (old && text === lead + marks) return "";
  return marks && text.endsWith(marks + marks) && !text.endsWith("...") ? text.slice(0, -marks.length) : text;
}

function retype() {
  const text = typedText();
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

function finish() {
  applyTyping();
  record([{ start: 0, end: 0, kind: isFinished() ? "reopen" : "finish" }]);
  keep();
}

function restore() {
  decide([{ ...spanOf(chosen), kind: "undo" }]);
  choose(chosen);
}

function takeBack() {
  const span = undo();
  if (!span || !wordsIn(span).length) return;
  notify("Took back the last decision.");
  choose(whole(wordsIn(span)[0], wordsIn(span).at(-1)));
  reveal(chosen[0].element);
}
