// Users' text goes into the page only through textContent.
const review = JSON.parse(document.getElementById("data").textContent);
const { rows } = review;
const element = (id) => document.getElementById(id);
const search = element("search");
const SHORTCUTS = 9; // the labels that have a digit

// Keeping answers. `answers` has { labels, answered } under the place of each row that has been answered.

let answers = {};
let at = 0; // the row on show; rows.length is the last screen
let isStored = true;
let isSaved = true;

function restore() {
  try {
    const stored = JSON.parse(localStorage.getItem(review.store));
    answers = stored?.answers ?? {};
    return stored?.at ?? 0;
  } catch {
    return 0;
  }
}

function store() {
  try {
    localStorage.setItem(review.store, JSON.stringify({ answers, at }));
    isStored = true;
  } catch {
    isStored = false;
  }
  element("no-store").hidden = isStored;
}

// Saving them as a file

function cell(value) {
  const text = String(value).replace(/^(?='*[=+\-@\t\r])/, "'"); // or a spreadsheet would calculate it
  return `"${text.replace(/"/g, '""')}"`;
}

function asTable() {
  const header = [...review.textColumns, "label", "sample", "answered", "keys", ...Object.keys(review.constants)];
  const last = Math.max(...Object.keys(answers));
  const lines = rows.slice(0, last + 1).map((row, place) => {
    const answer = answers[place];
    const label = answer ? answer.labels.join(review.separator) || review.noLabel : "";
    const texts = row.texts.map((one) => one.text);
    return [...texts, label, row.sample, answer?.answered ?? "", row.keys, ...Object.values(review.constants)].map(cell);
  });
  return `\ufeff${[header, ...lines].map((line) => `${line.join(",")}\r\n`).join("")}`;
}

function save() {
  const count = Object.keys(answers).length;
  if (!count) return say("There is no answer to save yet.");
  const href = URL.createObjectURL(new Blob([asTable()], { type: "text/csv;charset=utf-8" }));
  const download = `${review.name}-answers.csv`;
  make("a", { href, download }).click();
  isSaved = true;
  say(`Saved ${count} in your downloads: `, download);
}

// Showing a row

function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const directed = (tag, { text, dir }) => make(tag, { textContent: text, dir });
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function say(message, name = "") {
  element("status").replaceChildren(message, make("bdi", { textContent: name }));
}

// A `label` of null is "none of these".
function makeChoice(label, name, description) {
  const shortcut = make("kbd", { ariaHidden: "true" });
  const words = make("span", {}, directed("b", name), directed("small", description));
  const button = make("button", { type: "button" }, shortcut, words);
  button.addEventListener("click", (event) => {
    const movesOn = !review.multiLabel || label === null;
    const isDoubleClick = event.detail > 1 && event.pointerType === "mouse";
    if (isDoubleClick && movesOn) return; // it would answer the next row too
    choose(label);
    if (event.detail) element("texts").focus({ preventScroll: true }); // so that Enter does not press it again
  });
  return { label, button, shortcut, name: folded(name.text), description: folded(description.text) };
}

const choices = review.labels.map(({ name, description }) => makeChoice(name.text, name, description));
const none = makeChoice(null, { text: "None of these", dir: "ltr" }, { text: "", dir: "ltr" });
none.shortcut.textContent = "0";
let offered = choices;

function offerChoices() {
  const wanted = folded(search.value.trim());
  const rank = ({ name, description }) =>
    [name === wanted, name.startsWith(wanted), name.includes(wanted), description.includes(wanted)].indexOf(true);
  offered = choices.filter((choice) => rank(choice) >= 0).sort((one, other) => rank(one) - rank(other));
  offered.forEach((choice, place) => {
    choice.shortcut.textContent = place < SHORTCUTS ? place + 1 : "";
  });
  element("labels").replaceChildren(...[...offered, ...(review.multiLabel ? [none] : [])].map((one) => one.button));
}

function showAnswers() {
  const chosen = answers[at]?.labels;
  for (const { label, button } of choices) button.setAttribute("aria-pressed", chosen?.includes(label) ?? false);
  none.button.setAttribute("aria-pressed", chosen?.length === 0);
  const count = Object.keys(answers).length;
  element("count").textContent = `${count} of ${rows.length} answered`;
  Object.assign(element("progress"), { max: rows.length, value: count });
  element("next").textContent = chosen ? "Next" : "Skip";
  element("clear").disabled = !chosen;
  element("skipped").hidden = count === rows.length;
  element("skipped").textContent = `Look again at the ${rows.length - count} without an answer`;
}

function show(place) {
  at = Math.max(0, Math.min(place, rows.length));
  const isEnd = at === rows.length;
  element("place").textContent = isEnd ? "Done" : `Text ${at + 1}`;
  element("question").hidden = isEnd;
  element("end").hidden = !isEnd;
  element("back").disabled = at === 0;
  element("next").disabled = isEnd;
  element("texts").replaceChildren(...(rows[at]?.texts ?? []).map((text) => directed("p", text)));
  element("texts").scrollTop = 0;
  clearSearch();
  showAnswers();
  store();
  scrollTo(0, 0);
  element(isEnd ? "end" : "texts").focus({ preventScroll: true });
}

function clearSearch() {
  if (!search.value) return;
  search.value = "";
  offerChoices();
}

// Answering

let onlyUnanswered = false; // on a second look at the skipped rows

function setAnswer(labels) {
  if (labels) answers[at] = { labels, answered: new Date().toISOString() };
  else delete answers[at];
  isSaved = false;
  store();
  showAnswers();
}

function choose(label) {
  if (at === rows.length) return;
  if (review.multiLabel && label !== null) {
    const chosen = answers[at]?.labels ?? [];
    const labels = choices.map((one) => one.label).filter((one) => chosen.includes(one) !== (one === label));
    setAnswer(labels.length ? labels : null);
    say("Chosen: ", labels.join(", "));
  } else {
    setAnswer(label === null ? [] : [label]);
    next();
  }
}

function next() {
  if (at === rows.length) return;
  const labels = answers[at]?.labels;
  say(`Text ${at + 1}: `, labels ? labels.join(", ") || "none of these" : "skipped");
  let place = at + 1;
  while (onlyUnanswered && place in answers) place += 1;
  show(place);
}

function back() {
  if (at === 0) return;
  onlyUnanswered = false;
  show(at - 1);
  const labels = answers[at]?.labels;
  say(labels ? "You chose: " : "", labels ? labels.join(", ") || "none of these" : "");
}

function lookAgain() {
  onlyUnanswered = true;
  show(rows.findIndex((_, place) => !(place in answers)));
}

// The keyboard

function onSearchKey(event) {
  if (event.key === "Escape") {
    clearSearch();
    element("texts").focus();
  } else if (event.key === "Enter" && !event.isComposing && !event.repeat) {
    if (search.value.trim() && offered.length) choose(offered[0].label);
    else if (!search.value.trim() && at in answers) next();
    clearSearch();
  }
}

function actionFor(event) {
  if (event.key === "/") return !search.hidden && (() => search.focus());
  // By its place on the keyboard, a digit works in any layout and script.
  const digit = /^\d$/.test(event.key) ? event.key : !event.shiftKey && /^Digit(\d)$/.exec(event.code)?.[1];
  if (digit === "0") return review.multiLabel && (() => choose(null));
  if (digit) return offered[digit - 1] && (() => choose(offered[digit - 1].label));
  if (event.key === "Enter") return event.target.tagName !== "BUTTON" && at in answers && next;
  return { ArrowLeft: back, ArrowRight: next, Delete: () => setAnswer(null) }[event.key];
}

addEventListener("keydown", (event) => {
  let action;
  if (event.ctrlKey || event.metaKey) action = (event.key === "s" || event.code === "KeyS") && !event.altKey && save;
  else if (event.target === search) onSearchKey(event);
  else if (!event.altKey) action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

addEventListener("storage", (event) => {
  if (event.key !== review.store) return;
  restore(); // the same review is open in another tab
  showAnswers();
});
addEventListener("beforeunload", (event) => {
  if (!isStored && !isSaved) event.preventDefault();
});
search.addEventListener("input", offerChoices);
element("back").addEventListener("click", back);
element("clear").addEventListener("click", () => setAnswer(null));
element("next").addEventListener("click", next);
element("save").addEventListener("click", save);
element("skipped").addEventListener("click", lookAgain);

search.hidden = element("search-key").hidden = choices.length <= SHORTCUTS;
element("page").hidden = false;
offerChoices();
show(restore());
