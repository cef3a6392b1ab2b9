/**
 * `join`, for a normal folder and a fixed relative path. A start makes about a hundred of these, and normalising them
 * all would bring in V8's optimizing compiler, which takes 4 MB.
 */
export function pathUnder(folder: string, relative: string): string {
  return folder.endsWith("/") ? folder + relative : `${folder}/${relative}`;
}
