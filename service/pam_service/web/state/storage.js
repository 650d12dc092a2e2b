// JSON in the browser's storage, which may be full or forbidden. All but a reload works without it.

export const PREFIX = `pam-service/2${new URL(document.baseURI).pathname}`;

/** `area` is "sessionStorage" or "localStorage". */
export function stored(area, name) {
  let fallback = null;
  let hasFailed = false;
  return {
    read() {
      try {
        return hasFailed ? fallback : JSON.parse(globalThis[area].getItem(PREFIX + name));
      } catch {
        return fallback;
      }
    },
    write(value) {
      fallback = value;
      try {
        globalThis[area].removeItem(PREFIX + name);
        if (value !== null) globalThis[area].setItem(PREFIX + name, JSON.stringify(value));
        hasFailed = false;
      } catch {
        hasFailed = true;
      }
    },
  };
}
