// The package ships no types. This is the part of it that fetch.ts uses.
declare module "minipass-fetch" {
  const fetch: {
    (url: string, init: object): Promise<import("./fetch.js").FetchResponse>;
    Headers: new (init?: import("./fetch.js").FetchInit["headers"]) => Iterable<[string, string]>;
  };
  export default fetch;
}
