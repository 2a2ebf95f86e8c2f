import type { KeyboardEvent } from "react";
import { Icon, type IconName } from "./Icon";
import type { Finding } from "./protocol";

export type Action = {
  label: string;
  /** As `Ctrl+Shift+Z`. Ctrl stands for Cmd too. */
  keys: string[];
  run: () => void;
  /** An action with no icon has only its keys. */
  icon?: IconName;
  disabled?: boolean;
};

export function actionFor(event: KeyboardEvent, actions: Action[]) {
  const control = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  const pressed = control ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
  return event.altKey ? undefined : actions.find(({ keys }) => keys.includes(pressed));
}

type Props = { editing: Action[]; viewing: Action[]; verdict: Finding };

export function Toolbar({ editing, viewing, verdict }: Props) {
  return (
    <div className="toolbar" role="toolbar" aria-label="Canvas">
      {editing.map((action) => button(action, true))}
      <span className={`verdict ${verdict.severity}`} role="status">
        <Icon name={verdict.severity} />
        {verdict.message}
      </span>
      {viewing.map((action) => button(action, false))}
    </div>
  );
}

// A truly disabled button would drop the focus, and the shortcuts with it.
function button({ label, keys, run, icon, disabled }: Action, worded: boolean) {
  return (
    icon && (
      <button
        key={label}
        title={`${label} (${keys[0]})`}
        aria-label={label}
        aria-disabled={disabled}
        onClick={disabled ? undefined : run}
      >
        <Icon name={icon} />
        {worded && <span>{label}</span>}
      </button>
    )
  );
}
