// Sends files as soon as they are chosen or dropped, with their relative paths and a progress bar.
(() => {
  const form = document.querySelector("form[data-upload]");
  const sending = form.querySelector("[data-sending]");
  const refusal = form.querySelector("[data-refusal]");
  const words = document.currentScript.dataset;
  const limits = form.querySelector("[data-most-bytes]").dataset;

  function refuse(message) {
    sending.hidden = true;
    refusal.hidden = false;
    refusal.textContent = message;
    for (const input of form.querySelectorAll("input[type=file]")) input.value = "";
  }

  function send(named) {
    if (!sending.hidden) return;
    named = named.filter(([path]) => !/\/\.|__MACOSX/.test(path));
    const bytes = named.reduce((sum, [, file]) => sum + file.size, 0);
    if (!named.length) return refuse(words.noFiles);
    if (named.length > limits.mostFiles) return refuse(words.tooMany);
    if (bytes > limits.mostBytes) return refuse(words.tooLarge);
    const body = new FormData(form);
    body.delete("files");
    for (const [path, file] of named) {
      body.append("files", file);
      body.append("paths", path);
    }
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.upload.onprogress = (event) => (sending.querySelector("progress").value = event.loaded / event.total);
    request.onerror = () => refuse(words.unanswered);
    request.onload = () =>
      request.response?.url
        ? location.assign(request.response.url)
        : refuse(request.response?.detail ?? words.notStored.replace("{status}", request.status));
    refusal.hidden = true;
    sending.hidden = false;
    request.send(body);
  }

  async function filesIn(entry) {
    if (entry.isFile)
      return [[entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))]];
    const reader = entry.createReader();
    const found = [];
    for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
      for (const child of batch) found.push(...(await filesIn(child)));
    }
    return found;
  }

  const byPath = (named) => named.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    form.querySelector("input[name=files]").click();
  });
  form.addEventListener("change", ({ target }) => {
    if (target.type === "file")
      send(byPath([...target.files].map((file) => [file.webkitRelativePath || file.name, file])));
  });
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  document.addEventListener("drop", async (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const plain = [...event.dataTransfer.files].map((file) => [file.name, file]);
    send(byPath(entries.length ? (await Promise.all(entries.map(filesIn))).flat() : plain));
  });
  addEventListener("pageshow", () => (sending.hidden = true));
})();
