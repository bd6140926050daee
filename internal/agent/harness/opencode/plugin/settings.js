import { readFileSync } from "node:fs";

/** @type {Settings} */
export const settings = JSON.parse(readFileSync(`${import.meta.dirname}/settings.json`, "utf8"));
