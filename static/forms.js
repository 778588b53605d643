// What holds for every form: it is sent once, only to a server that will take it, and typed text outlives the page.
(() => {
  const user = document.currentScript.dataset.user;
  const cookie = (name) => document.cookie.match(`(?:^|; )${name}=([^;]*)`)?.[1];
  const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
  const IGNORE_CLICKS_MS = 5000; // after that the person may have stopped the page, and the server knows a second copy

  function showTrouble(status) {
    document.getElementById("offline").hidden = !(status === 0 || (status >= 502 && status <= 504));
    if (user) document.getElementById("signed-out").hidden = status !== 401;
  }

  async function serverStatus() {
    try {
      const request = { headers: { Accept: "application/json" }, signal: AbortSignal.timeout(10_000) };
      const response = await fetch("/signed-in/", request);
      return response.ok && (await response.json()).user !== user ? 401 : response.status;
    } catch {
      return 0;
    }
  }

  // Signing in again replaces the token that the page was drawn with.
  document.addEventListener(
    "formdata",
    ({ formData }) => {
      const token = cookie("retrotune_csrf");
      if (token && formData.has("csrfmiddlewaretoken")) formData.set("csrfmiddlewaretoken", token);
    },
    true,
  );

  // Sending

  let checked;

  async function sendIfHeard(form, submitter) {
    form.ariaBusy = true;
    const status = await serverStatus();
    await new Promise(setTimeout); // a form cannot be submitted from within its own submit event
    form.ariaBusy = null;
    showTrouble(status);
    if (status !== 200) return;
    checked = form;
    form.requestSubmit(submitter);
    checked = null;
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
    if (form.ariaBusy) return event.preventDefault();
    if (form !== checked) {
      if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
      if (user && "typedIn" in form.dataset) {
        event.preventDefault();
        return sendIfHeard(form, event.submitter);
      }
    }
    if ("signsOut" in form.dataset) forgetCopies(() => true);
    form.ariaBusy = true;
    setTimeout(() => (form.ariaBusy = null), IGNORE_CLICKS_MS);
  });

  // Copies of the text in each form[data-keep], until the server says that it has it

  const prefix = `unsaved ${user} `;
  const placeOf = (form) => `${prefix}${new URL(form.action).pathname} ${form.dataset.keep}`;
  const keptFields = (form) => [...form.querySelectorAll("textarea, [data-keep-too]")];
  const hasNewText = (form) =>
    [...form.querySelectorAll("textarea")].some((area) => area.value.trim() !== area.defaultValue.trim());

  function keepCopy(form) {
    if (!hasNewText(form)) return localStorage.removeItem(placeOf(form));
    const values = keptFields(form).map((field) => field.value);
    localStorage.setItem(placeOf(form), JSON.stringify({ key: form.elements.form_key.value, values }));
  }

  function forgetCopies(isDone) {
    for (const [place, copy] of Object.entries(localStorage))
      if (place.startsWith(prefix) && isDone(JSON.parse(copy))) localStorage.removeItem(place);
  }

  function fill(form, values) {
    keptFields(form).forEach((field, at) => (field.value = values[at]));
    form.querySelector("textarea").dispatchEvent(new Event("input", { bubbles: true }));
  }

  function restore(form) {
    const copy = JSON.parse(localStorage.getItem(placeOf(form)));
    if (!copy) return;
    const drawn = keptFields(form).map((field) => field.defaultValue);
    fill(form, copy.values);
    if (!hasNewText(form)) return fill(form, drawn);
    const note = fromTemplate("restored");
    note.querySelector("button").onclick = () => (fill(form, drawn), note.remove());
    form.prepend(note);
    form.closest("details")?.setAttribute("open", "");
  }

  document.addEventListener("input", ({ target: { form } }) => {
    if (!form) return;
    form.dataset.typedIn = "";
    if ("keep" in form.dataset) keepCopy(form);
  });
  addEventListener("pageshow", () => {
    for (const form of document.forms) form.ariaBusy = null;
  });

  // Parts of a page that htmx fills

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.verb !== "get") detail.parameters.csrfmiddlewaretoken = cookie("retrotune_csrf") ?? "";
  });
  document.addEventListener("htmx:afterRequest", ({ detail }) => detail.xhr.status && showTrouble(detail.xhr.status));
  document.addEventListener("htmx:sendError", () => showTrouble(0));

  // An answer to earlier values must not stay beside the new ones.
  function withdrawAnswer({ detail: { elt: source, target, requestConfig } }) {
    if (source.getAttribute("hx-trigger")?.startsWith("every")) return;
    const note = fromTemplate("no-answer");
    const { verb, path } = requestConfig;
    note.querySelector("button").onclick = () => htmx.ajax(verb, path, { source, target });
    target.querySelector(":scope > [data-no-answer]")?.remove();
    note.dataset.noAnswer = "";
    target.contains(source) ? target.prepend(note) : target.replaceChildren(note);
  }
  document.addEventListener("htmx:sendError", withdrawAnswer);
  document.addEventListener("htmx:responseError", withdrawAnswer);

  if (user) {
    forgetCopies((copy) => copy.key === cookie("retrotune_saved"));
    document.cookie = "retrotune_saved=; path=/; max-age=0";
    document.querySelectorAll("form[data-keep]").forEach(restore);
  }
})();
