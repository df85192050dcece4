// Wires the controls to the photo and the camera.

import * as api from "./api.js";
import { keepView, showCamera } from "./camera.js";
import { showPhoto } from "./photo.js";
import { copyText, element, setMode, showProblem, takeOver } from "./view.js";

const on = (id, event, listener) => element(id).addEventListener(event, listener);

/** Shows the same photo or camera again, in the languages that are now chosen. */
let repeat = () => {};

function begin(show) {
  repeat = () => show(takeOver());
  repeat();
}

function open(file) {
  if (file && !element("sources").hidden) begin((signal) => showPhoto(file, signal));
}

function offer(select, languages, preferences) {
  select.replaceChildren(...languages.map(({ code, name }) => new Option(name, code)));
  select.value = preferences.find((wanted) => languages.some(({ code }) => code === wanted));
}

async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    api.useToken(token);
    history.replaceState(null, "", location.pathname);
  }
  try {
    const { languages, default_from } = await api.languages();
    languages.sort((a, b) => a.name.localeCompare(b.name));
    const spoken = navigator.languages.map((tag) => tag.split("-")[0]);
    const sources = [{ code: "auto", name: "Detect" }, ...languages.filter(({ from }) => from)];
    offer(element("from"), sources, [default_from, "auto"]);
    offer(element("to"), languages.filter(({ to }) => to), [localStorage.getItem("to"), ...spoken, "en"]);
    begin(() => setMode("start"));
  } catch (error) {
    showProblem(error);
  }
}

on("unlock", "submit", async (event) => {
  event.preventDefault();
  api.useToken(element("token").value);
  await start();
  if (!element("unlock").hidden) element("problem").textContent = "That is not the token.";
});

for (const [button, input] of [["choose", "file"], ["shoot", "shot"]]) {
  on(button, "click", () => element(input).click());
  on(input, "change", ({ target }) => {
    open(target.files[0]);
    // Or the same file could not be chosen twice.
    target.value = "";
  });
}

// A button that hides itself hands the keyboard's focus on.
on("watch", "click", () => {
  begin(showCamera);
  element("stop").focus();
});
on("stop", "click", () => {
  begin(() => setMode("start"));
  element("watch").focus();
});
on("freeze", "click", async () => {
  open(await keepView());
  element("compare").focus();
});

on("copy", "click", copyText);
on("from", "change", () => repeat());
on("to", "change", ({ target }) => {
  localStorage.setItem("to", target.value);
  repeat();
});

const markDropping = (isOver) => document.querySelector("main").classList.toggle("dropping", isOver);
addEventListener("dragover", (event) => {
  event.preventDefault();
  markDropping(true);
});
addEventListener("dragleave", () => markDropping(false));
addEventListener("drop", (event) => {
  event.preventDefault();
  markDropping(false);
  open(event.dataTransfer.files[0]);
});
addEventListener("paste", (event) => open(event.clipboardData.files[0]));
addEventListener("hashchange", start);

start();
