// Building the page. Every string becomes a text node: nothing here parses markup.

export const byId = (id) => document.getElementById(id);

// Controls, and characters that hide or reorder text, as a disguised patch would use them.
const DISGUISES = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

function reveal(text) {
  const code = (character) => character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(DISGUISES, (found) => (found === "\r" ? "␍" : `⟨U+${code(found)}⟩`));
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : reveal(String(child))));
}

// make("p.quiet", {title: "..."}, "text", [more]). The properties may be left out.
export function make(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (rest[0]?.constructor === Object) Object.assign(element, rest.shift());
  for (const node of nodes(rest)) element.append(node);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const shortId = (id) => id.slice(-8);
export const lastName = (path) => path.split("/").pop();
export const isOver = (run) => !["queued", "created", "dispatched", "running"].includes(run.state);

export function when(stamp) {
  const format = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };
  return make("time", { dateTime: stamp, title: stamp }, new Date(stamp).toLocaleString([], format));
}

export function badge(tone, text) {
  return make(`span.badge.${tone}`, text.replaceAll("_", " "));
}

export function stateBadges(run, awaiting) {
  const tones = { completed: "good", pending_approval: "warn", superseded: "plain", queued: "plain" };
  const verdict = run.approval?.verdict;
  return [
    badge(tones[run.state] ?? (isOver(run) ? "bad" : "busy"), run.state),
    verdict && badge(verdict === "denied" ? "bad" : "plain", verdict),
    awaiting && run.state === "completed" && badge("warn", "to review"),
  ];
}

// What the address holds after its "#": the open run and the filters.
export const place = () => new URLSearchParams(location.hash.slice(1));

export function link(changes) {
  const next = place();
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return `#${next}`;
}

export function trouble(error) {
  if (error?.name !== "AbortError") fill(byId("trouble"), error?.message);
}
