import { call } from "../api.js";
import { Dialog, Field } from "../dialog.js";
import { tiers } from "../format.js";
import { html, Shared, useContext, useState } from "../ui.js";
import { Note } from "../widgets.js";
import { Why } from "./job.js";

const kinds = ["training", "batch-inference", "quantization", "interactive"];

// A variable at the start of a line, with a value that the shell would take as it stands.
const assignment = /^((?:export\s+|env\s+)?)([A-Za-z_]\w*)=((?:[^\s'"\\$`;&|<>()~]|'[^']*'|"[^"\\$`]*")*)(\s*(?:;|&&)\s*|\s+)/;

/**
 * shellJob runs a line with sh. The values of its leading variables travel in env, which the log does not keep, and
 * the line refers to them there. Its name is its program's, if that is plain to see.
 * @param {string} line
 * @returns {{command: string[], env: Record<string, string>, name: string | undefined}}
 */
function shellJob(line) {
  const env = {};
  let start = "", rest = line;
  for (let found; (found = assignment.exec(rest)); rest = rest.slice(found[0].length)) {
    const [, keyword, name, value, after] = found, held = `_${Object.keys(env).length + 1}_${name}`;
    env[held] = value.replace(/'([^']*)'|"([^"]*)"/g, "$1$2");
    start += `${keyword}${name}="$${held}"${after}`;
  }
  return { command: ["sh", "-c", start + rest], env, name: /^(?:[\w.~+-]*\/)*(\w[\w.+-]{0,59})(?:[\s;]|$)/.exec(rest)?.[1] };
}

function jobOf(form) {
  const given = Object.fromEntries([...form].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
  const { command, env, name } = shellJob(given.command ?? "");
  return {
    name, ...given, command, env,
    gpus: Number(given.gpus), tier: given.tier && Number(given.tier), checkpoint: Boolean(given.checkpoint),
  };
}

export function SubmitDialog({ onClose }) {
  const { session, tell } = useContext(Shared);
  const [preview, setPreview] = useState();
  // The key makes it safe to press the button again after an answer was lost.
  const [key] = useState(() => "console-" + crypto.getRandomValues(new BigUint64Array(1))[0]);
  async function onSubmit(form, button) {
    setPreview();
    if (button === "preview") {
      setPreview(await call("POST", "/jobs/preview", jobOf(form)));
      return false;
    }
    const outcome = await call("POST", "/jobs", { ...jobOf(form), key });
    tell({ job: outcome.job, notes: [...(outcome.warnings ?? []), ...(outcome.advice ?? [])] });
  }
  return html`
    <${Dialog} title="Submit a job" confirm="Submit" buttons=${html`<button name="preview">When would it start?</button>`} ...${{ onSubmit, onClose }}>
      <${Field} label="Command" name="command" class="mono" required autofocus placeholder="python train.py" hint="Run by sh on the node. A leading TOKEN=value is kept out of the log." />
      <div class="fields">
        <${Field} label="Name" name="name" />
        <${Field} label="Team" name="team" options=${session.teams.map((team) => [team])} value="default" />
        <${Field} label="GPUs" name="gpus" type="number" min="0" step="any" value="1" required />
        <${Field} label="Kind" name="kind" options=${kinds.map((kind) => [kind])} />
        <${Field} label="Tier" name="tier" options=${[["", "default"], ...tiers.map((name, i) => [i + 1, `${i + 1} ${name}`])]} />
        <${Field} label="Time limit" name="time_limit" placeholder="like 6h" />
      </div>
      <label><input type="checkbox" name="checkpoint" /> It saves its work when told to stop, and resumes</label>
      <details>
        <summary>More</summary>
        <div class="fields">
          <${Field} label="Directory" name="dir" />
          <${Field} label="Container image" name="image" />
          <${Field} label="Memory" name="memory" placeholder="like 64G" />
          <${Field} label="Project" name="project" />
          <${Field} label="Justification" name="justify" />
        </div>
      </details>
      ${preview && html`<${Why} why=${preview.reason ? preview : {}} />${preview.warnings?.map((text) => html`<${Note} text=${text} />`)}`}
    <//>`;
}
