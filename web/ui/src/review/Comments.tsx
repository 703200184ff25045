// Writing comments on lines, and sending them all as one message.

import { useMutation } from "@tanstack/react-query";
import { MessageSquare, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import { count } from "../lib/text.logic";
import { IconButton } from "../ui/IconButton";
import { Modal } from "../ui/Modal";
import { Problem } from "../ui/Notices";
import { tell } from "../ui/Toasts";
import { placeOf, reviewMessage, written, type Comment } from "./comments.logic";
import { visible } from "./lines.logic";
import { changeComments, useComments } from "./state";

/** The comment that takes the focus when it is next drawn. */
let begun: string | undefined;

export function addComment(id: string, place: Omit<Comment, "text">): void {
  begun = place.key;
  changeComments(id, (all) => [
    ...all.filter(({ key, text }) => key !== place.key && text.trim()),
    all.find(({ key }) => key === place.key) ?? { ...place, text: "" },
  ]);
}

/** A comment, which is kept as it is typed. */
export function CommentBox({ id, comment }: { id: string; comment: Comment }) {
  const isIt = ({ key }: Comment) => key === comment.key;
  const remove = () => changeComments(id, (all) => all.filter((one) => !isIt(one)));
  const write = (text: string) =>
    changeComments(id, (all) => all.map((one) => (isIt(one) ? { ...one, text } : one)));
  const focus = (field: HTMLTextAreaElement | null) => {
    if (!field || begun !== comment.key) return;
    begun = undefined;
    field.focus();
  };
  return (
    <div className="line-comment">
      <textarea
        ref={focus}
        className="field"
        aria-label={`Comment on ${placeOf(comment)}`}
        placeholder="Tell the agent what to change here"
        value={comment.text}
        onChange={({ target }) => write(target.value)}
        onKeyDown={(event) => {
          const isDone = event.key === "Enter" && (event.ctrlKey || event.metaKey);
          if ((event.key !== "Escape" && !isDone) || event.nativeEvent.isComposing) return;
          event.preventDefault();
          event.currentTarget.blur();
          if (!comment.text.trim()) remove();
        }}
      />
      <IconButton icon={Trash2} label="Remove the comment" onClick={remove} />
    </div>
  );
}

/** Counts the comments, whichever diff each was made in. */
export function CommentBar({ id, onSent }: { id: string; onSent: () => void }) {
  const comments = written(useComments(id));
  const [isOpen, setOpen] = useState(false);
  const discard = () => {
    changeComments(id, () => []);
    const restore = () => changeComments(id, (since) => [...comments, ...since]);
    tell(`Discarded ${count(comments.length, "comment")}.`, { label: "Undo", run: restore });
  };
  return (
    <>
      {comments.length > 0 && (
        <footer className="review-bar">
          <MessageSquare />
          <span className="grow">{count(comments.length, "comment")}</span>
          <button type="button" className="button quiet" onClick={discard}>
            Discard
          </button>
          <button type="button" className="button primary" onClick={() => setOpen(true)}>
            Send to the agent…
          </button>
        </footer>
      )}
      {isOpen && <SendDialog id={id} onSent={onSent} onClose={() => setOpen(false)} />}
    </>
  );
}

function SendDialog(props: { id: string; onSent: () => void; onClose: () => void }) {
  const { id, onSent, onClose } = props;
  const comments = useComments(id);
  const [summary, setSummary] = useState("");
  const send = useMutation({
    mutationFn: () => {
      const message = { text: reviewMessage(comments, summary), attachments: [] };
      return call({ type: "send", id, message, steer: false });
    },
    onSuccess: () => {
      changeComments(id, () => []);
      onSent();
    },
  });
  return (
    <Modal
      title="Send the review"
      description="The comments go to the agent as one message, each with its file and line."
      busy={send.isPending}
      onClose={onClose}
      cancellable
      actions={
        <button
          type="button"
          className="button primary"
          disabled={written(comments).length === 0 || send.isPending}
          onClick={() => send.mutate()}
        >
          Send
        </button>
      }
    >
      {comments.map((comment) => (
        <div key={comment.key} className="labelled sent-comment">
          <span className="truncate">{visible(placeOf(comment))}</span>
          <code className="truncate muted">{comment.code.trim()}</code>
          <CommentBox id={id} comment={comment} />
        </div>
      ))}
      <label className="labelled">
        Anything else
        <textarea
          className="field"
          value={summary}
          onChange={({ target }) => setSummary(target.value)}
        />
      </label>
      {send.error && <Problem error={send.error} />}
    </Modal>
  );
}
