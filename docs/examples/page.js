// Reads a sensor at a fixed rate, saves what it read, and shows an exported model's events.
const RATE = 50; // rows a second, in recordings and in the stream alike
const CHANNELS = { pointer: ["x", "y"], motion: ["ax", "ay", "az", "gx", "gy", "gz"] };
const $ = (id) => document.getElementById(id);
const say = (text) => ($("status").textContent = text);
const pen = $("pad").getContext("2d");

const latest = {}; // by channel
let pressed = false;
let recording = null; // lines of CSV
let live = null; // the model's channels, its push, and the last push made

function onPointer(event) {
  const box = $("pad").getBoundingClientRect();
  const scale = $("pad").width / box.width;
  latest.x = (event.clientX - box.left) * scale;
  latest.y = (event.clientY - box.top) * scale;
  pressed = event.buttons > 0 && event.target === $("pad");
  if (event.type === "pointerdown") {
    pen.reset();
    pen.strokeStyle = "#0072b2";
    pen.lineWidth = 3;
  }
  if (pressed) {
    pen.lineTo(latest.x, latest.y);
    pen.stroke();
  }
}
for (const type of ["pointerdown", "pointermove", "pointerup"]) addEventListener(type, onPointer);

addEventListener("devicemotion", ({ accelerationIncludingGravity: a, rotationRate: g }) => {
  Object.assign(latest, { ax: a?.x, ay: a?.y, az: a?.z, gx: g?.alpha, gy: g?.beta, gz: g?.gamma });
});
$("sensor").onchange = () => window.DeviceMotionEvent?.requestPermission?.(); // as iOS demands

$("record").onclick = () => {
  recording = [["time", ...CHANNELS[$("sensor").value], "label"].join()];
  $("record").disabled = $("sensor").disabled = true;
  $("save").disabled = false;
  say("Recording");
};

$("save").onclick = () => {
  const href = URL.createObjectURL(new Blob([recording.join("\n") + "\n"]));
  Object.assign(document.createElement("a"), { href, download: "recording.csv" }).click();
  say(`Saved ${recording.length - 1} rows`);
  recording = null;
  $("record").disabled = $("sensor").disabled = false;
  $("save").disabled = true;
};

$("model").onchange = async ({ target }) => {
  const [graph, json] = [".stream.onnx", ".json"].map((ending) =>
    [...target.files].find((file) => file.name.endsWith(ending)),
  );
  live = null;
  try {
    if (!graph || !json) throw Error("choose the .stream.onnx and the .json file together");
    const about = JSON.parse(await json.text());
    if (!about.channels?.every((name) => Object.values(CHANNELS).flat().includes(name))) {
      throw Error("this model was not trained on this page's channels");
    }
    const { openStream } = await import("./stream.js");
    const push = await openStream(new Uint8Array(await graph.arrayBuffer()), about);
    live = { channels: about.channels, push, done: Promise.resolve() };
    say(`Listening for ${about.labels.join(", ")}`);
  } catch (error) {
    say(`The model cannot be opened: ${error.message}`);
  }
};

function show(events) {
  for (const { label, confidence } of events) {
    const textContent = `${label} (${confidence.toFixed(2)})`;
    $("events").prepend(Object.assign(document.createElement("li"), { textContent }));
    $("events").children[20]?.remove();
  }
}

setInterval(() => {
  if (recording) {
    const values = CHANNELS[$("sensor").value].map((name) => latest[name]);
    const named = pressed && $("label").reportValidity();
    const label = named ? $("label").value : pressed ? "?" : "";
    recording.push([((recording.length - 1) / RATE).toFixed(2), ...values, label].join());
  }
  if (live) {
    const { channels, push } = live;
    const row = channels.map((name) => latest[name] ?? NaN);
    live.done = live.done.then(() => push([row])).then(show, (error) => say(error.message));
  }
}, 1000 / RATE);
