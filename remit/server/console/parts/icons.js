// The icons beside the names of the sections, as paths on a grid of 20.

const PATHS = {
  overview: "M4 16v-5M8 16V4M12 16V8M16 16v-3",
  approvals: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14M7 10.2l2.1 2.1 3.9-4.4",
  decisions: "M8 5h9M8 10h9M8 15h9M3.5 5h1M3.5 10h1M3.5 15h1",
  runs: "M2.5 10h3l2.5-6 4 12 2.5-6h3",
  incidents: "M10 3.5 2.8 16h14.4zM10 8.5v3M10 13.6v.1",
  agents: "M4 7h12v9H4zM10 7V3.5M7.5 11v1M12.5 11v1",
  baseline: "M10 3 4 5.2V10c0 3.4 2.6 5.8 6 7 3.4-1.2 6-3.6 6-7V5.2z",
  members: "M10 3.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M4 16.5c.6-2.7 3-4 6-4s5.4 1.3 6 4",
  audit: "M5 3h7l3 3v11H5zM8 9.5h4M8 13h4",
};

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function icon(name) {
  const element = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": true });
  element.append(svg("path", { d: PATHS[name] }));
  return element;
}
