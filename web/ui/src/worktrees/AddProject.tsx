// Adding a project: a folder that is here, or a repository to clone.

import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { call } from "../api/client";
import { lastFolder } from "../home/choices";
import { useFolders } from "../home/places";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { Segmented } from "../ui/Segmented";
import { tell } from "../ui/Toasts";

/** The project becomes the one in which the next conversation begins. */
export function AddProject({ onClose }: { onClose: () => void }) {
  const [way, setWay] = useState<"folder" | "clone">("folder");
  const [url, setUrl] = useState("");
  const [folder, setFolder] = useState("");
  const [completions, list, form] = [useFolders(folder), useId(), useId()];
  const cloning = way === "clone";
  const { mutate, reset, isPending, error } = useMutation({
    mutationFn: () =>
      cloning
        ? call({ type: "clone_project", url, into: folder.trim() || null })
        : call({ type: "add_project", folder: folder.trim() }),
    onSuccess: (added) => {
      lastFolder.set(added.folder ?? "");
      tell(`Added ${added.name}`);
      onClose();
    },
  });
  return (
    <Modal
      title="Add a project"
      description="A folder in which an agent has worked is listed by itself."
      busy={isPending}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="submit"
          form={form}
          className="button primary"
          disabled={isPending || !(cloning ? url : folder).trim()}
        >
          {isPending && <Spinner />}
          {cloning ? "Clone" : "Add"}
        </button>
      }
    >
      <div>
        <Segmented
          label="From"
          value={way}
          options={[
            { value: "folder", label: "A folder" },
            { value: "clone", label: "A repository to clone" },
          ]}
          onChange={(to) => {
            if (isPending) return;
            setWay(to);
            reset();
          }}
        />
      </div>
      <form
        id={form}
        className="fields"
        onSubmit={(event) => {
          event.preventDefault();
          mutate();
        }}
      >
        {cloning && (
          <label className="labelled">
            URL
            <input
              className="field"
              placeholder="git@github.com:owner/name.git"
              spellCheck={false}
              value={url}
              onChange={({ target }) => setUrl(target.value)}
            />
          </label>
        )}
        <label className="labelled">
          Folder
          <input
            className="field"
            list={list}
            placeholder={cloning ? "A new one in ~/Projects" : "~/code/name"}
            spellCheck={false}
            value={folder}
            onChange={({ target }) => setFolder(target.value)}
          />
        </label>
        <datalist id={list}>
          {completions.map((path) => (
            <option key={path}>{path}</option>
          ))}
        </datalist>
      </form>
      {error && <Problem error={error} />}
    </Modal>
  );
}
