// Users' text goes into the page only through textContent.
const { tasks, resamples, swaps } = JSON.parse(document.getElementById("compare-data").textContent);
const [task, first, second, language, result] =
  ["task", "first", "second", "language", "result"].map((id) => document.getElementById(`compare-${id}`));
const TARGETS = "";  // the choice of all the target languages together
const SIGNIFICANT = 0.05;

// Undoes `_ranges` and `_packed` in comparison.py.
function unpacked({ rowSets, bits, outcomes }, rowSet, packed) {
  const bytes = atob(packed);
  const run = new Map();
  let at = 0;
  for (const [from, to] of rowSets[rowSet]) {
    for (let observation = from; observation <= to; observation++) {
      let code = 0;
      for (let bit = 0; bit < bits; bit++, at++) code |= ((bytes.charCodeAt(at >> 3) >> (at & 7)) & 1) << bit;
      run.set(observation, outcomes[code]);
    }
  }
  return run;
}

function sharedIn(chosen, code) {
  const [a, b] = [first, second].map((select) => chosen.runs
    .filter(([series, itsLanguage]) => series === Number(select.value) && itsLanguage === code)
    .map(([, , rowSet, packed]) => unpacked(chosen, rowSet, packed)));
  const runs = [...a, ...b];
  const observations = a.length && b.length ? [...a[0].keys()].filter((one) => runs.every((run) => run.has(one))) : [];
  return { first: a, second: b, observations };
}

const points = (share) => (100 * share).toFixed(1).replace(/^-0\.0$/, "0.0");

function line(name, { score, interval: [low, high] }) {
  const numbers = [points(score), `${points(low)} to ${points(high)}`];
  return make("tr", {}, make("td", {}, name), ...numbers.map((text) => make("td", { className: "n" }, text)));
}

function comparison(chosen) {
  const codes = language.value === TARGETS ? chosen.targets : [language.value];
  const languages = codes.map((code) => sharedIn(chosen, code)).filter((one) => one.observations.length);
  const [a, b, where] = [first, second, language].map((select) => select.selectedOptions[0].text);
  if (!languages.length) return [make("p", {}, `${a} and ${b} scored none of the same ${chosen.unit} in ${where}.`)];

  const [only] = languages;
  const isExact = chosen.isShareOfRows && languages.length === 1 && only.first.length + only.second.length === 2;
  const found = isExact ? compareExactly(only) : compareByResampling(languages, resamples, swaps);
  const p = found.p <= 0.0001 ? "p ≤ 0.0001" : `p = ${found.p.toFixed(4)}`;
  const ahead = found.difference.score > 0 ? a : b;
  const verdict = found.p < SIGNIFICANT ? `${ahead} is significantly better` : "The difference is not significant";
  const rows = languages.reduce((sum, one) => sum + one.observations.length, 0);
  const how = isExact
    ? "The intervals are Wilson's, and Bonett and Price's for the difference. p is from McNemar's exact test."
    : `Seeds are averaged. The intervals are from ${counted(resamples)} bootstrap samples, and p from ` +
      `${counted(swaps)} random swaps of the two sides. These are other draws than the tables', so they differ a little.`;
  const header = make("tr", {}, make("th", {}, "setting"),
    ...[`${chosen.measure}, %`, "95% interval"].map((text) => make("th", { className: "n" }, text)));
  const body = [line(a, found.first), line(b, found.second), line("difference", found.difference)];
  return [
    make("h3", {}, `${chosen.name}, in ${where}`),
    make("table", {}, make("thead", {}, header), make("tbody", {}, ...body)),
    make("p", { className: "verdict" }, `${verdict} (${p}).`),
    make("p", { className: "quiet" }, `On the ${counted(rows)} ${chosen.unit} that both scored. ${how}`),
  ];
}

function draw() {
  const chosen = tasks[task.selectedIndex];
  const lacking = `To keep this file small, ${chosen.leftOut} of the lower-scoring settings are not offered.`;
  result.ariaBusy = "true";
  setTimeout(() => {  // resampling can take seconds, and the page should show that it is busy
    result.replaceChildren(...comparison(tasks[task.selectedIndex]));
    if (chosen.leftOut) result.append(make("p", { className: "quiet" }, lacking));
    result.ariaBusy = "false";
  }, 30);
}

function chooseTask() {
  const chosen = tasks[task.selectedIndex];
  const series = chosen.series.map(({ id, name }) => [id, name]);
  offer(first, series, chosen.first);
  offer(second, series, chosen.second);
  const together = chosen.targets.length > 1 ? [[TARGETS, `the ${chosen.targets.length} target languages`]] : [];
  offer(language, [...together, ...chosen.languages], chosen.targets[0]);
}

offer(task, tasks.map(({ name }) => [name, name]));
task.addEventListener("change", chooseTask);
task.form.addEventListener("change", draw);
chooseTask();
draw();
