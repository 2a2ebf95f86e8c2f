import { NodeToolbar, Position, useNodes, useOptionsStore, useViewport } from "@xyflow/react";
import type { SceneNode } from "./protocol";

const WIDEST = 200;
const NARROWEST = 120;
const GAP = 12;

/** A node's problems, readable at any zoom. Unless `asked` for, they never cover a neighbour. */
export function Note({ node, asked }: { node: SceneNode; asked: boolean }) {
  const { x: pan, zoom } = useViewport();
  const stageWidth = useOptionsStore((state) => state.domNode?.clientWidth ?? 0);
  const [x, y] = node.place;
  const row = useNodes().filter(({ position, height = 0 }) => Math.abs(position.y - y) < height);
  const half = ((row[0]?.width ?? 0) * zoom) / 2;
  const middle = pan + x * zoom;

  function room(side: 1 | -1, toEdge: number) {
    const toNodes = row.map(({ position }) => (position.x - x) * side * zoom - half);
    return Math.min(toEdge, ...toNodes.filter((distance) => distance > 0)) - half - 1.5 * GAP;
  }

  const [left, right] = [room(-1, middle), room(1, stageWidth - middle)];
  const width = Math.min(WIDEST, Math.max(left, right));
  const fits = width >= NARROWEST;
  const onLeft = fits ? right < width - 1 : middle > stageWidth / 2;
  return (
    <NodeToolbar
      isVisible={fits || asked}
      position={onLeft ? Position.Left : Position.Right}
      align="start"
      offset={GAP}
      className={`note ${node.problems[0]?.severity}`}
      style={{ width: fits ? width : WIDEST }}
    >
      {node.problems.slice(0, asked ? undefined : 1).map(({ message }) => (
        <p key={message}>{message}</p>
      ))}
    </NodeToolbar>
  );
}
