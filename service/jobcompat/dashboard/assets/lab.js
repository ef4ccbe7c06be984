// The lab works without this. With it, answers come without leaving the page, so nothing typed is lost.

const one = (selector, within = document) => within.querySelector(selector);
const form = one("#lab");
const texts = [...form.querySelectorAll("textarea")];
const fields = () => new URLSearchParams(new FormData(form));
let latest, timer;

// In this tab alone, and until it closes. The history's state would not outlast a reload with no connection.
function remember(body, isCompared) {
  if (!texts.length) return;
  try {
    sessionStorage.removeItem(location.pathname);
    sessionStorage.setItem(location.pathname, JSON.stringify({ body: body.toString(), isCompared }));
  } catch {
    // The storage is full or forbidden. The form itself still has everything.
  }
}

function recall() {
  const kept = JSON.parse(sessionStorage.getItem(location.pathname));
  if (!kept) return;
  const body = new URLSearchParams(kept.body);
  for (const text of texts) text.value = body.get(text.name);
  if (kept.isCompared) run(body);
  else withdraw();
}

function announce() {
  const said = [...form.querySelectorAll("[data-said]")].map((part) => part.textContent);
  one("#lab-said").textContent = said.join(" ");
}

// An answer must not stand beside texts or choices that it is not for.
function tell(template) {
  one("#outcome").replaceChildren(one(template).content.cloneNode(true));
  one("#trial").replaceChildren();
  for (const mistake of form.querySelectorAll("[data-mistake]")) mistake.remove();
  form.classList.remove("busy");
  announce();
}

function withdraw() {
  if (one("#outcome > *")) tell("#edited");
}

// The field in use stays where it is: replacing it would close a phone's keyboard.
function replaceFields(page) {
  const used = document.activeElement;
  const fresh = [...one("#fields", page).children];
  const index = fresh.findIndex((label) => one("input, select", label)?.name === used.name);
  if (!used.matches("#fields *") || index < 0) return one("#fields").replaceChildren(...fresh);
  const label = used.closest("label");
  for (const other of [...one("#fields").children]) if (other !== label) other.remove();
  label.before(...fresh.slice(0, index));
  label.after(...fresh.slice(index + 1));
}

function show(page) {
  // After a typo there are no fields in the answer, and the choices wait for the next one.
  if (!one("#fields")) one("#controls").replaceWith(one("#controls", page));
  else if (one("#fields", page)) replaceFields(page);
  one("#controls").hidden = !one("#outcome [data-verdict]", page);
  for (const part of ["#outcome", "#trial"]) one(part).replaceWith(one(part, page));
  form.classList.remove("busy");
  announce();
}

// Gives the answer's text, or the template that says why there is none.
async function post(body) {
  try {
    const answer = await fetch(form.action, { method: "POST", body });
    if (answer.redirected) return { failure: "#signed-out" };
    if (answer.status === 413) return { failure: "#too-long" };
    return { text: await answer.text(), isFile: answer.headers.has("Content-Disposition") };
  } catch {
    return { failure: "#offline" };
  }
}

// Gives whether this is still the latest run.
async function run(body = fields()) {
  clearTimeout(timer);
  latest = body;
  form.classList.add("busy");
  remember(body, true);
  const { text, failure } = await post(body);
  if (latest !== body) return false;
  const page = new DOMParser().parseFromString(text ?? "", "text/html");
  if (one("#lab", page)) show(page);
  else tell(failure ?? "#failed");
  return true;
}

async function download() {
  const { text, isFile, failure } = await post(new URLSearchParams([...fields(), ["worksheet", "1"]]));
  if (!isFile) return tell(failure ?? "#failed");
  const href = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: "worksheet.md" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function reveal(wantsTheVerdict) {
  if (wantsTheVerdict || !one("[data-verdict]")) {
    one("#outcome").focus({ preventScroll: true });
    one("#outcome").scrollIntoView({ block: one("[data-verdict]") ? "start" : "nearest" });
  } else {
    one("[data-mistake]")?.scrollIntoView({ block: "nearest" });
  }
}

function goToLine(link) {
  const text = one(link.hash);
  const lines = text.value.split("\n");
  const start = lines.slice(0, link.dataset.line - 1).reduce((sum, line) => sum + line.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[link.dataset.line - 1] ?? "").length);
  text.scrollTop = (text.scrollHeight * (link.dataset.line - 4)) / lines.length;
}

form.addEventListener("input", ({ target }) => {
  clearTimeout(timer);
  latest = null;
  if (target.matches("textarea")) {
    withdraw();
    timer = setTimeout(() => remember(fields(), false), 300);
  } else {
    form.classList.add("busy");
    timer = setTimeout(async () => (await run()) && reveal(false), target.matches("select") ? 0 : 300);
  }
});

// A link that is followed at once must not outrun that timer.
for (const text of texts) text.addEventListener("change", () => remember(fields(), false));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  // Enter in a field presses the form's first button.
  const wantsTheVerdict = ![event.submitter, document.activeElement].some((each) => each?.closest("#controls"));
  if (!(await run())) return;
  if (event.submitter?.name === "worksheet" && one("[data-journey]")) await download();
  reveal(wantsTheVerdict);
});

form.addEventListener("click", (event) => {
  if (!event.target.matches("[data-line]")) return;
  event.preventDefault();
  goToLine(event.target);
});

if (texts.length) recall();
