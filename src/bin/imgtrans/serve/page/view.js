// What the photo and the camera share: the mode, messages and the list of text.

export const element = (id) => document.getElementById(id);

let activity = new AbortController();

/** Ends the translation or the camera view that is under way, and returns the signal that will end the next. */
export function takeOver() {
  activity.abort();
  activity = new AbortController();
  return activity.signal;
}

/** Shows the elements whose `data-in` names the mode: locked, start, photo or camera. */
export function setMode(mode) {
  for (const part of document.querySelectorAll("[data-in]")) part.hidden = !part.dataset.in.split(" ").includes(mode);
  element("sources").className = mode === "start" ? "card welcome" : "";
  element("problem").textContent = "";
}

export function setStatus(text) {
  element("status").textContent = text;
}

/** Gives up on what is being shown, and says why. */
export function showProblem({ status, message }) {
  takeOver();
  setMode(status === 401 ? "locked" : "start");
  if (status !== 401) element("problem").textContent = `${message[0].toUpperCase()}${message.slice(1)}.`;
}

export const chosenLanguages = () => ({ from: element("from").value, to: element("to").value });

function paragraph(textContent, lang, className) {
  return Object.assign(document.createElement("p"), { textContent, lang: lang ?? "", className, dir: "auto" });
}

export function showBlocks(blocks) {
  const { to } = chosenLanguages();
  const items = blocks.map(({ text, language, translation, reason }) => {
    const item = document.createElement("li");
    if (translation) item.append(paragraph(translation, to, "words"), paragraph(text, language, "small"));
    else item.append(paragraph(text, language, "words"), paragraph(`Kept: ${reason}`, "en", "small"));
    return item;
  });
  // The camera repeats itself many times a second, which must not undo a selection.
  const list = element("blocks");
  if (list.textContent !== items.map((item) => item.textContent).join("")) list.replaceChildren(...items);
  element("copy").disabled = !items.length;
}

export async function copyText() {
  const lines = [...element("blocks").querySelectorAll(".words")].map((words) => words.textContent);
  try {
    await navigator.clipboard.writeText(lines.filter(Boolean).join("\n"));
    setStatus("Copied");
  } catch {
    setStatus("The browser refused to copy; select the text instead");
  }
}
