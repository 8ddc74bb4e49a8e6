"use strict";
// The pages of words and of photos. Captions and terms are publishers' text: they only ever become text nodes.

const ROWS_AT_ONCE = 100;
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== ""));
  return made;
}

const note = (text) => element("p", { className: "note" }, text);

// The view lives in the address, so that Back, a reload and a shared link all show the same figures.
const inAddress = () => new URLSearchParams(location.hash.slice(1));

function remember(changes) {
  const view = inAddress();
  for (const [name, value] of Object.entries(changes)) value ? view.set(name, value) : view.delete(name);
  history.replaceState(null, "", `#${view}`);
}

// Data comes as scripts that call `cutline.loaded`, because a page on disk may not fetch files.
const loading = new Map();
window.cutline = { loaded: (data) => (document.currentScript.payload = data) };

function load(name) {
  if (!loading.has(name)) {
    const script = element("script", { src: `assets/${name}` });
    const loaded = new Promise((resolve, reject) => {
      script.onload = script.onerror = () => {
        if (script.payload) return resolve(script.payload);
        loading.delete(name);
        reject(new Error(`Cannot load ${name}. Reload the page: the site may have been written again.`));
      };
    });
    loading.set(name, loaded);
    document.head.append(script);
  }
  return loading.get(name);
}

function badge(text, right) {
  return element("span", { className: `badge ${right ? "right" : "wrong"}` }, `${right ? "✓" : "✗"} ${text}`);
}

function tile([id, link, sha256, caption, credit], right) {
  const absent = element("div", { className: "absent" }, id ? element("code", {}, id) : "Not shown");
  const source = sha256 && `../../archive/photos/${sha256.slice(0, 2)}/${sha256}`;
  const picture = source ? element("img", { src: source, alt: "", loading: "lazy" }) : absent;
  picture.addEventListener("error", () => picture.replaceWith(absent));
  const marked = right !== undefined;
  return element(
    "figure",
    { className: marked ? `tile ${right ? "right" : "wrong"}` : "tile" },
    picture,
    element(
      "figcaption",
      {},
      marked ? badge(right ? "right" : "wrong", right) : "",
      caption ? element("p", { className: "caption", title: caption, dir: "auto" }, caption) : "",
      element("small", {}, credit ? `${credit} ` : "", link && element("a", { href: link, rel: "noreferrer" }, "Source")),
    ),
  );
}

