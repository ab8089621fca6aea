const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["target/"] },
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**", "**/*.cjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
