// Sends a form when it is submitted, and shows what session.py sends back. All HTML that arrives
// here has been escaped by the server.
"use strict";

const find = (within, selector) => within.querySelector(selector);
const all = (within, selector) => [...within.querySelectorAll(selector)];
const tell = (part, what, value) =>
  Shiny.setInputValue(`${part.id}_${what}`, value, { priority: "event" });

// The two ends of a range share a name, and are joined as on the command line.
function entries(part) {
  const data = new FormData(find(part, "form"));
  const texts = (name) => data.getAll(name).filter((value) => typeof value === "string");
  return Object.fromEntries([...data.keys()].map((name) => [name, texts(name).join(",")]));
}

function showFieldsThatApply(part) {
  const typed = entries(part);
  for (const field of all(part, "[data-when]")) {
    const [name, value] = field.dataset.when.split("=");
    field.hidden = typed[name] !== value;
  }
}

function setStatus(part, words, { quiet = false } = {}) {
  find(part, ".status").textContent = words;
  find(part, ".status").classList.toggle("visually-hidden", quiet);
}

function clearErrors(part) {
  for (const error of all(part, ".error")) error.replaceChildren();
  for (const box of all(part, "[aria-invalid]")) box.removeAttribute("aria-invalid");
}

function showError(part, name, content) {
  const field = name && find(part, `.field[data-name="${name}"]`);
  const place = field ? find(field, ".error") : find(part, ".error.general");
  place.replaceChildren(content);
  const box = field && find(field, "input, textarea");
  box?.setAttribute("aria-invalid", "true");
  const offer = find(place, "select");
  place.closest("details")?.setAttribute("open", "");
  (offer || box || place).focus();
}

function run(part) {
  clearErrors(part);
  part.dataset.state = "working";
  part.dataset.sent = JSON.stringify(entries(part));
  setStatus(part, "Working…");
  find(part, "progress").removeAttribute("value");
  find(part, ".state").textContent = "";
  find(part, ".working").hidden = false;
  tell(part, "run", entries(part));
}

// An answer must not pass for that of a form which has changed since.
function markIfChanged(part) {
  if (part.dataset.state !== "answered") return;
  if (part.dataset.sent === JSON.stringify(entries(part))) return;
  part.dataset.state = "changed";
  setStatus(part, `The form has changed. Press “${find(part, ".run").textContent}” to update.`);
}

function useOffer(part, offer) {
  const blank = all(offer, "select").find((select) => !select.value);
  if (blank) return blank.focus();
  const box = find(part, "form").elements[offer.dataset.for];
  const chosen = all(offer, "select").map((select) => select.value).join(",");
  box.value = box.matches("textarea") ? `${box.value}\n${chosen}`.trim() : chosen;
  find(part, ".run").focus();
  run(part);
}

function checkUpload(part, event) {
  const chooser = event.target;
  if (!chooser.files?.length) return;
  if (chooser.files[0].size <= Number(chooser.dataset.limit)) {
    find(chooser.parentElement, ".chosen").textContent = "Uploading…";
    return;
  }
  event.stopPropagation(); // before Shiny starts to send it
  chooser.value = "";
  const message = Object.assign(document.createElement("p"), { role: "alert" });
  message.textContent = chooser.dataset.tooLarge;
  showError(part, chooser.name, message);
}

for (const part of all(document, ".part")) {
  const form = find(part, "form");
  showFieldsThatApply(part);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(part);
    // On a phone the answer is below the form, and beside a long form it may be out of sight.
    const result = find(part, ".result");
    const { top } = result.getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) result.scrollIntoView();
  });
  form.addEventListener("input", () => {
    showFieldsThatApply(part);
    markIfChanged(part);
  });
  form.addEventListener("change", (event) => checkUpload(part, event), { capture: true });
  part.addEventListener("click", ({ target }) => {
    if (target.matches(".use")) useOffer(part, target.closest(".offer"));
    if (target.matches(".cancel")) tell(part, "cancel", true);
  });
}

Shiny.addCustomMessageHandler("working", (message) => {
  const part = document.getElementById(message.part);
  find(part, "progress").value = message.share;
  find(part, ".state").textContent = message.state;
});

Shiny.addCustomMessageHandler("done", (message) => {
  const part = document.getElementById(message.part);
  if (document.activeElement === find(part, ".cancel")) find(part, ".run").focus();
  find(part, ".working").hidden = true;
  find(part, ".answer").innerHTML = message.answer ?? "";
  part.dataset.state = message.answer ? "answered" : "unanswered";
  if (message.answer) {
    const opening = all(part, ".notice, .opening > p:not(.answer-note)");
    setStatus(part, opening.map((line) => line.textContent).join(" "), { quiet: true });
    markIfChanged(part);
  } else {
    setStatus(part, message.status);
  }
  if (message.error) {
    showError(part, message.field, document.createRange().createContextualFragment(message.error));
  }
});

// A part is first solved when it is opened.
function runIfNew() {
  const part = find(document, ".tab-pane.active .part");
  if (!part.dataset.state) run(part);
}

$(document).on("shiny:sessioninitialized", () => {
  $(document).on("shown.bs.tab", runIfNew);
  setTimeout(runIfNew);
});

Shiny.addCustomMessageHandler("uploaded", (message) => {
  const part = document.getElementById(message.part);
  const name = find(part, `.field[data-name="${message.field}"] .chosen`);
  name.textContent = message.name;
  name.classList.add("arrived");
  if (!find(part, ".field:not([hidden]) .chosen:not(.arrived)")) run(part);
});

$(document).on("shiny:disconnected", () => {
  document.getElementById("gone").hidden = false;
});
