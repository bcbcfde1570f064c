// Requests to the Python side, which does all the computing.

const GONE = 410;
const uploadedFiles = new Map();

async function post(path, options) {
  try {
    return await fetch(`api/${path}`, { method: "POST", ...options });
  } catch {
    throw new Error("The demo does not answer. Is pca-image demo still running?");
  }
}

async function checked(response) {
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function upload(file) {
  const response = await post(`upload?name=${encodeURIComponent(file.name)}`, { body: file });
  const image = await (await checked(response)).json();
  uploadedFiles.set(image.id, file);
  return image;
}

export async function request(path, question = {}) {
  const send = () => post(path, { headers: { "Content-Type": "application/json" }, body: JSON.stringify(question) });
  let response = await send();
  if (response.status === GONE) {
    // The server keeps few uploads, and other tabs may have pushed this one out.
    const files = Object.values(question).map((value) => uploadedFiles.get(value));
    for (const file of files.filter(Boolean)) await upload(file);
    response = await send();
  }
  return checked(response);
}

export async function ask(path, question) {
  return (await request(path, question)).json();
}
