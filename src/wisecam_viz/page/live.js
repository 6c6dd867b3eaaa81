"use strict";
const $ = (id) => document.getElementById(id);
let link, state = {}, shownStamp = 0, pressed = null;

const order = (...words) => link.readyState === WebSocket.OPEN && link.send(JSON.stringify(words));

// The page's query holds the token, if there is one.
function connect() {
  link = new WebSocket(new URL(`live${location.search}`, location.href.replace(/^http/, "ws")));
  link.onmessage = ({ data }) => (typeof data === "string" ? showState(JSON.parse(data)) : showFrame(data));
  link.onclose = () => {
    $("state").textContent = $("state").className = "disconnected";
    document.body.classList.add("stale");
    if (!document.hidden) setTimeout(reconnect, 1500);
  };
}
const reconnect = () => link.readyState === WebSocket.CLOSED && !document.hidden && connect();
// A hidden tab is not watching, so the camera need not draw for it.
document.addEventListener("visibilitychange", () => (document.hidden ? link.close() : reconnect()));

function showFrame(jpeg) {
  const before = $("video").src;
  $("video").src = URL.createObjectURL(jpeg);
  URL.revokeObjectURL(before);
  shownStamp = state.stamp;
}

function showState(next) {
  state = next;
  document.body.classList.toggle("stale", !state.stamp);
  $("state").textContent = $("state").className = state.state;
  $("troubles").textContent = state.troubles.join("; ");
  $("pause").textContent = state.paused ? "Resume" : "Pause";
  $("pause").setAttribute("aria-pressed", state.paused);
  if (state.economy !== null && document.activeElement !== $("economy")) $("economy").value = state.economy;
  if (state.travel && state.view) showPanorama(state);
  if (state.usage.length) showUsage(state.usage);
}

// Pan is positive to the left and tilt upward, so both are negated for the screen.
function showPanorama({ travel: [right, left, down, up], view: [wide, tall], gaze: [pan, tilt], trail }) {
  const place = (id, sides) => ["x", "y", "width", "height"].forEach((name, i) => $(id).setAttribute(name, sides[i]));
  const whole = [-left - wide / 2, -up - tall / 2, left - right + wide, up - down + tall];
  $("panorama").setAttribute("viewBox", [whole[0] - 3, whole[1] - 3, whole[2] + 6, whole[3] + 6].join(" "));
  place("travel", whole);
  place("view", [-pan - wide / 2, -tilt - tall / 2, wide, tall]);
  $("trail").setAttribute("points", trail.map(([p, t]) => `${-p},${-t}`).join(" "));
}

function showUsage(usage) {
  const [first, last] = [usage[0], usage.at(-1)], span = Math.max(-first[0], 1);
  for (const [name, column] of [["joules", 1], ["moves", 2]]) {
    const rise = Math.max(last[column] - first[column], 1);
    const points = usage.map((row) => `${100 + (100 * row[0]) / span},${94 - (88 * (row[column] - first[column])) / rise}`);
    $(`${name}-line`).setAttribute("points", points.join(" "));
  }
  $("joules").value = `${last[1].toFixed(1)} J`;
  $("moves").value = last[2];
  $("since").textContent = span < 120 ? `${span} s ago` : `${Math.round(span / 60)} min ago`;
}

function shareOf(event) {
  const { left, top, width, height } = $("video").getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
}

function boxTo(event) {
  const [[x0, y0], [x1, y1]] = [pressed.at, shareOf(event)];
  return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
}

$("stage").onpointerdown = (event) => {
  pressed = { at: shareOf(event) };
  $("stage").setPointerCapture(event.pointerId);
};
$("stage").onpointermove = (event) => {
  if (!pressed) return;
  boxTo(event).forEach((share, i) => ($("drawn").style[["left", "top", "width", "height"][i]] = `${100 * share}%`));
  $("drawn").hidden = false;
};
$("stage").onpointerup = (event) => {
  if (!pressed) return;
  const box = boxTo(event), dragged = Math.min(box[2], box[3]) > 0.025;
  order("select", shownStamp, ...(dragged ? box : [...shareOf(event), 0, 0]));
  $("stage").onpointercancel();
};
$("stage").onpointercancel = () => {
  pressed = null;
  $("drawn").hidden = true;
};
$("pause").onclick = () => order("pause", state.paused ? 0 : 1);
$("home").onclick = () => order("home");
$("economy").onchange = () => order("economy", $("economy").valueAsNumber);
for (const button of document.querySelectorAll("[data-nudge]")) {
  button.onclick = () => order("nudge", ...button.dataset.nudge.split(",").map(Number));
}

async function listClips() {
  if (document.hidden) return;
  const names = await fetch(`clips${location.search}`).then((reply) => reply.json()).catch(() => []);
  $("visits").hidden = !names.length;
  $("clips").replaceChildren(...names.map((name) => {
    const item = document.createElement("li"), anchor = item.appendChild(document.createElement("a"));
    anchor.href = `clips/${encodeURIComponent(name)}${location.search}`;
    anchor.textContent = name.replace(/^wisecam_visit_(.{10})_(..)-(..)-(..).*/, "$1 $2:$3:$4");
    return item;
  }));
}

connect();
listClips();
setInterval(listClips, 5000);
