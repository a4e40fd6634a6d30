const audio = document.querySelector("audio");
const missing = document.querySelector("#missing");
const words = [...document.querySelectorAll("span[data-start]")];
const starts = words.map((word) => Number(word.dataset.start));
const LEAD_IN = 0.1; // seconds: models place a word a little after it begins
let current;

function mark(word) {
  current?.classList.remove("current");
  current = word;
  current?.classList.add("current");
}

function playFrom(element) {
  audio.currentTime = Math.max(element.dataset.start - LEAD_IN, 0);
  audio.play().catch(() => {}); // the footer already says so if there is nothing to play
}

document.querySelector("main").addEventListener("click", (event) => {
  const element = event.target.closest("[data-start]");
  if (element && getSelection().isCollapsed) playFrom(element);
});

for (const button of document.querySelectorAll("[data-find]")) {
  let clicks = 0;
  button.addEventListener("click", () => {
    const mentions = words.filter((word) => word.dataset.term === button.dataset.find);
    const word = mentions[clicks++ % mentions.length];
    if (!word) return;
    mark(word);
    word.scrollIntoView({ block: "center" });
    playFrom(word);
  });
}

audio.addEventListener("timeupdate", () => {
  mark(words[starts.findLastIndex((start) => start <= audio.currentTime + LEAD_IN + 0.001)]);
});

function showMissing(isMissing) {
  missing.hidden = !isMissing;
  audio.hidden = isMissing;
}

showMissing(!audio.src || audio.error);
audio.addEventListener("error", () => showMissing(true));
missing.addEventListener("change", (event) => {
  audio.src = URL.createObjectURL(event.target.files[0]);
  showMissing(false);
});
