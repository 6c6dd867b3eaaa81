"use strict";
const $ = (id) => document.getElementById(id);
// The server speaks at least every other second. A link that falls silent, as WiFi does, is not closed for minutes.
const SILENT_AFTER = 3500;
const CONTROLS = { select: "The choice", pause: "Pause or Resume", home: "Home", nudge: "The turn", economy: "Economy" };
let link = null, state = {}, shownStamp = 0, pressed = null, sliding = false, silence, retry, noticeEnds;
const unanswered = {};

function notify(text) {
  $("notice").textContent = text;
  clearTimeout(noticeEnds);
  noticeEnds = setTimeout(() => ($("notice").textContent = ""), 10000);
}

function send(name, fields = {}) {
  if (link?.readyState !== WebSocket.OPEN) return notify(`${CONTROLS[name]} was not sent: there is no connection`);
  link.send(JSON.stringify({ kind: name, ...fields }));
  unanswered[name] ??= setTimeout(() => settle(name, "got no answer, and may not have been carried out"), SILENT_AFTER);
}

function settle(name, trouble) {
  clearTimeout(unanswered[name]);
  delete unanswered[name];
  notify(trouble && `${CONTROLS[name]} ${trouble}`);
}

// The page's query holds the token, if there is one.
function connect() {
  if (link || document.hidden) return;
  link = new WebSocket(new URL(`live${location.search}`, location.href.replace(/^http/, "ws")));
  link.onmessage = ({ data }) => {
    expectNews();
    if (typeof data !== "string") return showFrame(data);
    const news = JSON.parse(data);
    return news.answers ? settle(news.answers, news.success ? "" : `was refused: ${news.message}`) : showState(news);
  };
  link.onclose = disconnect;
  expectNews();
}

function expectNews() {
  clearTimeout(silence);
  silence = setTimeout(disconnect, SILENT_AFTER);
}

function disconnect() {
  if (link) Object.assign(link, { onmessage: null, onclose: null }).close();
  link = null;
  $("state").textContent = $("state").className = "disconnected";
  $("troubles").textContent = "";
  $("controls").disabled = true;
  document.body.classList.add("stale");
  [silence, retry].forEach(clearTimeout);
  retry = setTimeout(connect, 1500);
}
// A hidden tab is not watching, so the camera need not draw for it.
document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : connect()));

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
  $("controls").disabled = false;
  $("economy-control").hidden = state.economy === null;
  $("economy-value").value = state.economy?.toFixed(2);
  if (!sliding && !unanswered.economy) $("economy").value = state.economy;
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
  send("select", { stamp: shownStamp, box: dragged ? box : [...shareOf(event), 0, 0] });
  $("stage").onpointercancel();
};
$("stage").onpointercancel = () => {
  pressed = null;
  $("drawn").hidden = true;
};
$("pause").onclick = () => send("pause", { paused: !state.paused });
$("home").onclick = () => send("home");
$("economy").onpointerdown = () => (sliding = true);
onpointerup = onpointercancel = () => setTimeout(() => (sliding = false));
$("economy").onchange = () => send("economy", { economy: $("economy").valueAsNumber });
for (const button of document.querySelectorAll("[data-nudge]")) {
  const [pan, tilt] = button.dataset.nudge.split(",").map((degrees) => (degrees * Math.PI) / 180);
  button.onclick = () => send("nudge", { pan, tilt });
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
