import "./jobs/stamp.js";
import "./jobs/read.js";
import "./jobs/hide.js";
import "./jobs/reveal.js";
import "./jobs/detect.js";
import { startTabs } from "./tabs.js";

startTabs();
