// Plays the recording, marks the word that each channel is at, and keeps it in view.

const LEAD_IN = 0.1; // seconds: models place a word a little after it begins
const LINGER = 0.5; // seconds for which a word stays marked in a pause
const HANDS_OFF = 4000; // milliseconds for which the view stays where the reader has put it
const audio = one("audio");
const missing = one("#missing");
const channels = [...Map.groupBy(words, (word) => word.element.closest("section").dataset.channel).values()];
const seekable = makeSeekable();
let current = [];
let stopAt = Infinity;
let moved = -Infinity;

/** A browser cannot seek in what a server sends only whole, so then the page fetches all of it. */
async function makeSeekable() {
  if (!audio.src.startsWith("http")) return;
  try {
    const response = await fetch(audio.src, { cache: "no-store", headers: { Range: "bytes=0-0" } });
    if (response.status === 200) audio.src = URL.createObjectURL(await response.blob());
  } catch {} // the player reports it
}

const play = () => audio.play().catch(() => {}); // the footer already says so if there is nothing to play

async function playFrom(time, until = Infinity) {
  await seekable;
  stopAt = until;
  audio.currentTime = Math.max(time - LEAD_IN, 0);
  play();
}

async function playOrPause() {
  await seekable;
  stopAt = Infinity;
  if (audio.paused) play();
  else audio.pause();
}

function reveal(element) {
  const { top, bottom } = element.getBoundingClientRect();
  const [head, foot] = [one("nav").getBoundingClientRect().bottom, one("footer").getBoundingClientRect().top];
  if (top < head || bottom > foot - 20) element.scrollIntoView({ block: "center" });
}

function markCurrent() {
  const time = audio.currentTime + LEAD_IN + 0.001;
  const spoken = channels.map((channel) => channel[countBelow(channel, "from", time) - 1]);
  const now = spoken.filter((word) => word && time < word.to + LINGER).map((word) => whole(word)[0].element);
  if (now.length === current.length && now.every((element, place) => element === current[place])) return;
  for (const element of current) element.classList.remove("current");
  for (const element of (current = now)) element.classList.add("current");
  const isBusy = document.activeElement === one("#typed") || performance.now() - moved < HANDS_OFF;
  if (now.length && one("#follow").checked && !isBusy) reveal(now[0]);
}

function showMissing(isMissing) {
  missing.hidden = !isMissing;
  audio.hidden = isMissing;
}

// "timeupdate" alone is too rare for short words.
setInterval(() => {
  if (audio.paused) return;
  markCurrent();
  if (audio.currentTime < stopAt) return;
  audio.pause();
  stopAt = Infinity;
}, 50);
audio.addEventListener("timeupdate", markCurrent);
for (const name of ["wheel", "touchmove"]) addEventListener(name, () => (moved = performance.now()), { passive: true });

showMissing(!audio.src || Boolean(audio.error));
audio.addEventListener("error", () => showMissing(true));
audio.addEventListener("loadedmetadata", () => showMissing(false));
missing.addEventListener("change", (event) => {
  audio.src = URL.createObjectURL(event.target.files[0]);
  showMissing(false);
});
