/**
 * `join`, for a normal folder and a fixed relative path. A start makes about a hundred of these, and none needs
 * normalising.
 */
export function pathUnder(folder: string, relative: string): string {
  return folder.endsWith("/") ? folder + relative : `${folder}/${relative}`;
}
