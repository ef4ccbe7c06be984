// Every page works without this. It adds copying, and the plan in its registration's page.

const one = (selector, within = document) => within.querySelector(selector);
const say = (words) => (one("#said").textContent = words);

async function load(address) {
  const answer = await fetch(address);
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

function prepareCommands() {
  // Only the browser knows the address under which a proxy serves the registry.
  const address = one(".brand").href.replace(/\/$/, "");
  const quoted = /^[\w@%+=:,./-]+$/.test(address) ? address : `'${address.replaceAll("'", "%27")}'`;
  for (const place of document.querySelectorAll("[data-registry]")) place.textContent = quoted;
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = false;
}

async function copy(button) {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // Over plain HTTP a page has no clipboard.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  say(button.textContent);
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

async function include(place) {
  const link = one("a", place);
  place.replaceChildren("Working out the plan…");
  const part = await load(link.href).then((page) => one("[data-included]", page), () => null);
  if (part) place.replaceWith(part);
  else place.replaceChildren(link);
  prepareCommands();
}

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) copy(event.target);
});
prepareCommands();
document.querySelectorAll("[data-include]").forEach(include);
