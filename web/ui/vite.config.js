import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The content security policy loads fonts from files only.
    assetsInlineLimit: 0,
    // The bundle comes over loopback, where one file is the quickest.
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // Libraries mark modules "use client" for server rendering, which the dashboard does not do.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
