import "./home.css";

import { useMutation } from "@tanstack/react-query";
import { ChevronDown, MessageSquarePlus, Plus, SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { call } from "../api/client";
import { known } from "../api/queries";
import { useCommand } from "../commands/commands";
import { Keys } from "../commands/Keys";
import { draftOf } from "../composer/drafts";
import { NO_PROJECT } from "../lib/text.logic";
import { jumpTo, useOpenId } from "../routes";
import { IconButton } from "../ui/IconButton";
import { Menu, MenuItem } from "../ui/Menu";
import { report } from "../ui/Toasts";
import { begin, lastFolder } from "./choices";
import { OptionsDialog } from "./OptionsDialog";
import { usePlaces } from "./places";

/** The split +: a conversation at once, or one with options. Both begin in the project on show. */
export function NewButton() {
  const [openId, places] = [useOpenId(), usePlaces()];
  const [optionsIn, setOptionsIn] = useState<string | null>(null);
  const folderNow = () => {
    const key = known.get().find(({ row }) => row.id === openId)?.row.project.key;
    if (key === NO_PROJECT) return "";
    return places.find((place) => place.key === key)?.folder ?? lastFolder.get();
  };
  const quick = useMutation({ mutationFn: quickCreate, onError: report });
  const create = () => quick.isPending || quick.mutate(folderNow());
  const showOptions = () => setOptionsIn(folderNow());
  const write = () => {
    lastFolder.set(folderNow());
    navigate("/conversations/new");
  };
  useCommand({ id: "conversation.new", run: create });
  useCommand({ id: "conversation.new-options", run: showOptions });
  useCommand({ id: "conversation.draft", run: write });

  return (
    <div className="split">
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

async function quickCreate(folder: string): Promise<void> {
  const cwd = folder || undefined;
  const { agent, mode } = await call({ type: "defaults", cwd: cwd ?? null, agent: null });
  const { id } = await begin({ cwd, agent, tuning: { mode: mode.value } });
  draftOf(id).focus();
  jumpTo(id, {});
}
