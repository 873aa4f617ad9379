import { call, get, useLive } from "../api.js";
import { grey, useTeamColour } from "../colours.js";
import { Dialog, Field, useAction } from "../dialog.js";
import { clock, count, gibibytes, number, percent, plain, size, sum } from "../format.js";
import { html, setParams, Shared, useContext, useState } from "../ui.js";
import { Badge, Bar, Card, Choice, Empty, Facts, Figures, Heading, JobLink, Loaded, Note, Table } from "../widgets.js";

const pageSize = 64;

async function allNodes() {
  const nodes = [];
  for (let page; page === undefined || page.more; nodes.push(...page.nodes)) page = await get("/nodes", { after: nodes.at(-1)?.name });
  return nodes;
}

// withheld names the GPUs of each reason, unless it is the whole node's.
function withheld(gpus) {
  return [...new Set(gpus.map((gpu) => gpu.cordoned))].filter(Boolean).map((reason) => {
    const which = gpus.flatMap((gpu, index) => (gpu.cordoned === reason ? [index] : []));
    return which.length === gpus.length ? reason : `GPU ${which.join(", ")}: ${reason}`;
  });
}

const troubles = (node) => [...new Set([
  node.unhealthy, ...withheld(node.gpus),
  ...(node.windows ?? []).map((w) => `maintenance from ${clock(w.from, false)} until ${clock(w.until, false)}`),
].filter(Boolean))];

const amiss = (node) => node.state !== "ready" || troubles(node).length > 0;

function busy(gpus) {
  const known = gpus.filter((gpu) => gpu.utilization !== undefined);
  return percent(sum(known, (gpu) => gpu.utilization) / 100 / known.length);
}

export function NodesPage({ id, params }) {
  const live = useLive(allNodes, [], { rest: 1000 });
  return html`<${Loaded} from=${live}>${(nodes) => {
    if (!id) return html`<${Overview} nodes=${nodes} ...${params} />`;
    const node = nodes.find((n) => n.name === id);
    return node ? html`<${Node} node=${node} />` : html`<${Note} tone="bad" text="there is no node ${id}" />`;
  }}<//>`;
}

function Overview({ nodes, only = "", skip = 0 }) {
  const gpus = nodes.flatMap((node) => node.gpus), shown = only ? nodes.filter(amiss) : nodes, next = Number(skip) + pageSize;
  return html`
    <${Heading} title="Nodes">
      ${skip > 0 && html`<button class="small" onClick=${() => setParams({ skip: skip - pageSize })}>← Back</button>`}
      ${next < shown.length && html`<button class="small" onClick=${() => setParams({ skip: next })}>Next ${pageSize} →</button>`}
      <${Choice} label="Which" options=${[["", "All"], ["amiss", "Needing attention"]]} value=${only} onChange=${(only) => setParams({ only, skip: "" })} />
    <//>
    <${Figures} items=${[
      ["Ready", number(nodes.filter((node) => node.state === "ready").length), `of ${count(nodes.length, "node")}`],
      ["GPUs held", number(sum(gpus, (gpu) => gpu.held)), `of ${number(gpus.length)}`],
      ["GPUs closed", number(gpus.filter((gpu) => gpu.cordoned).length)], ["Utilization", busy(gpus)],
    ]} />
    <${Card}>${shown.length
      ? html`<${Table} rows=${shown.slice(skip, next)} id=${(node) => node.name} columns=${[
          ["Node", (node) => html`<a href="#/nodes/${node.name}">${node.name}</a>`],
          ["State", (node) => html`<${States} node=${node} />`],
          ["GPUs", (node) => html`<${Strip} gpus=${node.gpus} />`],
          ["Model", (node) => plain(node.gpus[0]?.model)],
          ["Jobs", (node) => node.jobs?.length ?? 0, "number"], ["Utilization", (node) => busy(node.gpus), "number"],
          ["Health", (node) => plain(troubles(node).join("; ")) || html`<span class="soft">${amiss(node) ? "" : "good"}</span>`, "prose"],
          ["", (node) => html`<${Actions} node=${node} look="small" />`, "number"],
        ]} />`
      : html`<${Empty} title=${only ? "All is well" : "No nodes yet"}>${only ? "Every node takes work." : html`Run <code>allot serve agent</code> on each machine.`}<//>`}
    <//>`;
}

const closure = (node) => node.closures?.find((c) => !c.gpu && !c.window);

const States = ({ node }) => html`
  <${Badge} text=${node.state} />${closure(node) && html`<${Badge} text=${!closure(node).drain_at ? "cordoned" : node.jobs ? "draining" : "drained"} />`}`;

