// Finds the other mentions that are like a run of words, so that one correction can go to them all.

const gist = (text) => splitMarks(text)[1].toLowerCase();
const said = (run) => run.map(saying).join("");
const isCapital = (text) => /^\p{Lu}/u.test(text);

/** The edits and suggestions that offer the same choice as `change`, and are open or decided as it is. */
function likeChanges(change) {
  const choice = (word) => `${gist(word.rejected)}\n${gist(word.accepted)}`;
  const isFree = (word) => !word.decision || word.decision.kind === change.decision?.kind;
  return changes.filter((word) => isFree(word) && choice(word) === choice(change));
}

/** The runs that say what `run` says, whatever their capitals and the marks around them. It is the first of them. */
function likeRuns(run) {
  const wanted = gist(said(run));
  const found = [run];
  for (let first = 0; wanted && first < words.length; first++) {
    const opening = words[first].decision ? gist(saying(words[first])) : (words[first].gist ??= gist(words[first].text));
    if (!opening || !wanted.startsWith(opening)) continue;
    let like = whole(words[first]);
    while (gist(said(like)).length < wanted.length) {
      const next = words[like.at(-1).index + 1];
      if (!next || !sameParagraph(like[0], next)) break;
      like = whole(like[0], next);
    }
    if (gist(said(like)) === wanted && (like.at(-1).index < run[0].index || first > run.at(-1).index)) {
      found.push(like);
      first = like.at(-1).index;
    }
  }
  return found;
}

/** What `like` becomes when `run` is retyped as `typed`. It keeps its own marks, and a sentence's capital. */
function retypedLike(like, run, typed) {
  if (like === run || !typed) return typed;
  const [[, old, oldTail], [lead, own, tail]] = [splitMarks(said(run)), splitMarks(said(like))];
  let [, text, typedTail] = splitMarks(typed);
  if (isCapital(own) && !isCapital(old) && text === text.toLowerCase()) text = text.replace(/^./u, (c) => c.toUpperCase());
  const possessive = (marks) => marks.match(/^(['’]s)?/)[0];
  const changesPossessive = possessive(typedTail) !== possessive(oldTail) && possessive(tail) === possessive(oldTail);
  const ending = changesPossessive ? possessive(typedTail) + tail.slice(possessive(tail).length) : tail;
  return (lead + text + ending).trim();
}
