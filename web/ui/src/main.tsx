import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/inter/wght-italic.css";
import "./ui/base.css";
import "./ui/controls.css";

import { CSPProvider } from "@base-ui/react/csp-provider";
import { Tooltip } from "@base-ui/react/tooltip";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { start } from "./api/client";
import { follow, queries } from "./api/queries";
import { App } from "./shell/App";
import { Toasts } from "./ui/Toasts";

follow();
start();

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
