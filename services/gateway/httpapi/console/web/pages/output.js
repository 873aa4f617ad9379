import { get, useLive } from "../api.js";
import { plain } from "../format.js";
import { html, useLayoutEffect, useRef } from "../ui.js";
import { Empty, Loaded } from "../widgets.js";

const keptCharacters = 200000, shownRanks = 32;

// readable drops colours, keeps what a progress bar last wrote over a line, and spells out any other escape.
function readable(text) {
  const lines = text.replace(/\x1b\[[\d;]*[mK]/g, "").split(/\r*\n/);
  return lines.map((line) => line.split("\r").findLast(Boolean)?.split("\t").map(plain).join("\t") ?? "").join("\n");
}

/** @typedef {{text: string, ranks: {cursor?: number, decoder: TextDecoder}[], source?: string, cut?: boolean, finished?: boolean}} Log */

/**
 * readOn takes a gang's ranks one by one, since the pages of a whole job do not go past one that still runs.
 * @param {number} id
 * @param {Log} log
 * @returns {Promise<Log>}
 */
async function readOn(id, log) {
  let finished = true;
  for (let rank = 0; !log.finished && rank < log.ranks.length; rank++) {
    const from = log.ranks[rank];
    for (let page; !page || (page.output.length > 0 && !page.whole); ) {
      page = await get(`/jobs/${id}/logs`, { rank: String(rank), after: from.cursor, tail: keptCharacters });
      while (log.ranks.length < Math.min(page.ranks ?? 0, shownRanks)) log.ranks.push({ decoder: new TextDecoder() });
      for (const piece of page.output) {
        const source = `attempt ${piece.attempt} on ${piece.node}`;
        if (log.source && log.source !== source) log.text += `\n── ${source} ──\n`;
        if (piece.note) log.text += `\n── ${piece.note} ──\n`;
        log.source = source;
        log.text += from.decoder.decode(Uint8Array.from(atob(piece.data), (c) => c.charCodeAt(0)), { stream: true });
      }
      log.cut ||= page.ranks > shownRanks || page.output.some((piece) => piece.offset > 0 && !from.cursor) || log.text.length > keptCharacters;
      log.text = log.text.slice(-keptCharacters);
      from.cursor = page.cursor;
      finished &&= page.finished;
    }
  }
  log.finished ||= finished;
  return { ...log };
}

// Output follows the end, unless the reader has scrolled away from it.
export function Output({ id }) {
  const log = useRef({ text: "", ranks: [{ decoder: new TextDecoder() }] }).current, pre = useRef(), follows = useRef(true);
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
