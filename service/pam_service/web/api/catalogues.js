// The service's rules and importers, each fetched once.

import { getJson } from "./client.js";

function cached(path) {
  let answer = null;
  return () =>
    (answer ??= getJson(path).catch((error) => {
      answer = null;
      throw error;
    }));
}

export const rules = cached("v1/rules");
export const importers = cached("v1/importers");
