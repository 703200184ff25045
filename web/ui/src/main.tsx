import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/inter/wght-italic.css";
import "./ui/base.css";
import "./ui/controls.css";
import "./ui/marks.css";
import "./ui/layers.css";
import "./ui/sheet.css";

import { CSPProvider } from "@base-ui/react/csp-provider";
import { Tooltip } from "@base-ui/react/tooltip";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { start } from "./api/client";
import { followPreferences } from "./api/preferences";
import { follow, queries } from "./api/queries";
import { listenForShortcuts } from "./commands/commands";
import { listenForEscape } from "./commands/escape";
import { returnToInbox } from "./inbox/useInbox";
import { App } from "./shell/App";
import { applyAppearance } from "./shell/appearance";
import { Toasts } from "./ui/Toasts";

follow();
followPreferences();
start();
applyAppearance();
listenForShortcuts();
listenForEscape(returnToInbox);

createRoot(document.getElementById("root")!).render(
  <CSPProvider disableStyleElements>
    <QueryClientProvider client={queries}>
      <Tooltip.Provider>
        <App />
        <Toasts />
      </Tooltip.Provider>
    </QueryClientProvider>
  </CSPProvider>,
);
