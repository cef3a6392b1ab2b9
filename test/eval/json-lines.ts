/** The objects among these texts. Anything else, such as a torn line, is left out. */
export function parseObjects(texts: string[]) {
  return texts.flatMap((text) => {
    try {
      const value = JSON.parse(text);
      return value?.constructor === Object ? [value] : [];
    } catch {
      return [];
    }
  });
}

export const parseLines = (text: string) => parseObjects(text.split("\n"));
export const toLines = (objects: object[]) => objects.map((object) => `${JSON.stringify(object)}\n`).join("");
