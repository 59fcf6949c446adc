// The tabs of the page, in order. A new view is one module and one row here; the records that it
// reads are listed in formats/html/tables.c.

import { changesView } from "./changes/changes.js";
import { flameView } from "./flame/flame.js";
import { graphView } from "./graph/graph.js";
import { overviewView } from "./overview/overview.js";
import { pipelineView } from "./pipeline/pipeline.js";
import { systemView } from "./system/system.js";
import { tablesView } from "./tables/tables.js";
import { timelineView } from "./timeline/timeline.js";

export const VIEWS = [
  overviewView,
  changesView,
  tablesView,
  timelineView,
  flameView,
  graphView,
  pipelineView,
  systemView,
];
