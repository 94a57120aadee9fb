const form = document.querySelector("form");
// A word may stand in the event itself, in its conditions, or in the name of its rule.
const events = [...document.querySelectorAll(".cause")].flatMap((cause) => {
  const group = cause.closest("details");
  const shared = `${group.querySelector("summary code").textContent} ${cause.querySelector("dl").textContent}`.toLowerCase();
  return [...cause.querySelectorAll("li")].map((item) => ({ item, group, shared, own: item.textContent.toLowerCase() }));
});

function filter() {
  const words = form.querySelector("[type=search]").value.toLowerCase().split(/\s+/).filter(Boolean);
  const directions = [...form.querySelectorAll(":checked")].map((box) => box.value);
  for (const { item, group, shared, own } of events) {
    const matches = words.every((word) => own.includes(word) || shared.includes(word));
    item.hidden = !matches || !directions.includes(group.dataset.direction);
    if (words.length && !item.hidden) group.open = true;
  }
  for (const holder of document.querySelectorAll(".cause, details, section")) {
    holder.hidden = !holder.querySelector("li:not([hidden])");
  }
  const shown = events.filter(({ item }) => !item.hidden);
  form.querySelector("output").value = `Showing ${distinct(shown)} of ${distinct(events)}`;
}

// An event is listed under each rule that moved it.
function distinct(listed) {
  return new Set(listed.map(({ own }) => own)).size;
}

if (form) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  filter();
}
