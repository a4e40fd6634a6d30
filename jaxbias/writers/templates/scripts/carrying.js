// Takes decisions that were made before a rerun over to this page's text, through the plain text that both share.
// jaxbias/review/carrying.py does the same, and explains it. `from` and `to` are places in the plain text.

const isOnWords = ({ kind }) => ["accept", "reject", "retype", "undo"].includes(kind);
const overlap = (a, b) => a.start < b.end && b.start < a.end;

/** The decisions on words that no later one overlaps. jaxbias/review/files.py follows the same rule. */
function standingIn(log) {
  const taken = new Set();
  return log.filter(isOnWords).sort((a, b) => b.time - a.time).filter((decision) => {
    const before = taken.size;
    for (let place = decision.start; place < decision.end; place++) taken.add(place);
    return decision.kind !== "undo" && taken.size - before === decision.end - decision.start;
  });
}

function placed(choices) {
  let shift = 0;
  return choices.map(([start, end, text, accepted, rejected]) => {
    const from = start + shift;
    shift += [...rejected].length - [...text].length;
    return { start, end, from, to: end + shift, text, accepted, rejected };
  });
}

/** What `log`, which was made on a page with the `choices`, comes to on this one. */
function carried(log, choices) {
  const [plain, seen, now] = [[...JSON.parse(main.dataset.plain)], placed(choices), placed(review.choices)];
  const inPlain = ({ start, end }) => {
    const place = (offset, last = seen.findLast((each) => each.end <= offset)) => offset + (last ? last.to - last.end : 0);
    return { from: place(start), to: place(end) };
  };
  const onPage = ({ from, to }) => {
    const offset = (place, last = now.findLast((each) => each.to <= place)) => place + (last ? last.end - last.to : 0);
    const inside = now.filter((each) => each.from < to && from < Math.max(each.to, each.from + 1));
    const [first, last] = [inside[0], inside.at(-1)];
    return { start: first?.from <= from ? first.start : offset(from), end: last?.to >= to ? last.end : offset(to) };
  };
  const written = ({ from, to }, parts) => {
    const text = parts.map((part, place) => plain.slice(parts[place - 1]?.to ?? from, part.from).join("") + part.text);
    return text.join("") + plain.slice(parts.at(-1)?.to ?? from, to).join("");
  };

  const decisions = standingIn(log);
  const decided = decisions.map((decision) => {
    const [span, inside] = [inPlain(decision), seen.filter((choice) => overlap(choice, decision))];
    const verdicts = inside.map((choice) => ({ ...choice, text: choice[`${decision.kind}ed`] }));
    const typed = decision.text && decision.text + written(span, []).match(/\s*$/)[0];
    return { ...span, text: decision.kind === "retype" ? typed : written(span, verdicts), isDecided: true };
  });
  const loose = seen.filter((choice) => choice.text !== choice.rejected && !decisions.some((made) => overlap(made, choice)));
  const groups = [];
  for (const part of [...decided, ...loose, ...now].sort((a, b) => a.from - b.from || a.to - b.to)) {
    if (!(part.from < groups.at(-1)?.reach)) groups.push({ from: part.from, to: 0, reach: 0, old: [], fresh: [] });
    const group = groups.at(-1);
    [group.to, group.reach] = [Math.max(group.to, part.to), Math.max(group.reach, part.to, part.from + 1)];
    (now.includes(part) ? group.fresh : group.old).push(part);
  }

  const touched = log.filter(isOnWords).map((decision) => ({ ...decision, ...onPage(inPlain(decision)) }));
  const isDecided = (group) => group.old.some((part) => part.isDecided);
  const made = groups.filter(isDecided).map((group) => {
    const [span, text, [only]] = [onPage(group), written(group, group.old), group.fresh];
    const isOne = only?.start === span.start && only.end === span.end;
    const kind = ["accept", "reject"].find((verdict) => isOne && only[`${verdict}ed`] === text) ?? "retype";
    const time = Math.max(...touched.filter((decision) => overlap(decision, span)).map((decision) => decision.time));
    return { time, ...span, kind, text: kind === "retype" ? text.trim() : "" };
  });
  const overruled = touched.flatMap(({ time, ...span }) => {
    const free = wordsIn(span).filter((word) => !made.some((decision) => decision.time === time && overlap(decision, word)));
    return free.map((word) => ({ time, ...spanOf([word]), kind: "undo", text: "" }));
  });
  const isSame = groups.every((group) => isDecided(group) || written(group, group.old) === written(group, group.fresh));
  const marks = log.filter(({ kind }) => kind === "reopen" || (kind === "finish" && isSame));
  const speakers = log.filter(({ kind }) => kind === "speaker").map((decision) => {
    const after = (place) => now.find(({ from, to }) => from < place && place < to)?.to ?? place; // an edit goes with its first word
    const { from, to } = inPlain(decision);
    return { ...decision, ...onPage({ from: after(from), to: after(to) }) };
  });
  return [...made, ...overruled, ...speakers.filter(({ start, end }) => start < end), ...marks];
}
