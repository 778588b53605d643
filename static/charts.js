// Draws each [data-chart] as it nears the screen: from its URL or, in an offline file, from the JSON inside it.
(() => {
  const bokehUrl = document.currentScript.dataset.bokeh;
  let bokeh;

  const loadBokeh = () =>
    (bokeh ??= window.Bokeh
      ? Promise.resolve()
      : new Promise((resolve, reject) => {
          document.head.append(
            Object.assign(document.createElement("script"), { src: bokehUrl, onload: resolve, onerror: reject }),
          );
        }));

  async function specification(element) {
    const inline = element.querySelector("script");
    if (inline) return JSON.parse(inline.textContent);
    const response = await fetch(element.dataset.chart, { headers: { Accept: "application/json" } });
    if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
    return response.json();
  }

  async function draw(element) {
    if (element.dataset.state) return;
    element.dataset.state = "loading";
    try {
      const [item] = await Promise.all([specification(element), loadBokeh()]);
      if (!element.isConnected) return; // replaced while it loaded
      Bokeh.set_log_level("warn");
      await Bokeh.embed.embed_item(item, element);
      element.dataset.state = "drawn";
    } catch (error) {
      element.dataset.state = "failed";
      element.textContent = document.body.dataset.chartFailed;
      console.error(error);
    }
  }

  const nearScreen = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "400px" },
  );
  const waiting = () => [...document.querySelectorAll("[data-chart]:not([data-state])")];
  const watch = () => waiting().forEach((element) => nearScreen.observe(element));

  // The rest follow one by one once the page is quiet, so that printing finds them drawn.
  async function drawRest() {
    for (const element of waiting()) if (element.checkVisibility()) await draw(element);
  }

  function start() {
    watch();
    setTimeout(drawRest, 2000);
  }

  // Bokeh does not redraw for print, so a chart that is wider than the paper is scaled down.
  const PAPER_WIDTH = 640;
  addEventListener("beforeprint", () => {
    for (const { style, clientWidth } of document.querySelectorAll('[data-state="drawn"]')) {
      style.setProperty("--drawn-width", `${clientWidth}px`);
      style.setProperty("--paper-zoom", Math.min(1, PAPER_WIDTH / clientWidth));
    }
  });

  document.readyState === "loading" ? document.addEventListener("DOMContentLoaded", start) : start();
  document.addEventListener("htmx:afterSettle", watch);
})();
