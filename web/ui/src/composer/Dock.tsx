import type { Conversation } from "../api/types";
import { Footer } from "../conversation/Footer";

export function Dock({ conversation }: { conversation: Conversation }) {
  return <Footer conversation={conversation} />;
}
