import type { Command, Connection, Edit, Scene } from "./protocol";
import type { Action } from "./Toolbar";

/** Keys work even where a button is disabled: Python may know of a selection not yet shown. */
export function editingActions(
  scene: Scene,
  chosen: Connection | undefined,
  send: (edit: Edit) => void,
  choose: (connection: undefined) => void,
): Action[] {
  const layers = scene.nodes.filter(({ role }) => role === "layer").map(({ name }) => name);
  const noLayers = !layers.some((name) => scene.selection.includes(name));
  const sends = (edit: Edit) => () => {
    choose(undefined);
    send(edit);
  };
  const command = (label: string, type: Command, ...keys: string[]) => ({
    label,
    keys,
    run: sends({ type }),
  });
  return [
    { ...command("Undo", "undo", "Ctrl+Z"), icon: "undo", disabled: !scene.canUndo },
    {
      ...command("Redo", "redo", "Ctrl+Y", "Ctrl+Shift+Z"),
      icon: "redo",
      disabled: !scene.canRedo,
    },
    { ...command("Copy", "copy", "Ctrl+C"), icon: "copy", disabled: noLayers },
    { ...command("Paste", "paste", "Ctrl+V"), icon: "paste", disabled: !scene.canPaste },
    {
      label: "Delete",
      keys: ["Delete", "Backspace"],
      run: sends(chosen ? { type: "disconnect", connections: [chosen] } : { type: "delete" }),
      icon: "delete",
      disabled: noLayers && !chosen,
    },
    { ...command("Tidy", "tidy", "T"), icon: "tidy" },
    command("Cut", "cut", "Ctrl+X"),
    command("Duplicate", "duplicate", "Ctrl+D"),
    { label: "Select all", keys: ["Ctrl+A"], run: sends({ type: "select", names: layers }) },
    { label: "Select nothing", keys: ["Escape"], run: sends({ type: "select", names: [] }) },
  ];
}
