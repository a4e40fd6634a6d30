// Saves the decisions: as a file, or, on a page of `jaxbias review`, by sending each as it is made.

const RETRY = 2000; // milliseconds
let sending = null; // the request that is under way
let failure = ""; // why the last one failed

const reviewFile = () => `${JSON.stringify({ ...review, decisions: work.log }).replaceAll('{"time"', '\n{"time"')}\n`;

function download() {
  const link = make("a");
  link.href = URL.createObjectURL(new Blob([reviewFile()], { type: "application/json" }));
  link.download = `${review.recording.split("/").at(-1).replace(/^\.+/, "")}.review.json`;
  link.click();
  if (!post) work.saved = latest(work.log);
  keep();
}

async function request() {
  const log = work.log;
  try {
    const response = await fetch(post, { method: "POST", body: reviewFile() });
    if (!response.ok) return await response.text();
    const { notes } = await response.json();
    if (notes.length) notify(...notes);
  } catch {
    return "jaxbias review has stopped; start it again and open this recording";
  }
  for (const decision of log) applied.add(identity(decision));
  work.saved = Math.max(work.saved, latest(log));
  return "";
}

function send() {
  if (!post || sending || !isUnsaved()) return;
  sending = request().then(async (problem) => {
    failure = problem;
    dispatchEvent(new Event("sent"));
    if (failure) await new Promise((resume) => setTimeout(resume, RETRY));
    sending = null;
    if (failure) return send();
    store();
    send();
  });
}

/** The command that applies the saved files. It can name the job's folder only if the page was opened from a disk. */
function correctingCommand() {
  const folder = location.protocol === "file:" && one("#index") && new URL(".", one("#index").href).pathname;
  if (!folder) return "Send the file to whoever has the transcripts, who applies it with jaxbias correct.";
  const path = decodeURIComponent(folder).replace(/^\/(?=[A-Z]:)|\/$/gi, "");
  const quoted = /^[\w/.:-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  return `To apply it, run: jaxbias correct ${quoted} ~/Downloads`;
}

function save() {
  applyTyping();
  if (post && !failure) return;
  download();
  tell(`The review is in your downloads. ${post ? "jaxbias correct can apply it." : correctingCommand()}`);
}

function showSaving() {
  const isDue = isUnsaved();
  const offer = ["Save", Object.assign(make("span", " review"), { className: "wide" })];
  one("#save").replaceChildren(...(!post || failure ? offer : [isDue ? "Saving…" : "Saved"]));
  one("#save").disabled = Boolean(post) && !failure;
  one("#save").classList.toggle("due", isDue && !one("#save").disabled);
  const forgets = !post && !isKept && isDue && "This browser keeps nothing, so save before you leave.";
  const lost = isLost && "Some unsaved decisions cannot be shown, as they were made on other text than this page has now.";
  one("#warning").textContent = failure ? `Not saved yet: ${failure}.` : forgets || lost || "";
}

for (const name of ["decided", "sent"]) addEventListener(name, showSaving);
addEventListener("decided", send);
addEventListener("beforeunload", (event) => (isTyping() || ((post || !isKept) && isUnsaved())) && event.preventDefault());
one("#index")?.addEventListener("click", async (event) => {
  applyTyping();
  if (!sending || failure) return;
  event.preventDefault();
  while (sending && !failure) await sending;
  location.href = one("#index").href;
});
