import type * as Yaml from "yaml";

/** Loads the YAML library on first use, since most runs never need it. */
export const yamlLibrary = (): typeof Yaml => require("yaml");
