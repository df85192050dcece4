// The server's API. A refusal is thrown as an Error with its `status`.

export function useToken(token) {
  sessionStorage.setItem("token", token);
}

async function call(method, path, { query, accept = "application/json", ...rest } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { Accept: accept, ...(token && { Authorization: `Bearer ${token}` }) };
  const address = query ? `v1/${path}?${new URLSearchParams(query)}` : `v1/${path}`;
  const response = await fetch(address, { method, headers, ...rest }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (!response.ok) {
    // A proxy's refusal is not JSON.
    const { error } = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
    throw Object.assign(new Error(error), { status: response.status });
  }
  return response;
}

/** Sends a picture, and returns the translated `picture`, its `row` and, if the query asks, the `original`. */
async function exchange(path, options) {
  const response = await call("POST", path, { accept: "multipart/form-data", ...options });
  const parts = Object.fromEntries(await response.formData());
  return { ...parts, row: JSON.parse(await parts.row.text()) };
}

export const languages = async () => (await call("GET", "languages")).json();
export const translate = (body, query, signal) => exchange("translate", { body, query, signal });
export const openSession = async (query) => (await (await call("POST", "live", { query })).json()).id;
export const sendFrame = (id, body) => exchange(`live/${id}`, { body });
// The server ends an idle session anyway.
export const closeSession = (id) => call("DELETE", `live/${id}`, { keepalive: true }).catch(() => {});
