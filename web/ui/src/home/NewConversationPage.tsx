import "./home.css";

import { MessageSquarePlus } from "lucide-react";
import { Empty } from "../ui/Notices";
import { PageHeader } from "../ui/PageHeader";
import { Starter } from "./Starter";

/** A conversation that is only its composer until the first send. */
export function NewConversationPage() {
  return (
    <>
      <PageHeader title="New conversation" />
      <Empty icon={MessageSquarePlus} title="Say what you need">
        <p>Nothing is created until you send the first message.</p>
      </Empty>
      <div className="unbegun">
        <Starter />
      </div>
    </>
  );
}
