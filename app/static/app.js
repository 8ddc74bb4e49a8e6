"use strict";
// The app's pages work as plain links and forms. This adds keys, selection, keywords, dropping and progress.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const photosText = (count) => `${count.toLocaleString("en")} photo${count === 1 ? "" : "s"}`;
const NO_SERVER = "Cutline does not answer. Is 'cutline serve' still running?";

// A page may have to wait for a model to load.
addEventListener("beforeunload", () => document.body.classList.add("busy"));
addEventListener("pageshow", () => document.body.classList.remove("busy"));

// Keys

/** Focus the tile beside, above or below the one that has the focus. */
function moveFocus(key) {
  const links = all(".grid .tile > a");
  const current = document.activeElement.closest(".grid .tile")?.querySelector("a");
  if (!current) return false;
  const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  const at = links.indexOf(current);
  const ahead = step > 0 ? links.slice(at + 1) : links.slice(0, at).reverse();
  const left = (link) => Math.round(link.getBoundingClientRect().left);
  const sideways = key === "ArrowLeft" || key === "ArrowRight";
  (sideways ? ahead[0] : ahead.find((link) => left(link) === left(current)))?.focus();
  return true;
}

/** Act on a key that was pressed outside a field, and say whether it meant anything. */
function press(key) {
  const link = all("a[data-key]").find((each) => each.dataset.key === key);
  const box = document.activeElement.closest(".tile")?.querySelector(".pick input");
  if (key.startsWith("Arrow") && moveFocus(key)) return true;
  if (link) link.click();
  else if (key === "/" && one("input[name=q]")) one("input[name=q]").select();
  else if (key === "x" && box) box.click();
  else if (key === "Escape" && one("#selection")) select(all(".pick input"), false);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "ArrowDown" && event.target.name === "q") {
      one(".grid .tile > a")?.focus();
      event.preventDefault();
    }
  } else if (press(event.key)) event.preventDefault();
});

// Selecting

const selected = () => all(".pick :checked").map((box) => box.value);

function select(boxes, checked) {
  for (const box of boxes) box.checked = checked;
  const count = selected().length;
  one("#selection").hidden = !count;
  one("#selection strong").textContent = photosText(count);
}

if (one("#selection")) {
  const boxes = all(".pick input");
  let last = 0;
  boxes.forEach((box, at) =>
    box.addEventListener("click", (event) => {
      const from = event.shiftKey ? last : at;
      select(boxes.slice(Math.min(from, at), Math.max(from, at) + 1), box.checked);
      last = at;
    }),
  );
  for (const button of all("[data-select]")) {
    button.addEventListener("click", () => select(boxes, button.dataset.select === "all"));
  }
  addEventListener("pageshow", () => select([], false)); // Back restores the ticks
}

// Keywords

let saving = Promise.resolve();
let toast;

function tell(text, wrong) {
  clearTimeout(toast);
  one("#saved").textContent = text;
  one("#saved").className = wrong ? "shown wrong" : "shown";
  if (!wrong) toast = setTimeout(() => (one("#saved").className = ""), 4000);
}

/** Write `state` for each [photo, word], one request after another, and show it where that succeeded. */
function decide(pairs, state) {
  if (!pairs.length) return tell("There is nothing to change.", false);
  const decisions = pairs.map(([photo, word]) => ({ photo, word, state }));
  const send = async () => {
    const headers = { "Content-Type": "application/json" };
    const reply = await fetch("/keywords.json", { method: "POST", headers, body: JSON.stringify(decisions) });
    const { saved = [], problems } = await reply.json();
    for (const [photo, word] of pairs) if (saved.includes(photo)) mark(chipOf(photo, word), state);
    for (const word of new Set(pairs.map(([, word]) => word))) {
      const count = chipsFor(word).length;
      const chip = count > 1 && chipIn(one(".together .chips"), word);
      if (chip) chip.querySelector("small").textContent = count;
    }
    markTogether();
    const done = saved.length ? [`Saved for ${photosText(saved.length)}.`] : [];
    const more = problems.length > 3 ? [`And ${problems.length - 3} more.`] : [];
    tell([...done, ...problems.slice(0, 3), ...more].join("\n"), problems.length > 0);
  };
  saving = saving.then(send).catch(() => tell(`Nothing was saved. ${NO_SERVER}`, true));
}

/** The chip of a photo's word, which is made if the page lists that photo's words. */
function chipOf(photo, word) {
  return chipIn(all("ul[data-photo]").find((each) => each.dataset.photo === photo), word);
}

