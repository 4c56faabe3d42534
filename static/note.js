// The review of a note: keys for its buttons, and selected text as evidence.
"use strict";

(() => {
  const note = document.getElementById("note");
  const form = document.getElementById("steps");
  const { spans, evidence, q: query } = form.elements;

  const shown = note.querySelector(".selected") ?? note.querySelector(".proposed");
  if (shown) note.scrollTop = shown.offsetTop - note.clientHeight / 2;
  if (!spans) return; // the note cannot be changed

  // Rubric counts characters, and a string counts UTF-16 units.
  function offset(node, units, fallback) {
    const piece = node.parentElement?.closest("#note [data-at]");
    if (node.nodeType !== Node.TEXT_NODE || !piece) return fallback;
    return Number(piece.dataset.at) + [...node.data.slice(0, units)].length;
  }

  function takeSelection(event) {
    const selection = getSelection();
    if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(note)) return;
    const range = selection.getRangeAt(0);
    const touched = [...note.children].filter((piece) => range.intersectsNode(piece));
    const last = touched.at(-1);
    const text = range.toString();
    let start = offset(range.startContainer, range.startOffset, Number(touched[0].dataset.at));
    let end = offset(range.endContainer, range.endOffset, Number(last.dataset.at) + [...last.textContent].length);
    if (note.contains(range.commonAncestorContainer)) {
      start += text.length - text.replace(/^ +/, "").length;
      end -= text.length - text.replace(/ +$/, "").length;
    }
    if (end <= start) return;
    const more = event.altKey && spans.value !== "";
    spans.value = (more ? spans.value + ";" : "") + `${start} ${end}`;
    evidence.value = (more ? evidence.value + " … " : "") + text.trim();
    query.value = "";
  }
  note.addEventListener("pointerdown", () => document.addEventListener("pointerup", takeSelection, { once: true }));
  note.addEventListener("keyup", (event) => event.shiftKey && takeSelection(event));
  evidence.addEventListener("input", () => (spans.value = ""));

  // A second press before the page turns would answer a proposal that the coder has not seen.
  let sent = false;
  form.addEventListener("submit", (event) => {
    if (sent) event.preventDefault();
    sent = true;
  });
  addEventListener("pageshow", () => (sent = false));
  document.addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), select")) return;
    [...form.querySelectorAll("[data-note-key]")].find((button) => button.dataset.noteKey === event.key.toLowerCase())?.click();
  });
})();
