const TERMS = [
  [
    "Fresh summary",
    "A model condenses the conversation, in parts if it is huge. The new agent reads that, says where things stand, and waits for you.",
  ],
  [
    "Fast summary",
    "Lists your prompts, the files changed and the tools used. It is instant, and no model writes it.",
  ],
  [
    "Agent handoff",
    "An author writes down the objective, what is done, decisions, dead ends and open work, and the new agent goes on from there. If that fails, a summary takes its place.",
  ],
  [
    "Exact copy",
    "The agent remembers everything, so the copy's context is as full as the original's.",
  ],
  ["Focus", "Tells the author what matters most. It is no request to the new agent."],
  ["Project", "Where the new conversation is listed, whichever folder it works in."],
  ["Launch model", "What the new conversation runs on."],
  [
    "Author",
    "An external author reads the transcript, has no tools, and leaves this conversation as it is. This conversation's own agent knows more, but must be running, and spends a turn.",
  ],
  ["Authoring model", "What writes the summary or document. A small one often does."],
  ["Hold", "Starts the agent and sends it nothing, so that you can read the document first."],
];

/** What each of the Continue dialog's options means. */
export function Help({ id }: { id: string }) {
  return (
    <dl id={id} className="card continue-help" ref={reveal}>
      {TERMS.map(([term, meaning]) => (
        <div key={term}>
          <dt>{term}</dt>
          <dd>{meaning}</dd>
        </div>
      ))}
    </dl>
  );
}

function reveal(list: HTMLElement | null): void {
  list?.scrollIntoView({ block: "start" });
}
