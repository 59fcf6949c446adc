import { buildModel } from "./model/model.js";
import { unpackData } from "./model/unpack.js";
import { startShell } from "./shell.js";
import { h } from "./ui/dom.js";
import { followFile } from "./ui/live.js";
import { VIEWS } from "./views/views.js";

unpackData().then(
  (data) => {
    startShell(buildModel(data), VIEWS);
    followFile();
  },
  () =>
    document.body.append(
      h("p.empty", "This report cannot be read. The file may have been cut short."),
    ),
);
