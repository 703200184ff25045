import { ChevronDown, Folder, FolderGit2, FolderOpen, FolderPlus, FolderX } from "lucide-react";
import { useState } from "react";
import { matching } from "../lib/match.logic";
import { NO_PROJECT } from "../lib/text.logic";
import { useMachine } from "../remote/machine";
import { layer } from "../shell/layer";
import { Picker } from "../ui/Picker";
import { useFolders, usePlaces } from "./places";
import { folderName, foldersFor } from "./places.logic";

const ADD = {
  key: "add",
  icon: <FolderPlus />,
  label: "Add or clone a project…",
  run: () => layer.set({ is: "project" }),
};

interface Props {
  folder: string;
  onPick: (folder: string) => void;
}

/** Where a new conversation will run: a project, any folder, or no project. */
export function FolderChip({ folder, onPick }: Props) {
  const name = folderName(folder, usePlaces());
  const [open, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        className="pick"
        aria-label={`Folder: ${name}`}
        aria-haspopup="dialog"
        title={folder || "Runs in ~/Projects, or else in your home folder"}
        onClick={() => setOpen(true)}
      >
        {folder ? <Folder /> : <FolderX />}
        <span className="truncate">{name}</span>
        <ChevronDown />
      </button>
      {open && <FolderPicker onPick={onPick} onClose={() => setOpen(false)} />}
    </>
  );
}

function FolderPicker({ onPick, onClose }: { onPick: Props["onPick"]; onClose: () => void }) {
  const [query, setQuery] = useState("");
  const more = useMachine() ? [] : [ADD];
  const typed = query.trim();
  const places = [{ key: NO_PROJECT, name: "No project", folder: "" }, ...usePlaces()];
  const projects = matching(places, typed, ({ name, folder }) => `${name} ${folder}`).map(
    ({ key, name, folder }) => ({
      key,
      icon: folder ? <FolderGit2 /> : <FolderX />,
      label: name,
      aside: folder,
      run: () => onPick(folder),
    }),
  );
  const folders = foldersFor(typed, useFolders(typed)).map((path) => ({
    key: `folder ${path}`,
    icon: <FolderOpen />,
    label: path,
    aside: path === typed && "As typed",
    run: () => onPick(path),
  }));
  return (
    <Picker
      label="Project or folder"
      placeholder="A project's name, or a path such as ~/code"
      empty="No project matches. Begin with / or ~ to give a folder."
      groups={[
        { name: "Folders", options: folders },
        { name: "Projects", options: projects },
        { name: "More", options: matching(more, typed, ({ label }) => label) },
      ]}
      {...{ query, setQuery, onClose }}
    />
  );
}
