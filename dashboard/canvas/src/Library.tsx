import type { XYPosition } from "@xyflow/react";
import { useRef, useState, type PointerEvent } from "react";
import type { Kind } from "./protocol";

const LEAST_DRAG = 5;

type Props = {
  kinds: Kind[];
  onCarry: (pointer: XYPosition | null) => void;
  onDrop: (kind: string, pointer: XYPosition) => void;
  onChoose: (kind: string) => void;
};

/** Pointer events, since the browser's own drag and drop is not there on every touch screen. */
export function Library({ kinds, onCarry, onDrop, onChoose }: Props) {
  const [carried, setCarried] = useState<XYPosition & { title: string }>();
  const pressedAt = useRef<XYPosition>(undefined);
  const wasDragged = useRef(false);

  function press(event: PointerEvent) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    pressedAt.current = { x: event.clientX, y: event.clientY };
    wasDragged.current = false;
  }

  function carry(title: string, { clientX: x, clientY: y }: PointerEvent) {
    const start = pressedAt.current;
    if (start && (wasDragged.current || Math.hypot(x - start.x, y - start.y) > LEAST_DRAG)) {
      wasDragged.current = true;
      setCarried({ title, x, y });
      onCarry({ x, y });
    }
  }

  function release() {
    pressedAt.current = undefined;
    setCarried(undefined);
    onCarry(null);
  }

  return (
    <div className="library" role="group" aria-label="Layer library">
      {kinds.map(({ title, purpose }) => (
        <button
          key={title}
          title={purpose}
          onPointerDown={press}
          onPointerMove={(event) => carry(title, event)}
          onPointerUp={({ clientX: x, clientY: y }) =>
            pressedAt.current && wasDragged.current && onDrop(title, { x, y })
          }
          onLostPointerCapture={release}
          onClick={({ detail: clicks }) => (clicks && wasDragged.current) || onChoose(title)}
        >
          {title}
        </button>
      ))}
      {carried && (
        <div className="carried" style={{ left: carried.x, top: carried.y }}>
          {carried.title}
        </div>
      )}
    </div>
  );
}
