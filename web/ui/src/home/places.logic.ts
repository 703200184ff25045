// Folders, in terms of projects.

/** A project, and its folder on this machine. */
export interface Place {
  key: string;
  name: string;
  folder: string;
}

/** The innermost project that holds `folder`. */
export function placeOf(folder: string, places: readonly Place[]): Place | undefined {
  return places
    .filter((place) => `${folder}/`.startsWith(`${place.folder}/`))
    .toSorted((a, b) => b.folder.length - a.folder.length)[0];
}

/** A folder's short name: its project's and the path below that, or else its own. */
export function folderName(folder: string, places: readonly Place[]): string {
  if (!folder) return "No project";
  const place = placeOf(folder, places);
  if (place) return place.name + folder.slice(place.folder.length).replace(/\/$/, "");
  return folder.split("/").findLast(Boolean) ?? folder;
}
