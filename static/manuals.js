// The manual editor: inserting evidence, keeping the preview alongside, and warning of unsaved text.
(() => {
  const form = document.getElementById("editor");
  const text = form.elements.text;
  const preview = document.getElementById("preview");
  let placed = false;

  text.addEventListener("focus", () => (placed = true));
  document.addEventListener("click", (event) => {
    const line = event.target.closest("[data-insert]")?.dataset.insert;
    if (!line) return;
    const lineEnd = placed ? text.value.indexOf("\n", text.selectionEnd) : -1;
    const at = lineEnd < 0 ? text.value.length : lineEnd;
    text.focus();
    text.setSelectionRange(at, at);
    document.execCommand("insertText", false, `\n\n${line}\n`); // unlike setting the value, this can be undone
    event.target.closest("details").open = false;
    if (lineEnd < 0) text.scrollTop = text.scrollHeight;
  });

  const travel = (element) => element.scrollHeight - element.clientHeight;
  text.addEventListener("scroll", () => (preview.scrollTop = (text.scrollTop / travel(text)) * travel(preview)));

  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  addEventListener("beforeunload", (event) => {
    if (!form.ariaBusy && text.value !== form.elements.base.value.replaceAll("\r", "")) event.preventDefault();
  });
})();
