// Numbers, sizes, times and lists as people write them.

const LOCALE = "en";
const SIZE_UNITS = ["kB", "MB", "GB", "TB"];
const ORDINAL_ENDINGS = { one: "st", two: "nd", few: "rd", other: "th" };
const ordinalRules = new Intl.PluralRules(LOCALE, { type: "ordinal" });

export const number = (value) => value.toLocaleString(LOCALE);
export const ordinal = (value) => number(value) + ORDINAL_ENDINGS[ordinalRules.select(value)];
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);
export const singular = (plural) => plural.replace(/ies$/, "y").replace(/(?<=ch)es$|s$/, "");
const noun = (amount, plural) => (amount === 1 ? singular(plural) : plural);

/** The API's conversations are chats to most people. */
export function count(amount, plural) {
  const things = plural === "conversations" ? "chats" : plural.replaceAll("_", " ");
  return `${number(amount)} ${noun(amount, things)}`;
}

export function size(bytes) {
  if (bytes < 1000) return count(bytes, "bytes");
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), SIZE_UNITS.length);
  return `${number(Number((bytes / 1000 ** power).toPrecision(3)))} ${SIZE_UNITS[power - 1]}`;
}

export function moment(timestamp) {
  return new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export const day = (date) => date.toLocaleDateString(undefined, { dateStyle: "medium" });
export const month = (date) => date.toLocaleDateString(LOCALE, { month: "long", year: "numeric" });

/** `{memories: 1, chats: 0, messages: 2}` is "1 memory and 2 messages". */
export function amounts(byPlural) {
  const present = Object.entries(byPlural).filter(([, amount]) => amount > 0);
  return listed(present.map(([plural, amount]) => count(amount, plural)));
}

export function nameList(files) {
  const names = files.map((file) => file.name);
  return listed(names.length > 3 ? [names[0], count(names.length - 1, "more files")] : names);
}
