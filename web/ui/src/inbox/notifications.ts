// Desktop notifications, which each browser allows for itself.

import { navigate } from "wouter/use-browser-location";
import type { Conversation } from "../api/types";
import { stateLabel } from "../lib/state.logic";
import { stored } from "../lib/store";
import { clean } from "../lib/text.logic";
import { conversationPath } from "../routes";
import { titleOf } from "../ui/Marks";

export const notificationsWanted = stored("pan.notifications", true);

/** The browser's word on it. One that has no notifications denies them. */
export function permission(): NotificationPermission {
  return "Notification" in window ? Notification.permission : "denied";
}

/** Says what a conversation needs, if that is wanted and allowed; a click opens it. */
export function announce(row: Conversation): void {
  if (!notificationsWanted.get() || permission() !== "granted") return;
  const body = clean([stateLabel(row), row.project.name, row.machine].join(" · "));
  try {
    // The tag makes one notification of those from several tabs.
    const notice = new Notification(titleOf(row), {
      body,
      tag: `${row.id} ${row.state} ${row.version}`,
    });
    notice.addEventListener("click", () => {
      focus();
      navigate(conversationPath(row.id));
      notice.close();
    });
  } catch {
    // Chrome on Android allows them to service workers only.
  }
}
