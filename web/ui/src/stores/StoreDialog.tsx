// Adding a store, or recovering from a store or a member. Each first shows what will be shared.

import { useState } from "react";
import { call } from "../api/client";
import type { Status, StoreAccess } from "../api/types";
import { count } from "../lib/text.logic";
import { Review } from "../machines/Sharing";
import { TaskDialog } from "../ui/FormDialog";
import { PlaceFields } from "./PlaceFields";
import { access, countWords, nowhere, WORDS } from "./stores.logic";

interface Props {
  node: Status;
  purpose: keyof typeof purposes;
  onDone: () => void;
  onClose: () => void;
}

const purposes = {
  add: {
    title: "Add a store",
    description:
      "An empty folder that another tool syncs, or a place in an S3 bucket. Only encrypted files go there.",
    label: "Folder or bucket",
    placeholder: "~/Dropbox/pan or s3://bucket/pan",
    button: "Add",
    run: async (where: StoreAccess) => {
      const { name } = await call({ type: "set_up_store", access: where, name: null });
      return `Added ${name}.`;
    },
  },
  recover: {
    title: "Recover with a phrase",
    description: "This machine joins the vault that the phrase belongs to, and gets all of it.",
    label: "Store, keeper or machine",
    placeholder: "~/Dropbox/pan, s3://bucket/pan or host:port",
    button: "Recover",
    run: async (from: StoreAccess, phrase: string) => {
      const { conversations } = await call({ type: "recover", from, phrase });
      return `Recovered. This machine has ${count(conversations, "conversation")}.`;
    },
  },
};

export function StoreDialog({ node, purpose, onDone, onClose }: Props) {
  const { title, description, label, placeholder, button, run } = purposes[purpose];
  const [reviewed, setReviewed] = useState(node.conversations === 0 && !node.progress.length);
  const [place, setPlace] = useState(nowhere);
  const [phrase, setPhrase] = useState("");
  const where = access(place);
  const words = countWords(phrase);

  if (!reviewed) {
    const next = () => setReviewed(true);
    return <Review node={node} title={title} next="Next" onNext={next} onClose={onClose} />;
  }
  return (
    <TaskDialog
      {...{ title, description, button, onDone, onClose }}
      ready={Boolean(where) && (purpose === "add" || words > 0)}
      run={() => run(where!, phrase)}
    >
      <PlaceFields {...{ label, placeholder, place }} onChange={setPlace} />
      {purpose === "recover" && (
        <>
          <label className="labelled">
            Recovery phrase
            <textarea
              className="field"
              rows={4}
              autoComplete="off"
              autoCapitalize="none"
              spellCheck={false}
              value={phrase}
              onChange={({ target }) => setPhrase(target.value)}
            />
          </label>
          <p className="aside">
            {words} of {WORDS} words
          </p>
        </>
      )}
    </TaskDialog>
  );
}
