// The reviewer's decisions: a log that only grows, which the browser keeps and the review file holds.

const review = JSON.parse(main.dataset.review);
const { post, plainDigest } = main.dataset;
const ROW = `${review.offset} ${review.recording}`;
const STORE = `jaxbias ${review.version} ${review.digest} ${ROW}`;
const latest = (decisions) => decisions.reduce((time, decision) => Math.max(time, decision.time), 0);
const identity = ({ time, start, kind }) => `${time} ${start} ${kind}`;
const applied = new Set(review.decisions.map(identity)); // those that the job has

// `steps` are what Undo takes back. This browser has saved its decisions up to the time `saved`.
const work = { log: review.decisions, steps: [], saved: 0 };
let isKept = true;
let isLost = false;
let standing = [];

const isUnsaved = () => work.log.some((made) => !applied.has(identity(made)) && (post || made.time > work.saved));
const isFinished = () => work.log.filter(({ end }) => !end).sort((a, b) => b.time - a.time)[0]?.kind === "finish";

/** Joins in what the browser has kept under `name`, and says whether it fits this page. */
function join(name, isFirst) {
  const kept = JSON.parse(localStorage.getItem(name));
  const isSame = name.split(" ")[2] === review.digest && String(kept.choices ?? review.choices) === String(review.choices);
  if (!isSame && kept.plainDigest !== plainDigest) {
    const isOfThisPage = (kept.page ?? location.pathname) === location.pathname;
    isLost ||= isOfThisPage && latest(kept.log) > Math.max(kept.saved, latest(work.log));
    return false;
  }
  // A decision may have come here already, by way of a rerun and so with another span.
  const isLater = (own, made) => !isSame && isOnWords(own) && isOnWords(made) && own.time > made.time;
  const outdates = (own, made) => overlap(own, made) && (own.time === made.time || isLater(own, made));
  const known = new Set(work.log.map(identity));
  const isNew = (made) => !known.has(identity(made)) && !work.log.some((own) => outdates(own, made));
  const isDue = (made) => !(post && isFirst) || made.time > kept.saved; // of the others, the job knows best
  work.log = work.log.concat((isSame ? kept.log : carried(kept.log, kept.choices)).filter(isDue).filter(isNew));
  work.saved = Math.max(work.saved, kept.saved);
  if (isSame) work.steps = kept.steps;
  return true;
}

/** Takes up the work from before a reload or a rerun. */
function recall() {
  try {
    const names = Object.keys(localStorage).filter((name) => name.match(/^jaxbias \d+ \w+ (.*)/s)?.[1] === ROW);
    const time = (name) => latest(JSON.parse(localStorage.getItem(name)).log);
    const joined = names.sort((a, b) => time(b) - time(a)).filter((name) => join(name, true));
    if (joined.length) store();
    for (const name of joined) if (isKept && name !== STORE) localStorage.removeItem(name);
  } catch {
    isKept = false;
  }
  settle();
}

function store() {
  try {
    localStorage.setItem(STORE, JSON.stringify({ ...work, choices: review.choices, plainDigest, page: location.pathname }));
  } catch {
    isKept = false;
  }
}

function keep() {
  store();
  settle();
}

function settle() {
  standing = standingIn(work.log);
  dispatchEvent(new Event("decided"));
}

function record(decisions) {
  const time = Math.max(Date.now(), latest(work.log) + 1);
  work.log = work.log.concat(decisions.map(({ start, end, kind, text = "" }) => ({ time, start, end, kind, text })));
}

/** Makes `decisions`, none of which overlap, as one step. */
function decide(decisions) {
  const overlaps = (old) => decisions.some((made) => overlap(old, made));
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

addEventListener("storage", (event) => event.key === STORE && event.newValue && join(STORE, false) && settle());
