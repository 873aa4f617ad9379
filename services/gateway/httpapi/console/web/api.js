// The HTTP API, and keeping a view level with it.

import { useEffect, useState } from "./ui.js";

// The token is a session's, never the user's own. It is not in a cookie, which would also go to every other port of
// this host, such as a forwarded notebook's.
export const token = () => sessionStorage.getItem("session") ?? localStorage.getItem("session");

// Where earlier releases kept the user's own.
for (const storage of [sessionStorage, localStorage]) storage.removeItem("token");

export function setToken(value, lasting) {
  sessionStorage.removeItem("session");
  localStorage.removeItem("session");
  if (value) (lasting ? localStorage : sessionStorage).setItem("session", value);
  dispatchEvent(new Event("token"));
}

const changes = new EventTarget();

export async function call(method, path, body, bearer = token()) {
  const request = { method, headers: { Authorization: `Bearer ${bearer}` }, body: body && JSON.stringify(body) };
  const response = await fetch("api/v1" + path, request).catch(() => {
    throw new Error("the gateway cannot be reached");
  });
  const answer = await response.json().catch(() => ({ error: { message: `the gateway answered ${response.status}` } }));
  if (response.status === 401 && bearer === token()) setToken(null);
  if (!response.ok) throw Object.assign(new Error(answer.error.message), { code: answer.error.code });
  if (method !== "GET") changes.dispatchEvent(new Event("change"));
  return answer;
}

// get leaves out the parameters that are empty, and repeats those that are lists.
export function get(path, params = {}) {
  const pairs = Object.entries(params).flatMap(([name, value]) => [value].flat().filter(Boolean).map((v) => [name, v]));
  return call("GET", pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path);
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// useChanges follows the log's growth, and says whether it can. It reads the stream with fetch, since an EventSource
// cannot send a token. A hidden tab lets go, because a browser has only six connections to a host.
export function useChanges() {
  const [connected, setConnected] = useState(true);
  useEffect(() => {
    let stopped = false, current;
    const hangUp = () => current?.abort();
    document.addEventListener("visibilitychange", hangUp);
    (async () => {
      for (; !stopped; await pause(1000)) {
        if (document.hidden) continue;
        current = new AbortController();
        try {
          const response = await fetch("api/v1/changes", { headers: { Authorization: `Bearer ${token()}` }, signal: current.signal });
          if (response.status === 401 && !stopped) setToken(null);
          setConnected(response.ok);
          for (const reader = response.body.getReader(); !(await reader.read()).done; ) changes.dispatchEvent(new Event("change"));
        } catch {
          setConnected(current.signal.aborted);
        }
      }
    })();
    return () => {
      stopped = true;
      document.removeEventListener("visibilitychange", hangUp);
      hangUp();
    };
  }, []);
  return connected;
}

// useLive loads now, after each change, and at least every so often. It rests for three times as long as a load took,
// so that a large cluster is not kept busy by its viewers. While the keys stay the same, the last data outlasts an error.
export function useLive(load, keys, { every = 5000, rest = 400 } = {}) {
  const [state, setState] = useState({});
  const key = JSON.stringify(keys);
  useEffect(() => {
    let stopped = false, wake;
    const changed = () => wake?.();
    changes.addEventListener("change", changed);
    (async () => {
      for (let first = true; !stopped; first = false) {
        const next = new Promise((resolve) => (wake = resolve));
        const began = performance.now();
        if (first || !document.hidden) {
          const result = await load().then((data) => ({ data, error: undefined }), (error) => ({ error }));
          if (!stopped) setState((old) => ({ ...(old.key === key && old), ...result, key }));
        }
        await Promise.all([Promise.race([next, pause(every)]), pause(Math.max(rest, 3 * (performance.now() - began)))]);
      }
    })();
    return () => {
      stopped = true;
      changes.removeEventListener("change", changed);
    };
  }, [key]);
  return state;
}
