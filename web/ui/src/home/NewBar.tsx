import "./home.css";

import { useMutation } from "@tanstack/react-query";
import { ChevronDown, MessageSquarePlus, Plus, SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { call } from "../api/client";
import { useRow } from "../api/queries";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { draftOf } from "../composer/drafts";
import { later, usePrefetch } from "../lib/later";
import { useStore } from "../lib/store";
import { NO_PROJECT } from "../lib/text.logic";
import { jumpTo, useOpenId } from "../routes";
import { IconButton } from "../ui/IconButton";
import { Menu, MenuItem } from "../ui/Menu";
import { report } from "../ui/Toasts";
import { begin, lastFolder, usePicking, type Picking } from "./choices";
import { usePlaces } from "./places";
import { QuickChips } from "./QuickChips";

const OptionsDialog = later(async () => (await import("./OptionsDialog")).OptionsDialog);

/** The split +, which begins a conversation in the project on show, and the chips that say with what. */
export function NewBar() {
  const folder = useFolderOnShow();
  const picking = usePicking(folder, false);
  const [optionsIn, setOptionsIn] = useState<string | null>(null);
  const quick = useMutation({ mutationFn: quickCreate, onError: report });
  const create = () => quick.isPending || quick.mutate(picking);
  const showOptions = () => setOptionsIn(folder);
  const write = () => {
    lastFolder.set(folder);
    navigate("/conversations/new");
  };
  usePrefetch(OptionsDialog);
  useCommand({ id: "conversation.new", run: create });
  useCommand({ id: "conversation.new-options", run: showOptions });
  useCommand({ id: "conversation.draft", run: write });

  return (
    <div className="new-bar">
      <QuickChips picking={picking} />
      <IconButton
        icon={Plus}
        label="New conversation"
        command="conversation.new"
        onClick={create}
      />
      <Menu align="end" trigger={<IconButton icon={ChevronDown} label="More ways to begin" />}>
        <MenuItem
          icon={SlidersHorizontal}
          aside={<Keys command="conversation.new-options" />}
          onClick={showOptions}
        >
          New conversation with options…
        </MenuItem>
        <MenuItem
          icon={MessageSquarePlus}
          aside={<Keys command="conversation.draft" />}
          onClick={write}
        >
          Draft a new conversation
        </MenuItem>
      </Menu>
      {optionsIn !== null && <OptionsDialog from={optionsIn} onClose={() => setOptionsIn(null)} />}
    </div>
  );
}

/** That of the open conversation's project, or else the one last picked. */
function useFolderOnShow(): string {
  const [key, places] = [useRow(useOpenId() ?? "")?.project.key, usePlaces()];
  const last = useStore(lastFolder);
  return key === NO_PROJECT ? "" : (places.find((place) => place.key === key)?.folder ?? last);
}

async function quickCreate({ cwd, picks, forget }: Picking): Promise<void> {
  // For a moment after a move, the chips still have the last project's.
  const { agent, mode } = await call({ type: "defaults", cwd, agent: picks.agent ?? null });
  const tuning = { ...picks.tuning, mode: mode.value };
  const { id } = await begin({ cwd: cwd ?? undefined, agent, tuning });
  // They are the project's own now.
  forget();
  draftOf(id).focus();
  jumpTo(id, {});
}
