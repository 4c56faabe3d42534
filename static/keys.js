// The keyboard. It only presses what is on the page, so every action also works without it.
//
//   data-key="q"      a control that this key presses, or a field that it focuses
//   data-row          a row that j and k move through; keys inside it work while it is active
//   data-prompt="…"   a button that first asks for a note
//   data-cycle="y"    a menu that this key steps through
"use strict";

document.documentElement.classList.add("keys");

// A key that lands this soon after a term appears was meant for the one before.
const glance = 120;

const find = (selector, within = document) => within.querySelector(selector);
const showing = (selector, within = document) => [...within.querySelectorAll(selector)].filter((e) => e.offsetParent);
const activeRow = () => showing("[data-row].active")[0];

let sending = false;
let shownAt = 0;
let awaitsNote = null;

function activate(row) {
  for (const other of showing("[data-row].active")) other.classList.remove("active");
  row?.classList.add("active");
  row?.scrollIntoView({ block: "nearest" });
}

function move(step) {
  const rows = showing("[data-row]");
  const at = rows.indexOf(activeRow());
  activate(rows[at < 0 ? 0 : Math.max(0, Math.min(rows.length - 1, at + step))]);
}

function control(key) {
  const selector = `[data-key~="${CSS.escape(key)}"]`;
  const row = activeRow();
  return (row && find(selector, row)) || showing(selector).find((e) => /^\d$/.test(key) || !e.closest("[data-row]"));
}

function askForNote(button, prompt) {
  awaitsNote = button;
  find("#note-hint").textContent = button ? `${prompt} Enter sends it, and Esc cancels.` : "";
  if (button) find("#note").focus();
}

function press(target) {
  if (!target) return;
  if (target.matches("input:not([type=checkbox]), select, textarea")) {
    target.focus();
    target.select?.();
  } else if (target.dataset.prompt) {
    askForNote(target, target.dataset.prompt);
  } else if (target.type !== "submit" || performance.now() - shownAt > glance) {
    target.click();
  }
}

function inSearch(event, box) {
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    move(event.key === "ArrowDown" ? 1 : -1);
  } else if (event.key === "Escape") {
    box.value = "";
    box.blur();
    find("#found").replaceChildren();
    find("#found").dataset.query = "";
    htmx.trigger(box.form, "htmx:abort");
  } else if (event.key === "Enter") {
    // Never choose from results that are not yet on the screen.
    if (!box.value || find("#found").dataset.query !== box.value) return false;
    if (activeRow()) press(find(`[data-key~="${event.shiftKey ? "s" : "Enter"}"]`, activeRow()));
  } else {
    return false;
  }
  return true;
}

function inField(event, field) {
  if (field.id === "search") return inSearch(event, field);
  if (event.key === "Escape" || (event.key === "Enter" && field.matches("#reach, #record"))) {
    if (field.id === "note") askForNote(null);
    field.blur();
    return true;
  }
  if (field.id === "note" && event.key === "Enter" && !event.shiftKey) {
    (awaitsNote ?? control("c")).click();
    return true;
  }
  return false;
}

function onPage(event) {
  const { key } = event;
  const menu = find(`[data-cycle="${CSS.escape(key)}"]`);
  if (key === "j" || key === "ArrowDown" || key === "k" || key === "ArrowUp") {
    move(key === "j" || key === "ArrowDown" ? 1 : -1);
  } else if (key === "Escape" && find("#search")) {
    inSearch(event, find("#search"));
  } else if (event.repeat || (key === "Enter" && event.target.matches("a, button, summary"))) {
    return false;
  } else if (menu) {
    menu.selectedIndex = (menu.selectedIndex + 1) % menu.length;
  } else if (key === "X" && control("x")) {
    askForNote(control("x"), "Say why it is wrong.");
  } else if (control(key)) {
    press(control(key));
  } else {
    return false;
  }
  return true;
}

document.addEventListener("keydown", (event) => {
  if (!find("#keys") || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (find(":popover-open") && event.key !== "?") return;
  const field = event.target.closest("input:not([type=checkbox]), select, textarea");
  if (sending ? event.key !== "Tab" : field ? inField(event, field) : onPage(event)) event.preventDefault();
});

document.addEventListener("change", (event) => {
  if (!event.target.matches("[data-checks]")) return;
  for (const box of document.querySelectorAll(event.target.dataset.checks)) box.checked = event.target.checked;
});

document.addEventListener("htmx:beforeRequest", (event) => {
  if (event.detail.requestConfig.verb === "post") sending = true;
});

document.addEventListener("htmx:afterSwap", (event) => {
  if (event.detail.requestConfig.verb !== "post") return;
  sending = false;
  awaitsNote = null;
  shownAt = performance.now();
  document.activeElement.blur(); // htmx would put the next keys into the field that sent this
});

document.addEventListener("htmx:sendError", () => {
  sending = false;
  find("#offline")?.removeAttribute("hidden");
});

addEventListener("pageshow", () => (sending = false));
