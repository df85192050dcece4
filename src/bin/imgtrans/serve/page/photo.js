// One photo: translating it, comparing and downloading.

import * as api from "./api.js";
import { chosenLanguages, element, setMode, setStatus, showBlocks, showProblem } from "./view.js";

const [pair, before, after, download] = ["pair", "before", "after", "download"].map(element);

function uncover(percent) {
  element("compare").value = percent;
  pair.style.setProperty("--split", `${element("compare").value}%`);
}

element("compare").addEventListener("input", ({ target }) => uncover(target.value));
pair.addEventListener("pointermove", ({ buttons, clientX }) => {
  const { left, width } = pair.getBoundingClientRect();
  if (buttons) uncover((100 * (clientX - left)) / width);
});

function display(image, blob) {
  URL.revokeObjectURL(image.src);
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}

function summary(blocks) {
  const translated = blocks.filter((block) => block.translation).length;
  return blocks.length ? `${translated} of ${blocks.length} translated` : "no text found";
}

/** Translates and shows a file, unless `signal` is aborted first. */
export async function showPhoto(file, signal) {
  const languages = chosenLanguages();
  setMode("photo");
  setStatus("Translating…");
  showBlocks([]);
  uncover(0);
  download.removeAttribute("href");
  pair.setAttribute("aria-busy", true);
  display(before, null);
  display(after, file);
  try {
    // Most browsers cannot show HEIC or TIFF, so the server converts those.
    const conversion = await after.decode().then(() => ({}), () => ({ format: "jpg", original: true }));
    signal.throwIfAborted();
    if (conversion.original) display(after, null);
    const { row, picture, original = file } = await api.translate(file, { ...languages, ...conversion }, signal);
    signal.throwIfAborted();
    display(before, original);
    display(after, picture);
    const extension = picture.type.replace("image/", "").replace("jpeg", "jpg");
    download.download = `${file.name.replace(/\.[^.]*$/, "")}.${languages.to}.${extension}`;
    download.href = after.src;
    pair.setAttribute("aria-busy", false);
    showBlocks(row.blocks);
    setStatus(`${file.name}: ${summary(row.blocks)}`);
  } catch (error) {
    if (!signal.aborted) showProblem(error);
  }
}
