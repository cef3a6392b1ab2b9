import Headers from "minipass-fetch/lib/headers.js";

/** We send no uploads, and read responses as our fetch gives them, so the SDKs only ever test for these. */
class Absent {}

/** The SDKs only read the time, and the global loads nine of Node's modules. */
const performance = { now: () => process.uptime() * 1000 };

export { Absent as FormData, Absent as Request, Absent as Response, Headers, performance };
