// A run's tests: the headline, what fails, and what the change did to the rest.
import { make } from "./dom.js";

const LISTS = ["lost", "rewritten", "flaky", "fixed", "added"];

function headline({ passed, failed, skipped, totals }) {
  const always = { fixed: totals.fixed, broken: totals.broken, pass: passed };
  const { lost, rewritten, added, flaky } = totals;
  const others = Object.entries({ fail: failed, skipped, lost, rewritten, added, flaky });
  return [...Object.entries(always), ...others.filter(([, count]) => count)]
    .map(([label, count]) => `${count.toLocaleString("en-US")} ${label}`)
    .join(", ");
}

const drawFailure = ({ name, check, known, output }) =>
  make(
    "li",
    make("code", name),
    known ? " still fails" : " fails",
    check !== "change" && ", as the base has it",
    output && make("pre", output),
  );

const drawList = (label, names, total) =>
  make(
    "details",
    { open: label === "lost" || label === "rewritten" },
    make("summary", `${total} ${label}`),
    make(
      "ul",
      names.map((name) => make("li", make("code", name))),
      total > names.length && make("li", `and ${total - names.length} more`),
    ),
  );

export const drawTests = (tests) =>
  make(
    "section.tests",
    make("h3", headline(tests)),
    tests.failures.length && make("ul", tests.failures.map(drawFailure)),
    LISTS.filter((label) => tests.totals[label]).map((label) => drawList(label, tests[label], tests.totals[label])),
  );
