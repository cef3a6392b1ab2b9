import BaseHeaders from "minipass-fetch/lib/headers.js";

/** The library's iterator sorts all the names again for each entry, and an SDK copies its headers many times over. */
class Headers extends BaseHeaders {
  entries() {
    return Object.entries(this.raw())
      .map(([name, values]) => [name.toLowerCase(), values.join(", ")])
      .values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

/** We send no uploads, and read responses as our fetch gives them, so the SDKs only ever test for these. */
class Absent {}

/** The SDKs only read the time, and the global loads nine of Node's modules. */
const performance = { now: () => process.uptime() * 1000 };

export { Absent as FormData, Absent as Request, Absent as Response, Headers, performance };
