// Users' text goes into the page only through textContent.
const { series, sentences, languages, longest } = JSON.parse(document.getElementById("sentence-data").textContent);
const [task, method, language, outcome, list, count, more] =
  ["task", "method", "language", "outcome", "list", "count", "more"].map((id) => document.getElementById(`sentence-${id}`));
const PAGE = 10;
const ALL = "all";
let shown = PAGE;

const has = (marks, mark) => marks.some((other) => String(other) === String(mark));

// A line of words in which each mark is highlighted. `others` are what it is judged by, if there are any.
function line(item, marks, others) {
  const numbered = marks.some(([, , label]) => / of \d+$/.test(label));
  const parts = [];
  for (let at = 0; at < item.words.length;) {
    const mark = marks.find(([start]) => start === at);
    const end = mark ? mark[1] : at + 1;
    const words = make("bdi", { textContent: item.words.slice(at, end).join(" ") });
    if (mark) {
      const verdict = others ? (has(others, mark) ? "right" : "wrong") : "";
      const label = make("span", { className: "tag", dir: "ltr", textContent: mark[2] + (verdict === "wrong" ? " ✗" : "") });
      const number = numbered ? [make("sup", { textContent: at + 1 })] : [];
      parts.push(make("mark", { className: verdict }, make("span", {}, words, ...number), label), " ");
    } else {
      parts.push(words, " ");
    }
    at = end;
  }
  const { code, isRightToLeft } = languages[item.language];
  return make("p", { className: "tagged", dir: directionOf(item.words.join(" "), isRightToLeft), lang: code }, ...parts);
}

function card(item, id) {
  const marks = item.predicted[id];
  const gold = item.gold && !item.right.includes(id) ? [make("p", { className: "quiet" }, "gold"), line(item, item.gold, null)] : [];
  return make("div", { className: "case" },
    make("p", { className: "quiet", textContent: `${languages[item.language].name} · sentence ${item.id}` }), line(item, marks, item.gold), ...gold);
}

function draw() {
  const { id, name, totals, hasSeeds } = series.find((one) => one.id === Number(method.value));
  const isChosen = (code) => [ALL, code].includes(language.value);
  const hasOutcome = (item) => outcome.value === ALL ||
    item.gold && item.right.includes(id) === (outcome.value === "right");
  const matching = sentences.filter((item) => id in item.predicted && isChosen(item.language) && hasOutcome(item));
  const chosen = Object.keys(totals).filter(isChosen).map((code) => totals[code]);
  const setting = name + (hasSeeds ? ", at its lowest seed" : "");
  count.replaceChildren(
    make("b", {}, `${task.value}: ${setting}, in ${language.selectedOptions[0].text}. `),
    listedOf(chosen, outcome.value, "sentences", matching.length, shown),
    ` A sentence is right if all of it is. None of over ${longest} words is listed.`);
  list.replaceChildren(...matching.slice(0, shown).map((item) => card(item, id)));
  more.hidden = matching.length <= shown;
}

function chooseTask() {
  const ofTask = series.filter((one) => one.task === task.value);
  offer(method, ofTask.map((one) => [one.id, one.name]), ofTask.at(-1).id);
  const codes = sentences.filter((item) => item.task === task.value).map((item) => item.language);
  offer(language, [[ALL, "all languages"], ...codes.map((code) => [code, languages[code].name])]);
}

offer(task, sentences.map((item) => [item.task, item.task]));
task.addEventListener("change", chooseTask);
task.form.addEventListener("change", () => { shown = PAGE; draw(); });
more.addEventListener("click", () => { shown += PAGE; draw(); });
chooseTask();
draw();
