// Copies in what the package needs from the rest of the repository.

const { cpSync } = require("node:fs");

cpSync("../remit/authoring/schemas", "schemas", { recursive: true });
cpSync("../LICENSE", "LICENSE");
