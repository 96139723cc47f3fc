// Uploading a chosen or dropped file, or a whole folder, with progress.
const form = document.getElementById("upload");
const bar = form.querySelector("progress");
const notice = form.querySelector("[role=alert]");

function fail(message) {
  bar.hidden = true;
  notice.hidden = false;
  notice.textContent = message;
  form.reset();
}

// Each file comes with its path inside the dropped folder.
function send(files) {
  if (!files.length) return;
  const size = files.reduce((sum, [, file]) => sum + file.size, 0);
  if (size > form.dataset.largest * 1e6) return fail(form.dataset.tooLarge);
  const body = new FormData();
  body.set("csrf_token", form.elements.csrf_token.value);
  body.set("script", "1");
  for (const [path, file] of files) body.append("file", file, path);

  const request = new XMLHttpRequest(); // fetch tells nothing of an upload's progress
  request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
  request.upload.onload = () => bar.removeAttribute("value");
  request.onloadend = () => {
    if (request.status === 201) return location.assign(JSON.parse(request.response).next);
    const page = new DOMParser().parseFromString(request.response, "text/html");
    fail(page.querySelector("[role=alert]")?.textContent ?? form.dataset.failed);
  };
  request.open("POST", form.action);
  request.send(body);
  notice.hidden = true;
  bar.hidden = false;
}

async function* walk(entry) {
  if (entry.isFile) return yield [entry.fullPath, await new Promise((done, failed) => entry.file(done, failed))];
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((done, failed) => reader.readEntries(done, failed))).length; ) {
    for (const child of batch) if (!child.name.startsWith(".")) yield* walk(child);
  }
}

const named = (files) => [...files].map((file) => [file.name, file]);

async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return named(transfer.files);
  const root = entries.length === 1 ? entries[0].fullPath.length : 0;
  const files = [];
  for (const entry of entries) for await (const [path, file] of walk(entry)) files.push([path.slice(root + 1), file]);
  return files;
}

form.elements.file.addEventListener("change", (event) => send(named(event.target.files)));
const folder = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
document.getElementById("choose-folder").addEventListener("click", () => folder.click());
folder.addEventListener("change", (event) => {
  const inside = [...event.target.files].map((file) => [file.webkitRelativePath.replace(/^[^/]*\//, ""), file]);
  send(inside.filter(([path]) => !/(^|\/)\./.test(path)));
  folder.value = "";
});
addEventListener("pageshow", () => {
  form.reset();
  bar.hidden = true;
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  form.classList.add("dragging");
});
addEventListener("dragleave", () => form.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  form.classList.remove("dragging");
  dropped(event.dataTransfer).then(send, () => fail(form.dataset.failed));
});
