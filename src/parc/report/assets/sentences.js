// Users' text goes into the page only through textContent.
const { series, sentences } = JSON.parse(document.getElementById("sentence-data").textContent);
const [task, method, language, outcome, list, count, more] =
  ["task", "method", "language", "outcome", "list", "count", "more"].map((id) => document.getElementById(`sentence-${id}`));
const PAGE = 10;
let shown = PAGE;

const has = (marks, mark) => marks.some((other) => String(other) === String(mark));
const isRight = (item, marks) => marks.length === item.gold.length && marks.every((mark) => has(item.gold, mark));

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
  const isRightToLeft = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Thaana}\p{sc=Nko}\p{sc=Syriac}]/u.test(item.words.join(""));
  return make("p", { className: "tagged", dir: isRightToLeft ? "rtl" : "ltr", lang: item.lang }, ...parts);
}

function card(item, marks) {
  const gold = item.gold && !isRight(item, marks) ? [make("p", { className: "quiet" }, "gold"), line(item, item.gold, null)] : [];
  return make("div", { className: "case" },
    make("p", { className: "quiet", textContent: `${item.language} · sentence ${item.id}` }), line(item, marks, item.gold), ...gold);
}

function draw() {
  const { id } = series.find((one) => one.task === task.value && one.name === method.value);
  const matching = sentences.filter((item) =>
    item.task === task.value && id in item.predicted && ["all", item.language].includes(language.value) &&
    (outcome.value === "all" || item.gold && isRight(item, item.predicted[id]) === (outcome.value === "right")));
  count.textContent = `${matching.length} sentences match, of a sample of the shorter ones in each language.`;
  list.replaceChildren(...matching.slice(0, shown).map((item) => card(item, item.predicted[id])));
  more.hidden = matching.length <= shown;
}

function chooseTask() {
  offer(method, series.filter((one) => one.task === task.value).map((one) => one.name));
  method.selectedIndex = method.length - 1;
  offer(language, ["all", ...sentences.filter((item) => item.task === task.value).map((item) => item.language)]);
}

offer(task, sentences.map((item) => item.task));
task.addEventListener("change", chooseTask);
for (const select of [task, method, language, outcome]) {
  select.addEventListener("change", () => { shown = PAGE; draw(); });
}
more.addEventListener("click", () => { shown += PAGE; draw(); });
chooseTask();
draw();
