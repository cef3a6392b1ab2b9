// The package's own types still declare its former name.
declare module "@mixmark-io/domino" {
  type HtmlDocument = import("./html.js").HtmlDocument;
  const domino: {
    createDocument(html: string, force: boolean): HtmlDocument;
    createIncrementalHTMLParser(): {
      end(html: string): void;
      /** Returns whether work is left. */
      process(shouldPause: () => boolean): boolean;
      document(): HtmlDocument;
    };
  };
  export default domino;
}
