import { get, useLive } from "../api.js";
import { plain } from "../format.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import { Empty, Loaded } from "../widgets.js";

const keptCharacters = 200000;

// readable drops colours, keeps what a progress bar last wrote over a line, and spells out any other escape.
function readable(text) {
  const lines = text.replace(/\x1b\[[\d;]*[mK]/g, "").split(/\r*\n/);
  return lines.map((line) => line.split("\r").findLast(Boolean)?.split("\t").map(plain).join("\t") ?? "").join("\n");
}

async function readOn(id, log) {
  for (let page; !log.finished && page?.output.length !== 0; ) {
    page = await get(`/jobs/${id}/logs`, { after: log.cursor });
    for (const piece of page.output) {
      const source = `attempt ${piece.attempt} on ${piece.node}`;
      if (log.source && log.source !== source) log.text += `\n── ${source} ──\n`;
      log.source = source;
      log.text += log.decoder.decode(Uint8Array.from(atob(piece.data), (c) => c.charCodeAt(0)), { stream: true });
    }
    log.cut ||= log.text.length > keptCharacters;
    Object.assign(log, { text: log.text.slice(-keptCharacters), cursor: page.cursor || log.cursor, finished: page.finished && page.output.length === 0 });
  }
  return { ...log };
}

// Output follows the end, unless the reader has scrolled away from it.
export function Output({ id }) {
  const log = useRef({ text: "", decoder: new TextDecoder() }).current, pre = useRef(), follows = useRef(true);
  const live = useLive(() => readOn(id, log), [id], { every: 1000 });
  useLayoutEffect(() => {
    if (follows.current) pre.current?.scrollTo(0, pre.current.scrollHeight);
  }, [live.data?.text]);
  const onScroll = ({ target }) => (follows.current = target.scrollHeight - target.scrollTop - target.clientHeight < 30);
  if (live.error?.code === "forbidden") return html`<${Empty} title="Not yours to read">Only the job's owner, its team's leads and administrators see its output.<//>`;
  return html`<${Loaded} from=${live}>${({ text, cut, finished }) => text
    ? html`
      ${cut && html`<p class="soft">This is the end of it. <code>allot logs ${id}</code> has more.</p>`}
      <pre class="output" tabindex="0" ref=${pre} onScroll=${onScroll}>${readable(text)}</pre>`
    : html`<${Empty} title="No output">${finished ? "It wrote nothing." : "What it writes appears here."}<//>`}
  <//>`;
}