function chipIn(list, word) {
  if (!list) return null;
  let chip = all(".chip", list).find((each) => each.dataset.word.toLowerCase() === word.toLowerCase());
  if (!chip) {
    chip = list.appendChild(one("#chip").content.firstElementChild.cloneNode(true));
    chip.dataset.word = chip.querySelector("span").textContent = word;
    for (const button of all("button", chip)) button.ariaLabel += word;
  }
  return chip;
}

function mark(chip, state) {
  if (!chip) return;
  chip.dataset.state = state;
  for (const button of all("button", chip)) button.ariaPressed = button.value === state;
}

const photoChips = () => all("ul[data-photo] .chip");
const chipsFor = (word) => photoChips().filter((chip) => chip.dataset.word.toLowerCase() === word.toLowerCase());
const pairOf = (chip) => [chip.parentElement.dataset.photo, chip.dataset.word];

/** A word's chip for the whole page has the state that all its photos agree on. */
function markTogether() {
  for (const chip of all(".together .chip")) {
    const states = new Set(chipsFor(chip.dataset.word).map((each) => each.dataset.state));
    mark(chip, states.size === 1 ? [...states][0] : "");
  }
}
markTogether();

document.addEventListener("click", ({ target }) => {
  const chip = target.matches(".chip button") && target.parentElement;
  const open = photoChips().filter((each) => !each.dataset.state);
  if (chip) decide((chip.closest(".together") ? chipsFor(chip.dataset.word) : [chip]).map(pairOf), target.value);
  if (target.id === "accept-likely") decide(open.filter((each) => "likely" in each.dataset).map(pairOf), "accepted");
  // After what was clicked before, which may still be on its way.
  const rest = () => decide(open.filter((each) => !each.dataset.state).map(pairOf), "declined");
  if (target.id === "reject-rest") saving.then(rest);
});

for (const form of all("form.add")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const lists = all("ul[data-photo]", form.closest("article, main"));
    const photos = form.closest("#selection") ? selected() : lists.map((list) => list.dataset.photo);
    const words = form.word.value.split(";").map((word) => word.trim()).filter(Boolean);
    decide(photos.flatMap((photo) => words.map((word) => [photo, word])), "accepted");
    form.reset();
  });
}

// Tagging dropped photos

const drop = one("#drop");
if (drop) {
  let tagging = Promise.resolve();

  /** Each goes in a request of its own, so that one bad or huge file stops no other. */
  const tag = async (file, place) => {
    let problem = `A photo may be ${drop.dataset.maxBytes >> 20} MiB at most.`;
    if (file.size < drop.dataset.maxBytes) {
      const body = new FormData();
      body.append("photo", file);
      const html = await fetch(location.href, { method: "POST", body }).then((reply) => reply.text(), () => "");
      const answer = new DOMParser().parseFromString(html, "text/html");
      if (answer.querySelector("#tags article")) return place.replaceWith(answer.querySelector("#tags article"));
      problem = answer.querySelector("[role=alert]")?.textContent ?? NO_SERVER;
    }
    Object.assign(place.querySelector("p"), { role: "alert", textContent: problem });
  };

  const tagAll = (files) => {
    const places = files.map((file) => {
      const place = one("#waiting").content.firstElementChild.cloneNode(true);
      place.querySelector("h2").textContent = file.name;
      tagging = tagging.then(() => tag(file, place));
      return place;
    });
    one("#tags").prepend(...places);
  };

  drop.photo.addEventListener("change", () => {
    tagAll([...drop.photo.files]);
    drop.reset();
  });
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      event.preventDefault();
      drop.classList.toggle("over", name === "dragover");
      if (name === "drop") tagAll([...event.dataTransfer.files]);
    });
  }
}

// Indexing

const indexing = one("#indexing");
if (indexing) {
  const [text, bar, link] = indexing.children;
  const follow = async () => {
    const now = document.hidden ? null : await fetch("/indexing.json").then((reply) => reply.json(), () => null);
    if (now) {
      const changed = String(now.version) !== indexing.dataset.version;
      // Nobody is looking at an empty grid, but someone may be typing.
      const typed = all("input[name]").some((input) => input.value !== input.defaultValue);
      if (changed && !one(".grid .tile") && !typed) return location.reload();
      text.textContent = now.text || "The photos have changed.";
      bar.hidden = !now.text;
      if (now.total) Object.assign(bar, { max: now.total, value: now.done });
      else bar.removeAttribute("value");
      link.hidden = !changed;
      indexing.hidden = !(now.text || changed);
    }
    setTimeout(follow, now?.text ? 500 : 2000);
  };
  link.addEventListener("click", () => location.reload());
  follow();
}
