import { MessageSquareDashed } from "lucide-react";
import type { Conversation } from "../api/types";
import { draftOf } from "../composer/drafts";
import { isUnbegun, Unwritten } from "../handoff/Unwritten";
import { agentNames, clean, NO_PROJECT } from "../lib/text.logic";
import { drivable } from "../remote/machine";
import { Empty } from "../ui/Notices";

const OPENERS = [
  "Explain how this project is laid out",
  "Review my uncommitted changes",
  "Run the tests and fix what fails",
];

/** A conversation in which nothing has been said, with a few ways to begin. */
export function Blank({ conversation }: { conversation: Conversation }) {
  const { id, machine, harness, project } = conversation;
  if (isUnbegun(conversation)) return <Unwritten conversation={conversation} />;
  if (!drivable(conversation)) {
    return (
      <Empty icon={MessageSquareDashed} title="No messages yet">
        <p>They appear here as they are written on {machine}.</p>
      </Empty>
    );
  }
  const inProject = project.key !== NO_PROJECT;
  const begin = (opener: string) => {
    const draft = draftOf(id);
    const { text } = draft.contents.get();
    draft.edit({ text: text && !OPENERS.includes(text) ? `${text}\n${opener}` : opener });
    draft.focus();
  };
  return (
    <Empty icon={MessageSquareDashed} title={`What should ${agentNames[harness]} do?`}>
      <p>
        {inProject && `It works in ${clean(project.name)}. `}Type <code>@</code> to mention a file,{" "}
        <code>/</code> for commands, or <code>!</code> to run one yourself.
      </p>
      {inProject && (
        <div className="openers">
          {OPENERS.map((opener) => (
            <button key={opener} type="button" className="button" onClick={() => begin(opener)}>
              {opener}
            </button>
          ))}
        </div>
      )}
    </Empty>
  );
}
