// Small behaviours that any page asks for with a data attribute.
document.addEventListener("click", async (event) => {
  const copier = event.target.closest("[data-copy]");
  if (copier) {
    const source = document.querySelector(copier.dataset.copy);
    source.select ? source.select() : getSelection().selectAllChildren(source);
    // The clipboard API is missing on plain HTTP, where many teams run this.
    document.execCommand("copy");
    const label = copier.textContent;
    copier.textContent = document.body.dataset.copied;
    setTimeout(() => (copier.textContent = label), 1200);
  }
  if (event.target.closest("[data-print]")) print();
  for (const menu of document.querySelectorAll("details.menu[open]"))
    if (!menu.contains(event.target)) menu.open = false;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of document.querySelectorAll("details.menu[open]")) menu.open = false;
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-submit-on-change]")) event.target.form.requestSubmit();
});
