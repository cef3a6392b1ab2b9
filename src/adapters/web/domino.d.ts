// The package's own types still declare its former name.
declare module "@mixmark-io/domino" {
  const domino: { createDocument(html: string, force: boolean): import("./html.js").HtmlDocument };
  export default domino;
}
