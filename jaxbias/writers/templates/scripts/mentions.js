// Shows where the term that the address names was said, and finds terms as they are typed.

// For each term's link: [recording's number, seconds, is it only suggested, words before, words, words after].
const mentions = JSON.parse(main.dataset.mentions);
const termLinks = all("a.term");
const numbered = new Map(recordings.map((recording) => [recording.number, recording]));

function clock(time) {
  const [hours, minutes, seconds] = [time / 3600, (time / 60) % 60, time % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds)}`;
}

function mentionItem(term, [number, time, suggested, before, said, after]) {
  const [link, { page }] = [make("a", clock(time)), numbered.get(number)];
  if (page) link.href = `${page}#${new URLSearchParams({ t: time, term })}`;
  const item = make("dd", link, ...(said === undefined ? [] : [" ", make("bdi", before, make("mark", said), after)]));
  item.classList.toggle("quoted", said !== undefined);
  item.classList.toggle("suggested", Boolean(suggested));
  return item;
}

function listMentions(limit = AT_ONCE) {
  const place = location.hash ? termLinks.findIndex((link) => link.hash === location.hash) : -1;
  one("#mentions").hidden = place < 0;
  one("#listing").hidden = place >= 0;
  if (place < 0) return;
  const term = termLinks[place].textContent;
  const groups = [...Map.groupBy(mentions[place], ([number]) => number)];
  const totals = `: ${counted(mentions[place].length, "mention")} in ${counted(groups.length, "recording")}`;
  one("#mentions h2").replaceChildren(make("bdi", term), totals);
  const items = groups.slice(0, limit).map(([number, own]) => {
    const name = make("dt", make("bdi", numbered.get(number).values[NAME]));
    return make("div", name, ...own.map((mention) => mentionItem(term, mention)));
  });
  one("#mentions dl").replaceChildren(...items);
  Object.assign(one("#mentions .more"), { hidden: groups.length <= limit, onclick: () => listMentions(4 * limit) });
}

function findTerms() {
  const wanted = folded(one("#term").value.trim());
  for (const item of all("#heard tbody tr, .chips li")) {
    item.hidden = !folded((item.querySelector("a") ?? item).textContent).includes(wanted);
    if (wanted && !item.hidden) item.closest("details")?.setAttribute("open", "");
  }
}

one("#term").addEventListener("input", findTerms);
if (one("#term").value) findTerms();

addEventListener("hashchange", () => {
  listMentions();
  scrollTo(0, 0);
});
listMentions();
