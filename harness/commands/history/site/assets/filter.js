// Shows only the entries whose name or status has every word of the filter.
const filter = document.getElementById("filter");

function apply() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const entry of document.querySelectorAll("[data-words]")) {
    const own = entry.dataset.words.toLowerCase();
    entry.hidden = !words.every((word) => own.includes(word));
  }
  const shown = "[data-words]:not([hidden])";
  for (const section of document.querySelectorAll("section[id]")) {
    section.hidden = !section.querySelector(shown);
  }
  document.getElementById("nothing").hidden = Boolean(document.querySelector(shown));
}

filter.hidden = false;
filter.addEventListener("input", apply);
addEventListener("pageshow", apply); // The browser restores the text when the reader comes back.
