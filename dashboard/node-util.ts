// Replaces `node:util` in the browser bundle, so that the dashboard can clean text with the same
// `printable` function as the terminal.
export { default as stripVTControlCharacters } from "strip-ansi";
