// Commit, Push and Open pull request.

import { GitCommitHorizontal, GitPullRequestArrow, Upload, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { call } from "../api/client";
import { refresh } from "../api/queries";
import type { Conversation, Outgoing } from "../api/types";
import { useCommand } from "../commands/commands";
import { clean, count } from "../lib/text.logic";
import { openFrom } from "../pulls/pulls.logic";
import { TaskDialog } from "../ui/FormDialog";
import { titleOf } from "../ui/Marks";
import { Callout } from "../ui/Notices";
import { Select } from "../ui/Select";
import { pathOf } from "./files.logic";
import { Names } from "./Revert";
import { useDiff } from "./state";

interface Props {
  conversation: Conversation;
  repository: Outgoing;
  /** Chooses among several repositories. */
  chooser: ReactNode;
  onClose: () => void;
}

export function Publishing(props: { conversation: Conversation; outgoing: Outgoing[] }) {
  const { conversation, outgoing } = props;
  const [step, setStep] = useState<keyof typeof steps | null>(null);
  const [folder, setFolder] = useState<string>();
  const begin = (which: keyof typeof steps) => () => {
    void refresh(["changes", conversation.id]);
    setFolder(outgoing.find(steps[which].isDue)?.folder);
    setStep(which);
  };
  const hasRemote = outgoing.some(({ target }) => target !== null);
  const offered = { commit: true, push: hasRemote, pull: hasRemote && outgoing.length === 1 };
  useCommand({ id: "review.commit", run: begin("commit") });
  useCommand({ id: "review.push", run: begin("push"), when: offered.push });
  useCommand({ id: "review.pull", run: begin("pull"), when: offered.pull });

  const repository = outgoing.find((one) => one.folder === folder) ?? outgoing[0];
  const chooser = repository && outgoing.length > 1 && (
    <Select
      label="Repository"
      value={repository.folder}
      options={outgoing.map((one) => ({ value: one.folder, label: one.folder }))}
      onChange={setFolder}
    />
  );
  const Dialog = step && steps[step].Dialog;
  return (
    <>
      {(["commit", "push", "pull"] as const).map((which) => {
        const { label, icon: Icon } = steps[which];
        return (
          offered[which] && (
            <button
              key={which}
              type="button"
              className="button publish"
              aria-label={`${label}…`}
              onClick={begin(which)}
            >
              <Icon />
              <span>{label}</span>
            </button>
          )
        );
      })}
      {Dialog && repository && (
        <Dialog {...{ conversation, repository, chooser }} onClose={() => setStep(null)} />
      )}
    </>
  );
}

function CommitDialog({ conversation: { id }, repository, chooser, onClose }: Props) {
  const { folder, branch, dirty } = repository;
  const [message, setMessage] = useState("");
  const [isStagedOnly, setStagedOnly] = useState(false);
  const staged = isStagedOnly && repository.staged > 0;
  const files = useDiff(id, { is: "uncommitted" }).data?.files;
  return (
    <TaskDialog
      title="Commit"
      button="Commit"
      description={`Commits on ${clean(branch ?? "a detached HEAD")}, with your git identity and hooks.`}
      ready={dirty && message.trim() !== ""}
      run={() => call({ type: "commit", id, folder, message, staged })}
      onClose={onClose}
    >
      {chooser}
      <label className="labelled">
        Message
        <textarea
          ref={focusSoon}
          className="field"
          rows={3}
          value={message}
          onChange={({ target }) => setMessage(target.value)}
        />
      </label>
      {repository.staged > 0 && (
        <Check checked={staged} onChange={setStagedOnly}>
          Only what is staged ({count(repository.staged, "file")})
        </Check>
      )}
      {files && !staged && (
        <Names
          names={files.filter((file) => file.folder === folder).map((file) => pathOf(file))}
          none="There is nothing to commit."
        />
      )}
    </TaskDialog>
  );
}

function PushDialog({ conversation: { id }, repository, chooser, onClose }: Props) {
  const { folder, branch, target, unpushed } = repository;
  return (
    <TaskDialog
      title="Push"
      button="Push"
      description={
        branch && target
          ? clean(`Pushes ${branch} to ${target}, never by force.`)
          : "This repository has no remote, or is on no branch."
      }
      ready={unpushed.length > 0}
      run={() => call({ type: "push", id, folder })}
      onClose={onClose}
    >
      {chooser}
      <Names names={unpushed} none="There are no commits to push." />
      <LeftOut repository={repository} />
    </TaskDialog>
  );
}

function PullDialog({ conversation, repository, onClose }: Props) {
  const { id } = conversation;
  const { folder, branch, default_branch: usual, unpushed, commits } = repository;
  const [title, setTitle] = useState(commits.length === 1 ? commits[0]! : titleOf(conversation));
  const [body, setBody] = useState("");
  const [base, setBase] = useState(usual ?? "");
  const [draft, setDraft] = useState(false);
  const existing = base.trim() === usual && openFrom(conversation.pulls, branch);
  const obstacle = existing
    ? `#${existing.number} is already open from this branch. Push adds your new commits to it.`
    : branch === base.trim()
      ? "A pull request needs a branch other than its base."
      : commits.length === 0 && "The branch has no commits of its own yet. Commit first.";
  const open = async () => {
    if (unpushed.length > 0) await call({ type: "push", id, folder });
    const pull = await call({ type: "create_pull", id, title, body, draft, base: base || null });
    return `Opened pull request #${pull.number}.`;
  };
  const pushes = unpushed.length > 0 ? `, after pushing ${count(unpushed.length, "commit")}` : "";
  return (
    <TaskDialog
      title="Open pull request"
      button="Open pull request"
      description={`Opens it from ${clean(branch ?? "")} with your own sign-in${pushes}.`}
      ready={!obstacle && title.trim() !== ""}
      run={open}
      onClose={onClose}
    >
      {obstacle ? <Callout warning>{obstacle}</Callout> : <LeftOut repository={repository} />}
      <label className="labelled">
        Title
        <input className="field" value={title} onChange={({ target }) => setTitle(target.value)} />
      </label>
      <label className="labelled">
        Description
        <textarea
          className="field"
          rows={4}
          value={body}
          onChange={({ target }) => setBody(target.value)}
        />
      </label>
      <label className="labelled">
        Base branch
        <input className="field" value={base} onChange={({ target }) => setBase(target.value)} />
      </label>
      <Check checked={draft} onChange={setDraft}>
        Draft
      </Check>
    </TaskDialog>
  );
}

function Check(props: { checked: boolean; onChange: (on: boolean) => void; children: ReactNode }) {
  const { checked, onChange, children } = props;
  return (
    <label className="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
      />
      {children}
    </label>
  );
}

function LeftOut({ repository }: { repository: Outgoing }) {
  return repository.dirty && <Callout>Uncommitted changes are not included.</Callout>;
}

/** A dialog places the focus itself as it opens. */
function focusSoon(field: HTMLElement | null): void {
  requestAnimationFrame(() => requestAnimationFrame(() => field?.focus()));
}

const steps = {
  commit: {
    label: "Commit",
    icon: GitCommitHorizontal,
    Dialog: CommitDialog,
    isDue: (one) => one.dirty,
  },
  push: {
    label: "Push",
    icon: Upload,
    Dialog: PushDialog,
    isDue: (one) => one.unpushed.length > 0,
  },
  pull: {
    label: "Open pull request",
    icon: GitPullRequestArrow,
    Dialog: PullDialog,
    isDue: () => true,
  },
} satisfies Record<
  string,
  {
    label: string;
    icon: LucideIcon;
    Dialog: (props: Props) => ReactNode;
    isDue: (one: Outgoing) => boolean;
  }
>;
