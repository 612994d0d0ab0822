// The theme, the keys, and keeping a page up to date. Every page works without it.
"use strict";

/** How often a page is fetched for what is not in the log: sessions, and how long ago things were. */
const QUIET_MS = 30_000;
const RETRY_MS = 3_000;

/** What the light in the bar can say, each with its colour and its explanation. */
const STATES = {
  Live: ["knowledge", "This page follows the log."],
  Behind: ["doubt", "This page could not be drawn again. Reload it to see why."],
  Offline: ["verdict", "If decidectl serve was started again, open the link that it printed."],
};

/**
 * Reads a kept value, after setting it if one is given. A browser may refuse storage.
 * @param {string} name
 * @param {string} [value]
 */
function kept(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(name, value);
    return localStorage.getItem(name);
  } catch {
    return null;
  }
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Going back to the system's theme follows the system again.
  root.dataset.theme = next === system ? "" : next;
  kept("theme", root.dataset.theme);
}

/** @param {number} step */
function moveFocus(step) {
  const items = all("[data-item]").filter((item) => !item.closest("details:not([open])"));
  const place = items.findIndex((item) => item === document.activeElement);
  items[Math.max(0, Math.min(items.length - 1, place + step))]?.focus();
}

function listenToKeys() {
  const projects = /** @type {HTMLDetailsElement} */ (document.getElementById("projects"));
  const help = /** @type {HTMLDialogElement} */ (document.getElementById("keys"));
  /** @type {Map<string, () => void>} */
  const actions = new Map([
    ["/", () => document.getElementById("q")?.focus()],
    ["j", () => moveFocus(1)],
    ["k", () => moveFocus(-1)],
    ["t", switchTheme],
    ["?", () => help.showModal()],
    [
      "p",
      () => {
        projects.open = !projects.open;
        all("a", projects)[0]?.focus();
      },
    ],
  ]);
  let previous = "";
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const isTyping = target.matches("input, select");
    if (event.key === "Escape" && projects.open) {
      projects.open = false;
      all("summary", projects)[0]?.focus();
    } else if (event.key === "Escape" && isTyping) {
      target.blur();
    }
    if (isTyping || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
    const tab = previous === "g" ? all("[data-go]").find((link) => link.dataset.go === event.key) : undefined;
    const action = tab ? () => tab.click() : actions.get(event.key);
    previous = event.key;
    if (action) {
      event.preventDefault();
      action();
    }
  });
  document.addEventListener("click", (event) => {
    if (!projects.contains(/** @type {Node} */ (event.target))) projects.open = false;
  });
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  document.getElementById("help")?.addEventListener("click", () => help.showModal());
}

/**
 * This page as it is now. The browser parses it, so no string ever becomes markup here, and the CSP can forbid that.
 * @returns {Promise<Document | null>}
 */
function fetchPage() {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", location.href);
    request.responseType = "document";
    request.onloadend = () => resolve(request.response);
    request.send();
  });
}

/**
 * Puts `fresh` in the place of `region`, with the same things focused and unfolded.
 * @param {HTMLElement} region
 * @param {HTMLElement} fresh
 * @param {number} seen The last entry that the page had.
 */
function replace(region, fresh, seen) {
  const stops = "a, summary, [tabindex]";
  const focused = all(stops, region).find((stop) => stop === document.activeElement);
  /** @param {HTMLElement} stop */
  const isLike = (stop) =>
    stop.localName === focused?.localName && stop.getAttribute("href") === focused.getAttribute("href");
  const rank = focused ? all(stops, region).filter(isLike).indexOf(focused) : -1;
  const unfolded = all("details", region).map((details) => details.hasAttribute("open"));
  const scrolled = all(".scroll", region).map((box) => [box.scrollLeft, box.scrollTop]);
  region.replaceWith(fresh);
  all("details", fresh).forEach((details, place) => details.toggleAttribute("open", unfolded[place] ?? false));
  all(".scroll", fresh).forEach((box, place) => box.scrollTo(scrolled[place]?.[0] ?? 0, scrolled[place]?.[1] ?? 0));
  all("[data-seq]", fresh).forEach((row) => row.classList.toggle("new", Number(row.dataset.seq) > seen));
  all(stops, fresh).filter(isLike)[rank]?.focus({ preventScroll: true });
}

/** @param {HTMLElement} main */
function keepLive(main) {
  const light = /** @type {HTMLElement} */ (document.getElementById("link"));
  const drawn = new Map(all("[data-live]").map((region) => [region.id, region.outerHTML]));
  let seq = Number(main.dataset.seq);
  let isBusy = false;
  let isOwed = false;
  /** @type {EventSource | undefined} */
  let stream;

  /** @param {keyof STATES} state */
  function show(state) {
    if (light.textContent !== state) light.textContent = state;
    [light.className, light.title] = STATES[state];
  }

  async function refresh() {
    isOwed = true;
    if (isBusy) return;
    isBusy = true;
    while (isOwed && !document.hidden) {
      isOwed = false;
      const began = performance.now();
      const page = await fetchPage();
      const isDrawn = Boolean(page?.querySelector("[data-live]"));
      if (stream?.readyState === EventSource.OPEN) show(isDrawn ? "Live" : "Behind");
      for (const region of all("[data-live]")) {
        const fresh = page?.getElementById(region.id);
        const selection = getSelection();
        const isBeingCopied = selection?.type === "Range" && selection.containsNode(region, true);
        if (fresh && fresh.outerHTML !== drawn.get(region.id) && !isBeingCopied) {
          drawn.set(region.id, fresh.outerHTML);
          replace(region, fresh, seq);
        }
      }
      if (isDrawn) seq = Number(page?.getElementById("main")?.dataset.seq);
      // Under a flood of writes, the daemon spends at most a third of its time on this page.
      await new Promise((resolve) => setTimeout(resolve, Math.max(250, 2 * (performance.now() - began))));
    }
    isBusy = false;
  }

  // A browser has six connections for a host, so a hidden tab gives up its own.
  function connect() {
    stream?.close();
    if (document.hidden) return;
    const own = (stream = new EventSource(`${main.dataset.stream}?after=${seq}`));
    own.onmessage = (event) => {
      show("Live");
      if (Number(event.data) > seq) refresh();
    };
    own.onerror = () => {
      own.close();
      show("Offline");
      setTimeout(() => stream === own && connect(), RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", () => {
    connect();
    refresh();
  });
  setInterval(refresh, QUIET_MS);
  connect();
}

document.documentElement.dataset.theme = kept("theme") ?? "";

document.addEventListener("DOMContentLoaded", () => {
  const main = document.getElementById("main");
  if (main) {
    kept("base", main.dataset.base);
    listenToKeys();
    if (all("[data-live]").length > 0) keepLive(main);
    return;
  }
  // The cookie is not sent to `/`. Storage, unlike a cookie, belongs to this port alone, so it can hold the way in.
  const base = kept("base");
  if (location.pathname === "/" && base && /^\/[0-9a-f]+$/i.test(base)) location.replace(`${base}/`);
});
