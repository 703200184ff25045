// pan's own worktrees on this machine, and cleaning them up.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { GitBranch, SquareTerminal, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { call, onEvent } from "../api/client";
import { known, refresh } from "../api/queries";
import type { Worktree } from "../api/types";
import { useStore } from "../lib/store";
import { clean, count } from "../lib/text.logic";
import { PullBadge } from "../pulls/Badge";
import { conversationPath } from "../routes";
import { openShell } from "../terminal/shells";
import { IconButton } from "../ui/IconButton";
import { titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { Loading, Problem, Spinner } from "../ui/Notices";
import { report, tell } from "../ui/Toasts";

const KEY = ["worktrees"];
const MOST_NAMED = 12;

export function Worktrees() {
  // Archiving a conversation frees its worktree, and so does closing the last terminal there.
  const standing = useStore(known, (all) => all.filter(({ row }) => !row.archived).length);
  const { data, error, refetch } = useQuery({
    queryKey: [...KEY, standing],
    placeholderData: keepPreviousData,
    queryFn: () => call({ type: "worktrees" }),
    staleTime: 0,
  });
  useEffect(() => onEvent(({ type }) => /^(reset|terminals)$/.test(type) && void refresh(KEY)), []);
  const [doomed, setDoomed] = useState<Worktree[] | null>(null);
  const free = data?.filter(({ kept }) => !kept) ?? [];
  return (
    <section aria-label="Worktrees">
      <h2>Worktrees</h2>
      <div className="lede">
        <p className="muted grow">
          One can go once its conversations are archived and its work is committed. Its branch
          stays.
        </p>
        <button
          type="button"
          className="button"
          disabled={free.length === 0}
          onClick={() => setDoomed(free)}
        >
          Clean up…
        </button>
      </div>
      {error && <Problem error={error} retry={refetch} />}
      {!data ? (
        !error && <Loading />
      ) : data.length === 0 ? (
        <p className="card hint">None. Choose New worktree when you begin a conversation.</p>
      ) : (
        <ul className="card">
          {data.map((worktree) => (
            <Entry key={worktree.folder} {...worktree} onRemove={() => setDoomed([worktree])} />
          ))}
        </ul>
      )}
      {doomed && <Cleanup worktrees={doomed} onClose={() => setDoomed(null)} />}
    </section>
  );
}

function Entry(props: Worktree & { onRemove: () => void }) {
  const { folder, branch, project, conversations, kept, ignored, onRemove } = props;
  const [first] = conversations;
  const rows = useStore(known);
  const pulls = conversations.flatMap(
    (it) => (rows.find(({ row }) => row.id === it.id)?.row ?? it).pulls ?? [],
  );
  const spare = ignored.length > 0 ? "Unused, with ignored files" : "Unused";
  return (
    <li className="entry checkout">
      <span className="tile">
        <GitBranch />
      </span>
      <div className="grow">
        <p className="heading">
          <span className="strong truncate" title={clean(folder)}>
            {clean(branch)}
          </span>
          <PullBadge pulls={pulls} worktree />
        </p>
        <p className="aside truncate">
          {clean(project)}
          {first && " · "}
          {first && <Link href={conversationPath(first.id)}>{titleOf(first)}</Link>}
          {conversations.length > 1 && ` and ${conversations.length - 1} more`}
        </p>
      </div>
      <span className="aside verdict">{kept ? `Kept: ${clean(kept)}` : spare}</span>
      <div className="tools">
        <IconButton
          icon={SquareTerminal}
          label="Open a terminal"
          onClick={() => openShell({ cwd: folder })}
        />
        <IconButton icon={Trash2} label="Remove…" disabled={kept !== null} onClick={onRemove} />
      </div>
    </li>
  );
}

/** One that holds ignored files goes only if the user ticks it. */
function Cleanup({ worktrees, onClose }: { worktrees: Worktree[]; onClose: () => void }) {
  const [chosen, setChosen] = useState(worktrees.filter(({ ignored }) => ignored.length === 0));
  const { mutate, isPending } = useMutation({
    mutationFn: async () => {
      let removed = 0;
      for (const { folder, ignored } of chosen)
        // oxlint-disable-next-line no-await-in-loop -- The node removes one at a time.
        if (await call({ type: "remove_worktree", folder, ignored }).catch(report)) removed += 1;
      if (removed > 0) tell(`Removed ${count(removed, "worktree")}`);
      await refresh(KEY);
      onClose();
    },
  });
  return (
    <Modal
      title="Clean up worktrees"
      description="Their folders are deleted. Their branches and commits stay."
      busy={isPending}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="button"
          className="button danger"
          disabled={isPending || chosen.length === 0}
          onClick={() => mutate()}
        >
          {isPending && <Spinner />}
          Remove {count(chosen.length, "worktree")}
        </button>
      }
    >
      {worktrees.map((worktree) => (
        <label key={worktree.folder} className="check doomed">
          <input
            type="checkbox"
            checked={chosen.includes(worktree)}
            onChange={({ target }) =>
              setChosen(
                target.checked ? [...chosen, worktree] : chosen.filter((it) => it !== worktree),
              )
            }
          />
          <span className="grow">
            {clean(worktree.branch)} <span className="aside">{clean(worktree.project)}</span>
            {worktree.ignored.length > 0 && <Ignored paths={worktree.ignored} />}
          </span>
        </label>
      ))}
    </Modal>
  );
}

function Ignored({ paths }: { paths: string[] }) {
  return (
    <span className="second-line loses">
      Also deletes what git ignores: {clean(paths.slice(0, MOST_NAMED).join(", "))}
      {paths.length > MOST_NAMED && ` and ${paths.length - MOST_NAMED} more`}
    </span>
  );
}
