import js from "@eslint/js";
import typescript from "typescript-eslint";

const markup = "Names and source must enter the page as text: use h() from dom.ts.";

export default typescript.config(js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    eqeqeq: "error",
    "no-restricted-properties": [
      "error",
      ...["innerHTML", "outerHTML", "insertAdjacentHTML", "html"].map((property) => ({
        property,
        message: markup,
      })),
    ],
  },
});
