// Linking a pull request, listing a conversation's, and listing those of a pull request or an issue.

import { useMutation, useQuery } from "@tanstack/react-query";
import { MessagesSquare, RefreshCw } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { call } from "../api/client";
import { fetchRows, useRow } from "../api/queries";
import type { Conversation, PullLink } from "../api/types";
import { TextDialog } from "../conversation/Dialogs";
import { focusAtOnce } from "../lib/keys";
import { matching } from "../lib/match.logic";
import { clean } from "../lib/text.logic";
import { conversationPath } from "../routes";
import { layer, type Linked } from "../shell/layer";
import { IconButton } from "../ui/IconButton";
import { LeadMark, titleOf } from "../ui/Marks";
import { Modal } from "../ui/Modal";
import { Problem, Spinner } from "../ui/Notices";
import { Picker } from "../ui/Picker";
import { Badge } from "./Badge";
import { linkPull, unlinkPull } from "./links";
import { linkAt, nameOf, shown, sourceOf, stateOf } from "./pulls.logic";

const FORMS = "A URL, #42 or owner/repo#42";

interface Props {
  row: Conversation;
  onClose: () => void;
}

export function LinkPullDialog({ row, onClose }: Props) {
  return (
    <TextDialog
      title="Link a pull request"
      description={`${FORMS}, in one of this project's repositories.`}
      label="Pull request"
      value=""
      save={(pull) => linkPull(row.id, pull)}
      onClose={onClose}
    />
  );
}

export function PullsDialog({ row: opened, onClose }: Props) {
  const { id, pulls = [] } = useRow(opened.id) ?? opened;
  const [text, setText] = useState("");
  const change = useMutation({ mutationFn: (work: () => Promise<unknown>) => work() });
  const refresh = () => fetchRows(async () => [await call({ type: "refresh_pulls", id })]);
  const toggle = (link: PullLink) => () =>
    change.mutate(() => (link.unlinked ? linkPull(id, link.url) : unlinkPull(id, link)));
  const [first] = shown(pulls);
  return (
    <Modal
      title="Pull requests"
      description="One that you unlink is not found again by its branch."
      onClose={onClose}
      actions={
        <>
          <button type="button" className="button" onClick={() => change.mutate(refresh)}>
            {change.isPending ? <Spinner /> : <RefreshCw />}
            Refresh
          </button>
          <button type="button" className="button" onClick={onClose}>
            Done
          </button>
        </>
      }
    >
      <form
        className="pull-form"
        onSubmit={(event) => {
          event.preventDefault();
          change.mutate(() => linkPull(id, text).then(() => setText("")));
        }}
      >
        <input
          ref={focusAtOnce}
          className="field grow"
          aria-label="Pull request"
          placeholder={FORMS}
          spellCheck={false}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        <button type="submit" className="button primary" disabled={!text.trim()}>
          Link
        </button>
      </form>
      {change.error && <Problem error={change.error} />}
      {pulls.length === 0 ? (
        <p className="card hint">None is linked yet.</p>
      ) : (
        <ul className="card">
          {pulls.map((link) => (
            <Entry key={link.url} link={link} isShown={link === first} toggle={toggle(link)} />
          ))}
        </ul>
      )}
    </Modal>
  );
}

export function LinkedPicker({ name, filter, onClose }: Linked & { onClose: () => void }) {
  const [query, setQuery] = useState("");
  const { data, error } = useQuery({
    queryKey: ["linked", filter],
    queryFn: () => call({ type: "list", filter }),
    gcTime: 0,
  });
  const options = matching(data?.conversations ?? [], query, titleOf).map((row) => {
    const link = linkAt(row.pulls, filter.pull ?? "");
    return {
      key: row.id,
      icon: <LeadMark row={row} />,
      label: titleOf(row),
      aside: link ? sourceOf(link) : clean(row.project.name),
      run: () => navigate(conversationPath(row.id)),
    };
  });
  return (
    <Picker
      label={`Conversations of ${name}`}
      placeholder={`Go to a conversation of ${name}…`}
      empty={error?.message ?? (data ? "No conversation matches" : "Loading…")}
      groups={[{ name: `Linked to ${name}`, options }]}
      {...{ query, setQuery, onClose }}
    />
  );
}

function Entry(props: { link: PullLink; isShown: boolean; toggle: () => void }) {
  const { link, isShown, toggle } = props;
  const [name, verb] = [clean(nameOf(link)), link.unlinked ? "Relink" : "Unlink"];
  return (
    <li className="entry pull-entry" data-unlinked={link.unlinked}>
      <div className="grow">
        <p className="heading">
          <Badge link={link} />
          <span className="strong truncate">{clean(link.status?.title ?? name)}</span>
        </p>
        <p className="aside wrap">
          {[sourceOf(link), !link.unlinked && stateOf(link), isShown && "shown"]
            .filter(Boolean)
            .join(" · ")}
        </p>
      </div>
      <IconButton
        icon={MessagesSquare}
        label={`Conversations of #${link.number}`}
        onClick={() => layer.set({ is: "linked", name, filter: { pull: link.url } })}
      />
      <button
        type="button"
        className="button"
        aria-label={`${verb} #${link.number}`}
        onClick={toggle}
      >
        {verb}
      </button>
    </li>
  );
}
