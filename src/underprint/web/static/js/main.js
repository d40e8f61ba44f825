import { html } from "./dom.js";
import { startTabs } from "./tabs.js";

try {
  await Promise.all(["stamp", "read", "verify", "hide", "reveal", "detect"].map((job) => import(`./jobs/${job}.js`)));
  startTabs();
} catch (error) {
  const words = "The page did not load. Check that “underprint serve” is still running, and reload.";
  document.querySelector("main").prepend(html("p", { class: "problem", role: "alert" }, words));
  console.error(error);
}
