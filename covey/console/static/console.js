// What the page does when it is clicked. All that is only this tab's business is kept here.

import { bind, itemOf } from "./bind.js";
import { Labels } from "./labels.js";
import { Link, upload } from "./link.js";

const NOTICE_MS = 5000;
const CAMERA_MS = 700;
const MOST_NOTICES = 4;
const LOST = {
  link: "lost",
  link_text: "No console",
  alarm: "The console is not answering",
  alarm_detail:
    "What is shown is old, and robots may still be moving. Check that covey view is running. " +
    "If it has printed a new address, open that.",
};
const OTHER_STOPS = "If a robot may be moving, press its emergency stop.";

const tab = crypto.getRandomValues(new Uint32Array(2)).join("");
const cameras = new Map(); // by robot
const reasons = new Map(); // by goal
let view = {};
let notices = [];
let noticed = 0;
let sending = null; // the robot that goes to the next point that is clicked

const labels = new Labels(document.getElementById("labels"), document.getElementById("scene"));
const link = new Link(tab, {
  onView: (latest) => ((view = latest), draw()),
  onLost: () => ((view = { ...view, ...LOST }), draw()),
  onClick: (to) => {
    if (sending) report(link.ask({ do: "send", id: sending, to }), `Sending ${sending}…`);
    aim(null);
  },
});

function draw() {
  const goals = view.goals?.map((goal) => ({ ...goal, ...reasons.get(goal.id) }));
  const robots = view.robots?.map((robot) => ({
    ...robot,
    ...cameras.get(robot.id),
    is_aiming: robot.id === sending,
  }));
  document.title = [view.team, view.link_text, "covey"].filter(Boolean).join(" · ");
  bind(document.body, { ...view, goals, robots, notices, sending });
  labels.place();
}

function aim(robot) {
  sending = robot;
  draw();
}

function notify(text, tone, about) {
  const id = ++noticed;
  notices = [...notices.filter((each) => each.text !== text), { id, text, tone, about }].slice(-MOST_NOTICES);
  if (tone === "good") setTimeout(() => dismiss(id), NOTICE_MS); // errors stay until they are read
  draw();
  return id;
}

function dismiss(id) {
  notices = notices.filter((each) => each.id !== id);
  draw();
}

/** Says what is under way, and then how it went. True if it went well. */
async function report(replying, underWay, { remedy = "", about } = {}) {
  notices = notices.filter((each) => !about || each.about !== about); // how the last try went
  const id = underWay && notify(underWay, "plain");
  const { error, said } = await replying;
  dismiss(id);
  if (error) notify(`${error} ${remedy}`, "bad", about);
  else if (said) notify(said, "good");
  return !error;
}

async function watchCamera(id) {
  const camera = { is_watched: true, camera_note: "Asking for a picture…" };
  cameras.set(id, camera);
  draw();
  while (cameras.get(id) === camera) {
    const { error, picture } = await link.ask({ do: "camera", id });
    Object.assign(camera, { picture, camera_note: error }); // an old picture would look live
    draw();
    await new Promise((resolve) => setTimeout(resolve, CAMERA_MS));
  }
}

async function explain(id) {
  const shown = { is_explained: true, reasons_note: "Asking the robots…" };
  reasons.set(id, shown);
  draw();
  const { error, candidates } = await link.ask({ do: "why", id });
  const none = candidates?.length === 0 && "No robot has seen anything like it.";
  Object.assign(shown, { candidates, reasons_note: error || none });
  draw();
}

// By a button's data-do. Each is given the item of the list entry that the button is in.
const actions = {
  stop: ({ id }) => (aim(null), report(link.ask({ do: "stop", id }), "Stopping…", { remedy: OTHER_STOPS })),
  resume: ({ id }) => report(link.ask({ do: "resume", id }), "Resuming…"),
  home: ({ id }) => report(link.ask({ do: "home", id }), "Sending home…"),
  cancel: ({ id }) => report(link.ask({ do: "cancel", id }), "Cancelling…"),
  reject: ({ id }) => report(link.ask({ do: "reject", id }), "Rejecting…"),
  abandon: ({ id }) => report(link.ask({ do: "abandon", id }), "Cancelling…"),
  event: ({ id, plan }) => report(link.ask({ do: "event", id: plan, name: id }), `Raising ${id}…`),
  aim: ({ id }) => aim(id === sending ? null : id),
  camera: ({ id }) => (cameras.delete(id) ? draw() : watchCamera(id)),
  why: ({ id }) => (reasons.delete(id) ? draw() : explain(id)),
  photo: () => photo.click(),
  speech: () => speech.click(),
  dismiss: ({ id }) => dismiss(id),
  colouring: ({ id }) => report(link.ask({ do: "look", colouring: id })),
  layer: ({ id, is_on }) => report(link.ask({ do: "look", layers: { [id]: !is_on } })),
  fit: () => report(link.ask({ do: "fit" })),
  play: () => report(link.ask({ do: "play", is_playing: !view.is_playing })),
  speed: ({ id }) => report(link.ask({ do: "play", speed: id })),
};

const [scene, form, words, viewpoint, photo, speech, time, cut] = "scene new-goal words viewpoint photo speech time cut"
  .split(" ")
  .map((id) => document.getElementById(id));

function addFiles(files) {
  for (const file of files) report(upload(file, viewpoint.value), `Adding ${file.name}…`, { about: "goal" });
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (button) actions[button.dataset.do](itemOf(button) ?? {});
});
document.addEventListener("keydown", (event) => event.key === "Escape" && aim(null));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = words.value;
  words.value = "";
  const saying = link.ask({ do: "say", text, robot: viewpoint.value || null });
  const isAdded = await report(saying, "Adding the goal…", { about: "goal" });
  if (!isAdded) words.value ||= text;
});
for (const chooser of [photo, speech]) {
  chooser.addEventListener("change", () => (addFiles(chooser.files), (chooser.value = "")));
}
time.addEventListener("input", () => report(link.ask({ do: "play", time_s: time.valueAsNumber })));
cut.addEventListener("input", () => report(link.ask({ do: "look", cut_m: cut.valueAsNumber })));

// A dropped file would otherwise replace the page, stop button and all.
function takeDrops(target) {
  target.addEventListener("dragover", (event) => event.preventDefault());
  target.addEventListener("drop", (event) => (event.preventDefault(), addFiles(event.dataTransfer.files)));
}
takeDrops(document);
scene.addEventListener("load", () => scene.contentDocument && takeDrops(scene.contentDocument));
scene.src = `/scene/${tab}?darkMode`;
