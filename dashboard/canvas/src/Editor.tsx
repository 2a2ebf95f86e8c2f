import { useReactFlow, type XYPosition } from "@xyflow/react";
import { useEffect, useRef, useState, type KeyboardEvent } from "react";
import { editingActions } from "./actions";
import { useFraming } from "./framing";
import { edgeId } from "./graph";
import { Library } from "./Library";
import { useOutbox } from "./outbox";
import type { Connection, Numbered, Point, Scene } from "./protocol";
import { Stage } from "./Stage";
import { actionFor, Toolbar, type Action } from "./Toolbar";

export function Editor({ scene, post }: { scene: Scene; post: (events: Numbered[]) => void }) {
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const stage = useRef<HTMLDivElement>(null);
  const [pressed, press] = usePressed();
  const { shown, send, busy } = useOutbox(scene, post, pressed);
  const fit = useFraming(scene, stage);
  const [clicked, setClicked] = useState<Connection>();
  const [underPointer, setUnderPointer] = useState<Connection>();

  const find = (id: string | undefined) => shown.connections.find((x) => edgeId(x) === id);
  const chosen = shown.selection.length ? undefined : find(clicked && edgeId(clicked));
  const marked = underPointer ?? chosen;
  const editing = scene.editing ? editingActions(shown, chosen, send, setClicked) : [];
  const viewing: Action[] = [
    { label: "Zoom out", keys: ["-"], icon: "out", run: () => flow.zoomOut() },
    { label: "Zoom in", keys: ["+", "="], icon: "in", run: () => flow.zoomIn() },
    { label: "Show everything", keys: ["F"], icon: "fit", run: fit },
  ];

  function onKeyDown(event: KeyboardEvent) {
    const action = actionFor(event, [...editing, ...viewing]);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    frame.current?.focus({ preventScroll: true }); // the focused node may be about to go
    action.run();
  }

  function elementsAt({ x, y }: XYPosition) {
    return (frame.current?.getRootNode() as ShadowRoot).elementsFromPoint(x, y);
  }

  function connectionAt(pointer: XYPosition) {
    const edges = elementsAt(pointer).map((x) => x.closest<SVGElement>(".react-flow__edge"));
    return find(edges.find(Boolean)?.dataset.id);
  }

  function placeOf(pointer: XYPosition): Point {
    const { x, y } = flow.screenToFlowPosition(pointer);
    return [Math.round(x), Math.round(y)];
  }

  function drop(kind: string, pointer: XYPosition) {
    if (elementsAt(pointer).some((x) => x === stage.current)) {
      send({ type: "add", kind, at: placeOf(pointer), into: connectionAt(pointer) ?? null });
    }
  }

  function choose(kind: string) {
    const { x, y, width, height } = stage.current?.getBoundingClientRect() ?? new DOMRect();
    const at = placeOf({ x: x + width / 2, y: y + height / 2 });
    send(chosen ? { type: "add", kind, at, into: chosen } : { type: "append", kind, at });
  }

  return (
    <div
      ref={frame}
      className={`editor ${scene.editing ? "editing" : "presenting"}`}
      role="region"
      aria-label="Network canvas"
      aria-busy={busy}
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onPointerDownCapture={() => {
        frame.current?.focus({ preventScroll: true });
        press();
      }}
    >
      <Toolbar editing={editing} viewing={viewing} verdict={scene.verdict} />
      {scene.editing && (
        <Library
          kinds={scene.library}
          onCarry={(pointer) => setUnderPointer(pointer ? connectionAt(pointer) : undefined)}
          onDrop={drop}
          onChoose={choose}
        />
      )}
      <div ref={stage} className="stage">
        <Stage scene={shown} marked={marked && edgeId(marked)} send={send} onChoose={setClicked} />
      </div>
    </div>
  );
}

/** Whether a press that began on the canvas still lasts. It may end anywhere. */
function usePressed() {
  const [pressed, setPressed] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
      addEventListener(name, () => setPressed(false), { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, []);
  return [pressed, () => setPressed(true)] as const;
}
