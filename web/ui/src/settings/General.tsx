import { Moon, Sun, SunMoon } from "lucide-react";
import { useState } from "react";
import { prefer, usePreferences } from "../api/preferences";
import { isMac } from "../commands/commands";
import { notificationsWanted, permission } from "../inbox/notifications";
import { useStore } from "../lib/store";
import { theme, width } from "../shell/appearance";
import { Segmented } from "../ui/Segmented";
import { Switch } from "../ui/Switch";
import { report } from "../ui/Toasts";
import { Section, Setting } from "./parts";

export function General() {
  const { enter_steers: steers, auto_archive_on_merge: archives } = usePreferences();
  return (
    <>
      <Section title="Appearance" about="For this browser only.">
        <div className="card">
          <Setting title="Theme" about="System follows your desktop's light or dark mode.">
            <Segmented
              label="Theme"
              value={useStore(theme)}
              onChange={theme.set}
              options={[
                { value: "system", label: "System", icon: SunMoon },
                { value: "light", label: "Light", icon: Sun },
                { value: "dark", label: "Dark", icon: Moon },
              ]}
            />
          </Setting>
          <Setting title="Conversation width" about="Wide gives code and diffs more room.">
            <Segmented
              label="Conversation width"
              value={useStore(width)}
              onChange={width.set}
              options={[
                { value: "reading", label: "Reading" },
                { value: "wide", label: "Wide" },
              ]}
            />
          </Setting>
        </div>
      </Section>
      <Section title="Composer" about="For all your machines.">
        <div className="card">
          <Setting
            title="Enter during a turn"
            about={`A queued message waits for the turn to end; a steering one joins it. ${isMac ? "⌘" : "Ctrl"}+Enter does the other.`}
          >
            <Segmented
              label="Enter during a turn"
              value={steers ? "steers" : "queues"}
              onChange={(to) => prefer({ what: "enter_steers", on: to === "steers" }).catch(report)}
              options={[
                { value: "queues", label: "Queues" },
                { value: "steers", label: "Steers" },
              ]}
            />
          </Setting>
        </div>
      </Section>
      <Section title="Pull requests" about="For all your machines.">
        <div className="card">
          <Setting
            title="Archive on merge"
            about="Archives a conversation when its pull requests are merged, unless it is open or locked."
          >
            <Switch
              label="Archive on merge"
              checked={archives}
              onChange={(on) => prefer({ what: "auto_archive_on_merge", on }).catch(report)}
            />
          </Setting>
        </div>
      </Section>
      <Section
        title="Notifications"
        about="For this browser only, while the dashboard is open in it."
      >
        <div className="card">
          <Notifications />
        </div>
      </Section>
    </>
  );
}

function Notifications() {
  const wanted = useStore(notificationsWanted);
  const [allowed, setAllowed] = useState(permission);
  const change = (on: boolean) => {
    notificationsWanted.set(on);
    if (on && allowed === "default") Notification.requestPermission().then(setAllowed, report);
  };
  return (
    <Setting
      title="Desktop notifications"
      about={
        allowed === "denied"
          ? "The browser blocks them. Allow them in its settings for this address, then reload."
          : "When a conversation that you are not looking at needs you, fails or finishes."
      }
    >
      <Switch
        label="Desktop notifications"
        checked={wanted && allowed === "granted"}
        disabled={allowed === "denied"}
        onChange={change}
      />
    </Setting>
  );
}
