const form = document.querySelector("form");
const groups = [...document.querySelectorAll("details")];

function filter() {
  const words = form.querySelector("[type=search]").value.toLowerCase().split(/\s+/);
  const directions = [...form.querySelectorAll(":checked")].map((box) => box.value);
  for (const group of groups) {
    const text = group.textContent.toLowerCase();
    group.hidden = !directions.includes(group.dataset.direction) || !words.every((word) => text.includes(word));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("details:not([hidden])");
  }
  form.querySelector("output").value = `Showing ${groups.filter((group) => !group.hidden).length} of ${groups.length}`;
}

if (form) {
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  filter();
}
