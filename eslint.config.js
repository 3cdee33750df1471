import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".venv", "data"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": ["error", { destructuring: "all" }], "no-var": "error" } },
  { files: ["static/**", "templates/**", "examples/**"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**", "benchmarks/**"], languageOptions: { globals: globals.node } },
];
