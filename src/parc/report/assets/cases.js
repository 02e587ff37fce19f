// Users' text goes into the page only through textContent.
const { series, cases } = JSON.parse(document.getElementById("data").textContent);
const [task, line, language, outcome, list, count, more] =
  ["task", "line", "language", "outcome", "list", "count", "more"].map((id) => document.getElementById(id));
const PAGE = 10;
let shown = PAGE;

function chip(item, name, prediction) {
  const verdict = item.label === null ? "" : prediction === item.label ? "right" : "wrong";
  const mark = { right: " ✓", wrong: " ✗", "": "" }[verdict];
  return make("span", { className: `chip ${verdict}` }, `${name}: `, make("bdi", { textContent: prediction }), mark);
}

function card(item, steps) {
  const neighbours = (item.neighbours[steps.at(-1).ranking] || []).map((near) =>
    make("li", {}, make("bdi", { textContent: near.texts.join(" → ") }), " ",
      make("span", { className: "chip" }, make("bdi", { textContent: near.label ?? "no label" }), ` · ${near.similarity}`)));
  const chips = steps.filter((step) => step.id in item.predictions).map((step) =>
    chip(item, step.direct ? "no retrieval" : step.k ? `k=${step.k}` : "prediction", item.predictions[step.id]));
  return make("div", { className: "case" },
    make("p", { className: "quiet", textContent: `${item.language} · row ${item.id} · ${item.label ?? "no label"}` }),
    ...item.texts.map((text) => make("p", { className: "query", dir: "auto", lang: item.lang, textContent: text })),
    make("ol", {}, ...neighbours), make("p", {}, ...chips));
}

function draw() {
  const ofTask = series.filter((one) => one.task === task.value);
  const steps = ofTask.filter((one) => one.line === line.value).sort((a, b) => a.k - b.k);
  const last = steps.at(-1);
  const direct = ofTask.filter((one) => one.direct && !last.direct && one.prompt === last.prompt);
  const matching = cases.filter((item) =>
    item.task === task.value && last.id in item.predictions && ["all", item.language].includes(language.value) &&
    (outcome.value === "all" ||
      item.label !== null && (item.predictions[last.id] === item.label) === (outcome.value === "right")));
  count.textContent = `${matching.length} cases match, of a sample from each language. Under each are its nearest pool rows.`;
  list.replaceChildren(...matching.slice(0, shown).map((item) => card(item, [...direct, ...steps])));
  more.hidden = matching.length <= shown;
}

function chooseTask() {
  const ofTask = series.filter((one) => one.task === task.value);
  offer(line, ofTask.map((one) => one.line));
  line.value = (ofTask.find((one) => one.line.startsWith("parc-labeled")) || ofTask.at(-1)).line;
  offer(language, ["all", ...cases.filter((item) => item.task === task.value).map((item) => item.language)]);
}

offer(task, cases.map((item) => item.task));
task.addEventListener("change", chooseTask);
for (const select of [task, line, language, outcome]) {
  select.addEventListener("change", () => { shown = PAGE; draw(); });
}
more.addEventListener("click", () => { shown += PAGE; draw(); });
chooseTask();
draw();
