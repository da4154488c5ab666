// It imports nothing, so that `npx eslint` needs no package.json.

const browser = `AbortController Blob Event EventTarget ResizeObserver URLSearchParams addEventListener clearInterval
  clearTimeout createImageBitmap devicePixelRatio document fetch localStorage location performance sessionStorage
  requestAnimationFrame setInterval setTimeout IntersectionObserver crypto dispatchEvent history structuredClone`;

const rules = `array-callback-return eqeqeq no-const-assign no-dupe-class-members no-dupe-keys no-duplicate-imports
  no-empty no-eval no-implied-eval no-self-assign no-undef no-unreachable no-unsafe-finally no-unsafe-optional-chaining
  no-unused-private-class-members no-unused-vars no-useless-assignment no-var prefer-const`;

const each = (words, value) => Object.fromEntries(words.split(/\s+/).map((word) => [word, value]));

export default [
  {
    files: ["src/**/*.js"],
    languageOptions: { globals: each(browser, "readonly") },
    rules: {
      ...each(rules, "error"),
      "no-restricted-syntax": [
        "error",
        {
          selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/]",
          message: "Names that users chose must stay text. Build elements with `h`.",
        },
      ],
    },
  },
];
