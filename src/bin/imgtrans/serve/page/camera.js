// The live view: frames go to the server one at a time, and come back painted.

import * as api from "./api.js";
import { chosenLanguages, element, setMode, setStatus, showBlocks, showProblem } from "./view.js";

/** The longest side of a frame that is sent, in pixels. A kept view has the camera's full size. */
const FRAME_SIDE = 960;

const CAMERA_PROBLEMS = {
  NotAllowedError: "the browser was not allowed to use the camera",
  NotFoundError: "no camera was found",
  NotReadableError: "another program is using the camera",
};

const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
const [sent, shown] = [document.createElement("canvas"), element("live")];

/** Resolves when the last view has given back its session, of which the server has few. */
let ended = Promise.resolve();

function grab(longestSide, quality) {
  const scale = Math.min(1, longestSide / Math.max(video.videoWidth, video.videoHeight));
  Object.assign(sent, { width: Math.round(scale * video.videoWidth), height: Math.round(scale * video.videoHeight) });
  sent.getContext("2d").drawImage(video, 0, 0, sent.width, sent.height);
  return new Promise((resolve) => sent.toBlob(resolve, "image/jpeg", quality));
}

export async function keepView() {
  return new File([await grab(Infinity, 0.95)], "camera.jpg", { type: "image/jpeg" });
}

async function paint({ picture, row }, signal) {
  const bitmap = await createImageBitmap(picture);
  if (!signal.aborted) {
    Object.assign(shown, { width: bitmap.width, height: bitmap.height }).getContext("2d").drawImage(bitmap, 0, 0);
    showBlocks(row.blocks);
  }
  bitmap.close();
}

/** A hidden tab has no next frame, so it sends nothing. */
function nextFrame(signal) {
  return new Promise((resolve) => {
    signal.addEventListener("abort", resolve);
    video.requestVideoFrameCallback(() => {
      signal.removeEventListener("abort", resolve);
      resolve();
    });
  });
}

function restIfBusy(error) {
  if (error.status !== 503) throw error;
  return new Promise((resolve) => setTimeout(resolve, 1000));
}

/** Runs one session, until `signal` is aborted or the server ends it for being idle. */
async function stream(signal) {
  const id = await api.openSession(chosenLanguages());
  const close = () => api.closeSession(id);
  addEventListener("pagehide", close);
  try {
    while (!signal.aborted) {
      await api.sendFrame(id, await grab(FRAME_SIDE, 0.85)).then((answer) => paint(answer, signal), restIfBusy);
      if (!signal.aborted) await nextFrame(signal);
    }
  } catch (error) {
    if (error.status !== 404) throw error;
  } finally {
    removeEventListener("pagehide", close);
    await close();
  }
}

async function watch(signal) {
  if (signal.aborted) return;
  if (!isSecureContext) throw new Error("the browser gives its camera only to a page on HTTPS or localhost");
  const wish = { facingMode: "environment", width: { ideal: 1920 }, height: { ideal: 1440 } };
  const camera = await navigator.mediaDevices.getUserMedia({ video: wish });
  const release = () => camera.getTracks().forEach((track) => track.stop());
  signal.addEventListener("abort", release);
  try {
    camera.getVideoTracks()[0].addEventListener("ended", () => showProblem(new Error("the camera was disconnected")));
    video.srcObject = camera;
    // A stream that is stopped before its first frame would never start to play.
    await Promise.race([video.play(), new Promise((resolve) => signal.addEventListener("abort", resolve))]);
    if (signal.aborted) return;
    element("freeze").disabled = false;
    setStatus("Live");
    while (!signal.aborted) await stream(signal);
  } finally {
    release();
  }
}

/** Shows the camera's view, translated, until `signal` is aborted. */
export function showCamera(signal) {
  setMode("camera");
  setStatus("Starting the camera…");
  showBlocks([]);
  shown.width = 0;
  element("freeze").disabled = true;
  ended = ended.then(() => watch(signal)).catch((error) => {
    if (!signal.aborted) showProblem(error.name in CAMERA_PROBLEMS ? new Error(CAMERA_PROBLEMS[error.name]) : error);
  });
}
