"use strict";
const form = document.getElementById("filters");
const boxes = [...form.elements.severity];

// Letter case, accents in either of their encodings, and the direction of slashes make no difference.
const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("\\", "/").toLowerCase();

const files = [...document.querySelectorAll(".file")].map((element) => ({
  element,
  path: searchable(element.querySelector(".path").textContent),
  findings: [...element.querySelectorAll("[data-code]")],
  failed: element.querySelector(".failure") !== null,
}));

function applyFilters() {
  const severities = boxes.filter((box) => box.checked).map((box) => box.value);
  const code = form.elements.code.value;
  const search = searchable(form.elements.search.value.trim());
  const narrowed = code !== "" || severities.length < boxes.length;
  for (const file of files) {
    for (const finding of file.findings) {
      finding.hidden = !severities.includes(finding.dataset.severity) || (code && finding.dataset.code !== code);
    }
    const failureCounts = file.failed && code === "" && severities.includes("error");
    const matches = !narrowed || failureCounts || file.findings.some((finding) => !finding.hidden);
    file.element.hidden = !matches || !file.path.includes(search);
  }
  form.elements.shown.value = `${shownFiles().length} of ${files.length} ${files.length === 1 ? "file" : "files"}`;
  document.getElementById("no-match").hidden = shownFiles().length > 0 || files.length === 0;
  labelUnfoldButton();
}

// What the new filters match starts at the top of the list, which may be far above the window.
function showMatches() {
  applyFilters();
  const top = document.querySelector("header").getBoundingClientRect().bottom;
  if (top < 0) scrollBy(0, top);
}

function shownFiles() {
  return files.map((file) => file.element).filter((element) => !element.hidden);
}

function allAreOpen() {
  return shownFiles().length > 0 && shownFiles().every((element) => element.open);
}

function labelUnfoldButton() {
  form.elements.unfold.textContent = allAreOpen() ? "Close all" : "Open all";
}

// Returns the folds that it opened. A hierarchy that is only there for reference stays folded.
function openAll() {
  const inner = "details:not(.aside)";
  const folds = shownFiles().flatMap((file) => [file, ...file.querySelectorAll(inner)]).filter((fold) => !fold.open);
  for (const fold of folds) fold.open = true;
  return folds;
}

// A name comes with two spaces for each level. As padding, the indent also holds for a name that wraps.
function indentNames(table) {
  let deepest = 1;
  for (const cell of table.querySelectorAll("td:first-child")) {
    const depth = Math.floor(cell.textContent.match(/^ */)[0].length / 2);
    cell.textContent = cell.textContent.slice(2 * depth);
    cell.style.setProperty("--depth", depth);
    deepest = Math.max(deepest, depth);
  }
  table.style.setProperty("--deepest", deepest);
}

function buildTables(within) {
  for (const source of within.querySelectorAll(".file[open] .table[open] pre")) {
    const table = document.createElement("table");
    source.textContent.split("\n").forEach((line, number) => {
      const row = table.appendChild(document.createElement("tr"));
      for (const text of line.split("\t")) {
        row.appendChild(document.createElement(number ? "td" : "th")).textContent = text;
      }
      row.classList.toggle("doubtful", row.lastChild.textContent.startsWith("? "));
    });
    if (source.closest(".nodes")) indentNames(table);
    source.replaceWith(table);
  }
}

form.addEventListener("input", showMatches);
// Leaving the search field also counts as a change, and must not scroll from under a click.
form.addEventListener("change", (event) => event.target === form.elements.search || showMatches());
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.clear.addEventListener("click", () => {
  form.reset();
  showMatches();
});
form.elements.unfold.addEventListener("click", () => {
  if (allAreOpen()) shownFiles().forEach((element) => (element.open = false));
  else openAll();
  labelUnfoldButton();
});

let relabel;
document.addEventListener("toggle", (event) => {
  buildTables(event.target);
  clearTimeout(relabel);
  relabel = setTimeout(labelUnfoldButton);
}, true);

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = openAll();
  buildTables(document);
});
addEventListener("afterprint", () => openedForPrint.forEach((fold) => (fold.open = false)));

// After Back, the browser fills the form in again without an event, and may do so just after this one.
addEventListener("pageshow", () => {
  applyFilters();
  setTimeout(applyFilters);
});

// Whatever takes the focus must stop below the bar, however many lines that has.
new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`)).observe(form);

buildTables(document);
applyFilters();
