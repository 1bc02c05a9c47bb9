"use strict";
const form = document.getElementById("filters");
const files = [...document.querySelectorAll(".file")].map((element) => ({
  element,
  path: element.querySelector(".path").textContent.toLowerCase(),
  findings: [...element.querySelectorAll(".finding")],
  failed: element.querySelector(".failure") !== null,
}));

function applyFilters() {
  const boxes = [...form.elements.severity];
  const severities = boxes.filter((box) => box.checked).map((box) => box.value);
  const code = form.elements.code.value;
  const search = form.elements.search.value.trim().toLowerCase();
  const narrowed = code !== "" || severities.length < boxes.length;
  let shown = 0;
  for (const file of files) {
    for (const finding of file.findings) {
      finding.hidden = !severities.includes(finding.dataset.severity) || (code && finding.dataset.code !== code);
    }
    const failureCounts = file.failed && code === "" && severities.includes("error");
    const matches = !narrowed || failureCounts || file.findings.some((finding) => !finding.hidden);
    file.element.hidden = !matches || !file.path.includes(search);
    shown += !file.element.hidden;
  }
  form.elements.shown.value = `${shown} of ${files.length} files`;
}

function buildTable(details) {
  const source = details.querySelector("pre");
  if (!source || !details.open) return;
  const table = document.createElement("table");
  source.textContent.split("\n").forEach((line, number) => {
    const row = table.appendChild(document.createElement("tr"));
    for (const text of line.split("\t")) {
      row.appendChild(document.createElement(number ? "td" : "th")).textContent = text;
    }
    row.classList.toggle("doubtful", row.lastChild.textContent.startsWith("?"));
  });
  source.replaceWith(table);
}

form.addEventListener("input", applyFilters);
form.addEventListener("change", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
for (const details of document.querySelectorAll(".nodes")) {
  details.addEventListener("toggle", () => buildTable(details));
  buildTable(details);
}
applyFilters();
