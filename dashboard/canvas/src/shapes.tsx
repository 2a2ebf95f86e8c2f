// How a node and a connection look.
import {
  BaseEdge,
  getBezierPath,
  Handle,
  NodeToolbar,
  Position,
  useOptionsStore,
  useViewport,
  type EdgeProps,
  type NodeProps,
} from "@xyflow/react";
import { useState } from "react";
import type { Card, Wire } from "./graph";
import { Icon } from "./Icon";

const NOTE_WIDTH = 200;
const NOTE_GAP = 12;

export const nodeTypes = { card: CardShape };
export const edgeTypes = { wire: WireShape };

function CardShape({ data, dragging, isConnectable }: NodeProps<Card>) {
  const [hovered, setHovered] = useState(false);
  const severity = data.problems[0]?.severity;
  return (
    <div
      className={`card ${severity ?? ""} ${data.settings ? "" : "bare"}`}
      onPointerEnter={() => setHovered(true)}
      onPointerLeave={() => setHovered(false)}
    >
      {data.role !== "input" && (
        <Handle
          type="target"
          position={Position.Top}
          isConnectable={isConnectable}
          isConnectableStart={false}
        />
      )}
      <div className="heading">
        <b>{data.title}</b>
        {data.role === "layer" && <span title={data.name}>{data.name}</span>}
      </div>
      {data.settings && <div className="settings">{data.settings}</div>}
      {severity && (
        <>
          <span className="badge" role="img" aria-label={severity}>
            <Icon name={severity} />
          </span>
          {(hovered || data.explained) && !dragging && <Note node={data} />}
        </>
      )}
      {data.role !== "output" && (
        <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />
      )}
    </div>
  );
}

/** A node's problems, at a size that can be read at any zoom, on a side with room for them. */
function Note({ node }: { node: Card["data"] }) {
  const { x, zoom } = useViewport();
  const width = useOptionsStore((state) => state.domNode?.clientWidth ?? 0);
  const middle = x + node.place[0] * zoom;
  const needed = NOTE_WIDTH + NOTE_GAP + (node.width * zoom) / 2;
  const fitsBoth = Math.min(middle, width - middle) > needed;
  const onLeft = fitsBoth ? node.hasNeighbour : middle > width / 2 + 1;
  return (
    <NodeToolbar
      isVisible
      position={onLeft ? Position.Left : Position.Right}
      offset={NOTE_GAP}
      className={`note ${node.problems[0]?.severity}`}
      style={{ width: NOTE_WIDTH }}
    >
      {node.problems.map(({ message }) => (
        <p key={message}>{message}</p>
      ))}
    </NodeToolbar>
  );
}

function WireShape({ data, sourceX, sourceY, targetX, targetY }: EdgeProps<Wire>) {
  const [path, x, y] = getBezierPath({ sourceX, sourceY, targetX, targetY });
  const isUpright = Math.abs(targetX - sourceX) < Math.abs(targetY - sourceY);
  return (
    <>
      <BaseEdge path={path} interactionWidth={28} />
      <text
        className="shape"
        x={isUpright ? x + 9 : x}
        y={y}
        textAnchor={isUpright ? "start" : "middle"}
      >
        {data?.shape}
      </text>
    </>
  );
}
