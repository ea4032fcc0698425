// The pages work without this file. It adds the theme switch, live updates and a question before what cannot be undone.
"use strict";

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
}

// merge changes only what differs, so that selections, scroll positions and opened details stay.
function merge(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeName === "DETAILS") fresh.open = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const olds = [...old.childNodes];
  const freshes = [...fresh.childNodes];
  freshes.forEach((child, i) => (olds[i] ? merge(olds[i], child) : old.append(child)));
  olds.slice(freshes.length).forEach((child) => child.remove());
}

// follow asks for the page again and again. The monitor answers when something has changed.
async function follow(main, light) {
  const show = (words) => {
    light.textContent = words;
    light.classList.toggle("on", words === "Live");
  };
  const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
  for (show("Live"); ; await pause(400)) {
    if (document.hidden) continue;
    if (main.querySelector("tbody:hover button") || !getSelection().isCollapsed) {
      show("Paused");
      continue;
    }
    try {
      const headers = light.textContent === "Offline" ? {} : { "Honeyfarm-After": main.dataset.revision };
      if (light.textContent === "Paused") show("Live");
      // Through the cache, a reload of this page would wait until this request has its answer.
      const answer = await fetch(location.href, { headers, cache: "no-store" });
      if (answer.redirected || answer.status === 404) return location.reload();
      if (!answer.ok) throw new Error(answer.statusText);
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
      // A row must not move from under a pointer that is about to press its button, nor text from under a selection.
      if (!main.querySelector("tbody:hover button") && getSelection().isCollapsed) merge(main, fresh);
      show("Live");
    } catch {
      show("Offline");
      await pause(2000);
    }
  }
}

addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    document.querySelector("input[type=search]")?.focus();
  }
});

addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  const main = document.querySelector("main[data-revision]");
  // A search that has found nothing in its time goes on by itself.
  const further = document.getElementById("go-on");
  if (further) location.replace(further.href);
  else if (main) follow(main, document.getElementById("live"));
});