function wordsPage() {
  const view = { words: [], photos: [], shown: [], limit: ROWS_AT_ONCE };

  function row([term, category, photos, ...rest]) {
    const made = element(
      "tr",
      { term },
      element("th", { className: "text", scope: "row" }, element("button", { type: "button" }, term)),
      element("td", { className: "text" }, category),
      element("td", {}, photos.toLocaleString("en")),
      ...rest.slice(0, 4).map((score) => element("td", {}, photos ? score.toFixed(3) : "")),
    );
    made.addEventListener("click", () => {
      remember({ word: term });
      drawChosen();
      byId("chosen").scrollIntoView({ block: "nearest", behavior: "smooth" });
    });
    return made;
  }

  // The rows stay as they are, so the one that has the keyboard's focus keeps it.
  function drawChosen() {
    const wanted = inAddress().get("word");
    const word = view.shown.find(([term]) => term === wanted) ?? view.shown[0];
    for (const each of byId("words").tBodies[0].rows) each.classList.toggle("chosen", each.term === word[0]);
    if (!word) return byId("chosen").replaceChildren();
    const [best, right, ties] = word.slice(7);
    const tiles = best.map((photo, rank) => tile(view.photos[photo], Boolean(right[rank])));
    byId("chosen").replaceChildren(
      element("h2", {}, word[0]),
      word[2] ? "" : note("No test photo has this word, so it is not scored."),
      element("div", { className: "tiles" }, ...tiles),
      ties ? note(`The model gives ${tiles.length ? "the next" : "its best"} photos equal scores, so it chose none of them.`) : "",
    );
  }

  function draw(changes) {
    Object.assign(view, changes);
    const address = inAddress();
    const wanted = (address.get("find") ?? "").trim().toLowerCase();
    const headings = [...byId("words").tHead.rows[0].cells];
    const column = headings[address.get("sort")] ? Number(address.get("sort")) : 3;
    const direction = address.has("up") ? 1 : -1;
    markSorted(headings, column, direction);
    const words = view.words.filter(([term, category]) => term.toLowerCase().includes(wanted) || category === wanted);
    view.shown = words.sort((a, b) => direction * compare(a[column], b[column]) || b[2] - a[2]);
    byId("words").tBodies[0].replaceChildren(...words.slice(0, view.limit).map(row));
    byId("count").textContent = `${Math.min(view.limit, words.length)} of ${words.length.toLocaleString("en")} words.`;
    byId("more").hidden = words.length <= view.limit;
    drawChosen();
  }

  onHeading(byId("words"), (column, direction) => {
    remember({ sort: String(column), up: direction > 0 && "1" });
    draw();
  });
  byId("filter").addEventListener("input", ({ target }) => {
    remember({ find: target.value, word: target.value.trim() });
    draw({ limit: ROWS_AT_ONCE });
  });
  byId("more").addEventListener("click", () => {
    const first = view.limit;
    draw({ limit: first + 5 * ROWS_AT_ONCE });
    byId("words").tBodies[0].rows[first].querySelector("button").focus();
  });
  return ({ words }, photos) => draw({ words, photos });
}

function photosPage() {
  const heading = (text) => element("h3", {}, text);
  const plain = (text) => element("span", { className: "badge" }, text);
  return ({ words, examples }, photos) => {
    const predicted = (word, truth) =>
      words[word][2] ? badge(words[word][0], truth.includes(word)) : plain(`${words[word][0]} (not scored)`);
    const example = ([photo, given, ties, truth, nearest]) =>
      element(
        "div",
        { className: "example" },
        tile(photos[photo]),
        element(
          "div",
          {},
          heading("Predicted"),
          element("p", {}, ...given.map((word) => predicted(word, truth))),
          ties ? note(`The model gives ${given.length ? "the next" : "its best"} words equal scores.`) : "",
          heading("Its own words"),
          element("p", {}, ...truth.map((word) => plain(words[word][0]))),
        ),
        nearest.length
          ? element(
              "div",
              {},
              heading("Nearest training photos"),
              element("div", { className: "nearest" }, ...nearest.map((other) => tile(photos[other]))),
            )
          : "",
      );
    byId("examples").replaceChildren(...examples.map(example));
  };
}

const show = byId("words") ? wordsPage() : photosPage();
let asked = 0;

async function showAddress() {
  const address = inAddress();
  const boards = [...byId("vocabulary").options];
  const board = boards.find((option) => option.value === address.get("vocabulary")) ?? boards[0];
  const models = JSON.parse(board.dataset.models);
  const model = models.find(({ name }) => name === address.get("model")) ?? models[0];
  board.selected = true;
  byId("model").replaceChildren(...models.map((each) => new Option(each.label, each.name, false, each === model)));
  if (byId("filter")) byId("filter").value = address.get("find") ?? "";
  byId("problem").textContent = "";
  show({ words: [], examples: [] }, []);
  const turn = ++asked;
  try {
    const [data, photos] = await Promise.all([load(model.file), load(byId("vocabulary").dataset.photos)]);
    if (turn === asked) show(data, photos);
  } catch (error) {
    if (turn === asked) byId("problem").textContent = error.message;
  }
}

for (const name of ["vocabulary", "model"]) {
  byId(name).addEventListener("change", () => {
    remember({ vocabulary: byId("vocabulary").value, model: byId("model").value });
    showAddress();
  });
}
addEventListener("hashchange", showAddress);
showAddress();
