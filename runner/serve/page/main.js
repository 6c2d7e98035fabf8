// Signing in, the address, the keys, and keeping the page up to date.
import { get, token } from "./api.js";
import { byId, fill, lastName, link, place, trouble } from "./dom.js";
import { moveFocus, offerChoices, refreshList, showFilters, startList } from "./list.js";
import { openRun, refreshRun } from "./run.js";

const REFRESH_MS = 2000;
let castes = null;
let stale = false; // whether the message on show is about a refresh

async function refreshStatus() {
  const status = await get("status");
  castes ??= (await get("workers")).castes.map(({ name }) => name);
  const load = `${status.running} of ${status.jobs} running · ${status.queued} queued`;
  fill(byId("load"), `${load} · ${status.awaiting} to review`, status.draining && " · stopping");
  offerChoices("state", Object.keys(status.runs));
  offerChoices("caste", castes);
  offerChoices("repo", status.projects, lastName);
  showFilters();
}

async function refresh() {
  if (!token.get()) return;
  try {
    await Promise.all([refreshStatus(), refreshList(), refreshRun()]);
    if (stale) trouble(null);
    stale = false;
  } catch (error) {
    stale = true;
    trouble(error);
  }
}

function show() {
  // A link may carry the token after its "#", which a browser never sends anywhere.
  if (place().has("token")) {
    token.set(place().get("token"));
    history.replaceState(null, "", link({ token: null }));
  }
  const signedIn = Boolean(token.get());
  byId("sign-in").hidden = signedIn;
  byId("panes").hidden = byId("sign-out").hidden = byId("load").hidden = !signedIn;
  trouble(null);
  refresh();
  openRun((signedIn && place().get("run")) || null).catch(trouble);
  if (!signedIn) byId("token").focus();
}

function signOut() {
  if (!token.get()) return;
  token.forget();
  show();
}

const KEYS = {
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  "/": () => byId("filters").elements.q.focus(),
  Escape: () => (location.hash = link({ run: null })),
};

addEventListener("keydown", (event) => {
  const busy = event.target.matches("input, select") || byId("confirm").open;
  if (busy || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  byId("token").value = "";
  show();
};
byId("sign-out").onclick = signOut;
addEventListener("signedout", signOut);
addEventListener("decided", refresh);
addEventListener("hashchange", show);
startList(refresh);
show();

for (;;) {
  await new Promise((wake) => setTimeout(wake, REFRESH_MS));
  if (!document.hidden) await refresh();
}
