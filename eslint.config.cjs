// ESLint's recommended rules for the console. `.ci/run` installs these packages, and names their folder in NODE_PATH.

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  {
    files: ["remit/server/console/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: "error",
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      // Browsers define these, so `no-undef` would miss a variable of such a name that was never declared.
      "no-restricted-globals": ["error", "close", "confirm", "event", "name", "open", "status", "top"],
    },
  },
];
