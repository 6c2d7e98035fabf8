// A patch as one table for each file.
import { make, plural } from "./dom.js";

const OPEN_LINES = 2000; // further files start folded, and are drawn when they are opened
const LONGEST_LINE = 2000;

function parse(text) {
  const files = [];
  let file, before, after;
  for (const line of text.split("\n")) {
    // Within a hunk each line has a mark in front, so no content can pass for a header.
    const hunk = line.match(/^@@ -(\d+)(?:,\d+)? \+(\d+)/);
    if (line.startsWith("diff --git ")) {
      const names = line.slice("diff --git ".length);
      const name = names.match(/^a\/(.*) b\/\1$/s)?.[1] ?? names;
      files.push((file = { name, notes: [], rows: [], added: 0, removed: 0 }));
    } else if (!file || file.binary || !line) {
      continue;
    } else if (hunk) {
      [before, after] = hunk.slice(1).map(Number);
      file.rows.push(["hunk", "", "", line]);
    } else if (!file.rows.length) {
      file.binary = line === "GIT binary patch";
      if (file.binary) file.notes.push("binary content, not shown");
      else if (!/^(index|---|\+\+\+) /.test(line)) file.notes.push(line);
    } else if (line[0] === "+") {
      file.added++;
      file.rows.push(["added", "", after++, line]);
    } else if (line[0] === "-") {
      file.removed++;
      file.rows.push(["removed", before++, "", line]);
    } else {
      file.rows.push(line[0] === " " ? ["same", before++, after++, line] : ["hunk", "", "", line]);
    }
  }
  return files;
}

function drawRow([kind, before, after, line]) {
  const rest = line.length - LONGEST_LINE;
  return make(
    `tr.${kind}`,
    make("td.number", before),
    make("td.number", after),
    make(
      "td",
      line.slice(0, LONGEST_LINE),
      rest > 0 && make("mark", `${plural(rest, "more character")}, not shown`),
    ),
  );
}

function drawFile(file, open) {
  const summary = make(
    "summary",
    make("code", file.name),
    make("span.good", `+${file.added}`),
    make("span.bad", `−${file.removed}`),
    file.notes.length && make("span.quiet", file.notes.join(", ")),
  );
  const details = make("details.file", { open }, summary);
  const draw = () => details.append(make("table", make("tbody", file.rows.map(drawRow))));
  if (open) draw();
  else details.addEventListener("toggle", draw, { once: true });
  return details;
}

export function drawDiff(text) {
  let lines = 0;
  return make(
    "div",
    parse(text).map((file) => drawFile(file, (lines += file.rows.length) < OPEN_LINES)),
  );
}
