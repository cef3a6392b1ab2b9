import Headers from "minipass-fetch/lib/headers.js";

/** We send no uploads, and read responses as our fetch gives them, so the SDKs only ever test for these. */
class Absent {}

export { Absent as FormData, Absent as Request, Absent as Response, Headers };