function Strip({ gpus }) {
  const colour = useTeamColour();
  return html`
    <div class="gpus" role="img" aria-label="${number(sum(gpus, (gpu) => gpu.held))} of ${gpus.length} held">${gpus.map((gpu) => html`
      <i class=${gpu.cordoned && "closed"} title=${gpu.teams?.join(", ") ?? "free"}><u style=${{ height: percent(gpu.held ?? 0), background: colour(gpu.teams?.[0]) }} /></i>`)}
    </div>`;
}

function Actions({ node, look }) {
  const [asking, ask] = useState(false), [run, error] = useAction();
  if (!useContext(Shared).session.admin) return null;
  const onSubmit = (form, button) => call("POST", `/nodes/${node.name}/${button || "drain"}`, { reason: form.get("reason"), after: (!button && form.get("after")) || undefined });
  return html`
    ${closure(node) && html`<button class=${look} aria-label="Uncordon ${node.name}" onClick=${() => run(() => call("POST", `/nodes/${node.name}/uncordon`))}>Uncordon</button> `}
    ${!closure(node)?.drain_at && html`<button class=${look} aria-label="Drain ${node.name}" onClick=${() => ask(true)}>Drain</button>`}
    <${Note} tone="bad" text=${error} />
    ${asking && html`
      <${Dialog} title="Drain ${node.name}" confirm="Drain" buttons=${html`<button name="cordon">Only cordon</button>`} onSubmit=${onSubmit} onClose=${() => ask(false)}>
        <p>It takes no new work. A drain also stops what runs there, with notice, and requeues it; a cordon lets that finish.</p>
        <div class="fields"><${Field} label="Reason" name="reason" /><${Field} label="Let jobs go on for" name="after" placeholder="like 30m" /></div>
      <//>`}`;
}

function Node({ node }) {
  const processes = node.gpus.flatMap((gpu, index) => (gpu.processes ?? []).map((process) => ({ ...process, index })));
  const memory = (gpu) => html`<${Bar} whole=${gpu.memory_mib} parts=${[{ value: gpu.memory_used_mib, colour: grey, label: gibibytes(gpu.memory_used_mib) }]} />`;
  return html`
    <${Heading} title=${node.name}><span><${States} node=${node} /></span><${Actions} node=${node} /><//>
    ${troubles(node).map((text) => html`<${Note} text=${text} />`)}
    <${Card} title="GPUs" aside=${html`<a href="#/?first=${node.name}&last=${node.name}">On the grid</a>`}>
      <${Table} rows=${node.gpus} columns=${[
        ["GPU", (gpu) => node.gpus.indexOf(gpu)], ["UUID", (gpu) => html`<span class="mono">${plain(gpu.uuid)}</span>`],
        ["Held by", (gpu) => gpu.jobs?.map((id) => html`<${JobLink} id=${id} name="job ${id}" /> `) ?? html`<span class="soft">${gpu.cordoned ? "closed" : "free"}</span>`],
        ["Utilization", (gpu) => busy([gpu]), "number"],
        ["Memory", (gpu) => (gpu.memory_used_mib === undefined ? `– of ${gibibytes(gpu.memory_mib)}` : memory(gpu)), "wide"],
        ["", (gpu) => gpu.memory_used_mib !== undefined && `${number(gpu.memory_used_mib / 1024)} of ${gibibytes(gpu.memory_mib)}`, "number"],
        ["Power", (gpu) => (gpu.power_watts === undefined ? "–" : `${gpu.power_watts} W`), "number"],
      ]} />
    <//>
    <div class="halves">
      <${Card} title="Processes on its GPUs">${processes.length
        ? html`<${Table} rows=${processes} columns=${[
            ["GPU", (p) => p.index], ["Process", (p) => p.id], ["Name", (p) => plain(p.name)], ["Account", (p) => plain(p.owner)],
            ["Job", (p) => (p.job ? html`<${JobLink} id=${p.job} />` : html`<${Badge} text="not allot's" />`)],
            ["Memory", (p) => (p.memory_mib === undefined ? "–" : gibibytes(p.memory_mib)), "number"],
          ]} />`
        : html`<${Empty} title="None">${node.simulated ? "Its GPUs are simulated, so no driver lists any." : "The driver lists none."}<//>`}
      <//>
      <${Card} title="Machine">
        <${Facts} items=${[
          ["GPU model", plain(node.gpus[0]?.model)], ["Address", plain(node.address)], ["Fabric", plain(node.fabric)], ["CPUs", node.cpus], ["Memory", size(node.memory)], ["Scratch", size(node.scratch)],
          ["Labels", Object.entries(node.labels ?? {}).map(([key, value]) => plain(`${key}=${value}`)).join(", ")], ["Last sample", node.sampled && clock(node.sampled)],
        ]} />
      <//>
    </div>`;
}
