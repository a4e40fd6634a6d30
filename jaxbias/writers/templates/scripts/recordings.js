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

function listRecordings(limit = AT_ONCE) {
  const wanted = folded(one("#name").value.trim());
  const found = recordings.filter(KINDS[one("#kind").value]).filter(({ values }) => folded(values[NAME]).includes(wanted));
  one("#recordings tbody").replaceChildren(...found.slice(0, limit).map(({ row }) => row));
  one("#shown").value = found.length < recordings.length ? `${found.length} of ${recordings.length}` : "";
  Object.assign(one("#listing .more"), { hidden: found.length <= limit, onclick: () => listRecordings(4 * limit) });
}

all("#recordings th").forEach((heading, column, headings) => {
  heading.addEventListener("click", () => {
    const previous = heading.getAttribute("aria-sort");
    const rises = previous ? previous === "descending" : column === NAME;
    const compare = column === NAME ? byName : (a = 0, b = 0) => a - b;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rises ? "ascending" : "descending");
    recordings.sort((a, b) => b.failed - a.failed || (rises ? 1 : -1) * compare(a.values[column], b.values[column]));
    listRecordings();
  });
});

for (const filter of all("#name, #kind")) {
  filter.addEventListener(filter.id === "kind" ? "change" : "input", () => {
    if (fromAddress("term")) location.hash = "";
    listRecordings();
  });
}
listRecordings();
