// The reviewer's decisions: a log that only grows, which the browser keeps and the review file holds.
// A decision stands until a later one overlaps it. jaxbias/review/files.py follows the same rule.

const review = JSON.parse(main.dataset.review);
const STORE = `jaxbias ${review.version} ${review.digest} ${review.offset} ${review.recording}`;
const latest = (decisions) => decisions.reduce((time, decision) => Math.max(time, decision.time), 0);

// `steps` are what Undo takes back. Decisions up to the time `saved` are in a file.
let work = { log: review.decisions, steps: [], saved: latest(review.decisions) };
let isKept = true;
let standing = [];

/** Joins in what the browser has kept, from before a reload or from another tab. */
function recall() {
  try {
    const kept = JSON.parse(localStorage.getItem(STORE)) ?? work;
    const log = new Map([...work.log, ...kept.log].map((made) => [`${made.time} ${made.start}`, made]));
    work = { log: [...log.values()], steps: kept.steps, saved: Math.max(work.saved, kept.saved) };
  } catch {
    isKept = false;
  }
  settle();
}

function keep() {
  try {
    localStorage.setItem(STORE, JSON.stringify(work));
  } catch {
    isKept = false;
  }
  settle();
}

function settle() {
  const taken = new Set();
  standing = work.log.toSorted((a, b) => b.time - a.time).filter((decision) => {
    if (decision.kind === "speaker") return false; // speakers.js lays these over the text
    const before = taken.size;
    for (let place = decision.start; place < decision.end; place++) taken.add(place);
    return decision.kind !== "undo" && taken.size - before === decision.end - decision.start;
  });
  dispatchEvent(new Event("decided"));
}

function record(decisions) {
  const time = Math.max(Date.now(), latest(work.log) + 1);
  work.log = work.log.concat(decisions.map(({ start, end, kind, text = "" }) => ({ time, start, end, kind, text })));
}

/** Makes `decisions`, none of which overlap, as one step. */
function decide(decisions) {
  const overlaps = (old) => decisions.some(({ start, end }) => old.start < end && start < old.end);
  work.steps.push({ spans: decisions.map(({ start, end }) => ({ start, end })), displaced: standing.filter(overlaps) });
  record(decisions);
  keep();
}

/** Takes back the last step, and returns the first span that it was about. */
function undo() {
  const step = work.steps.pop();
  if (!step) return null;
  record(step.spans.map((span) => ({ ...span, kind: "undo" })));
  record(step.displaced);
  keep();
  return step.spans[0];
}

const isUnsaved = () => latest(work.log) > work.saved;

function save() {
  const text = `${JSON.stringify({ ...review, decisions: work.log }).replaceAll('{"time"', '\n{"time"')}\n`;
  const link = make("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `${review.recording.split("/").at(-1).replace(/^\.+/, "")}.review.json`;
  link.click();
  work.saved = latest(work.log);
  keep();
  return link.download;
}

addEventListener("storage", (event) => event.key === STORE && recall());
addEventListener("beforeunload", (event) => !isKept && isUnsaved() && event.preventDefault());
