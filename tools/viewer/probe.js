// Runs first. In the frame of ui/live.js it tells the revision, and spares reading the rest.
if (window.name === "tracelines-probe" && parent !== window) {
  parent.postMessage({ revision: document.getElementById("revision")?.title }, "*");
  stop();
}
