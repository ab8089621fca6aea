const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["target/"] },
  js.configs.recommended,
  { files: ["src/**"], languageOptions: { globals: globals.browser } },
  { files: ["src/emit/runtime/playwright/*.js"], languageOptions: { globals: globals.node } },
  { files: ["examples/*/k6/*", "src/emit/runtime/js/usecast_http*", "tests/load/**/k6/*"], languageOptions: { globals: { __ENV: "readonly", crypto: "readonly" } } },
  // The definitions that use these are added when the file is written.
  { files: ["src/emit/runtime/js/step_definitions.js"], rules: { "no-unused-vars": "off" } },
  { files: ["tests/**", "**/*.cjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
