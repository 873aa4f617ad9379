import { call, get } from "../api.js";
import { grey, useTeamColour } from "../colours.js";
import { Dialog, Field, useAction } from "../dialog.js";
import { clock, number, percent, plain, tiers } from "../format.js";
import { html, Shared, useContext, useState } from "../ui.js";
import { Bar, Card, Heading, Legend, Loaded, Note, Table, Team } from "../widgets.js";

export function TeamsPage() {
  const { session, teams } = useContext(Shared);
  const [editing, edit] = useState(), [run, error] = useAction();
  const open = (name) => run(async () => edit({ name, config: await get("/config") }));
  const setPaused = (paused) => run(() => call("PUT", "/pause", { paused }));
  return html`
    <${Heading} title="Teams">
      ${session.admin && teams && html`
        <button onClick=${() => setPaused(!teams.pause.paused)}>${teams.pause.paused ? "Resume" : "Pause"} scheduling</button>
        <button onClick=${() => open()}>Add a team</button>`}
    <//>
    <${Note} tone="bad" text=${error} />
    <${Loaded} from=${{ data: teams }}>${() => html`
      <${Note} text=${teams.promised > teams.gpus && `${number(teams.promised)} GPUs are promised and the cluster has ${number(teams.gpus)}, so every guarantee shrinks in proportion`} />
      <${Standing} teams=${teams} onEdit=${session.admin && open} />
      ${teams.grants.length > 0 && html`<${Grants} grants=${teams.grants} />`}`}
    <//>
    ${editing && html`<${QuotaDialog} ...${editing} onClose=${() => edit()} />`}`;
}

function Standing({ teams: { teams }, onEdit }) {
  const colour = useTeamColour();
  const depth = (team) => (team.parent ? 1 + depth(teams.find((other) => other.name === team.parent)) : 0);
  const below = (parent) => teams.filter((team) => team.parent === parent).flatMap((team) => [team, ...below(team.name)]);
  const most = Math.max(...teams.map((team) => Math.max(team.guaranteed, team.held + team.waiting)));
  const holding = (team) => html`<${Bar} whole=${most} mark=${team.guaranteed} parts=${[
    { value: team.held - team.borrowed, colour: colour(team.name), label: `${number(team.held - team.borrowed)} in its guarantee` },
    { value: team.borrowed, colour: colour(team.name), hatched: true, label: `${number(team.borrowed)} borrowed` },
    { value: team.waiting, colour: grey + "66", label: `${number(team.waiting)} waiting` },
  ]} />`;
  return html`
    <${Card}>
      <${Table} rows=${below()} id=${(team) => team.name} columns=${[
        ["Team", (team) => html`<a href="#/jobs?team=${team.name}" style=${{ marginLeft: 18 * depth(team) }}><${Team} name=${team.name} /></a>`],
        ["GPUs now", holding, "wide"],
        ["Guarantee", (team) => number(team.guaranteed), "number"],
        ["Limit", (team) => team.limit ?? "–", "number"],
        ["Held", (team) => number(team.held), "number"],
        ["Borrowed", (team) => number(team.borrowed), "number"],
        ["Waiting", (team) => number(team.waiting), "number"],
        ["Use, 7 days", (team) => percent(team.usage), "number"],
        ["Fair share", (team) => percent(team.share), "number"],
        ["Assurance", (team) => html`<b class=${team.assurance < 0.8 ? "bad" : team.assurance < 0.95 ? "warn" : "good"}>${percent(team.assurance)}</b>`, "number"],
        onEdit && ["", (team) => html`<button class="small" aria-label="Edit ${team.name}" onClick=${() => onEdit(team.name)}>Edit</button>`, "number"],
      ]} />
      <${Legend} items=${[{ name: "in its guarantee", colour: grey }, { name: "borrowed", colour: grey, hatched: true }, { name: "waiting", colour: grey + "66" }]}>
        <span>The line is the guarantee. Assurance is how much of it a team has lately had when it wanted it.</span>
      <//>
    <//>`;
}

const Grants = ({ grants }) => html`
  <${Card} title="Grants">
    <${Table} rows=${grants} columns=${[
      ["Team", (grant) => html`<${Team} name=${grant.team} />`], ["GPUs", (grant) => `${grant.gpus} ${plain(grant.model)}${grant.reserved ? " reserved" : ""}`],
      ["From", (grant) => clock(grant.from, false)], ["Until", (grant) => clock(grant.until, false)], ["Note", (grant) => plain(grant.note), "prose"],
    ]} />
  <//>`;

/**
 * QuotaDialog changes one team, or adds one if it has no name. It saves into the latest cluster file under the
 * version that it was opened with, so the server refuses it only if it would undo another's change to this team.
 * @param {{name?: string, config: {version: number, teams?: object[]}, onClose: () => void}} props
 */
function QuotaDialog({ name, config, onClose }) {
  const team = config.teams?.find((other) => other.name === name) ?? { name };
  async function onSubmit(form) {
    const amount = (name) => (form.get(name) === "" ? undefined : Number(form.get(name)));
    const fields = {
      guaranteed: amount("guaranteed"), limit: amount("limit"), weight: amount("weight"),
      tiers: form.getAll("tier").map(Number), members: form.get("members").split(/[\s,]+/).filter(Boolean),
    };
    const latest = await get("/config"), teams = latest.teams ?? [];
    const at = teams.findIndex((other) => other.name === name);
    const changed = at < 0 ? [...teams, { name: name ?? form.get("name"), ...fields }] : teams.with(at, { ...teams[at], ...fields });
    await call("PUT", "/config", { ...latest, version: config.version, teams: changed }).catch((error) => {
      throw error.code === "conflict" ? new Error(`${error.message.split(";")[0]}; close this form and open it again to see them`) : error;
    });
  }
  return html`
    <${Dialog} title=${team.name ? `Team ${team.name}` : "Add a team"} confirm="Save" ...${{ onSubmit, onClose }}>
      ${!config.teams && html`<${Note} text=${name
        ? "this team owns the cluster only until it is saved; it then has just what this form gives it"
        : "the team default goes when the first is added; if it still has work, it stays for that and is closed to users"} />`}
      ${!team.name && html`<${Field} label="Name" name="name" required />`}
      <div class="fields">
        <${Field} label="Guarantee" name="guaranteed" type="number" min="0" value=${team.guaranteed} hint="GPUs, lent while idle" />
        <${Field} label="Limit" name="limit" type="number" min="0" value=${team.limit} hint="Empty for none" />
        <${Field} label="Fair-share weight" name="weight" type="number" min="0" step="any" value=${team.weight} hint="Empty for the guarantee" />
      </div>
      <fieldset>
        <legend>Tiers that it may use</legend>
        <div class="row">${tiers.map((name, i) => html`
          <label><input type="checkbox" name="tier" value=${i + 1} defaultChecked=${team.tiers?.includes(i + 1)} /> ${i + 1} ${name}</label>`)}
        </div>
        <small class="soft">With none ticked: its parent's, or else 3 and 4.</small>
      </fieldset>
      <${Field} label="Members" name="members" value=${team.members?.join(", ")} hint="Empty opens it to everyone." />
    <//>`;
}
