import js from "@eslint/js";
import globals from "globals";

// It is run from the repository's root, since eslint looks at nothing above its folder.
export default [
  js.configs.recommended,
  { files: ["client/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
