// This file is yours; usecast never overwrites it. `adapter.js` reads it too.

import { defineConfig } from "@playwright/test";
import { installedChromium } from "./usecast_chromium.js";

export default defineConfig({
  // Tests share the system. Use more workers only if no `reset` can disturb another test.
  workers: 1,
  fullyParallel: true,
  // For each call of a definition, beyond the model's timers.
  timeout: 30_000,
  reporter: [["list"], ["junit", { outputFile: "results.xml", includeRetries: true }]],
  use: {
    baseURL: process.env.BASE_URL,
    actionTimeout: 10_000,
    launchOptions: installedChromium(),
  },
});
