// Sorts and filters the index's recordings. Failures stay first.

const AT_ONCE = 500; // a browser lays out longer lists slowly
const [NAME, EDITS, DOUBTS] = [0, 3, 4]; // columns
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const recordings = all("#recordings tbody tr").map((row) => {
  const label = row.querySelector("a, bdi");
  const values = [label.textContent, ...[...row.cells].slice(1).map((cell) => Number(cell.textContent))];
  return { row, values, number: Number(row.dataset.number), page: label.getAttribute("href"), failed: row.className !== "" };
});
const KINDS = {
  all: () => true,
  failed: ({ failed }) => failed,
  edits: ({ values }) => values[EDITS] > 0,
  doubts: ({ values }) => values[DOUBTS] > 0,
  unreviewed: ({ row }) => !row.querySelector(".reviewed"),
};

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

let shownAtMost = AT_ONCE;

function listRecordings(limit = AT_ONCE) {
  shownAtMost = limit;
  const wanted = folded(one("#name").value.trim());
  const found = recordings.filter(KINDS[one("#kind").value]).filter(({ values }) => folded(values[NAME]).includes(wanted));
  one("#recordings tbody").replaceChildren(...found.slice(0, limit).map(({ row }) => row));
  one("#shown").value = found.length < recordings.length ? `${found.length} of ${recordings.length}` : "";
  Object.assign(one("#listing .more"), { hidden: found.length <= limit, onclick: () => listRecordings(4 * limit) });
}

// The view is kept for the tab, so that coming back from a recording shows the same rows.
const VIEW = `jaxbias index ${location.pathname}`;
const [headings, filters] = [all("#recordings th"), all("#name, #kind, #term")];
let sorts = []; // each column that was sorted by, and whether it rises. Earlier ones settle the ties of later ones.

function sortBy(column, rises) {
  const compare = column === NAME ? byName : (a = 0, b = 0) => a - b;
  for (const other of headings) other.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", rises ? "ascending" : "descending");
  recordings.sort((a, b) => b.failed - a.failed || (rises ? 1 : -1) * compare(a.values[column], b.values[column]));
  sorts = [...sorts.filter(([other]) => other !== column), [column, rises]];
}

headings.forEach((heading, column) => {
  heading.addEventListener("click", () => {
    const previous = heading.getAttribute("aria-sort");
    sortBy(column, previous ? previous === "descending" : column === NAME);
    listRecordings();
  });
});

for (const filter of all("#name, #kind")) {
  filter.addEventListener(filter.id === "kind" ? "change" : "input", () => {
    if (fromAddress("term")) location.hash = "";
    listRecordings();
  });
}

try {
  addEventListener("pagehide", () => {
    sessionStorage.setItem(VIEW, JSON.stringify({ sorts, values: filters.map((filter) => filter.value), shownAtMost }));
  });
  const view = JSON.parse(sessionStorage.getItem(VIEW));
  for (const sort of view?.sorts ?? []) sortBy(...sort);
  view?.values.forEach((value, place) => (filters[place].value = value));
  shownAtMost = view?.shownAtMost ?? AT_ONCE;
} catch {} // a browser may keep nothing
listRecordings(shownAtMost);
// `jaxbias review` may have applied decisions since the browser put this page aside.
addEventListener("pageshow", (event) => event.persisted && location.protocol !== "file:" && location.reload());
