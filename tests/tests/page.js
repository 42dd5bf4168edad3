// Added to a report by page.rs. Writes down what the browser made of the page, for the test to judge.
addEventListener("load", () => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const texts = (selector, root) => all(selector, root).map((element) => element.textContent);
  const verdict = (element) => {
    const line = element.closest(".line");
    const [code, own] = [line.querySelector("code"), element].map((it) => it.getBoundingClientRect());
    const card = document.querySelector(element.getAttribute("href"));
    return {
      line: Number(line.querySelector("i").textContent),
      isBeside: own.width > 0 && own.left >= code.right && own.top < code.bottom && code.top < own.bottom,
      time: element.querySelector("time").textContent,
      badge: element.querySelector(".badge").textContent,
      card: card.textContent,
      nodes: texts(".node > title", card),
      edges: all(".graph > g:not(.node, .within)", card).map((it) => `${it.classList} ${it.textContent}`.trim()),
      costs: all(".costs tbody tr", card).map((row) => texts("th, td", row)),
    };
  };
  const seen = {
    title: document.title,
    files: texts(".file > h2"),
    source: texts(".line > code"),
    folds: texts(".file summary"),
    verdicts: all(".verdict").map(verdict),
    listings: texts("article pre"),
    foreign: all("script:not(#probe), img, iframe, link, [src], [onerror]").length,
    ranCode: "injected" in window,
    loaded: performance.getEntriesByType("resource").length,
    deadLinks: all("a").filter((link) => !document.getElementById(link.getAttribute("href").slice(1))).length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    text: document.querySelector("main").textContent,
  };
  // The DOM is printed as HTML, which would escape these three.
  const json = JSON.stringify(seen).replace(/[<>&]/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`);
  document.documentElement.textContent = `SEEN${json}SEEN`;
});
