// Preact and htm, which index.html loads. All that goes through html`` is text, never markup.

export const html = globalThis.htm.bind(globalThis.preact.h);
export const { render, createContext } = globalThis.preact;
export const { useState, useEffect, useLayoutEffect, useRef, useContext } = globalThis.preactHooks;

// Shared has the session, the teams, and ways to open the submit dialog and to say that something was done.
export const Shared = createContext();

// useWidth gives a ref for an element, and that element's width.
export function useWidth() {
  const ref = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, width];
}

// The place is kept in the fragment, as #/page/id?name=value, so that every view has a link.
export function place() {
  const [path, search] = location.hash.slice(2).split("?");
  const [page, id] = path.split("/");
  return { page: page || "grid", id, params: Object.fromEntries(new URLSearchParams(search)) };
}

export function setParams(changes) {
  const params = Object.entries({ ...place().params, ...changes }).filter(([, value]) => value);
  location.hash = (location.hash.split("?")[0] || "#/") + (params.length ? "?" + new URLSearchParams(params) : "");
}
