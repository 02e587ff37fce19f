// Users' text goes into the page only through textContent.
const { series, cases, languages } = JSON.parse(document.getElementById("data").textContent);
const [task, line, k, language, outcome, list, count, more] =
  ["task", "line", "k", "language", "outcome", "list", "count", "more"].map((id) => document.getElementById(id));
const PAGE = 10;
const ALL = "all";
let shown = PAGE;

const ofTask = () => series.filter((one) => one.task === task.value);
const ofLine = () => ofTask().filter((one) => one.line === line.value).sort((a, b) => a.k - b.k);

function chip(item, step) {
  const name = step.direct ? "no retrieval" : step.k ? `k=${step.k}` : "prediction";
  const prediction = item.predictions[step.id];
  const verdict = item.label === null ? "" : prediction === item.label ? "right" : "wrong";
  const mark = { right: " ✓", wrong: " ✗", "": "" }[verdict];
  return make("span", { className: `chip ${verdict}` }, `${name}: `, make("bdi", { textContent: prediction }), mark);
}

function neighbour(near, seesLabels) {
  const text = near.texts.join(" → ");
  const label = seesLabels ? [make("bdi", { textContent: near.label ?? "no label" }), " · "] : [];
  return make("li", {}, make("bdi", { dir: directionOf(text), textContent: text }), " ",
    make("span", { className: "chip" }, ...label, `similarity ${near.similarity}`));
}

const neighboursOf = (item, judged) => (item.neighbours[judged.ranking] ?? []).slice(0, judged.k ?? undefined);

function card(item, steps, judged) {
  const { name, code, isRightToLeft } = languages[item.language];
  const label = item.label === null ? ["no label"] : ["true label: ", make("bdi", { textContent: item.label })];
  return make("div", { className: "case" },
    make("p", { className: "quiet" }, `${name} · row `, make("bdi", { textContent: item.id }), " · ", ...label),
    ...item.texts.map((text) =>
      make("p", { className: "query", dir: directionOf(text, isRightToLeft), lang: code, textContent: text })),
    make("ol", {}, ...neighboursOf(item, judged).map((near) => neighbour(near, judged.seesLabels))),
    make("p", {}, ...steps.filter((step) => step.id in item.predictions).map((step) => chip(item, step))));
}

function aboutNeighbours(judged, listed) {
  const most = Math.max(0, ...listed.map((item) => neighboursOf(item, judged).length));
  if (!most) return "";
  let about = `Under each ${most > 1 ? `are the ${most} nearest pool rows` : "is the nearest pool row"}`;
  if (judged.k > most) about += `, of the ${judged.k} that the method read`;
  return about + (judged.seesLabels ? "." : ". The method does not read their labels, so those are not shown.");
}

function draw() {
  const steps = ofLine();
  const judged = steps.find((one) => one.id === Number(k.value));
  const direct = ofTask().filter((one) => one.direct && !judged.direct && one.prompt === judged.prompt);
  const isChosen = (code) => [ALL, code].includes(language.value);
  const hasOutcome = (item) => outcome.value === ALL ||
    item.label !== null && (item.predictions[judged.id] === item.label) === (outcome.value === "right");
  const matching = cases.filter((item) => judged.id in item.predictions && isChosen(item.language) && hasOutcome(item));
  const totals = Object.keys(judged.totals).filter(isChosen).map((code) => judged.totals[code]);
  const listed = matching.slice(0, shown);
  const setting = line.value + (judged.k ? `, k=${judged.k}` : "") + (judged.hasSeeds ? ", at its lowest seed" : "");
  count.replaceChildren(
    make("b", {}, `${task.value}: ${setting}, in ${language.selectedOptions[0].text}. `),
    `${listedOf(totals, outcome.value, "rows", matching.length, shown)} ${aboutNeighbours(judged, listed)}`);
  list.replaceChildren(...listed.map((item) => card(item, [...direct, ...steps], judged)));
  more.hidden = matching.length <= shown;
}

function chooseLine() {
  const steps = ofLine();
  offer(k, steps.map((one) => [one.id, one.k ?? ""]), steps.at(-1).id);
  k.parentElement.hidden = steps.length < 2;
}

function chooseTask() {
  const first = ofTask().find((one) => one.line.startsWith("parc-labeled")) ?? ofTask().at(-1);
  offer(line, ofTask().map((one) => [one.line, one.line]), first.line);
  const codes = cases.filter((item) => item.task === task.value).map((item) => item.language);
  offer(language, [[ALL, "all languages"], ...codes.map((code) => [code, languages[code].name])]);
  chooseLine();
}

offer(task, cases.map((item) => [item.task, item.task]));
task.addEventListener("change", chooseTask);
line.addEventListener("change", chooseLine);
task.form.addEventListener("change", () => { shown = PAGE; draw(); });
more.addEventListener("click", () => { shown += PAGE; draw(); });
chooseTask();
draw();
