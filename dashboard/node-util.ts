// Stands in for `node:util` in the bundle, so that the page cleans text with the terminal's own `printable`.
export { default as stripVTControlCharacters } from "strip-ansi";
