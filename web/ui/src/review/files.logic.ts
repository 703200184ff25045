// A diff's files as a tree, and what is said of each.

import type { ChangedFile, Diff } from "../api/types";

export type TreeRow =
  | { is: "folder"; key: string; name: string; depth: number; open: boolean }
  | { is: "file"; key: string; name: string; depth: number; file: ChangedFile };

interface Folder {
  folders: Map<string, Folder>;
  files: ChangedFile[];
}

/** A path of a file's repository, as it is from the conversation's folder. */
export function pathOf(file: ChangedFile, path = file.path): string {
  return file.folder ? `${file.folder}/${path}` : path;
}

export function statusOf({ from, old, new: now }: ChangedFile) {
  if (from !== null) return "renamed";
  return old ? (now ? "modified" : "deleted") : "added";
}

export function totals({ files }: Diff): { added: number; removed: number } {
  const sum = (side: "added" | "removed") => files.reduce((all, file) => all + file[side], 0);
  return { added: sum("added"), removed: sum("removed") };
}

/** Folders before files; a folder that holds only one other shares its row. */
export function treeRows(files: readonly ChangedFile[], closed?: ReadonlySet<string>): TreeRow[] {
  const root: Folder = { folders: new Map(), files: [] };
  for (const file of files) {
    let folder = root;
    for (const name of pathOf(file).split("/").slice(0, -1)) {
      const next = folder.folders.get(name) ?? { folders: new Map(), files: [] };
      folder.folders.set(name, next);
      folder = next;
    }
    folder.files.push(file);
  }
  const rows: TreeRow[] = [];
  const add = (parent: Folder, prefix: string, depth: number) => {
    for (let [name, folder] of parent.folders) {
      while (folder.files.length === 0 && folder.folders.size === 1) {
        const [below, only] = [...folder.folders][0]!;
        [name, folder] = [`${name}/${below}`, only];
      }
      const key = `${prefix}${name}/`;
      const open = !closed?.has(key);
      rows.push({ is: "folder", key, name, depth, open });
      if (open) add(folder, key, depth + 1);
    }
    for (const file of parent.files) {
      const key = pathOf(file);
      rows.push({ is: "file", key, name: key.slice(prefix.length), depth, file });
    }
  };
  add(root, "", 0);
  return rows;
}
