// node ajv.mjs SCHEMA DOCUMENT: the JSON Schema alone, with formats on.
import { readFileSync } from "node:fs";
import addFormats from "ajv-formats";
import Ajv from "ajv/dist/2020.js";

const [schema, document] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, "utf8")));
const check = addFormats(new Ajv({ allErrors: true, strict: false })).compile(schema);
process.exit(check(document) ? 0 : 1);
