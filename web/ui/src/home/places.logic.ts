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

/** The folders to offer for a typed path, the likeliest first. `completions` may be of an earlier text. */
export function foldersFor(typed: string, completions: readonly string[]): string[] {
  if (!/^[~/]/.test(typed)) return [];
  const fitting = completions.filter((path) => path.toLowerCase().startsWith(typed.toLowerCase()));
  const isWhole = typed === "~" || typed.endsWith("/") || fitting.includes(typed);
  return [...new Set(isWhole ? [typed, ...fitting] : [...fitting, typed])];
}

/** A folder's short name: its project's and the path below that, or else its own. */
export function folderName(folder: string, places: readonly Place[]): string {
  if (!folder) return "No project";
  const place = placeOf(folder, places);
  if (place) return place.name + folder.slice(place.folder.length).replace(/\/$/, "");
  return folder.split("/").findLast(Boolean) ?? folder;
}
